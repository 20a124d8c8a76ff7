package runner

import (
	"cmp"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/scan"
)

// This file finds the type and lint suites that a folder defines, in its tasks or by its settings.

const (
	typeTasks = "typecheck type-check check-types check:types test:types test:typecheck " +
		"lint:types types"
	lintTasks = "lint lint:check check:lint test:lint"
	// maxTypeSuites is how many packages' types a workspace's task may check after any change. In a
	// larger workspace, only the packages that changed are checked.
	maxTypeSuites = 8
)

// checkerSuites returns the type and lint suites of the folder at dir, less any that a folder
// around it has found already.
func (s *survey) checkerSuites(f folder, dir string, outer []*found) (own []*found) {
	add := func(k *checker, c call, kind Kind, origin string) {
		for _, line := range k.lines(c) {
			isSame := func(other *found) bool { return other.Dir == c.dir && other.Command == line }
			if !slices.ContainsFunc(slices.Concat(outer, own), isSame) && fspath.Holds(s.root, c.dir) {
				own = append(own, &found{dir: dir, Suite: Suite{
					Runner: c.program(), Kind: cmp.Or(k.kind, kind), Command: line, Dir: c.dir,
					Languages: []string{k.language}, Note: "from " + origin,
				}})
			}
		}
	}
	for _, task := range checkingTasks(f) {
		generated := false
		for _, c := range plainCalls(newPlan(f.dir, task.command)) {
			k, c := checkerFor(c)
			if k == nil {
				generated = generated || generatesCode(c)
			} else if k.kind != Types || !generated {
				add(k, c, task.kind, task.command)
			}
		}
	}
	for _, k := range checkers() {
		if k.configured == nil {
			continue
		}
		runsIt := func(other *found) bool {
			if other.Kind == Test || other.Dir != f.dir {
				return false
			}
			its, _ := other.checker()
			return slices.Equal(its.commands, k.commands)
		}
		if args, ok := k.configured(f); ok && !slices.ContainsFunc(slices.Concat(outer, own), runsIt) {
			head := strings.Fields(k.commands[0])
			c := call{dir: f.dir, words: literals(append(head, args...)), head: len(head)}
			add(k, c, k.kind, "its settings")
		}
	}
	types := slices.DeleteFunc(slices.Clone(own), func(f *found) bool { return f.Kind != Types })
	for _, suite := range own {
		if suite.Dir != f.dir && (suite.Kind == Lint || len(types) > maxTypeSuites) {
			suite.within = relativePath(s.root, suite.Dir) + "/"
		}
	}
	return own
}

// checkingTasks returns the commands that would run a folder's type and lint tasks, if it has them.
func checkingTasks(f folder) (tasks []project) {
	var runners []string
	if f.has("package.json") {
		runners = append(runners, packageManager(f)+" run")
	}
	for _, runner := range [][2]string{
		{"make", makefileNames}, {"just", justfileNames},
		{"task", taskfileNames}, {"mise run", "mise.toml .mise.toml"},
	} {
		if f.has(strings.Fields(runner[1])...) {
			runners = append(runners, runner[0])
		}
	}
	for _, runner := range runners {
		for name := range strings.FieldsSeq(typeTasks) {
			tasks = append(tasks, project{command: runner + " " + name, kind: Types})
		}
		for name := range strings.FieldsSeq(lintTasks) {
			tasks = append(tasks, project{command: runner + " " + name, kind: Lint})
		}
	}
	return tasks
}

// plainCalls returns a plan's calls, less those whose failure the project ignores or whose folder
// is not known.
func plainCalls(p *plan) (calls []call) {
	ignores := func(text string) bool {
		return scan.Contains(text, "|| true", "|| :", "|| exit 0", "|| echo")
	}
	for _, s := range p.steps {
		moves := slices.ContainsFunc(s.calls, func(c call) bool {
			return scan.OneOf(c.program(), "cd pushd")
		})
		for _, c := range s.calls {
			ignored := ignores(s.source) || s.plain && slices.ContainsFunc(p.recipe, ignores)
			if !c.hidden || !moves && !ignored {
				calls = append(calls, c)
			}
		}
	}
	return calls
}

// generatesCode recognises a step such as "prisma generate". pawl does not run it, as it writes
// files, and without it a type checker would judge stale code.
func generatesCode(c call) bool {
	return !c.startsOthers() && !c.isUtility() && slices.ContainsFunc(c.words, func(w word) bool {
		syncs := w.text == "sync" && c.program() != "uv"
		return syncs || scan.HasSuffix(w.text, "generate", "gen", "build", "prepare")
	})
}
