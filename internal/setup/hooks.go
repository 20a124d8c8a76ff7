package setup

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/config"
	"pawl/internal/fspath"
	"pawl/internal/host"
	"pawl/internal/host/install"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/text"
)

// installation is one file with hooks of pawl's, as doctor examines it.
type installation struct {
	*install.Settings
	hooks []install.Hook
	// fix is the command that writes the hooks anew.
	fix string
}

// examineHooks finds all that would keep a file's hooks from firing in the project.
func examineHooks(ctx context.Context, p *project.Project, file *install.Settings) []Finding {
	in := installation{Settings: file, hooks: file.Own(), fix: Command("init", file.Site)}
	if file.Site.Project != p.Root() {
		in.fix = "In " + file.Site.Project + ", run " + in.fix
	}
	findings := in.missingProgram()
	if len(findings) == 0 {
		findings = append(in.tryGates(ctx), in.startsNode()...)
	}
	settings, _ := p.Settings()
	findings = append(findings, missingGit(settings.StopGate)...)
	testsMayTake := time.Duration(settings.StopGate.TimeoutMs) * time.Millisecond
	for _, kind := range file.Site.Host.Kinds() {
		if level, fault := in.faultAt(kind, testsMayTake); fault != "" {
			event := file.Site.Host.EventName(kind)
			findings = append(findings, Finding{level, event + " " + fault + ".", in.fix})
		}
	}
	if lacks := file.Lacks(); len(lacks) > 0 {
		warning := "These hooks are from an older pawl init, or were edited. A new init adds " +
			strings.Join(lacks, "; ") + "."
		findings = append(findings, Finding{Warn, warning, in.fix})
	}
	for _, obstacle := range file.Obstacles() {
		level := ToDo
		if obstacle.Unsure {
			level = Warn
		}
		findings = append(findings, Finding{level, obstacle.Problem, obstacle.Fix})
	}
	return findings
}

// missingProgram names the first program that the hooks could not start.
func (in installation) missingProgram() []Finding {
	for _, hook := range in.hooks {
		// A path that the shell expands was typed by a person, and only running it can tell.
		if in.Site.Locate(hook.Program) != "" || needsExpanding(hook.Program) {
			continue
		}
		if hook.Program == install.FromNPM {
			problem := "These hooks look for pawl in node_modules and on the PATH, " +
				"and it is in neither."
			return []Finding{{ToDo, problem, "If package.json lists it, run npm install."}}
		}
		if hook.Program != install.OnPath {
			problem := "The hooks run " + hook.Program + ", which is not there or cannot be run."
			return []Finding{{Fail, problem, in.fix}}
		}
		user := in.Site
		user.Scope = install.User
		problem := "pawl is not on the PATH, where these hooks look for it. Add " +
			filepath.Dir(proc.Executable()) +
			" to the PATH, or install hooks that hold the binary's path."
		return []Finding{{ToDo, problem, Command("init", user)}}
	}
	return nil
}

// startsNode warns of hooks that reach the binary through the script of pawl's npm package.
func (in installation) startsNode() []Finding {
	for _, hook := range in.hooks {
		if filepath.Ext(fspath.Resolve(in.Site.Locate(hook.Program))) == ".js" {
			problem := "These hooks start pawl through Node, which slows every tool call. " +
				"Those that init writes find the binary itself."
			return []Finding{{Warn, problem, in.fix}}
		}
	}
	return nil
}

func needsExpanding(program string) bool {
	return strings.HasPrefix(program, "~") ||
		!filepath.IsAbs(program) && os.ExpandEnv(program) != program
}

// missingGit stops the test gate, unless the user has told it what to run.
func missingGit(gate config.StopGate) []Finding {
	const missing, fix = "git is not on the PATH, so ", "Install git."
	switch {
	case isInstalled("git"):
		return nil
	case gate.Command != "" || len(gate.Checks) > 0:
		return []Finding{{Warn, missing + "pawl cannot tell what a turn changed.", fix}}
	}
	return []Finding{{ToDo, missing + "only a configured test command would run.", fix}}
}

// faultAt says why the host would not run an event's hook when it should, or for as long as it
// should. The fault is "" if there is none.
func (in installation) faultAt(kind host.Kind, testsMayTake time.Duration) (Level, string) {
	stops := kind == host.Stop || kind == host.SubagentStop
	level := Warn // Without the other events the gates still fire, but know less.
	if stops || kind == host.BeforeTool {
		level = Fail
	}
	all := install.OfKind(in.hooks, kind)
	own := reliable(all)
	switch {
	case len(all) == 0 && kind == host.ConfigChange:
		return OK, "" // The warning about an older init names it.
	case len(all) == 0:
		return level, "has no hook of pawl's"
	case len(own) == 0:
		return level, all[0].Unreliable()
	}
	hook, name := own[0], in.Site.Host.Name
	unseen, _ := in.Site.Unmatched(kind, own)
	switch {
	case len(unseen) > 0:
		return level, "does not match " + text.List(unseen, 6)
	case cmp.Or(hook.HostFlag, host.Claude.Name) != name:
		return level, "does not run with --host " + name
	case stops && hook.Timeout <= testsMayTake:
		return level, fmt.Sprintf(
			"has a timeout of %s, which ends it in silence; the tests may take %s",
			text.Duration(hook.Timeout), text.Duration(testsMayTake))
	case hook.Timeout < time.Second:
		return level, "has a timeout of only " + text.Duration(hook.Timeout)
	case len(own) > 1 && own[1].Matcher == hook.Matcher:
		return Warn, fmt.Sprintf("runs pawl %d times", len(own))
	}
	return OK, ""
}

// reliable picks the hooks that the host always runs and waits for.
func reliable(hooks []install.Hook) []install.Hook {
	return slices.DeleteFunc(slices.Clone(hooks), func(hook install.Hook) bool {
		return hook.Unreliable() != ""
	})
}
