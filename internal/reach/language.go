package reach

import (
	"path"
	"slices"
	"strings"

	"pawl/internal/scan"
)

// A language says how one family of runners finds code. Paths are relative to the project's root.
type language interface {
	isSource(file string) bool
	outline(file, source string) *outline
	// files returns the files that are a unit's own code.
	files(unit string) []string
	// setup returns what a unit runs without importing it.
	setup(unit string) []symbol
	// configuration returns the text in which the runner's options are set.
	configuration() string
	// affectsAll says why a change may alter any test's result, as a clause about the file, or "".
	affectsAll(c change, e edit) string
	// runsOnLoad reports whether an edit of definitions alone still affects all that loads its file.
	runsOnLoad(g *graph, c change, e edit) bool
	// others returns what may have to run besides the known units. The runner can be told to run
	// those in units; if a change reaches one in doubtful, everything runs.
	others(known []string, changes []change) (units, doubtful []string)
}

// languageOf returns the language of a runner, or the one that several have in common, or nil.
func languageOf(t *tree, runner, command string, units []string) language {
	isPackage := func(unit string) bool { return t.has(path.Join(unit, "package.json")) }
	switch {
	case runner == "go":
		return newGo(t, command)
	case runner == "cargo":
		return newCargo(t)
	case allAmong(runner, pythonRunners):
		return newPython(t, units, runner, command)
	case allAmong(runner, javascriptRunners) && slices.ContainsFunc(units, isPackage):
		return newWorkspace(t, units, runner, command)
	case allAmong(runner, javascriptRunners):
		return newJavaScript(t, units, runner, command)
	}
	return nil
}

const (
	pythonRunners     = "pytest unittest"
	javascriptRunners = "jest vitest mocha node"
)

func allAmong(words, list string) bool {
	isOther := func(word string) bool { return !scan.OneOf(word, list) }
	return !slices.ContainsFunc(strings.Fields(words), isOther)
}

// guessUnits returns what looks like a runner's units, for a suite that has not listed them yet.
func guessUnits(t *tree, runner string) (units []string) {
	extensions := ""
	if allAmong(runner, pythonRunners) {
		extensions = ".py"
	} else if allAmong(runner, javascriptRunners) {
		extensions = javascriptExtensions
	}
	for _, file := range t.under(t.dir) {
		switch {
		case runner == "go" && isGoTest(file) && !hasFolder(file, "testdata vendor"):
			units = append(units, path.Dir(file))
		case scan.OneOf(path.Ext(file), extensions) && looksLikeTestCode(file):
			units = append(units, file)
		}
	}
	slices.Sort(units)
	return slices.Compact(units)
}

// testFiles is what the languages whose units are files have in common.
type testFiles struct {
	tree  *tree
	units map[string]bool
}

func newTestFiles(t *tree, units []string) testFiles {
	f := testFiles{tree: t, units: map[string]bool{}}
	for _, unit := range units {
		f.units[unit] = true
	}
	return f
}

func (f testFiles) files(unit string) []string { return []string{unit} }

func (f testFiles) runsOnLoad(g *graph, c change, e edit) bool { return g.mayBreakImports(c, e) }

// others returns the new files that the runner will collect, because they are named like a unit in
// the same folder. Whether it collects any other changed file that is named like a test is in
// doubt. So is a new helper where every file counts as a test, and a second Python test of one
// name, which pytest refuses only when it collects both.
func (f testFiles) others(known []string, changes []change) (units, doubtful []string) {
	for _, c := range changes {
		if f.units[c.path] || c.deleted {
			continue
		}
		pattern := namePattern(c.path)
		switch {
		case c.added && path.Ext(c.path) == ".py" && pattern != "" && f.hasNamesake(c.path),
			c.added && pattern == "" && hasFolder(c.path, "__tests__"):
			doubtful = append(doubtful, c.path)
		case pattern == "":
		case c.added && hasSibling(c.path, known):
			units = append(units, c.path)
			f.units[c.path] = true
		default:
			doubtful = append(doubtful, c.path)
		}
	}
	return units, doubtful
}

// hasSibling reports whether one of the units lies in a file's folder and is named like it.
func hasSibling(file string, units []string) bool {
	return slices.ContainsFunc(units, func(unit string) bool {
		return path.Dir(unit) == path.Dir(file) && namePattern(unit) == namePattern(file)
	})
}

func (f testFiles) hasNamesake(file string) bool { return len(f.tree.named[path.Base(file)]) > 1 }

// silentTests returns the Python files that are named like tests and had no results. pytest may
// import them all the same, as it does when a marker leaves their tests out.
func silentTests(t *tree, known []string) []string {
	return filter(guessUnits(t, "pytest"), func(file string) bool {
		return namePattern(file) != "" && !slices.Contains(known, file)
	})
}

// namePattern returns what marks a file's name as a test's, such as "test_*.py" or "*.spec.ts", or
// "" if nothing does.
func namePattern(file string) string {
	base := path.Base(file)
	if strings.HasPrefix(base, "test_") {
		return "test_*" + path.Ext(base)
	}
	if strings.HasSuffix(base, "_test.py") {
		return "*_test.py"
	}
	if _, rest, _ := strings.Cut(base, "."); containsAny(rest, "test spec") {
		return "*." + rest
	}
	return ""
}
