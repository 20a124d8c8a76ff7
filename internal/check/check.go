// Package check decides which test commands are due, runs them, and remembers
// what they proved, so that none runs twice on the same content.
package check

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/glob"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/runner"
	"pawl/internal/shell"
)

// Check is a command that must pass.
type Check struct {
	Name    string `json:"name"`
	Command string `json:"command"`
	// Dir is relative to the work tree's root, so that all worktrees mean the same check by it.
	Dir string `json:"dir"`
	// Paths are the patterns of the content it depends on. None means all.
	Paths     glob.Set `json:"paths,omitempty"`
	TimeoutMs int      `json:"timeoutMs,omitzero"`

	// recipe is what the command does, where the project spells that out.
	recipe string
}

// Configured returns the checks that the settings name. Any replace detection.
func Configured(p *project.Project) []Check {
	settings, _ := p.Settings()
	gate := settings.StopGate
	if len(gate.Checks) == 0 && gate.Command != "" {
		return []Check{{Name: gate.Command, Command: gate.Command, Dir: relative(p, p.SettingsDir())}}
	}
	var checks []Check
	for _, c := range gate.Checks {
		dir := strings.ReplaceAll(c.Dir, `\`, "/")
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(p.SettingsDir(), dir)
		}
		paths := slices.Clone(c.Paths)
		if below, ok := fspath.Within(p.SettingsDir(), dir); ok && below != "." {
			// People write them from either folder, and a check that never falls due looks like a pass.
			for _, pattern := range c.Paths {
				paths = append(paths, below+"/"+pattern)
			}
		}
		command := strings.TrimSpace(c.Command)
		checks = append(checks, Check{Name: cmp.Or(c.Name, command), Command: command, Dir: relative(p, dir), Paths: paths, TimeoutMs: c.TimeoutMs})
	}
	return checks
}

func relative(p *project.Project, dir string) string {
	if rel, err := filepath.Rel(p.Root(), dir); err == nil {
		return filepath.ToSlash(rel)
	}
	return dir
}

// Due returns the checks that changes to the given paths, relative to the root, call for.
func Due(p *project.Project, content *project.Content, changed []string) []Check {
	if len(changed) == 0 {
		return nil
	}
	checks := Configured(p)
	if len(checks) == 0 {
		return detected(p, changed)
	}
	return slices.DeleteFunc(checks, func(c Check) bool {
		return len(c.Paths) > 0 && !slices.ContainsFunc(changed, func(file string) bool { return content.Covers(c.Paths, file) })
	})
}

// All returns every check of the project. content is nil when it is not known.
func All(ctx context.Context, p *project.Project, content *project.Content) []Check {
	checks := Configured(p)
	if len(checks) > 0 || p.Tree == nil {
		return checks
	}
	var files []string
	if content != nil {
		files, _ = content.Samples(ctx) // the project's own check is found without them
	}
	return detected(p, files)
}

// detected looks in the project's folder, and from the root if that has no tests.
func detected(p *project.Project, files []string) []Check {
	var found []runner.Suite
	if below := relative(p, p.Dir); below != "." {
		var inside []string
		for _, file := range files {
			if rest, ok := strings.CutPrefix(file, below+"/"); ok {
				inside = append(inside, rest)
			}
		}
		found = runner.Due(p.Dir, inside)
	}
	if len(found) == 0 {
		found = runner.Due(p.Root(), files)
	}
	checks := make([]Check, len(found))
	for i, d := range found {
		checks[i] = fromDetected(p, d)
	}
	return checks
}

func fromDetected(p *project.Project, d runner.Suite) Check {
	return Check{Name: d.Command, Command: d.Command, Dir: relative(p, d.Dir), recipe: d.Recipe}
}

// Recognise returns the check that a command in dir is, given as the very text
// of a configured one or as its words. It runs before most tool calls, so it
// reads the project's files only for a command that could be a test runner's.
func Recognise(p *project.Project, dir, line string, argv []string) (Check, bool) {
	if len(argv) == 3 && argv[0] == "sh" && argv[1] == "-c" { // as pawl itself runs a check
		words, _ := shell.Words(argv[2])
		return Recognise(p, dir, argv[2], words)
	}
	configured := Configured(p)
	for _, c := range configured {
		same := c.Command == line
		if len(argv) > 0 && strings.Contains(c.Command, filepath.Base(argv[0])) {
			words, ok := shell.Words(c.Command)
			same = ok && slices.Equal(words, argv)
		}
		if same && relative(p, fspath.Resolve(dir)) == c.Dir {
			return c, true
		}
	}
	if len(configured) > 0 || !slices.ContainsFunc(argv, mentionsTests) {
		return Check{}, false
	}
	script, err := shell.Parse(proc.QuoteAll(argv), shell.Env{Dir: dir})
	for _, d := range runner.All(fspath.Resolve(dir), nil) {
		if err != nil {
			break
		}
		if seen, ok := d.Recognise(script); ok && seen.Whole {
			return fromDetected(p, d), true
		}
	}
	return Check{}, false
}

func mentionsTests(word string) bool {
	return word == "t" || strings.Contains(word, "test") || strings.Contains(word, "rspec") || strings.Contains(word, "phpunit")
}
