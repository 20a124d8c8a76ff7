package setup

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"pawl/internal/check"
	"pawl/internal/config"
	"pawl/internal/host"
	"pawl/internal/host/install"
	"pawl/internal/project"
	"pawl/internal/shell"
	"pawl/internal/text"
)

const mostChecksListed = 8

// examineProject says what the gates would do in this project. Nothing here stops a gate that the user wants, so nothing fails.
func examineProject(ctx context.Context, p *project.Project, home string) Section {
	section := Section{Title: "This project", Path: p.Root(), Findings: checkFindings(ctx, p)}
	warn := func(what, fix string) { section.Findings = append(section.Findings, Finding{Warn, what, fix}) }
	settings, problems := p.Settings()
	for _, problem := range problems {
		warn(problem, "")
	}
	if !settings.StopGate.Enabled {
		warn("The test gate is switched off.", "Set stopGate.enabled to true.")
	}
	if !settings.CommandGuard.Enabled {
		warn("The command guard is switched off.", "Set commandGuard.enabled to true.")
	}
	for _, name := range []string{config.DisableOwnershipGuard, config.DisableCommandGuard} {
		if os.Getenv(name) != "" {
			warn(name+" is set, which can switch that guard off.", "Unset it.")
		}
	}
	section.Findings = append(section.Findings, nodeHooks(p.Root(), home)...)
	return section
}

func checkFindings(ctx context.Context, p *project.Project) (findings []Finding) {
	const configure = "Set stopGate.command in .claude/pawl.json."
	checks := check.All(ctx, p, check.Present(ctx, p))
	switch {
	case len(checks) == 0 && p.Tree == nil:
		return []Finding{{Warn, "This is no git work tree, so only a configured test command would run.", configure}}
	case len(checks) == 0:
		return []Finding{{Warn, "No test command was found, so the test gate has nothing to run.", configure}}
	}
	for i, c := range checks {
		if program := programOf(c.Command); program != "" && !isInstalled(program) {
			findings = append(findings, Finding{Warn, "Tests: " + c.Label() + ", but " + program + " is not on the PATH.", "Install it."})
		} else if i < mostChecksListed {
			findings = append(findings, Finding{Level: OK, Text: "Tests: " + c.Label()})
		}
	}
	if more := len(checks) - len(findings); more > 0 {
		findings = append(findings, Finding{Level: OK, Text: "And " + text.Count(more, "more check") + "."})
	}
	return findings
}

// programOf returns the program of a plain command that the PATH must find, or "".
func programOf(command string) string {
	words, plain := shell.Words(command)
	if !plain || len(words) == 0 || strings.ContainsAny(words[0], `/\=`) || words[0] == "exit" {
		return ""
	}
	return words[0]
}

func isInstalled(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// nodeHooks finds the hooks that would run beside pawl's and say everything twice.
func nodeHooks(root, home string) (findings []Finding) {
	replaced := regexp.MustCompile(`[\w-]*(stop-gate|handoff-reminder|(completion|ownership)-guard)\.[cm]?js\b`)
	for _, site := range install.InForce(host.Claude, root, home) {
		settings, err := site.Read()
		if err != nil {
			continue
		}
		for _, hook := range settings.All() {
			if script := replaced.FindString(hook.Command); script != "" {
				findings = append(findings, Finding{
					Warn, "The Node hook " + script + " is still installed, so its check would run twice.", "Remove it from " + site.File(),
				})
			}
		}
	}
	if slices.Contains(install.ClaudePlugins(root, home), "asterweave") {
		findings = append(findings, Finding{
			Warn, "The asterweave plugin is on, so its Node hooks would run twice with pawl's.", "claude plugin disable asterweave",
		})
	}
	return findings
}
