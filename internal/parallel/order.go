package parallel

import (
	"fmt"
	"slices"
	"strings"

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
			return fmt.Errorf("the dependencies form a cycle: %s -> %s", strings.Join(trail[start:], " -> "), w.ID)
		}
		after := make([]bool, len(index))
		for _, id := range w.DependsOn {
			j, known := index[id]
			if !known && merged(id) {
				continue
			}
			if !known {
				return fmt.Errorf("%s depends on %q, which is not in the plan", w.ID, text.Clip(id, 2*maxIDLength))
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
