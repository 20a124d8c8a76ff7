package setup

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/config"
	"pawl/internal/host"
	"pawl/internal/host/install"
	"pawl/internal/proc"
	"pawl/internal/text"
)

// missingPrograms names the first program that the hooks could not start.
func missingPrograms(site install.Site, hooks []install.Hook) []Finding {
	for _, hook := range hooks {
		// A path that the shell expands was typed by a person, and only running it can tell.
		if isInstalled(hook.Program) || typedWithVariables(hook) {
			continue
		}
		if hook.Program != install.OnPath {
			return []Finding{{Fail, "The hooks run " + hook.Program + ", which is not there or cannot be run.", Command("init", site)}}
		}
		site.Scope = install.User
		problem := "pawl is not on the PATH, where these hooks look for it. Add " + filepath.Dir(proc.Executable()) + " to the PATH, or install hooks that hold the binary's path."
		return []Finding{{ToDo, problem, Command("init", site)}}
	}
	return nil
}

// missingGit stops the test gate, unless the user has told it what to run.
func missingGit(gate config.StopGate) []Finding {
	switch {
	case isInstalled("git"):
		return nil
	case gate.Command != "" || len(gate.Checks) > 0:
		return []Finding{{Warn, "git is not on the PATH, so pawl cannot tell what a turn changed.", "Install git."}}
	}
	return []Finding{{ToDo, "git is not on the PATH, so only a configured test command would run.", "Install git."}}
}

func typedWithVariables(hook install.Hook) bool {
	return strings.HasPrefix(hook.Program, "~") || !filepath.IsAbs(hook.Program) && os.ExpandEnv(hook.Program) != hook.Program
}

// entryFaults finds the entries that the host would not run when, or for as long as, it should.
func entryFaults(site install.Site, hooks []install.Hook, gate config.StopGate) (findings []Finding) {
	h := site.Host
	for _, kind := range h.Kinds() {
		report := func(level Level, format string, args ...any) {
			findings = append(findings, Finding{level, h.EventName(kind) + " " + fmt.Sprintf(format, args...), Command("init", site)})
		}
		own := ofKind(hooks, kind)
		stops := kind == host.Stop || kind == host.SubagentStop
		// Without the other events the gates still fire, but know less.
		severity := Warn
		if stops || kind == host.BeforeTool {
			severity = Fail
		}
		if len(own) == 0 {
			report(severity, "has no hook of pawl's.")
			continue
		}
		unseen, _ := site.Unmatched(kind, own)
		hook, limit := own[0], time.Duration(gate.TimeoutMs)*time.Millisecond
		switch {
		case len(unseen) > 0:
			report(severity, "does not match %s.", text.List(unseen, 6))
		case hook.Unreliable() != "":
			report(severity, "%s.", hook.Unreliable())
		case cmp.Or(hook.HostFlag, host.Claude.Name) != h.Name:
			report(severity, "does not run with --host %s.", h.Name)
		case stops && hook.Timeout <= limit:
			report(Fail, "has a timeout of %s, which ends it in silence; the tests may take %s.", text.Duration(hook.Timeout), text.Duration(limit))
		case hook.Timeout < time.Second:
			report(severity, "has a timeout of only %s.", text.Duration(hook.Timeout))
		case len(own) > 1 && own[1].Matcher == hook.Matcher:
			report(Warn, "runs pawl %d times.", len(own))
		}
	}
	return findings
}

func ofKind(hooks []install.Hook, kind host.Kind) []install.Hook {
	return slices.DeleteFunc(slices.Clone(hooks), func(hook install.Hook) bool { return hook.Kind != kind })
}
