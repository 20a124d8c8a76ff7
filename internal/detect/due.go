package detect

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Due returns the checks that changes to the given files call for: the root's, if it has one, then
// that of each nested project which holds such a file and which no project around it covers.
// Paths are slash-separated and relative to root.
func Due(root string, changed []string) []Check {
	s := survey{root: root, scopes: map[string]*scope{}}
	s.visit(".")
	for _, file := range changed {
		if filepath.IsLocal(file) {
			s.visit(path.Dir(file))
		}
	}
	slices.SortFunc(s.due, func(a, b Check) int { return strings.Compare(a.Dir, b.Dir) })
	return s.due
}

// survey looks at each folder at most once, however many files changed in it.
type survey struct {
	root   string
	scopes map[string]*scope
	due    []Check
}

// scope is a project and those around it. The nil scope lies outside every project.
type scope struct {
	*project
	dir    string
	outer  *scope
	closed bool // nothing below needs a check of its own
}

func (s *survey) visit(dir string) *scope {
	inner, seen := s.scopes[dir]
	if !seen {
		var outer *scope
		if dir != "." {
			outer = s.visit(path.Dir(dir))
		}
		inner = s.enter(dir, outer)
		s.scopes[dir] = inner
	}
	return inner
}

func (s *survey) enter(dir string, outer *scope) *scope {
	if outer != nil && outer.closed {
		return outer
	}
	if isForeignFolder(path.Base(dir)) {
		return &scope{closed: true}
	}
	p := openFolder(filepath.Join(s.root, dir)).project()
	if p == nil {
		return outer
	}
	if !outer.covers(dir, p.kind) {
		s.due = append(s.due, p.check(s.root, dir))
	}
	return &scope{project: p, dir: dir, outer: outer, closed: p.kind == Make || p.kind == Just}
}

func (s *scope) covers(dir string, kind Kind) bool {
	for ; s != nil; s = s.outer {
		if s.kind == kind && s.member != nil && s.member(strings.TrimPrefix(dir, s.dir+"/")) {
			return true
		}
	}
	return false
}

// Foreign reports whether a file lies among fixtures or vendored code, where manifests and tests are
// not the project's own.
func Foreign(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), isForeignFolder)
}

func isForeignFolder(name string) bool {
	plain := strings.ToLower(strings.Trim(name, "_."))
	switch strings.ReplaceAll(plain, "-", "_") {
	case "testdata", "test_data", "fixture", "fixtures", "testfixtures", "test_fixtures", "mocks", "snapshots",
		"vendor", "vendored", "third_party", "thirdparty", "3rdparty",
		"node_modules", "bower_components", "venv", "site_packages", "tox":
		return true
	}
	return name == ".claude" || strings.Contains(name, "{{") // agents' worktrees; project templates
}
