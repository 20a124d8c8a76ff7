package shell

import (
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Search is the set of files on which a find command reaches one of its actions.
type Search struct {
	// Find is the command, and Roots are the words that it starts from.
	Find  Command
	Roots []Word
	// These leave out kinds of file, as git knows them, where git makes the list.
	SkipsTracked, SkipsUntracked, SkipsIgnored bool

	tests              []findTest
	minDepth, maxDepth int
	// action indexes the test that acts, or is -1 for the printing that find does unasked.
	action int
	// filters are the tests that each printed name must then pass, such as a grep's.
	filters []func(name string) bool
	// bare means that names are printed without the leading "./".
	bare bool
	// annotated means that each line has more than the name, as git status prints it.
	annotated bool
	// inexact means that the command picks among these files by rules of its own.
	inexact bool
}

func (s Search) narrowed(filter func(name string) bool) Search {
	s.filters = append(slices.Clip(s.filters), filter)
	return s
}

func (s *Search) passesFilters(path string) bool {
	if s.bare {
		path = strings.TrimPrefix(path, "./")
	}
	for _, keeps := range s.filters {
		if !keeps(path) {
			return false
		}
	}
	return true
}

// findTest is one test, action or operator of an expression.
type findTest struct {
	name string
	args []Word
}

// maxFindTests bounds an expression, which is evaluated by recursion for each file.
const maxFindTests = 512

func readFind(c Command) Search {
	s := Search{Find: c, maxDepth: math.MaxInt, action: -1}
	args := c.Args
	for len(args) > 0 && OneOf(args[0].Text, "-H -L -P -E -X -d -s -x -O1 -O2 -O3 --") {
		args = args[1:]
	}
	for len(args) > 0 && !strings.HasPrefix(args[0].Text, "-") && !OneOf(args[0].Text, "( !") {
		s.Roots, args = append(s.Roots, args[0]), args[1:]
	}
	if len(s.Roots) == 0 {
		s.Roots = []Word{Literal(".")}
	}
	for len(args) > 0 {
		name, n := args[0].Text, min(findArity(args), len(args)-1)
		test := findTest{name, args[1 : 1+n]}
		if depth, err := strconv.Atoi(Join(test.args)); err == nil && name == "-maxdepth" {
			s.maxDepth = depth
		} else if err == nil && name == "-mindepth" {
			s.minDepth = depth
		}
		s.tests, args = append(s.tests, test), args[1+n:]
	}
	return s
}

// bareFindTests are the terms of an expression that take no argument.
const bareFindTests = "-a -and -o -or -not -print -print0 -ls -delete -prune -quit -empty " +
	"-depth -xdev -mount -follow -daystart -noleaf -true -false -readable -writable " +
	"-executable -nouser -nogroup"

// findArity counts the arguments of the test that args begin with.
func findArity(args []Word) int {
	switch name := args[0].Text; {
	case isExec(name):
		for i := 1; i < len(args); i++ {
			if args[i].Text == ";" || args[i].Text == "+" && args[i-1].Text == "{}" {
				return i
			}
		}
		return len(args)
	case name == "-fprintf":
		return 2
	case !strings.HasPrefix(name, "-"), OneOf(name, bareFindTests):
		return 0
	}
	return 1
}

func isExec(name string) bool { return OneOf(name, "-exec -execdir -ok -okdir") }

// results is a word for the files that reach the action at an index.
func (s Search) results(action int) Word {
	s.action = action
	if len(s.tests)+len(s.filters) > maxFindTests {
		return unknownNames()
	}
	return Word{Text: Hole, Many: true, search: &s}
}

// find follows the commands that find runs, and prints its results.
func (w *walker) find(c Command) {
	s := readFind(c)
	acts := false
	for i, test := range s.tests {
		switch {
		case isExec(test.name) && len(test.args) > 1:
			w.apart(func() {
				if strings.HasSuffix(test.name, "dir") {
					w.dir = ""
				}
				w.runApart(w.substitute(test.args[:len(test.args)-1], "{}", s.results(i)))
			})
		case w.stdout != nil && OneOf(test.name, "-print -print0"):
			w.stdout.names = append(w.stdout.names, s.results(i))
		case w.stdout != nil && OneOf(test.name, "-printf -ls"):
			w.write(Hole)
		case test.name != "-delete":
			continue
		}
		acts = true
	}
	if !acts && w.stdout != nil {
		w.stdout.names = append(w.stdout.names, s.results(-1))
	}
}

// Selects reports whether the search may act on the file at rel, a
// slash-separated path below root, or with folders set, on a folder above it.
// A test of anything but name, path and type is taken to go either way. Empty
// files hold nothing to lose, and are never selected by a test for them.
func (s *Search) Selects(root Word, rel string, mode fs.FileMode, folders bool) bool {
	path, names := root.Text, strings.Split(rel, "/")
	if rel == "." {
		names = nil
	}
	for depth := 0; depth <= min(len(names), s.maxDepth); depth++ {
		if depth > 0 {
			path = strings.TrimSuffix(path, "/") + "/" + names[depth-1]
		}
		if depth < s.minDepth {
			continue
		}
		e := findEval{Search: s, path: path, mode: fs.ModeDir}
		last := depth == len(names)
		if last {
			e.mode = mode
		}
		if e.reachesAction() && (last || folders) && s.passesFilters(path) {
			return true
		}
		if e.pruned {
			break
		}
	}
	return false
}

// OnlyEmpty reports whether the search acts on nothing but empty files and folders.
func (s *Search) OnlyEmpty() bool {
	e := findEval{Search: s, anyFile: true}
	return !e.reachesAction()
}

// paths lists the files that the search selects now, as far as maxReads goes.
func (s *Search) paths() []string {
	if s.inexact {
		return nil
	}
	var paths []string
	for _, root := range s.Roots {
		if *s.Find.reads <= 0 {
			break
		}
		for _, top := range s.Find.Paths(root) {
			// Unreadable folders are left out.
			_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
				rel, _ := filepath.Rel(top, path)
				*s.Find.reads -= 1 + len(s.tests)/4
				if *s.Find.reads < 0 {
					return fs.SkipAll
				}
				if err == nil && s.Selects(root, filepath.ToSlash(rel), entry.Type(), false) {
					paths = append(paths, path)
				}
				if err == nil && entry.IsDir() && entry.Name() == ".git" {
					return fs.SkipDir
				}
				return nil
			})
		}
	}
	return paths
}

// truth is three-valued, and ordered so that min is "and" and max is "or".
type truth int8

const (
	no truth = iota
	perhaps
	yes
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

// findEval evaluates an expression on one file. Each method takes whether its
// part is reached at all, since find stops at the first test that decides.
type findEval struct {
	*Search
	path string
	mode fs.FileMode
	// anyFile lets each test of name, path or type go either way.
	anyFile bool

	next          int
	acted, pruned bool
}

func (e *findEval) reachesAction() bool {
	result := e.or(yes)
	return e.acted || e.action < 0 && result != no
}

func (e *findEval) accept(names string) bool {
	ok := e.next < len(e.tests) && OneOf(e.tests[e.next].name, names)
	if ok {
		e.next++
	}
	return ok
}

func (e *findEval) or(reached truth) truth {
	result := e.and(reached)
	for e.accept("-o -or") {
		result = max(result, e.and(min(reached, yes-result)))
	}
	return result
}

func (e *findEval) and(reached truth) truth {
	result := yes
	for e.next < len(e.tests) && !OneOf(e.tests[e.next].name, "-o -or )") {
		result = min(result, e.term(min(reached, result)))
	}
	return result
}

func (e *findEval) term(reached truth) truth {
	switch {
	case e.accept("! -not"):
		return yes - e.term(reached)
	case e.accept("("):
		defer e.accept(")")
		return e.or(reached)
	case e.next == len(e.tests):
		return yes
	}
	test := e.tests[e.next]
	e.acted = e.acted || e.next == e.action && reached != no
	e.pruned = e.pruned || test.name == "-prune" && reached == yes
	e.next++
	return e.test(test.name, joined(test.args))
}

func (e *findEval) test(name string, arg Word) truth {
	if e.anyFile && !OneOf(name, "-empty -a -and") {
		return perhaps
	}
	subject := e.path
	if strings.HasPrefix(name, "-i") {
		subject, arg.Text = strings.ToLower(subject), strings.ToLower(arg.Text)
	}
	switch name {
	case "-name", "-iname":
		return matches(arg, path.Base(subject))
	case "-path", "-ipath", "-wholename", "-iwholename":
		return matches(arg, subject)
	case "-regex", "-iregex":
		return matchesRegexp(arg, subject)
	case "-type", "-xtype":
		return truthOf(!arg.Known || strings.Contains(arg.Text, typeLetter(e.mode)))
	case "-empty", "-false":
		return no
	case "-size":
		return min(perhaps, truthOf(strings.TrimRight(arg.Text, "cbk") != "0"))
	case "-a", "-and", "-true", "-prune", "-print", "-print0", "-delete", "-depth",
		"-maxdepth", "-mindepth", "-xdev", "-regextype":
		return yes
	}
	return perhaps
}

func matches(pattern Word, text string) truth {
	result := truthOf(Match(strings.ReplaceAll(pattern.Text, Hole, "*"), text))
	if !pattern.Known {
		return min(result, perhaps)
	}
	return result
}

// matchesRegexp reads groups and alternatives with or without their backslashes, as find's
// dialects differ.
func matchesRegexp(pattern Word, text string) truth {
	re := compile("^(?:"+unescape(pattern.Text, "(|)")+")$", false)
	if re == nil {
		return perhaps
	}
	return truthOf(re.MatchString(text))
}

func typeLetter(mode fs.FileMode) string {
	switch {
	case mode.IsDir():
		return "d"
	case mode&fs.ModeSymlink != 0:
		return "l"
	}
	return "f"
}
