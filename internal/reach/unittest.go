package reach

// unittest is narrowed by a filter on the names of its tests, and finds and loads its files as
// usual. So any file can be given to it as a unit, and a test belongs to the file of its class.

import (
	"path"
	"slices"
	"strings"

	"pawl/internal/scan"
)

// unlistedByUnittest makes a unit of each other file that may hold or add tests, and returns them.
func (py *python) unlistedByUnittest() []string {
	return filter(py.tree.under(py.tree.dir), func(file string) bool {
		if py.units[file] || !py.isSource(file) {
			return false
		}
		source := py.tree.read(file)
		isAmongTests := looksLikeTestCode(file) || isFoundByUnittest(file)
		py.units[file] = containsAny(source, "load_tests TestCase") || isAmongTests && strings.Contains(source, "class ")
		return py.units[file]
	})
}

func isFoundByUnittest(file string) bool { return strings.HasPrefix(path.Base(file), "test") }

// followUnderUnittest adds what a changed file reaches under unittest alone. The suite may never
// load a unit that it has not listed, so that is no sign of how the file is used.
func (s *selection) followUnderUnittest(py *python, file string, e edit, known []string) {
	loaders := s.graph.loading(file)
	isLoader := func(unit string) bool { return has(loaders, unit) }
	if !slices.ContainsFunc(slices.Concat(known, filter(s.paths(), isFoundByUnittest)), isLoader) {
		s.runAll(file, "is not imported by any test")
	}
	if e.onLoad {
		s.followImportedTests(py, file)
	}
}

// followImportedTests adds the units that a file loads, for an edit that may have changed its imports.
// unittest runs a class wherever it is imported, and under the name of the file that declares it.
func (s *selection) followImportedTests(py *python, file string) {
	seen := map[string]bool{file: true}
	for queue := []string{file}; len(queue) > 0; queue = queue[1:] {
		for _, p := range s.graph.outline(queue[0]).parts {
			for _, needed := range p.needs {
				if seen[needed.file] {
					continue
				}
				seen[needed.file], queue = true, append(queue, needed.file)
				if py.units[needed.file] {
					s.add(map[string]int{needed.file: 0, needed.file + testSeparator: 0}, byLoading)
				}
			}
		}
	}
}

// onlyAddsDoctests reports whether a statement defines a load_tests that does nothing else. No
// filter leaves doctests out, so it counts as one test, which may run any code.
func onlyAddsDoctests(ts tokens) bool {
	const calls = "load_tests addTest addTests DocTestSuite DocFileSuite"
	for i := range ts {
		if ts.is(i, "(") && isCallee(ts.at(i-1)) && !scan.OneOf(ts[i-1].text, calls) {
			return false
		}
	}
	return ts.is(0, "def", "load_tests")
}
