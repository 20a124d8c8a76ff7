package setup

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"

	"pawl/internal/config"
	"pawl/internal/host"
	"pawl/internal/host/install"
	"pawl/internal/project"
)

// examineProject says what the gates would do in this project. It only warns, since nothing here
// stops a gate that the user wants.
func examineProject(ctx context.Context, p *project.Project, home string) Section {
	section := Section{Title: "This project", Path: p.Root(), Findings: examineChecks(ctx, p)}
	warn := func(what, fix string) {
		section.Findings = append(section.Findings, Finding{Warn, what, fix})
	}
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

func isInstalled(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// nodeHooks finds the hooks that would run beside pawl's and say everything twice.
func nodeHooks(root, home string) (findings []Finding) {
	replaced := regexp.MustCompile(
		`[\w-]*(stop-gate|handoff-reminder|(completion|ownership)-guard)\.[cm]?js\b`)
	for _, site := range install.InForce(host.Claude, root, home) {
		settings, err := site.Read()
		if err != nil {
			continue
		}
		for _, hook := range settings.All() {
			if script := replaced.FindString(hook.Command); script != "" {
				findings = append(findings, Finding{
					Warn, "The Node hook " + script + " is still installed, so its check would run twice.",
					"Remove it from " + site.File(),
				})
			}
		}
	}
	if slices.Contains(install.ClaudePlugins(root, home), "asterweave") {
		findings = append(findings, Finding{
			Warn, "The asterweave plugin is on, so its Node hooks would run twice with pawl's.",
			"claude plugin disable asterweave",
		})
	}
	return findings
}
