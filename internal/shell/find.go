package shell

import (
	"io/fs"
	"math"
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

	tests              []findTest
	minDepth, maxDepth int
	// action indexes the test that acts, or is -1 for the printing that find does unasked.
	action int
	// filters are the tests that each printed name must then pass, such as a grep's.
	filters []func(name string) bool
	// bare means that names are printed without the leading "./".
	bare bool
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
	return !slices.ContainsFunc(s.filters, func(keeps func(string) bool) bool { return !keeps(path) })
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
	case !strings.HasPrefix(name, "-"), OneOf(name, "-a -and -o -or -not -print -print0 -ls -delete -prune -quit -empty "+
		"-depth -xdev -mount -follow -daystart -noleaf -true -false -readable -writable -executable -nouser -nogroup"):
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
			_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error { // unreadable folders are left out
				rel, _ := filepath.Rel(top, path)
				if *s.Find.reads -= 1 + len(s.tests)/4; *s.Find.reads < 0 {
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
