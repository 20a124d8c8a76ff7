package check

import (
	"context"

	"pawl/internal/journal"
	"pawl/internal/project"
)

// Standing is where a check stands, without running it.
type Standing struct {
	Check
	Last History `json:"last"`
	// Proven means that it has passed on the content that is there now.
	Proven bool `json:"proven"`
}

// Standings returns where each of the project's checks stands.
func Standings(ctx context.Context, p *project.Project) []Standing {
	content, _ := p.Content(ctx) // without it nothing is proven
	var standings []Standing
	for _, c := range All(ctx, p, content) {
		s := Standing{Check: c, Last: c.History(p)}
		if s.Last.EverPassed {
			_, s.Proven = c.Recall(ctx, p, content)
		}
		standings = append(standings, s)
	}
	return standings
}

// Latest returns the worst verdict of the last run of any checks.
func Latest(p *project.Project) (journal.Entry, bool) {
	entries, _ := journal.Read(p, journal.Filter{Kinds: []string{journal.Passed, journal.Failed, journal.NotRun}, Last: 1})
	if len(entries) == 0 {
		return journal.Entry{}, false
	}
	return entries[0], true
}
