package reach

// This file finds a JavaScript runner's settings, and reads in them what tests load without
// importing it and what changes the meaning of an import.

import (
	"maps"
	"path"
	"slices"
	"strings"

	"pawl/internal/scan"
)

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

// preloadedPackages returns the entries of the project's own packages that a command or the settings
// of another package load by name.
func (js *javascript) preloadedPackages(command string) (files []string) {
	add := func(from, specifier string) {
		name, inside := splitPackage(specifier)
		if m, isOwn := js.packages[name]; isOwn && path.Dir(from) != m.folder {
			files = append(files, js.entries(m, inside)...)
		}
	}
	words := commandWords(command)
	for i := 1; i < len(words); i++ {
		if scan.OneOf(words[i-1], "-r --require --import --loader --preload") {
			add("/", words[i])
		}
	}
	for _, file := range js.settings {
		ts, _ := lex(settingsAsScript(file, js.tree.read(file)), javascriptSyntax)
		for i, t := range ts {
			if isAlias := ts.is(i+1, ":") || ts.is(i-2, "find"); t.kind == literal && !isAlias {
				add(file, t.text)
			}
		}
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
	if !js.units[file] && !js.isPreloaded(file) && !looksLikeTestCode(file) {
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
