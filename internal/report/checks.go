package report

import (
	"fmt"
	"slices"
	"time"

	"pawl/internal/check"
	"pawl/internal/journal"
)

// Check is the latest result of one check.
type Check struct {
	Name    string    `json:"name"`
	Outcome string    `json:"outcome"`
	At      time.Time `json:"at"`
	// Proven means that the check has passed on the content that is there now.
	Proven bool `json:"proven"`
	reason string
}

func (g *gatherer) readChecks() (checks []Check) {
	standings := check.Standings(g.ctx, g.project)
	for _, e := range g.entries {
		if e.Kind != journal.Passed && e.Kind != journal.Failed && e.Kind != journal.NotRun {
			continue
		}
		proven := slices.ContainsFunc(standings, func(s check.Standing) bool {
			return s.Proven && s.Label() == e.Subject
		})
		checks = slices.DeleteFunc(checks, func(c Check) bool { return c.Name == e.Subject })
		checks = append(checks, Check{e.Subject, e.Kind, e.Time, proven, e.Reason})
	}
	return checks
}

// provenSince reports whether every check has passed after a time.
func (g *gatherer) provenSince(t time.Time) bool {
	return len(g.checks) > 0 && !slices.ContainsFunc(g.checks, func(c Check) bool {
		return c.Outcome != journal.Passed || c.At.Before(t)
	})
}

func (g *gatherer) openFailures() (needs []Need) {
	for _, open := range check.AllOpenFailures(g.project) {
		needs = append(needs, Need{
			Kind: OpenFailure, Title: "Still failing", Subjects: []string{open.Check},
			Detail: open.Failure.Title(), Command: pawl("check"),
		})
	}
	return needs
}

func (c Check) markdown() string {
	if c.Proven {
		return code(c.Name) + " passed on the present content"
	}
	return fmt.Sprintf("%s: %s at %s", code(c.Name), c.Outcome, clock(c.At))
}
