package runner

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pawl/internal/proc"
	"pawl/internal/shell"
	"pawl/internal/testkit"
	"pawl/internal/testreport"
)

// Output comes cut off and mixed when tools run side by side, and every format reads all of it.
func TestAnyMixOfOutputsIsReadAndNoFailedRunPasses(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	var lines []string
	for _, path := range paths {
		recording, err := os.ReadFile(path)
		testkit.Must(t, err)
		lines = append(lines, strings.Split(string(recording), "\n")...)
	}
	dir := files{}.tree(t)
	commands := []string{"suite", "pytest", "mocha", "jest", "cargo test", "node --test"}
	testkit.Property(t, 1000, func(t *rapid.T) {
		inv := Of(dir, rapid.SampledFrom(commands).Draw(t, "command")).Watch()
		for range 6 {
			from := rapid.IntRange(0, len(lines)).Draw(t, "from")
			run := strings.Join(lines[from:min(len(lines), from+rapid.IntRange(1, 30).Draw(t, "lines"))],
				"\n")
			_, _ = io.WriteString(inv, run[:max(0, len(run)-rapid.IntRange(0, 40).Draw(t, "cut"))]+"\n")
		}
		if got := inv.Finish(proc.Result{Code: 3}); got.Outcome == Passed ||
			len(got.Report.Digest(500)) > 500 {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestAnyCommandCanBePlannedAndIsItsOwnSuite(t *testing.T) {
	dir := files{
		"package.json": `{"workspaces": ["*"], "scripts": {"test": "npm run loop && jest", "loop": "npm t"}}`,
		"Makefile":     "test: test\n\t$(MAKE) test\n", "a": "#!/bin/sh\n./a\n",
	}.tree(t)
	words := strings.Fields(`npm pnpm yarn bun run exec test t -r -c -C -- && || ; | ( ) cd a ./a A=1 $A '' > go cargo
		pytest jest vitest mocha node --test make sh timeout c8 python -m turbo export tail -p --x`)
	testkit.Property(t, 2000, func(t *rapid.T) {
		command := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 1, 7).Draw(t, "words"), " ")
		s := Of(dir, command)
		s.Steps()
		s.Alone([]testreport.Case{{ID: testreport.ID{Suite: "cargo --lib", Name: "a"}, Unit: "a"}})
		if _, ok := s.Prepare(Request{KeepGoing: true}, ""); !ok {
			t.Fatalf("%s cannot be run whole", command)
		}
		script, err := shell.Parse(command, shell.Env{Dir: dir})
		if g, _ := s.Recognise(script); err == nil && !g.Whole {
			t.Fatalf("%s is not recognised as itself", command)
		}
	})
}
