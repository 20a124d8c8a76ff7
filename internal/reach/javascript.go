package reach

import (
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
	// everywhere holds the preloads that are named by their package, and so serve other packages.
	everywhere []string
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
	links     map[string]*manifest // by their places in node_modules
	modules   map[string][]string  // the answers of modulesAt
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
		modules: map[string][]string{}, links: map[string]*manifest{}, aliases: readAliases(t),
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
	js.everywhere = js.preloadedPackages(command)
	js.readOptions(command)
	return js
}

const javascriptExtensions = ".js .ts .tsx .jsx .mjs .cjs .mts .cts .vue .svelte .astro"

func (js *javascript) isSource(file string) bool {
	return scan.OneOf(path.Ext(file), javascriptExtensions)
}

// setup returns the preloads of a unit's own package and of the packages around it.
func (js *javascript) setup(unit string) []symbol {
	return symbols(slices.Concat(js.everywhere, filter(js.preloads, func(file string) bool {
		for folder := range folders(file) {
			isPackage := js.tree.has(path.Join(folder, "package.json"))
			if isPackage && !hasFolder(folder+"/", testFolders) {
				return within(unit, folder)
			}
		}
		return true
	})), everything)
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
		switch {
		case !isHelper || slices.Contains(unlisted, c.path) || js.units[c.path]:
		case js.sifts:
			units = append(units, c.path)
		case hasFolder(c.path, "test"):
			doubtful = append(doubtful, c.path)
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
