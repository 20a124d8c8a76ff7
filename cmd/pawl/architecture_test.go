package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pawl/internal/hook"
	"pawl/internal/testkit"
)

// These tests keep pawl quick by counting, which a busy machine cannot disturb.

func goTool(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	out, err := cmd.Output()
	testkit.Must(t, err)
	return string(out)
}

func TestOnlyMeasuredLibrariesAreLinked(t *testing.T) {
	allowed := []string{"pawl", "github.com/bmatcuk/doublestar/v4", "github.com/go-json-experiment/json", "github.com/gofrs/flock",
		"github.com/inconshreveable/mousetrap", "github.com/pelletier/go-toml/v2", "github.com/spf13/cobra", "github.com/spf13/pflag", "github.com/tailscale/hujson",
		"golang.org/x/sys", "golang.org/x/term", "golang.org/x/text", "mvdan.cc/sh/v3"}
	barred := []string{"net/http", "crypto/tls", "testing", "mvdan.cc/sh/v3/interp"}
	for line := range strings.Lines(goTool(t, "list", "-deps", "-f", "{{.ImportPath}} {{with .Module}}{{.Path}}{{end}}", ".")) {
		pkg, module, _ := strings.Cut(strings.TrimSpace(line), " ")
		if module != "" && !slices.Contains(allowed, module) || slices.Contains(barred, pkg) {
			t.Errorf("%s is linked: every tool call pays for its start, so measure it first", pkg)
		}
	}
}

// The table in docs/architecture.md is the rule: a package imports only from the rows below its own.
func TestPackagesImportDownwards(t *testing.T) {
	page, err := os.ReadFile("../../docs/architecture.md")
	testkit.Must(t, err)
	rows := map[string]int{}
	for i, row := range regexp.MustCompile("(?m)^\\| (`[^|]*`) \\|").FindAllStringSubmatch(string(page), -1) {
		for name := range strings.SplitSeq(strings.ReplaceAll(row[1], "`", ""), ", ") {
			rows[name] = i + 1
		}
	}
	for line := range strings.Lines(goTool(t, "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "pawl/internal/...")) {
		imports := strings.Fields(line)
		name := filepath.Base(imports[0])
		if rows[name] == 0 && name != "testkit" {
			t.Errorf("docs/architecture.md leaves out %s", name)
		}
		for _, path := range imports[1:] {
			if other, ok := strings.CutPrefix(path, "pawl/internal/"); ok && rows[other] <= rows[name] {
				t.Errorf("%s imports %s, which is not below it", name, other)
			}
		}
	}
}

func TestStartUpStaysWithinItsAllocationBudget(t *testing.T) {
	const maxBytes, maxAllocations, maxOwn = 44 << 10, 290, 10
	binary := filepath.Join(t.TempDir(), "pawl")
	goTool(t, "build", "-o", binary, ".")
	cmd := exec.CommandContext(t.Context(), binary, "hook")
	cmd.Env = []string{"GODEBUG=inittrace=1"}
	trace, err := cmd.CombinedOutput()
	testkit.Must(t, err)
	var size, allocations, own int
	for _, m := range regexp.MustCompile(`init (\S+) .* (\d+) bytes, (\d+) allocs`).FindAllStringSubmatch(string(trace), -1) {
		b, _ := strconv.Atoi(m[2])
		n, _ := strconv.Atoi(m[3])
		if size, allocations = size+b, allocations+n; strings.HasPrefix(m[1], "pawl/") {
			own += n
		}
	}
	if size == 0 || size > maxBytes || allocations > maxAllocations || own > maxOwn {
		t.Errorf("start-up allocates %d bytes in %d pieces, %d of them pawl's own:\n%s", size, allocations, own, trace)
	}
}

func TestAnAllowedToolCallStaysWithinItsAllocationBudget(t *testing.T) {
	repo := testkit.NewRepo(t)
	t.Setenv("PATH", "") // so that starting a process would show, as a notice
	for tool, c := range map[string]struct {
		input  string
		budget float64
	}{
		"Write": {fmt.Sprintf(`{"file_path": %q, "content": %q}`, repo.Path("a.go"), strings.Repeat("a line\n", 100_000)), 200},
		"Bash":  {`{"command": "cd src && go vet ./... 2>&1 | tail -20 && git commit -am 'Add refunds'"}`, 500},
	} {
		payload := fmt.Appendf(nil, `{"hook_event_name": "PreToolUse", "cwd": %q, "tool_name": %q, "tool_input": %s}`, repo.Root, tool, c.input)
		var reply bytes.Buffer
		got := testing.AllocsPerRun(5, func() { hook.Main(nil, bytes.NewReader(payload), &reply, io.Discard, func() {}) })
		if got > c.budget || reply.Len() > 0 {
			t.Errorf("%s took %v allocations of %v, and replied %q", tool, got, c.budget, reply.String())
		}
	}
}
