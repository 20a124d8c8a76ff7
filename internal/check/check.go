// Package check plans, makes and stores runs of a project's checks, and says whose fault a failure
// is. Stops, pawl check, workflows and merges all go through its one [Executor].
//
// A [Check] is a command that must pass. Each time that one runs, whoever started it, pawl stores a
// [Run]: the snapshot that it ran on, the tests that it covered and each test's result. Everything
// else is a question put to those runs. A check need not run again on content where it has passed.
// After a small change, only the tests that the change can reach need to. And a [Failure] is the
// turn's own, old or flaky according to how the same test fared on the turn's starting snapshot.
//
// pawl excuses a failure only on evidence. What cannot be shown to be old or flaky counts as new.
package check

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/glob"
	"pawl/internal/project"
	"pawl/internal/redact"
	"pawl/internal/runner"
	"pawl/internal/snapshot"
	"pawl/internal/store"
	"pawl/internal/text"
)

// Check is a command that must pass.
type Check struct {
	Name    string `json:"name"`
	Command string `json:"command"`
	// Dir is relative to the work tree's root, so that all worktrees mean the same check by it.
	Dir  string      `json:"dir"`
	Kind runner.Kind `json:"kind"`
	// Paths are the patterns of the content that it depends on. None means all.
	Paths     glob.Set `json:"paths,omitempty"`
	TimeoutMs int      `json:"timeoutMs,omitzero"`

	// key names the check in the store. It stays the same when the command is spelled anew, as when
	// a virtualenv appears.
	key   string
	suite runner.Suite
	// partOf is the check whose tests this one runs some of, or nil.
	partOf *Check
	// elsewhere is the root of its work tree, if that is not the reader's.
	elsewhere string
}

// Suite returns what the check's runner knows of it.
func (c Check) Suite() runner.Suite { return c.suite }

// Label names a check on one line, with its folder unless that is the root. Labels are
// stored, so it leaves out any secret that the command holds.
func (c Check) Label() string {
	label := text.Clip(text.Line(redact.String(c.Name)), 200)
	if dir := filepath.Join(c.elsewhere, c.Dir); dir != "." {
		label += " (in " + text.Line(filepath.ToSlash(dir)) + ")"
	}
	return label
}

// FullLabel adds the command to the label of a check that has a name of its own.
func (c Check) FullLabel() string {
	if c.Command == "" || c.Command == c.Name {
		return c.Label()
	}
	return c.Label() + " [" + text.Clip(text.Line(redact.String(c.Command)), 200) + "]"
}

// fromSuite returns the check that runs a suite. Its identity tells it from others in its folder.
func fromSuite(p *project.Project, suite runner.Suite, identity ...string) Check {
	dir := relative(p, suite.Dir)
	return Check{
		Name: suite.Command, Command: suite.Command, Dir: dir, Kind: suite.Kind,
		key: store.Name(append(identity, dir)...), suite: suite,
	}
}

func relative(p *project.Project, dir string) string {
	if rel, err := filepath.Rel(p.Root(), dir); err == nil {
		return filepath.ToSlash(rel)
	}
	return dir
}

// Configured returns the checks that the settings name. Any replace detection.
func Configured(p *project.Project) (checks []Check) {
	settings, _ := p.Settings()
	gate := settings.StopGate
	if len(gate.Checks) == 0 && gate.Command != "" {
		return []Check{fromSuite(p, runner.Of(p.SettingsDir(), gate.Command), "command", gate.Command)}
	}
	for _, named := range gate.Checks {
		dir := strings.ReplaceAll(named.Dir, `\`, "/")
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(p.SettingsDir(), dir)
		}
		command := strings.TrimSpace(named.Command)
		c := fromSuite(p, runner.Of(dir, command), "command", command)
		c.Name, c.TimeoutMs = cmp.Or(named.Name, command), named.TimeoutMs
		c.Paths, c.suite.JUnit = slices.Clone(named.Paths), named.JUnit
		// People write paths from either folder, and a check that never falls due looks like a pass.
		if below, ok := fspath.Within(p.SettingsDir(), dir); ok && below != "." {
			for _, pattern := range named.Paths {
				c.Paths = append(c.Paths, below+"/"+pattern)
			}
		}
		checks = append(checks, c)
	}
	return checks
}

// dependsOn reports whether a file, relative to the root, is among the check's paths.
func (c Check) dependsOn(p *project.Project, file string) bool {
	return len(c.Paths) == 0 || p.Covers(c.Paths, file)
}

// Due returns the checks that changes to the given files call for. The files are relative to the
// root. An agent that was started in a package gets that package's checks, and those of any
// neighbour whose files changed.
func Due(p *project.Project, changed []string) []Check {
	if len(changed) == 0 {
		return nil
	}
	if checks := Configured(p); len(checks) > 0 {
		return slices.DeleteFunc(checks, func(c Check) bool {
			return !slices.ContainsFunc(changed, func(file string) bool { return c.dependsOn(p, file) })
		})
	}
	inside, outside := splitAt(relative(p, p.Dir), changed)
	var suites []runner.Suite
	if len(inside) > 0 {
		suites = runner.Due(p.Dir, inside)
	}
	if !slices.ContainsFunc(suites, runsTests) {
		outside = changed
	}
	if len(outside) > 0 && p.Dir != p.Root() {
		suites = append(suites, runner.Due(p.Root(), outside)...)
	}
	return detected(p, suites)
}

// Untested returns, by language, the code among some files that no check covers. The files are
// relative to the root. What a configured command covers is for its author to know.
func Untested(p *project.Project, files []string) []runner.Coverage {
	checks := Configured(p)
	if len(checks) == 0 {
		return slices.DeleteFunc(runner.Covered(p.Root(), files), func(c runner.Coverage) bool {
			return len(c.Uncovered) == 0
		})
	}
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return slices.ContainsFunc(checks, func(c Check) bool { return c.dependsOn(p, file) })
	})
	gaps := runner.Covered(p.Root(), files)
	for i := range gaps { // The detected suites do not run beside configured ones.
		gaps[i].Suites = nil
	}
	return gaps
}

func runsTests(s runner.Suite) bool { return s.Kind == runner.Test }

// RunsTests reports whether the check is any other than a type checker or a linter.
func (c Check) RunsTests() bool { return c.Kind != runner.Types && c.Kind != runner.Lint }

// HasTests reports whether any of the checks runs tests.
func HasTests(checks []Check) bool { return slices.ContainsFunc(checks, Check.RunsTests) }

// splitAt sorts files into those inside a folder, made relative to it, and the others.
func splitAt(folder string, files []string) (inside, outside []string) {
	for _, file := range files {
		if rest, ok := strings.CutPrefix(file, folder+"/"); ok || folder == "." {
			inside = append(inside, rest)
		} else {
			outside = append(outside, file)
		}
	}
	return inside, outside
}

// detected turns suites into checks, leaving out repeats and the kinds that are switched off.
func detected(p *project.Project, suites []runner.Suite) (checks []Check) {
	settings, _ := p.Settings()
	for _, suite := range suites {
		c := fromSuite(p, suite, string(suite.Kind), suite.Runner, strings.Join(suite.Languages, " "))
		at := slices.IndexFunc(checks, func(other Check) bool { return other.key == c.key })
		if at >= 0 && checks[at].Command == c.Command {
			continue
		} else if at >= 0 {
			c.key = store.Name(c.key, c.Command)
		}
		if slices.Contains(settings.StopGate.Kinds, string(suite.Kind)) {
			checks = append(checks, c)
		}
	}
	return checks
}

// Own returns the checks of the project's own folder, without looking below it.
func Own(p *project.Project) []Check {
	if checks := Configured(p); len(checks) > 0 || p.Tree == nil {
		return checks
	}
	return detected(p, runner.All(p.Dir, nil))
}

// All returns every check of the project. now is nil when the content is not known.
func All(ctx context.Context, p *project.Project, now *snapshot.Snapshot) []Check {
	if checks := Configured(p); len(checks) > 0 || p.Tree == nil {
		return checks
	}
	var files []string
	if now != nil {
		files, _ = p.Samples(ctx, now) // The project's own checks are found without them.
	}
	inside, _ := splitAt(relative(p, p.Dir), files)
	suites := runner.All(p.Dir, inside)
	if !slices.ContainsFunc(suites, runsTests) && p.Dir != p.Root() {
		suites = runner.All(p.Root(), files)
	}
	return WithoutStrangers(ctx, p, now, detected(p, suites))
}

// Present returns a snapshot of the work tree as it is now, or nil where git cannot give one.
// Without it the checks still run, and no run is reused.
func Present(ctx context.Context, p *project.Project) *snapshot.Snapshot {
	now, err := p.Snapshot(ctx)
	if err != nil {
		return nil
	}
	return now
}
