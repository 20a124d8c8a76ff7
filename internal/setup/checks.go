package setup

import (
	"context"
	"slices"
	"strings"

	"pawl/internal/check"
	"pawl/internal/fspath"
	"pawl/internal/project"
	"pawl/internal/runner"
	"pawl/internal/shell"
	"pawl/internal/snapshot"
	"pawl/internal/text"
)

// mostChecksListed bounds the list of a large workspace's sound checks.
const mostChecksListed = 8

// examineChecks lists the project's checks with whatever would keep one from running, and then each
// language with what covers it.
func examineChecks(ctx context.Context, p *project.Project) (findings []Finding) {
	now := check.Present(ctx, p)
	checks, files := check.All(ctx, p, now), countedFiles(ctx, p, now)
	if !check.HasTests(checks) {
		problem := "No test command was found, so the test gate has no tests to run."
		if p.Tree == nil {
			problem = "This is no git work tree, so only a configured test command would run."
		}
		findings = []Finding{{Warn, problem, "Set stopGate.command in .claude/pawl.json."}}
	}
	unlisted := 0
	for i, c := range checks {
		finding := examineCheck(p, c, files)
		if finding.Level == OK && i >= mostChecksListed && c.Suite().Note == "" {
			unlisted++
		} else {
			findings = append(findings, finding)
		}
	}
	if unlisted > 0 {
		more := "And " + text.Count(unlisted, "more check") + "."
		findings = append(findings, Finding{Level: OK, Text: more})
	}
	return append(findings, examineLanguages(p, files)...)
}

// countedFiles lists the files whose changes call for checks. It is nil without a snapshot.
func countedFiles(ctx context.Context, p *project.Project, now *snapshot.Snapshot) []string {
	if now == nil {
		return nil
	}
	var files []string
	err := now.Walk(ctx, func(path string, f snapshot.File) bool {
		if !f.Ignored && p.Counts(path) {
			files = append(files, path)
		}
		return true
	})
	if err != nil {
		return nil // A part of the list would make sound patterns look wrong.
	}
	return files
}

func examineCheck(p *project.Project, c check.Check, files []string) Finding {
	const mend = "Mend it in stopGate.checks."
	kind := "Tests: "
	switch c.Kind {
	case runner.Types:
		kind = "Types: "
	case runner.Lint:
		kind = "Lint: "
	}
	label, program := kind+c.Label(), programOf(c.Command)
	switch {
	case !fspath.IsFolder(c.Suite().Dir):
		return Finding{Warn, label + " cannot run, as its dir is missing.", mend}
	case len(files) > 0 && len(filesOf(p, c, files)) == 0:
		problem := " never runs, as no file matches its paths: " + text.List(c.Paths, 4)
		return Finding{Warn, label + problem, mend}
	case program != "" && !isInstalled(program):
		return Finding{Warn, label + ", but " + program + " is not on the PATH.", "Install it."}
	case c.Suite().Note != "":
		label += " (" + c.Suite().Note + ")"
	}
	return Finding{Level: OK, Text: label}
}

// filesOf picks the files that a check's paths cover.
func filesOf(p *project.Project, c check.Check, files []string) []string {
	if len(c.Paths) == 0 {
		return files
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !p.Covers(c.Paths, file)
	})
}

// programOf returns the program of a plain command that the PATH must find, or "".
func programOf(command string) string {
	words, plain := shell.Words(command)
	if !plain || len(words) == 0 || strings.ContainsAny(words[0], `/\=`) || words[0] == "exit" {
		return ""
	}
	return words[0]
}

// examineLanguages names the tests that a change to each language's code would run, and the code
// for which none would.
func examineLanguages(p *project.Project, files []string) (findings []Finding) {
	languages, configured := runner.Covered(p.Root(), files), check.Configured(p)
	coveredBy := map[string][]string{}
	for _, c := range configured {
		for _, covered := range runner.Covered(p.Root(), filesOf(p, c, files)) {
			coveredBy[covered.Language] = append(coveredBy[covered.Language], c.Label())
		}
	}
	gaps := map[string]runner.Coverage{}
	for _, gap := range check.Untested(p, files) {
		gaps[gap.Language] = gap
	}
	for _, language := range languages {
		name, checks := language.Language, coveredBy[language.Language]
		for _, suite := range language.Suites {
			if len(configured) == 0 && !slices.Contains(checks, suite.Command) {
				checks = append(checks, suite.Command)
			}
		}
		finding := Finding{Level: OK, Text: name + " is covered by " + text.List(checks, 3)}
		gap, hasGap := gaps[name]
		if len(checks) == 0 {
			finding = Finding{
				Warn, "No check covers the " + name + " code", "Add a check to stopGate.checks.",
			}
		} else if hasGap {
			finding.Text += ", but not all of it is"
		}
		if len(gap.Uncovered) > 0 {
			finding.Text += ": " + text.List(gap.Uncovered, 2)
		}
		findings = append(findings, finding)
	}
	return findings
}
