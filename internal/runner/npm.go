package runner

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/jsonfile"
	"pawl/internal/proc"
	"pawl/internal/scan"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

// npmTool is npm, pnpm, yarn and bun as they run a package's scripts, and the tools that run
// several.
func npmTool() *tool {
	return &tool{
		name: "npm", syntax: javaScriptSyntax(),
		detect: detectPackage, install: installPackages,
		definition: func(name string) definitionReader {
			return definitionIf(name == "package.json", manifestDefinition)
		},
		commands: []string{
			"npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "turbo", "lerna",
		},
		options: grammar{harmless: "-s --silent"},
		expand:  expandPackageManager,
	}
}

// manifest is a package.json or a deno.json. Values that take several shapes stay raw.
type manifest struct {
	Name            string                    `json:"name"`
	Version         string                    `json:"version"`
	PackageManager  string                    `json:"packageManager"`
	Scripts         map[string]jsontext.Value `json:"scripts"`
	Dependencies    map[string]jsontext.Value `json:"dependencies"`
	DevDependencies map[string]jsontext.Value `json:"devDependencies"`
	Workspaces      jsontext.Value            `json:"workspaces"`
	Tasks           map[string]jsontext.Value `json:"tasks"`
	Workspace       jsontext.Value            `json:"workspace"`
	Jest            jsontext.Value            `json:"jest"`
	Mocha           jsontext.Value            `json:"mocha"`
	Ava             jsontext.Value            `json:"ava"`
	Test            jsontext.Value            `json:"test"`
}

func parseManifest(text string) (m manifest, ok bool) {
	root, err := jsonfile.Parse([]byte(text))
	if err == nil {
		root.Standardize()
		err = json.Unmarshal(root.Pack(), &m, jsontext.AllowDuplicateNames(true),
			jsontext.AllowInvalidUTF8(true))
	}
	return m, err == nil
}

func readManifest(dir string) manifest {
	m, _ := parseManifest(folder{dir: dir}.read("package.json"))
	return m
}

// script returns a script's command, or "" if there is none or it is npm's placeholder.
func (m manifest) script(name string) string {
	if script := scriptText(m.Scripts[name]); !strings.Contains(script, "no test specified") {
		return script
	}
	return ""
}

// scriptText is a script's command, or the JSON of a Deno task written as an object.
func scriptText(raw jsontext.Value) string {
	if raw.Kind() == '{' {
		return text.Squeeze(string(raw))
	}
	unquoted, _ := jsontext.AppendUnquote(nil, raw) // any other value is no script
	return strings.TrimSpace(string(unquoted))
}

func detectPackage(f folder) []project {
	text := f.text("package.json")
	m, parsed := parseManifest(text)
	script := "test"
	// A manifest that an edit has just broken must fail its check, not switch it off.
	if broken := !parsed && strings.Contains(text, `"test"`); m.script(script) == "" && !broken {
		if script = "test:unit"; m.script(script) == "" {
			return nil
		}
	}
	members := workspaceMembers(f, m)
	found := project{
		command: scriptCommand(packageManager(f), script), languages: []string{javaScript},
	}
	found.member = func(rel string) bool { return listed(members, rel) }
	found.command, found.note = withoutBrowserPart(f, m, found.command)
	return []project{found}
}

// scriptCommand is the line that runs a package's script.
func scriptCommand(manager, script string) string {
	if script == "test" && manager != "bun" { // "bun test" is bun's own runner
		return manager + " test"
	}
	return proc.QuoteAll([]string{manager, "run", script})
}

// withoutBrowserPart returns a command for the rest of a script that also drives a browser, with a
// note that says so. Such tests need servers and downloads, and seldom fit in a stop's time.
func withoutBrowserPart(f folder, m manifest, command string) (string, string) {
	p := newPlan(f.dir, command)
	inBrowser := func(s step) bool { return slices.ContainsFunc(s.calls, drivesBrowser) }
	if !slices.ContainsFunc(p.steps, inBrowser) {
		return command, ""
	}
	const note = "the test script also drives a browser, so only its unit part runs"
	for _, name := range []string{"test:unit", "test-unit", "unit"} {
		unit := scriptCommand(packageManager(f), name)
		if m.script(name) != "" && !slices.ContainsFunc(newPlan(f.dir, unit).steps, inBrowser) {
			return unit, note
		}
	}
	var lines []string
	hasTests := false
	for _, s := range slices.DeleteFunc(p.work(), inBrowser) {
		lines = append(lines, s.wrap(s.source))
		hasTests = hasTests || slices.ContainsFunc(s.calls, call.runsTests) ||
			scan.Contains(s.source, "mocha", "jest", "ava ")
	}
	if !hasTests {
		return command, ""
	}
	return inSequence(lines), note
}

func drivesBrowser(c call) bool {
	const drivers = "playwright cypress wdio nightwatch testcafe karma web-test-runner wtr " +
		"start-server-and-test"
	isScript := func(name string) bool {
		return scan.HasSuffix(name, "e2e", ":browser") ||
			scan.OneOf(name[strings.LastIndexByte(name, ':')+1:], drivers)
	}
	return scan.OneOf(c.program(), drivers) || strings.Contains(spell(c.words), " --browser") ||
		slices.ContainsFunc(c.scripts, isScript)
}

// packageManager is the one that the package names or has a lockfile of, or else its workspace's.
func packageManager(f folder) string {
	for at, rel := range f.upward() {
		m := readManifest(at.dir)
		manager := ownManager(at, m)
		// Only pnpm runs the scripts of a package that lies in a project without being its member.
		if manager != "" && (rel == "." || manager == "pnpm" || listed(workspaceMembers(at, m), rel)) {
			return manager
		}
	}
	return "npm"
}

func ownManager(f folder, m manifest) string {
	switch named, _, _ := strings.Cut(m.PackageManager, "@"); {
	case scan.OneOf(named, "npm pnpm yarn bun"):
		return named
	case f.has("pnpm-lock.yaml"):
		return "pnpm"
	case f.has("yarn.lock"):
		return "yarn"
	case f.has("bun.lock", "bun.lockb"):
		return "bun"
	case f.has("package-lock.json", "npm-shrinkwrap.json"):
		return "npm"
	case f.has("pnpm-workspace.yaml"):
		return "pnpm"
	}
	return ""
}

func workspaceMembers(f folder, m manifest) []string {
	return append(yamlList(f.text("pnpm-workspace.yaml"), "packages"), memberList(m.Workspaces)...)
}

// memberList reads a list of patterns that stands alone or inside an object.
func memberList(raw jsontext.Value) []string {
	var object struct {
		Packages []string `json:"packages"`
		Members  []string `json:"members"`
	}
	if raw.Kind() == '[' {
		raw = jsontext.Value(`{"packages":` + string(raw) + `}`)
	}
	_ = json.Unmarshal(raw, &object) // any other shape lists nothing
	return append(object.Packages, object.Members...)
}

// yamlList returns the items of a top-level key's list, in block or flow style.
func yamlList(text, key string) []string {
	var items []string
	inside := false
	for line := range strings.Lines(text) {
		line = strings.TrimRight(withoutComment(line, "#"), " \t\n")
		if rest, ok := strings.CutPrefix(line, key+":"); ok {
			inside, line = true, rest
		} else if line != "" && line[0] != ' ' && line[0] != '-' {
			inside = false
		}
		if !inside {
			continue
		}
		for item := range strings.SplitSeq(strings.TrimLeft(line, " -["), ", ") {
			if item = strings.Trim(item, ` ,]"'`); item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

// installPackages is a [tool.install]. It holds for a package that declares dependencies and has
// none installed, whose run lacked a program or one of them.
func installPackages(f folder, r testreport.Report, programMissing bool) string {
	declared := map[string]jsontext.Value{}
	for at := range f.upward() {
		if at.holds("node_modules") && !onlyCaches(filepath.Join(at.dir, "node_modules")) ||
			at.has(".pnp.cjs") {
			return ""
		}
		m := readManifest(at.dir)
		maps.Copy(declared, m.Dependencies)
		maps.Copy(declared, m.DevDependencies)
	}
	lacked := programMissing && len(declared) > 0
	absent := append(mentions(r, "Cannot find module "), mentions(r, "Cannot find package ")...)
	for _, rest := range absent {
		for name := range declared {
			lacked = lacked || scan.HasPrefix(strings.Trim(rest, `'"`), name+"'", name+"/") ||
				strings.Trim(rest, `'"`) == name
		}
	}
	manager := packageManager(f)
	switch {
	case !lacked:
		return ""
	case manager == "npm" && f.has("package-lock.json", "npm-shrinkwrap.json"):
		return "npm ci"
	}
	return manager + " install"
}

// onlyCaches reports whether a node_modules folder holds no package. Tools keep caches there too.
func onlyCaches(dir string) bool {
	return len(folder{dir: dir}.glob("[!.]*")) == 0
}

func manifestDefinition(_, text string) string {
	m, _ := parseManifest(text)
	parts := []string{scriptsReached(m.Scripts), scriptsReached(m.Tasks)}
	for _, settings := range []jsontext.Value{m.Jest, m.Mocha, m.Ava, m.Test} {
		_ = settings.Canonicalize() // an absent key stays empty
		parts = append(parts, string(settings))
	}
	return strings.Join(parts, "\n")
}

// scriptsReached is the test script and the scripts that it names, or "" if there is none. Unlike a
// plan it needs no folder, so it can read a manifest as an earlier snapshot had it.
func scriptsReached(scripts map[string]jsontext.Value) string {
	if (manifest{Scripts: scripts}).script("test") == "" {
		return ""
	}
	reached := []string{"test"}
	var lines []string
	for i := 0; i < len(reached); i++ {
		script := text.Squeeze(scriptText(scripts[reached[i]]))
		lines = append(lines, script)
		patterns := append(calledScripts(script), "pre"+reached[i], "post"+reached[i])
		for _, name := range matchingScripts(scripts, patterns) {
			if !slices.Contains(reached, name) {
				reached = append(reached, name)
			}
		}
	}
	return strings.Join(lines, "\n")
}

// matchingScripts returns the scripts that patterns such as "test:*" name.
func matchingScripts(scripts map[string]jsontext.Value, patterns []string) []string {
	var names []string
	for _, pattern := range patterns {
		for _, name := range slices.Sorted(maps.Keys(scripts)) {
			if matchesScript(pattern, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// matchesScript takes pnpm's "/expression/", and npm-run-all's globs, where a star stops at a
// colon.
func matchesScript(pattern, name string) bool {
	if len(pattern) > 2 && strings.HasPrefix(pattern, "/") && strings.HasSuffix(pattern, "/") {
		// One that Go cannot read matches none.
		matched, _ := regexp.MatchString(pattern[1:len(pattern)-1], name)
		return matched
	}
	return doublestar.MatchUnvalidated(strings.ReplaceAll(pattern, ":", "/"),
		strings.ReplaceAll(name, ":", "/"))
}

// calledScripts returns the words of a script that may name other scripts.
func calledScripts(script string) []string {
	var names []string
	calling := false
	for word := range strings.FieldsSeq(script) {
		switch word {
		case "run", "run-script", "task", "yarn", "pnpm", "run-s", "run-p", "npm-run-all":
			calling = true
		case "&&", "||", "|", "--":
			calling = false
		default:
			name, prefixed := strings.CutPrefix(strings.Trim(word, `"';`), "npm:")
			if calling || prefixed {
				names = append(names, name)
			}
		}
	}
	return names
}
