package parallel

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/glob"
	"pawl/internal/ownership"
	"pawl/internal/text"
)

// order is what follows from a plan's dependencies, by each workstream's index.
type order struct {
	wave []int
	// after marks each workstream that must be merged first, directly or not.
	after [][]bool
}

// order refuses a cycle, and a dependency that is neither in the plan nor merged already.
func (p *Plan) order(merged func(id string) bool) (*order, error) {
	index := make(map[string]int, len(p.Workstreams))
	for i, w := range p.Workstreams {
		index[w.ID] = i
	}
	o := &order{wave: make([]int, len(index)), after: make([][]bool, len(index))}
	var visit func(i int, trail []string) error
	visit = func(i int, trail []string) error {
		w := p.Workstreams[i]
		if o.after[i] != nil {
			return nil
		}
		if start := slices.Index(trail, w.ID); start >= 0 {
			return fmt.Errorf("the dependencies form a cycle: %s -> %s",
				strings.Join(trail[start:], " -> "), w.ID)
		}
		after := make([]bool, len(index))
		for _, id := range w.DependsOn {
			j, known := index[id]
			if !known && merged(id) {
				continue
			}
			if !known {
				return fmt.Errorf("%s depends on %q, which is not in the plan", w.ID,
					text.Clip(id, 2*maxIDLength))
			}
			if err := visit(j, append(trail, w.ID)); err != nil {
				return err
			}
			o.wave[i] = max(o.wave[i], o.wave[j]+1)
			for k, earlier := range o.after[j] {
				after[k] = after[k] || earlier || k == j
			}
		}
		o.after[i] = after
		return nil
	}
	for i := range p.Workstreams {
		if err := visit(i, nil); err != nil {
			return nil, err
		}
	}
	return o, nil
}

// waves lists the ids of each wave in the plan's order.
func (p *Plan) waves() [][]string {
	o, err := p.order(func(string) bool { return true })
	if err != nil || len(o.wave) == 0 {
		return nil
	}
	waves := make([][]string, slices.Max(o.wave)+1)
	for i, w := range p.Workstreams {
		waves[o.wave[i]] = append(waves[o.wave[i]], w.ID)
	}
	return waves
}

// layout compares patterns as they apply to one work tree.
type layout struct {
	root        string
	ignoresCase bool
	// forms holds every pattern in play, sorted.
	forms []string
}

func newLayout(root string, patterns glob.Set) *layout {
	l := &layout{root: root, ignoresCase: ownership.IgnoresCase(root)}
	l.forms = l.fold(patterns).Forms()
	for _, pattern := range l.fold(patterns) {
		// It is spelt as a folder.
		if strings.HasSuffix(pattern, "/") || strings.HasSuffix(pattern, `\`) {
			l.forms = append(l.forms, glob.Set{pattern + "*"}.Forms()...)
		}
	}
	slices.Sort(l.forms)
	return l
}

func (l *layout) fold(patterns glob.Set) glob.Set {
	if l.ignoresCase {
		return patterns.Lower()
	}
	return patterns
}

func (l *layout) region(patterns glob.Set) glob.Region { return l.fold(patterns).Compile(l.isFile) }

// isFile asks the work tree. A name that does not exist yet is a file if it
// looks like one and no pattern goes on below it.
func (l *layout) isFile(literal string) bool {
	if info, err := os.Stat(filepath.Join(l.root, literal)); err == nil {
		return !info.IsDir()
	}
	if i, _ := slices.BinarySearch(l.forms, literal+"/"); i < len(l.forms) &&
		strings.HasPrefix(l.forms[i], literal+"/") {
		return false
	}
	return looksLikeFile(path.Base(literal))
}

func looksLikeFile(name string) bool {
	if ext := path.Ext(name); ext != "" {
		return len(ext) == len(".R") || ext == strings.ToLower(ext) // Shop.Api is a folder.
	}
	return strings.HasSuffix(name, "file") ||
		slices.Contains([]string{"license", "notice", "readme", "changelog", "codeowners"},
			strings.ToLower(name))
}

// checkTogether refuses a plan whose parts do not fit each other or the work already done.
func (s *state) checkTogether(p *Plan, root string) error {
	order, err := p.order(s.merged)
	if err != nil {
		return err
	}
	all := slices.Clone(p.Shared)
	for _, w := range p.Workstreams {
		all = slices.Concat(all, w.Write, w.Locks)
	}
	l := newLayout(root, all)
	shared, active := l.region(p.Shared), s.active()
	writes := make([]glob.Region, len(p.Workstreams))
	locks := make([]glob.Region, len(p.Workstreams))
	for i, w := range p.Workstreams {
		if s.merged(w.ID) {
			continue
		}
		writes[i], locks[i] = l.region(w.Write), l.region(s.locksUnder(p, w))
		if example, ok := writes[i].Overlap(shared); ok {
			return fmt.Errorf(`%s writes shared paths, such as %s. Take them out of "shared", `+
				`or move them from its "write" to its "locks"`, w.ID, example)
		}
		for j, other := range p.Workstreams[:i] {
			// A dependency holds a workstream back only until it has started.
			if order.after[i][j] && !slices.Contains(active, w.ID) ||
				order.after[j][i] && !slices.Contains(active, other.ID) {
				continue
			}
			if example, ok := locks[j].Overlap(locks[i]); ok {
				return fmt.Errorf("%s and %s could run together and would both hold the lock on "+
					"%s. Give it to one of them, or make one depend on the other",
					other.ID, w.ID, example)
			}
			example, ok := writes[j].Overlap(writes[i])
			switch {
			case ok && (order.after[i][j] || order.after[j][i]):
				return fmt.Errorf("%s and %s would both write %s, and the one that is to wait is "+
					"running already. Let it finish, or complete it with dependency-discovered",
					other.ID, w.ID, example)
			case ok:
				return fmt.Errorf("%s and %s could run together and both write %s. Narrow their "+
					`paths, make one depend on the other, or move the path to "shared"`,
					other.ID, w.ID, example)
			}
		}
	}
	return nil
}

// locksUnder lists what a workstream would hold under a new plan: the plan's own grants, and
// those made on request that the plan still allows.
func (s *state) locksUnder(p *Plan, w Workstream) glob.Set {
	paths := slices.Clone(w.Locks)
	for _, l := range s.locksOf(w.ID, Granted) {
		for _, path := range l.Paths {
			if !l.Planned && p.Shared.Covers(path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
