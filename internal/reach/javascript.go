package reach

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/scan"
)

// javascript is the language of jest, vitest, mocha and node:test. Its units are test files.
//
// jest and vitest can list the tests that import a file, but either takes longer to start than
// most selected runs last, and neither sees processes, computed imports or files that are read.
type javascript struct {
	testFiles
	mocha    bool     // it is among the runners
	sifts    bool     // they run a file that they are given only if their settings make it a test
	settings []string // the files that configure the runner or its compiler
	options  string   // the command, and the text of those files
	preloads []string // what tests run without importing it
	// packages holds the project's own by name. Those among the tests may be mere fixtures, and so
	// do not stand in for an installed package.
	packages, testPackages map[string]manifest
	// typeChecked says that the runner reports type errors. checksEachFile says that it finds them
	// only in what a test imports, so that a change to any type in a file reaches all that imports it.
	typeChecked, checksEachFile bool
	// sharesProcess says that the test files are not isolated from each other.
	sharesProcess bool
	// doubt says why imports do not show what the tests use, if they do not.
	doubt     string
	installed map[string]bool
	modules   map[string][]string // the answers of modulesAt
	aliases   []alias
}

// manifest is a package.json.
type manifest struct {
	folder  string
	Name    string                    `json:"name"`
	Main    string                    `json:"main"`
	Module  string                    `json:"module"`
	Exports jsontext.Value            `json:"exports"`
	Imports map[string]jsontext.Value `json:"imports"`
	Jest    jsontext.Value            `json:"jest"`
	Mocha   jsontext.Value            `json:"mocha"`
	Nyc     jsontext.Value            `json:"nyc"`
	C8      jsontext.Value            `json:"c8"`
}

// readManifest returns as much of a package.json as can be understood.
func readManifest(file, source string) manifest {
	m := manifest{folder: path.Dir(file)}
	_ = json.Unmarshal([]byte(source), &m, jsontext.AllowDuplicateNames(true))
	return m
}

func newJavaScript(t *tree, units []string, runner, command string) *javascript {
	js := &javascript{
		testFiles: newTestFiles(t, units), mocha: scan.OneOf("mocha", runner),
		sifts:    allAmong(runner, "jest vitest"),
		packages: map[string]manifest{}, testPackages: map[string]manifest{}, installed: map[string]bool{},
		modules: map[string][]string{}, aliases: readAliases(t),
	}
	for _, file := range t.named["package.json"] {
		m := readManifest(file, t.read(file))
		js.aliases = append(js.aliases, m.aliases()...)
		switch {
		case m.Name == "":
		case hasFolder(file, testFolders):
			js.testPackages[m.Name] = m
		default:
			js.packages[m.Name] = m
		}
	}
	above := map[string]bool{}
	for _, unit := range units {
		for folder := range folders(unit) {
			above[folder] = true
		}
	}
	js.settings = filter(t.files, func(file string) bool {
		return above[path.Dir(file)] && isJavaScriptSettings(path.Base(file))
	})
	for _, file := range t.named["package.json"] {
		if above[path.Dir(file)] {
			js.settings = append(js.settings, js.namedInCommand(command, path.Dir(file))...)
		}
	}
	js.settings = append(js.settings, js.namedInCommand(command, t.dir)...)
	for i := 0; i < len(js.settings); i++ {
		js.settings = append(js.settings, js.extendedBy(js.settings[i])...)
	}
	js.preloads = slices.Concat(js.settings, filter(t.files, js.isPreloaded))
	js.readOptions(command)
	return js
}

// namedInCommand returns the modules that a command in a folder loads, as with --require.
func (js *javascript) namedInCommand(command, folder string) (files []string) {
	for _, word := range commandWords(command) {
		base := path.Join(folder, word)
		files = append(files, filter(js.modulesAt(base), func(file string) bool {
			// A folder in a command is a place to search, and not the index file in it.
			isModule := js.isSource(file) && !js.units[file] && path.Dir(file) != base
			return isModule || strings.Contains(path.Base(file), "jest")
		})...)
	}
	return files
}

// extendedBy returns the further settings that a file of settings imports or names as its preset.
func (js *javascript) extendedBy(file string) (files []string) {
	ts, _ := lex(settingsAsScript(file, js.tree.read(file)), javascriptSyntax)
	for i, t := range ts {
		isPreset := ts.at(i-2).text == "preset"
		if t.kind == literal && (isPreset || ts.is(i-1, "from") || ts.is(i-2, "require", "(")) {
			found, _ := js.resolve(file, t.text)
			presets, _ := js.resolve(file, t.text+"/jest-preset")
			files = slices.Concat(files, found, presets)
		}
	}
	slices.Sort(files)
	return filter(slices.Compact(files), func(other string) bool {
		isSettings := containsAny(other, "jest vite config preset base shared") && !strings.Contains(other, "tsconfig")
		return isSettings && !js.units[other] && !slices.Contains(js.settings, other)
	})
}

func commandWords(command string) []string {
	return strings.FieldsFunc(command, func(r rune) bool {
		return r <= ' ' || strings.ContainsRune(`"'=,;[]{}`, r)
	})
}

func isJavaScriptSettings(base string) bool {
	tool, rest, _ := strings.Cut(strings.TrimPrefix(base, "."), ".")
	configures := containsAny(rest, "config workspace projects preset")
	return configures && scan.OneOf(tool, "jest vitest vite babel craco") ||
		scan.OneOf(tool, "mocharc babelrc") || scan.OneOf(base, "package.json mocha.opts")
}

// isPreloaded reports whether a runner may load a file by its name or its place.
func (js *javascript) isPreloaded(file string) bool {
	if !js.isSource(file) || js.units[file] || !within(file, js.tree.dir) {
		return false
	}
	setsUp := strings.Contains(strings.ToLower(file), "setup") && looksLikeTestCode(file)
	// mocha runs every file in its folder, also one that holds only hooks.
	beside := js.mocha && path.Base(path.Dir(file)) == "test"
	byConvention := hasFolder(file, "__mocks__") || strings.Contains(file, "/setupTests.")
	return setsUp || beside || byConvention
}

// readOptions looks in the command and the settings for what changes the meaning of imports.
func (js *javascript) readOptions(command string) {
	js.options = command
	for _, file := range js.settings {
		js.options += "\n" + settingsAsScript(file, js.tree.read(file))
	}
	options := js.options
	compact := strings.ReplaceAll(options, " ", "")
	js.sharesProcess = js.mocha || containsAny(compact, "isolate:false no-isolate isolation=none "+
		"singleFork singleThread threads:false no-threads")
	js.typeChecked = containsAny(options, "ts-jest ts-node typecheck preset-angular")
	// vitest checks the whole project for any one test of types, and those always run.
	hasTypeTests := slices.ContainsFunc(slices.Collect(maps.Keys(js.units)), isTypeTest)
	js.checksEachFile = js.typeChecked &&
		(!hasTypeTests || containsAny(options, "ts-jest ts-node preset-angular ignoreSourceErrors projects workspace"))
	switch {
	case containsAny(options, "auto-import AutoImport unimport nuxt unplugin-vue-components"):
		js.doubt = "may be imported automatically"
	case containsAny(options, "includeSource doctest"):
		js.doubt = "may hold tests of its own"
	case containsAny(options, "resolver: \"resolver\" cloudflare"):
		js.doubt = "may be loaded in a way that the runner's settings define"
	case js.mocha && slices.ContainsFunc(filter(js.tree.files, js.isSource), js.hasRootHooks):
		js.doubt = "is tested under mocha's root hooks, which apply to every file"
	}
}

func isTypeTest(file string) bool { return strings.Contains(file, "-d.") }

func (js *javascript) hasRootHooks(file string) bool {
	if !js.units[file] && !js.isPreloaded(file) {
		return false
	}
	ts, _ := lex(js.tree.read(file), javascriptSyntax)
	return slices.ContainsFunc(ts, func(t token) bool {
		const hooks = "before after beforeEach afterEach"
		return t.depth == 0 && t.kind == word && scan.OneOf(t.text, hooks)
	})
}

// settingsAsScript returns the runner's settings in a file as text that reads like JavaScript.
func settingsAsScript(file, source string) string {
	switch {
	case path.Base(file) == "package.json":
		m := readManifest(file, source)
		return string(m.Jest) + ";" + string(m.Mocha)
	case scan.OneOf(path.Ext(file), ".yml .yaml .opts"):
		return `"` + strings.Join(commandWords(source), `", "`) + `"`
	}
	return source
}

// namedInSettings returns the modules that a string in a file of settings names. A folder there is
// a place to search, not the index file in it, unless it holds test code. A package's entry is
// named as an alias of the package, whose importers say which names they take from it.
func (js *javascript) namedInSettings(file, text string) (named []symbol) {
	// The root need not be the file's own folder, so a path from it is also looked for from the suite's.
	text, fromRoot := strings.CutPrefix(text, "<rootDir>")
	base := path.Join(path.Dir(file), text)
	modules := slices.Concat(js.modulesAt(base), js.tree.namedBy(text, js.isSource))
	if other := path.Join(js.tree.dir, text); fromRoot && len(modules) == 0 {
		base, modules = other, js.modulesAt(other)
	}
	for _, module := range modules {
		switch {
		case js.units[module], path.Dir(module) == base && !looksLikeTestCode(module):
		case js.isEntry(module):
			named = append(named, symbol{module, onLoad})
		default:
			named = append(named, symbol{module, everything})
		}
	}
	return named
}

// isEntry reports whether a file is what a package's name stands for, by its manifest or by an alias.
func (js *javascript) isEntry(file string) bool {
	for _, m := range js.packages {
		if within(file, m.folder) && slices.Contains(js.entries(m, ""), file) {
			return true
		}
	}
	return slices.ContainsFunc(js.aliases, func(a alias) bool {
		return !strings.Contains(a.pattern, "*") && slices.Contains(js.modulesAt(a.target), file)
	})
}

const javascriptExtensions = ".js .ts .tsx .jsx .mjs .cjs .mts .cts .vue .svelte .astro"

func (js *javascript) isSource(file string) bool {
	return scan.OneOf(path.Ext(file), javascriptExtensions)
}

// setup returns the preloads of a unit's own package and of the packages around it.
func (js *javascript) setup(unit string) []symbol {
	return symbols(filter(js.preloads, func(file string) bool {
		for folder := range folders(file) {
			isPackage := js.tree.has(path.Join(folder, "package.json"))
			if isPackage && !hasFolder(folder+"/", testFolders) {
				return within(unit, folder)
			}
		}
		return true
	}), everything)
}

// others leaves it to jest and vitest to say whether a file that declares tests is one of theirs.
func (js *javascript) others(known []string, changes []change) (units, doubtful []string) {
	units, unlisted := js.testFiles.others(known, changes)
	for _, file := range unlisted {
		if js.sifts && js.isSource(file) && js.declaresTests(file) {
			units = append(units, file)
		} else {
			doubtful = append(doubtful, file)
		}
	}
	for _, c := range changes {
		// The settings may make a test of any file in a folder.
		isHelper := c.added && js.isSource(c.path) && looksLikeTestCode(c.path) && namePattern(c.path) == ""
		if isHelper && js.sifts && !slices.Contains(unlisted, c.path) && !js.units[c.path] {
			units = append(units, c.path)
		}
	}
	return units, doubtful
}

func (js *javascript) declaresTests(file string) bool {
	ts, _ := lex(js.tree.read(file), javascriptSyntax)
	for i, t := range ts {
		if t.first && t.kind == word && scan.OneOf(t.text, "describe it test") && ts.is(i+1, "(") {
			return true
		}
	}
	return false
}

func (js *javascript) configuration() string { return js.options }

func (js *javascript) affectsAll(c change, e edit) string {
	switch {
	case slices.Contains(js.settings, c.path), js.isPreloaded(c.path):
		return "sets up the tests"
	case js.typeChecked && strings.Contains(path.Base(c.path), ".d."):
		return "may declare global types"
	case e.changesState:
		return "may leave something behind in the process that all tests share"
	case isWriting(c.path) && !strings.Contains(js.doubt, "tests of its own"):
		return ""
	}
	return js.doubt
}

// jsxRuntimes returns the project's own JSX runtimes, which a compiler imports for each tag.
func (js *javascript) jsxRuntimes() []symbol {
	files := append(js.modulesNamed("jsx-runtime"), js.modulesNamed("jsx-dev-runtime")...)
	return symbols(files, everything)
}
