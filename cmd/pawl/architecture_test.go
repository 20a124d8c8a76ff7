package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pawl/internal/testkit"
)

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
		"golang.org/x/mod", "golang.org/x/sys", "golang.org/x/term", "golang.org/x/text", "mvdan.cc/sh/v3"}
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
			if other, ok := strings.CutPrefix(path, "pawl/internal/"); ok && rows[filepath.Base(other)] <= rows[name] {
				t.Errorf("%s imports %s, which is not below it", name, other)
			}
		}
	}
}
