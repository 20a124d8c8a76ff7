package reach

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
)

// change is a file that differs from the earlier run's.
type change struct {
	path           string
	added, deleted bool
}

func (c change) isCode() bool { return !isProse(c.path) }

// selection works out one answer. Its paths are relative to the project's root.
type selection struct {
	tree            *tree
	runner, command string
	guess           bool
	changes         []change
	before          func(file string) (source string, err error)

	language language
	graph    *graph
	// silent holds test files that the runner may load, though it runs none of their tests.
	// mustLoad holds those of them that the change may keep from loading.
	silent, mustLoad []string
	// canRun reports whether the command can be told to run a file.
	canRun func(file string) bool
	// reached holds the units that have to run, each with its distance from the change.
	reached map[string]int
	// topics are the words of the change, by which the tests are put in order.
	topics []string
	// leavesState says that the changed code may alter something that outlasts a test.
	leavesState bool
	// all says why everything has to run, if it does.
	all string
}

// A unit's distance from a change is its number of steps in the graph, plus one of these if it does
// not use the changed code itself.
const (
	byLoading = 100  // it only loads the file
	byName    = 500  // it has a string that names the file
	unseen    = 1000 // its dependencies cannot be seen
)

func (s *selection) answer(ctx context.Context, known []string) Answer {
	listed := len(known) > 0 || s.guess
	if len(known) == 0 {
		known = guessUnits(s.tree, s.runner)
	}
	if s.guess && s.runner != "go" {
		// Any test code may read prose, but only what is named like a test can be asked to run.
		known = filter(known, func(file string) bool { return namePattern(file) != "" })
	}
	// If the command takes one file and not another, its paths leave that one out.
	takesFiles := sync.OnceValue(func() bool { return len(known) > 0 && s.canRun(known[0]) })
	s.tree.isLeftOut = func(file string) bool { return takesFiles() && !s.canRun(file) }
	if s.language = languageOf(s.tree, s.runner, s.command, known); s.language == nil {
		return s.withoutGraph()
	}
	others, doubtful := s.language.others(known, s.changes)
	units := filter(slices.Concat(known, others), s.exists)
	if s.runner == "pytest" {
		s.silent = slices.DeleteFunc(silentTests(s.tree, slices.Concat(known, others)), s.tree.isLeftOut)
	}
	var err error
	s.graph, err = explore(ctx, s.tree, s.language, slices.Concat(units, doubtful, s.silent))
	if err != nil {
		return Answer{All: true, Why: "the imports could not be read in time"}
	}
	s.reached = map[string]int{}
	s.follow(known)
	// What has no tests only has to compile, so it matters only if the compiler sees the change.
	for _, unit := range others {
		hasTests := slices.ContainsFunc(s.language.files(unit), looksLikeTestCode)
		if !hasTests && s.reached[unit] >= byName {
			delete(s.reached, unit)
		}
	}
	for _, unit := range doubtful {
		if distance, reached := s.reached[unit]; reached && (distance < unseen || !listed) {
			s.runAll(unit, "had no results in the earlier run")
		}
	}
	units = s.withSilent(units)
	if s.tree.unreadable != "" {
		s.runAll(s.tree.unreadable, "cannot be read")
	}
	answer := s.conclude(units, listed)
	answer.Total = len(units)
	return answer
}

func (s *selection) paths() []string {
	paths := make([]string, len(s.changes))
	for i, c := range s.changes {
		paths[i] = c.path
	}
	return paths
}

func (s *selection) exists(unit string) bool {
	return slices.ContainsFunc(s.language.files(unit), s.tree.onDisk)
}

func (s *selection) withoutGraph() Answer {
	if slices.ContainsFunc(s.changes, change.isCode) {
		return Answer{All: true, Why: "pawl has no graph of imports for " + s.runner}
	}
	files := s.paths()
	for _, file := range files {
		if !isWriting(file) {
			s.runAll(file, "may be part of a program")
		}
	}
	s.checkCommand(files)
	if s.all == "" {
		if file := s.tree.mentionOf(files); file != "" {
			s.runAll(file, "may read "+describe(s.changes))
		}
	}
	return Answer{All: s.all != "", Why: cmp.Or(s.all, "no test reads "+describe(s.changes))}
}

// runAll has every test run, unless why is empty.
func (s *selection) runAll(file, why string) {
	if s.all == "" && why != "" {
		s.all = file + " " + why
	}
}

func (s *selection) add(units map[string]int, further int) {
	for unit, distance := range units {
		if nearest, found := s.reached[unit]; !found || distance+further < nearest {
			s.reached[unit] = distance + further
		}
	}
}

// follow sorts each changed file into its kind, and adds the units that it reaches.
func (s *selection) follow(known []string) {
	var prose, code []string
	retired := s.retired(known)
	for _, c := range s.changes {
		isSource, loaders := s.language.isSource(c.path), s.graph.loading(c.path)
		switch owner := snapshotOwner(c.path); {
		case isSource && s.graph.knows(c.path):
			code = append(code, c.path)
			s.followSource(c, known)
		case retired[c.path]:
			code = append(code, c.path)
			// Other tests may have relied on what it left behind, or on its being there.
			if e := s.editOf(c); e.changesState || !slices.Contains(known, c.path) {
				s.runAll(c.path, s.language.affectsAll(c, e))
			}
		case (isProse(c.path) || isExample(c.path)) && s.amongTestedCode(c.path, known):
			s.runAll(c.path, "lies among code that the tests load")
		case isProse(c.path):
			prose = append(prose, c.path)
			s.runAll(c.path, s.language.affectsAll(c, edit{}))
			s.add(loaders, 0)
		case isExample(c.path):
			prose, code = append(prose, c.path), append(code, c.path)
			s.runAll(c.path, s.language.affectsAll(c, edit{}))
			s.add(loaders, 0)
		case s.isInert(c):
			s.add(s.graph.naming([]string{c.path}), 0)
			s.addUnseen(s.graph.mayRunAnyCode())
		case owner != "" && s.graph.knows(owner):
			s.add(s.graph.loading(owner), 0)
		case isSource:
			s.runAll(c.path, s.language.affectsAll(c, edit{}))
			s.runAll(c.path, "is not imported by any test")
		default:
			s.runAll(c.path, "is a setting, a dependency or data")
			s.add(s.graph.naming([]string{c.path}), 0)
		}
	}
	if len(prose) > 0 {
		s.checkCommand(prose)
		s.add(s.graph.readersOfProse(prose), byName)
		s.addUnseen(s.graph.mayReadAnyProse())
	}
	if len(code) > 0 {
		if s.demandsCoverage() {
			s.runAll(code[0], "counts towards a coverage threshold, which needs every test")
		}
		s.add(s.graph.naming(code), byName)
		s.addUnseen(s.graph.mayRunAnyCode())
	}
	s.add(s.graph.embedding(s.paths()), 0)
}

func (s *selection) addUnseen(groups []map[string]int) {
	for _, units := range groups {
		s.add(units, unseen)
	}
}

// editOf compares a source file with its earlier content.
func (s *selection) editOf(c change) edit {
	source := ""
	if !c.added {
		var err error
		if source, err = s.before(c.path); err != nil {
			s.runAll(c.path, "cannot be compared with its earlier content")
		}
	}
	s.noteTopics(source, s.tree.read(c.path))
	return compare(s.language.outline(c.path, source), s.graph.outline(c.path))
}

func (s *selection) followSource(c change, known []string) {
	e := s.editOf(c)
	// With a new import, whether a module loads at all can depend on which test asks for it first.
	s.leavesState = s.leavesState || e.onLoad && !s.graph.outline(c.path).testCode
	if s.graph.outline(c.path).testCode && s.graph.callsWriter(e.parts) {
		e.changesState = true
	}
	s.runAll(c.path, s.language.affectsAll(c, e))
	var changed []node
	for _, p := range e.parts {
		changed = append(changed, node{symbol: symbol{file: c.path}, part: p})
	}
	s.add(s.graph.reaching(changed...), 0)
	s.followSharedValues(c.path, e, changed)
	if len(e.gone) > 0 {
		s.add(s.graph.reaching(node{symbol: symbol{c.path, everything}}), 0)
	}
	if py, isPython := s.language.(*python); isPython && !py.byPytest {
		s.followUnderUnittest(py, c.path, e, known)
	}
	s.followLoaders(c.path, e.onLoad || s.language.runsOnLoad(s.graph, c, e))
}

// snapshotOwner returns the test whose snapshots jest or vitest keeps in a file, or "".
func snapshotOwner(file string) string {
	test, isSnapshot := strings.CutSuffix(path.Base(file), ".snap")
	if !isSnapshot || path.Base(path.Dir(file)) != "__snapshots__" {
		return ""
	}
	return path.Join(path.Dir(file), "..", test)
}

func (s *selection) conclude(units []string, listed bool) Answer {
	reached := filter(units, func(unit string) bool { return has(s.reached, unit) })
	changed := describe(s.changes)
	switch {
	case s.all == "" && len(reached) == 0:
		return Answer{Why: "no test reads " + changed}
	case !listed || len(units) == 0:
		return Answer{All: true, Why: cmp.Or(s.all, "a test may read "+changed)}
	case s.all != "":
		return Answer{All: true, Units: s.ordered(units), Why: s.all}
	}
	noun := "package"
	if slices.Contains(s.language.files(units[0]), units[0]) {
		noun = "test file"
	}
	if len(reached) == len(units) {
		return Answer{Units: s.ordered(units), Why: changed + " can reach every " + noun}
	}
	hidden := len(filter(reached, func(unit string) bool { return s.reached[unit] >= unseen }))
	why := fmt.Sprintf("%s can reach %d of %d %ss", changed, len(reached), len(units), noun)
	if hidden > 0 {
		why += fmt.Sprintf(", %d of them through processes, computed imports or files", hidden)
	}
	return Answer{Units: s.ordered(reached), Why: why}
}

func describe(changes []change) string {
	switch len(changes) {
	case 1:
		return changes[0].path
	case 2:
		return changes[0].path + " and " + changes[1].path
	}
	return fmt.Sprintf("%s and %d other files", changes[0].path, len(changes)-1)
}
