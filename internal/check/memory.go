package check

import (
	"maps"
	"slices"
	"time"

	"pawl/internal/project"
	"pawl/internal/store"
	"pawl/internal/testreport"
)

// flakyAge is how long a flaky test is remembered after it last flaked.
const flakyAge = 30 * 24 * time.Hour

// Memory is what pawl knows of a check's tests, whatever the content and the work tree.
type Memory struct {
	// Accepted lists the failing tests that the person has said may stay so.
	Accepted []string `json:"known,omitempty"`
	// Flaky holds when each flaky test last flaked.
	Flaky map[string]time.Time `json:"flaky,omitempty"`
	// OrderMatters means that a test has failed in a narrowed run and passed in the whole suite.
	OrderMatters bool `json:"orderMatters,omitzero"`
}

func (c Check) memoryPath(p *project.Project) string { return p.StorePath("checks", c.key+".json") }

// Memory returns what is known of the check's tests.
func (c Check) Memory(p *project.Project) Memory {
	if c.partOf != nil {
		return c.partOf.Memory(p)
	}
	m, err := store.Cached[Memory](c.memoryPath(p))
	if store.Missing(err) { // Format version 1 named the file by the command.
		m, _ = store.Cached[Memory](p.StorePath("checks", store.Name(c.Command, c.Dir)+".json"))
	}
	return m
}

func (c Check) remember(p *project.Project, change func(*Memory)) error {
	return store.Update(c.memoryPath(p), store.Save, func(m *Memory) {
		*m = c.Memory(p)
		change(m)
		maps.DeleteFunc(m.Flaky, func(_ string, at time.Time) bool { return time.Since(at) > flakyAge })
	})
}

// Unaccept takes back the acceptance of the tests that pick chooses, and returns their names.
func (c Check) Unaccept(
	p *project.Project, pick func(test string) bool,
) (taken []string, err error) {
	taken = slices.DeleteFunc(c.Memory(p).Accepted, func(test string) bool { return !pick(test) })
	if len(taken) == 0 {
		return nil, nil
	}
	return taken, c.remember(p, func(m *Memory) { m.Accepted = slices.DeleteFunc(m.Accepted, pick) })
}

// learn updates the check's memory from a result and the run behind it. An accepted test that is
// seen to pass is accepted no more, so that it cannot fail again in silence.
func (c Check) learn(p *project.Project, run *Run, failures []Failure) error {
	if c.partOf != nil {
		return nil
	}
	isMended := func(test string) bool {
		f := Failure{Name: test, Form: Test, Case: testreport.Case{ID: testreport.ParseID(test)}}
		return clears(run, f)
	}
	known := c.Memory(p).Accepted
	isNews := func(f Failure) bool {
		return f.Origin == Flaky || f.Origin == Accepted && !slices.Contains(known, f.Name)
	}
	if !slices.ContainsFunc(known, isMended) && !slices.ContainsFunc(failures, isNews) {
		return nil
	}
	return c.remember(p, func(m *Memory) {
		m.Accepted = slices.DeleteFunc(m.Accepted, isMended)
		if m.Flaky == nil {
			m.Flaky = map[string]time.Time{}
		}
		for _, f := range failures {
			switch f.Origin {
			case Flaky:
				m.Flaky[f.Name] = time.Now()
			case Accepted:
				m.Accepted = append(m.Accepted, f.Name)
			}
		}
		m.Accepted = slices.Compact(slices.Sorted(slices.Values(m.Accepted)))
	})
}
