PREFIX ?= $(HOME)/.local
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null)

.PHONY: build install uninstall test e2e e2e-windows bench dist

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X pawl/internal/cli.version=$(VERSION)' -o bin/pawl ./cmd/pawl

# The rename replaces a binary that hooks are running without breaking them.
install: build
	mkdir -p "$(PREFIX)/bin"
	cp bin/pawl "$(PREFIX)/bin/pawl.new"
	mv -f "$(PREFIX)/bin/pawl.new" "$(PREFIX)/bin/pawl"
	"$(PREFIX)/bin/pawl" init --user

uninstall:
	"$(PREFIX)/bin/pawl" uninstall --user
	rm -f "$(PREFIX)/bin/pawl"

test:
	go test $(TESTFLAGS) ./...

e2e:
	go test -tags e2e -count=1 -timeout 30m ./e2e ./e2e/model/... ./packaging/...

e2e-windows:
	go test -tags e2e -count=1 -timeout 30m ./e2e/windows

bench:
	go run ./bench $(BENCHFLAGS)

dist:
	goreleaser release --snapshot --clean
	go run ./packaging/npm
