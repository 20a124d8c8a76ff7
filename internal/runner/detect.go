package runner

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/generated"
	"pawl/internal/proc"
	"pawl/internal/scan"
)

// project is a suite as a tool's detector sees it.
type project struct {
	// command is a line for the shell.
	command string
	// kind is Test if it is left empty.
	kind Kind
	// languages are those that the command stands for besides what its plan shows.
	languages []string
	note      string
	// member reports whether the command also checks the same tool's project in a folder below.
	member func(rel string) bool
	// taskRunner marks a recipe such as "make test". It stands for the languages that it runs in the
	// folders below too, and for all of them if it runs a program that pawl does not know.
	taskRunner bool
	// configured marks a suite so plainly set up that only a recipe that names its tool stands for
	// it.
	configured bool
	// beside marks a suite that runs as well as the folder's other suite of the same tool.
	beside bool
}

// detected is the answer of a detector that found one suite, which runs these words.
func detected(argv ...string) []project { return []project{{command: proc.QuoteAll(argv)}} }

// found is a project with what its plan shows.
type found struct {
	project
	Suite
	tool *tool
	// tools names those that the command runs.
	tools []string
	// unknown says that it is a task runner's recipe which may run anything.
	unknown bool
	// dir is relative to the root.
	dir string
	// within, if set, begins the path of every file that can reach it.
	within string
}

// Due returns the suites that changes to the given files can reach: those of the root, and of each
// nested project that holds such a file and that no project around it stands for. Paths are
// slash-separated and relative to root. With no paths it returns all of the root's own suites.
func Due(root string, changed []string) []Suite {
	if len(changed) == 0 {
		return All(root, nil)
	}
	s := newSurvey(root)
	due := map[*found]bool{}
	for _, file := range changed {
		for _, f := range s.reachedBy(file) {
			due[f] = true
		}
	}
	return s.suites(func(f *found) bool { return due[f] })
}

// All returns every suite of the root and of the nested projects that hold any of the files.
func All(root string, files []string) []Suite {
	s := newSurvey(root)
	for _, file := range files {
		s.around(file)
	}
	return s.suites(func(*found) bool { return true })
}

// Coverage says which test suites cover a language's code.
type Coverage struct {
	Language string
	// Suites are those that cover at least one of its files.
	Suites []Suite
	// Uncovered lists the files that none covers.
	Uncovered []string
}

// Covered tells, for each language that the files hold code of, which detected test suites cover
// it. Vendored code, fixtures and languages that projects seldom test, such as shell, are left out.
func Covered(root string, files []string) []Coverage {
	s := newSurvey(root)
	var all []Coverage
	for _, file := range files {
		lang := s.languages.of(file)
		if lang == nil || lang.incidental || Foreign(file) || isAccessory(file) {
			continue
		}
		at := slices.IndexFunc(all, func(c Coverage) bool { return c.Language == lang.name })
		if at < 0 {
			at, all = len(all), append(all, Coverage{Language: lang.name})
		}
		covering := slices.DeleteFunc(s.reachedBy(file), func(f *found) bool { return !f.covers(lang) })
		if len(covering) == 0 {
			all[at].Uncovered = append(all[at].Uncovered, file)
		}
		for _, f := range covering {
			isThis := func(s Suite) bool { return s.Dir == f.Dir && s.Command == f.Command }
			if !slices.ContainsFunc(all[at].Suites, isThis) {
				all[at].Suites = append(all[at].Suites, f.Suite)
			}
		}
	}
	slices.SortFunc(all, func(a, b Coverage) int { return strings.Compare(a.Language, b.Language) })
	return all
}

// isAccessory recognises code that is no part of the product: a tool's settings, such as
// eslint.config.js, the documentation's, or an example.
func isAccessory(file string) bool {
	return scan.HasPrefix(file, ".", "doc/", "docs/", "website/", "example/", "examples/") ||
		strings.Contains(path.Base(file), ".config.") || strings.HasPrefix(path.Base(file), ".")
}

// covers reports whether a suite that a file reaches also tests it. The code of a compiled language
// counts as tested by any suite around it, since it is commonly built into an extension.
func (f *found) covers(lang *language) bool {
	known := len(f.Languages) > 0 && !f.unknown
	return f.Kind == Test && (!known || lang.native || slices.Contains(f.Languages, lang.name))
}

// survey looks at each folder at most once, however many files changed in it.
type survey struct {
	root      string
	languages languageList
	// within holds, for each folder, the suites of that folder and of those around it.
	within map[string][]*found
	found  []*found
}

func newSurvey(root string) *survey {
	s := &survey{root: root, languages: languages(), within: map[string][]*found{}}
	s.visit(".")
	return s
}

func (s *survey) suites(wanted func(*found) bool) []Suite {
	var suites []Suite
	for _, f := range s.found {
		if wanted(f) {
			suites = append(suites, f.Suite)
		}
	}
	slices.SortStableFunc(suites, func(a, b Suite) int { return strings.Compare(a.Dir, b.Dir) })
	return suites
}

// around returns the suites of the folders that hold a file, outermost first.
func (s *survey) around(file string) []*found {
	if !filepath.IsLocal(file) {
		return s.visit(".")
	}
	return s.visit(path.Dir(file))
}

// reachedBy returns the suites around a file that a change to it can affect. In a folder with a
// test suite for the file's own language, those for other languages are left out. Other kinds of
// suite are reached only by their own languages.
func (s *survey) reachedBy(file string) []*found {
	around := s.around(file)
	lang := s.languages.owning(file)
	claims := func(f *found) bool { return lang != nil && slices.Contains(f.Languages, lang.name) }
	return slices.DeleteFunc(slices.Clone(around), func(f *found) bool {
		if f.Kind != Test || claims(f) {
			return !claims(f) || !strings.HasPrefix(file, f.within)
		}
		for i, other := range around {
			beside := other != f && other.dir == f.dir && other.Kind == Test
			// A recipe that may run anything is second choice to a suite before it in the list.
			outranked := f.unknown && i < slices.Index(around, f) && (lang == nil || claims(other))
			if beside && (outranked || !f.unknown && claims(other) && !lang.native) {
				return true
			}
		}
		return false
	})
}

func (s *survey) visit(dir string) []*found {
	suites, seen := s.within[dir]
	if seen {
		return suites
	}
	if dir != "." {
		suites = s.visit(path.Dir(dir))
	}
	if !Foreign(dir + "/") {
		own := s.detect(dir, suites)
		s.found = append(s.found, own...)
		suites = slices.Concat(suites, own)
	}
	s.within[dir] = suites
	return suites
}

// detect returns the suites of one folder, less those that another stands for.
func (s *survey) detect(dir string, outer []*found) []*found {
	f := openFolder(filepath.Join(s.root, dir))
	var own []*found
	for _, t := range tools() {
		if t.detect == nil || len(f.files) == 0 && dir != "." {
			continue
		}
		for _, p := range t.detect(f) {
			next := newFound(f, dir, t, p)
			at := slices.IndexFunc(slices.Concat(outer, own), func(other *found) bool {
				return other.standsFor(next)
			})
			if at < 0 {
				own = append(slices.DeleteFunc(own, next.replaces), next)
			} else if at < len(outer) {
				outer[at].adopt(next)
			}
		}
	}
	return append(own, s.checkerSuites(f, dir, outer)...)
}

func newFound(f folder, dir string, t *tool, p project) *found {
	plan := newPlan(f.dir, p.command)
	next := &found{project: p, Suite: plan.suite(f.dir, p.command), tool: t, dir: dir}
	next.Kind, next.Note = cmp.Or(p.kind, Test), p.note
	next.Languages = append(next.Languages, p.languages...)
	slices.Sort(next.Languages)
	next.Languages = slices.Compact(next.Languages)
	next.unknown = p.taskRunner && plan.unknown()
	for _, c := range plan.calls() {
		if c.tool != nil {
			next.tools = append(next.tools, c.tool.name)
		}
	}
	return next
}

// adopt makes a workspace stand for the members of its member, as Maven's modules nest.
func (f *found) adopt(inner *found) {
	outer := f.member
	if outer == nil || inner.member == nil || f.tool.name != inner.tool.name {
		return
	}
	below := f.relative(inner) + "/"
	f.member = func(rel string) bool {
		rest, inside := strings.CutPrefix(rel, below)
		return outer(rel) || inside && inner.member(rest)
	}
}

func (f *found) relative(inner *found) string { return strings.TrimPrefix(inner.dir, f.dir+"/") }

// standsFor reports whether running f leaves no need to run other, in f's folder or one below.
func (f *found) standsFor(other *found) bool {
	runsItsTool := slices.Contains(f.tools, other.tool.name)
	switch {
	case f.Kind != other.Kind, other.beside && runsItsTool && f.dir == other.dir && !f.taskRunner:
		return false
	case f.dir != other.dir && !f.taskRunner:
		return f.tool.name == other.tool.name && f.member != nil && f.member(f.relative(other))
	case runsItsTool:
		return true
	case other.configured:
		return false
	case f.unknown:
		return true
	}
	lacks := func(name string) bool { return !slices.Contains(f.Languages, name) }
	return !other.unknown && !slices.ContainsFunc(other.Languages, lacks)
}

// replaces reports whether f does all that an earlier suite of its folder does, and more.
func (f *found) replaces(earlier *found) bool {
	plain := *f
	plain.unknown = false
	return len(earlier.Languages) > 0 && !earlier.unknown &&
		len(f.Languages) > len(earlier.Languages) &&
		plain.standsFor(earlier)
}

// Foreign reports whether a file lies among fixtures or vendored code, where manifests and tests
// are not the project's own.
func Foreign(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), isForeignFolder)
}

func isForeignFolder(name string) bool {
	const borrowed = "testdata test_data fixture fixtures testfixtures test_fixtures mocks " +
		"snapshots vendor vendored third_party thirdparty 3rdparty"
	plain := strings.ReplaceAll(strings.ToLower(strings.Trim(name, "_.")), "-", "_")
	kind := generated.KindOf(name)
	isTemplate := strings.Contains(name, "{{")
	return scan.OneOf(plain, borrowed) || kind == generated.Dependencies || kind == generated.Cache ||
		isTemplate || name == ".claude" // where agents' worktrees lie
}
