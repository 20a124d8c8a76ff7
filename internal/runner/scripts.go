package runner

import (
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pawl/internal/proc"
	"pawl/internal/scan"
)

// This file follows a package manager's call into the scripts that it runs.

// scriptCall is what a call of a package manager asks for.
type scriptCall struct {
	manager string
	// dir is the package's folder.
	dir string
	// scripts are the names or patterns to run, and args what is handed to them.
	scripts []string
	args    []word
	// dashes is what must stand before more arguments for them to reach the script.
	dashes string
	// everyMember says that it runs in each package of the workspace.
	everyMember bool
	// unsure says that it has an option whose effect pawl does not know, such as a filter.
	unsure bool
	// shellText is the line that it runs in place of a script, as with npm exec -c.
	shellText string
}

func readScriptCall(c call) scriptCall {
	const quiet = "-s --silent --if-present --no-bail --stream --parallel --sequential --serial " +
		"--color --no-color --shell-mode -c --call -l --print-label --aggregate-output " +
		"--continue-on-error"
	s := scriptCall{manager: c.program(), dir: c.dir}
	words := c.words[1:]
	verb, runsMany := "", !scan.OneOf(s.manager, "npm pnpm yarn bun")
	for ; len(words) > 0; words = words[1:] {
		text := words[0].text
		name, value, attached := strings.Cut(text, "=")
		switch {
		case len(s.scripts) > 0 && !runsMany && s.manager != "npm":
			s.args = append(s.args, words[0])
		case text == "--":
			s.args, s.dashes = append(s.args, words[1:]...), ""
			words = words[len(words)-1:]
		case scan.OneOf(name, "-C --dir --prefix --cwd") && (attached || len(words) > 1):
			if !attached {
				words, value = words[1:], words[1].text
			}
			s.dir = c.path(value)
		case scan.OneOf(text, "-r --recursive -ws --workspaces"):
			s.everyMember = true
		case strings.HasPrefix(text, "-"):
			s.unsure = s.unsure || !scan.OneOf(name, quiet) &&
				!strings.HasPrefix(name, "--workspace-concurrency")
			s.everyMember = s.everyMember || scan.OneOf(name, "--filter -F -w --workspace")
			if scan.OneOf(text, "--filter -F --workspace") && len(words) > 1 {
				words = words[1:]
			}
		case len(s.scripts) == 0 && scan.OneOf(text, "workspaces foreach recursive"):
			s.everyMember = true
		case verb == "" && len(s.scripts) == 0 && scan.OneOf(text, "run run-script exec"):
			verb = text
		case verb == "exec":
			s.shellText, s.unsure = text, s.unsure || len(words) > 1
			return s
		case len(s.scripts) == 0 && !runsMany:
			s.scripts, s.dashes = []string{text}, "-- "
			s.unsure = s.unsure || verb == "" && !isShortFor(s.manager, text)
		case runsMany:
			s.scripts = append(s.scripts, text)
		default:
			s.args = append(s.args, words[0])
		}
	}
	if slices.Equal(s.scripts, []string{"t"}) && verb == "" {
		s.scripts = []string{"test"}
	}
	if s.manager != "npm" {
		s.dashes = ""
	}
	return s
}

// isShortFor reports whether "manager word" runs the script of that name, and no command of its
// own.
func isShortFor(manager, word string) bool {
	if manager == "npm" {
		return word == "test" || word == "t"
	}
	return !scan.OneOf(word,
		"install i add remove update upgrade link publish pack audit init create dlx") &&
		(manager != "bun" || word != "build")
}

// keepGoingOption returns the option that makes a call go on to the other packages after one fails,
// or "" if it needs none.
func keepGoingOption(c call) string {
	if c.tool == nil || c.tool.name != "npm" ||
		scan.Contains(spell(c.words), "--no-bail", "--continue") {
		return ""
	}
	switch program := c.program(); {
	case program == "turbo":
		return "--continue"
	case program == "lerna", program == "pnpm" && readScriptCall(c).everyMember:
		return "--no-bail"
	}
	return ""
}

// optionPlace is where such an option goes. pnpm hands all that follows a script's name to the
// script.
func optionPlace(c call) int {
	if c.program() == "pnpm" {
		return 1
	}
	return slices.Index(append(texts(c.words), "--"), "--")
}

// managerLaunchLength counts the words before a program that yarn, pnpm or bun runs for want of a
// script with its name, as in "yarn jest".
func managerLaunchLength(dir string, words []word) int {
	manager := programName(words[0].text)
	if !scan.OneOf(manager, "pnpm yarn bun") {
		return 0
	}
	n := 1
	if words[1].text == "run" && len(words) > 2 {
		n = 2
	}
	t, _ := toolFor(words[n:])
	if t == nil || t.name == "npm" || readManifest(dir).script(words[n].text) != "" {
		return 0
	}
	return n
}

func expandPackageManager(p *plan, c call, at scope) bool {
	s := readScriptCall(c)
	for above := range openFolder(s.dir).upward() {
		if above.has("package.json") && s.shellText == "" {
			s.dir = above.dir
			break
		}
	}
	runsMany := !scan.OneOf(s.manager, "npm pnpm yarn bun")
	if runsMany {
		// turbo and lerna build what a package needs first, and may answer from a cache.
		s.everyMember = scan.OneOf(s.manager, "turbo lerna")
		s.unsure = s.unsure || s.everyMember || len(s.args) > 0
		s.manager = packageManager(openFolder(s.dir))
	}
	// Without sh, only npm and pnpm can run a line as they would a script.
	s.unsure = s.unsure || runtime.GOOS == "windows" && scan.OneOf(s.manager, "yarn bun")
	if s.shellText != "" {
		p.read(s.shellText, s.scope(p, c, s.dir, at))
		return !s.unsure && !s.everyMember
	}
	dirs := []string{s.dir}
	if s.everyMember {
		top := openFolder(s.dir)
		dirs = top.memberFolders(workspaceMembers(top, readManifest(s.dir)), "package.json")
	}
	for _, dir := range dirs {
		m := readManifest(dir)
		for _, name := range matchingScripts(m.Scripts, s.scripts) {
			inner := s.scope(p, c, dir, at)
			inner.scripts = append(slices.Clone(at.scripts), name)
			// yarn 1 swallows a "--", which npm would need.
			swallowed := s.dashes != "" && at.depth > 0 && packageManager(openFolder(at.dir)) == "yarn"
			if at.extend != nil && !runsMany && !s.everyMember && !swallowed {
				inner.extend = func(args string) string { return at.extend(s.dashes + args) }
			}
			s.readScript(p, m, name, inner)
		}
	}
	return !s.unsure && len(p.steps) > 0
}

// readScript adds a script with those that run before and after it.
func (s scriptCall) readScript(p *plan, m manifest, name string, at scope) {
	around := at
	around.extend = nil
	hasHooks := s.manager != "yarn" || !isModernYarn(at.dir)
	if before := m.script("pre" + name); before != "" && hasHooks {
		p.readScript(before, around)
	}
	if script := m.script(name); script != "" {
		p.readScript(strings.TrimSpace(script+" "+spell(s.args)), at)
	}
	if after := m.script("post" + name); after != "" && hasHooks {
		p.readScript(after, around)
	}
}

func isModernYarn(dir string) bool {
	_, found := openFolder(dir).program(".yarnrc.yml")
	return found
}

// scope returns where a script of the package in dir runs: with the package's programs on the PATH.
func (s scriptCall) scope(p *plan, c call, dir string, at scope) scope {
	inner := at.inside(c, dir, nil)
	// A script's environment replaces that of a script around it, so the line need not go through
	// both.
	outer := at.wrap
	from := c.dir
	if at.leave != nil && len(c.launch) == 0 {
		outer, from = at.leave, at.leaveDir
	}
	inner.wrap = func(text string) string {
		if !p.forPerson || !scan.HasPrefix(text, "node ", "bun ") {
			text = execLine(s.manager, dir, text)
		}
		return outer(inFolder(from, dir, strings.TrimSpace(spell(c.launch)+" "+text)))
	}
	if len(c.launch) == 0 {
		inner.leave, inner.leaveDir = outer, from
	}
	return inner
}

// execLine spells a command that runs text as the manager would a script of the package in dir.
func execLine(manager, dir, text string) string {
	first, _, _ := strings.Cut(text, " ")
	statements, _ := parseLine(text)
	if isPackageProgram(dir, first) && len(statements) == 1 && isOneCall(statements[0]) {
		return packageLauncher(manager) + " " + text
	}
	switch {
	case manager == "npm":
		return "npm exec -c " + proc.Quote(text)
	case manager == "pnpm":
		return "pnpm -c exec " + proc.Quote(text)
	case manager == "bun":
		return "bun run sh -c " + proc.Quote(text)
	case isModernYarn(dir):
		return "yarn exec " + proc.Quote(text)
	}
	return "yarn exec -- sh -c " + proc.Quote(text)
}

// isPackageProgram reports whether the package in dir, or its workspace, has installed a program.
func isPackageProgram(dir, name string) bool {
	_, found := openFolder(dir).program("node_modules/.bin/" + name)
	return found && name != ""
}

// packageLauncher is the words with which a manager runs a program that a package has installed.
func packageLauncher(manager string) string {
	switch manager {
	case "npm":
		return "npx"
	case "pnpm":
		return "pnpm exec"
	}
	return manager + " run"
}

func isOneCall(stmt *syntax.Stmt) bool {
	_, isCall := stmt.Cmd.(*syntax.CallExpr)
	return isCall && isPlain(stmt)
}

// scriptVariables returns what a package manager tells a script about its package, and may not tell
// a line that it runs in the script's place.
func (c call) scriptVariables() []string {
	if len(c.scripts) == 0 {
		return nil
	}
	m := readManifest(c.dir)
	return []string{"npm_package_name=" + m.Name, "npm_package_version=" + m.Version}
}
