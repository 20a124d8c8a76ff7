// Package detect finds the commands that test a project, by reading its files and running nothing.
package detect

import (
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/proc"
)

// Kind names the ecosystem that a check belongs to.
type Kind string

// The kinds, in the order in which they are tried.
const (
	Node    Kind = "node"
	Make    Kind = "make"
	Cargo   Kind = "cargo"
	Go      Kind = "go"
	Pytest  Kind = "pytest"
	Just    Kind = "just"
	Gradle  Kind = "gradle"
	Maven   Kind = "maven"
	Dotnet  Kind = "dotnet"
	Deno    Kind = "deno"
	Mix     Kind = "mix"
	RSpec   Kind = "rspec"
	PHPUnit Kind = "phpunit"
)

// Check is a project's test command.
type Check struct {
	Command string // a line for the shell
	Dir     string // absolute
	Kind    Kind
	Recipe  string // what Command does, where the project spells that out in a script or recipe
}

// Matches reports whether argv is c's command.
func (c Check) Matches(argv []string) bool {
	return proc.QuoteAll(argv) == c.Command || SameCommand(strings.Fields(c.Command), argv)
}

// SameCommand reports whether a pass of one command line proves exactly what a pass of the other does.
func SameCommand(a, b []string) bool {
	return len(a) > 0 && slices.Equal(canonical(a), canonical(b))
}

func canonical(argv []string) []string {
	switch strings.Join(argv, " ") {
	case "npm t", "npm run test", "npm run-script test", "pnpm t", "pnpm run test", "yarn run test":
		return []string{argv[0], "test"}
	}
	if len(argv) > 0 && argv[0] == "cargo" { // the flag only changes a run that fails
		return slices.DeleteFunc(slices.Clone(argv), func(word string) bool { return word == "--no-fail-fast" })
	}
	return argv
}

// project is what a detector knows of a folder.
type project struct {
	kind   Kind
	argv   []string
	recipe string
	// member reports whether the command also tests the project of the same kind in a folder below.
	member func(rel string) bool
}

// Project returns the command that tests the project in dir, if there is one.
func Project(dir string) (Check, bool) {
	p := openFolder(dir).project()
	if p == nil {
		return Check{}, false
	}
	return p.check(dir, "."), true
}

func (f folder) project() *project {
	detectors := [...]func(folder) *project{
		nodeProject, makeProject, cargoProject, goProject, pytestProject,
		justProject, gradleProject, mavenProject, dotnetProject, denoProject, mixProject, rspecProject, phpunitProject,
	}
	for _, detect := range detectors {
		if p := detect(f); p != nil {
			return p
		}
	}
	return nil
}

func (p *project) check(root, rel string) Check {
	return Check{Command: proc.QuoteAll(p.argv), Dir: filepath.Join(root, rel), Kind: p.kind, Recipe: p.recipe}
}
