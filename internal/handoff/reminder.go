package handoff

import (
	"cmp"
	"context"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/config"
	"pawl/internal/host"
	"pawl/internal/jsonfile"
	"pawl/internal/project"
	"pawl/internal/store"
	"pawl/internal/workflow"
)

const (
	marksName = ".reminders.json"
	keptMarks = 200
	// maxRescan is how much of a transcript is searched again at each stop before the mark moves up.
	maxRescan = 1 << 20
)

// mark is a session's last reminder, in Asterweave's format.
type mark struct {
	// Band counts the quarters of the threshold by which Tokens exceeded it.
	Band   int                `json:"band"`
	Tokens int                `json:"tokens"`
	At     workflow.Timestamp `json:"at"`
	// Offset is how far the transcript is known to hold no compaction.
	Offset  int64          `json:"offset,omitzero"`
	Unknown jsontext.Value `json:",embed"` //nolint:staticcheck // The library has this option.
}

// Threshold is the size at which a handoff is due, or 0 for never. With both
// budgets set, the lower one holds; window is 0 where the host does not give it.
func Threshold(budget config.ContextBudget, window int) int {
	share := int(math.Round(budget.WarnAtPercent / 100 * float64(window)))
	if share == 0 || budget.WarnAtTokens == 0 {
		return max(share, budget.WarnAtTokens)
	}
	return min(share, budget.WarnAtTokens)
}

// Reminder keeps track of when one session was last asked for a handoff.
type Reminder struct {
	project *project.Project
	session string
	// last is the zero mark if it never was.
	last mark
}

// ReminderFor reads a session's mark.
func ReminderFor(p *project.Project, session string) *Reminder {
	return &Reminder{project: p, session: session, last: readMarks(p)[session]}
}

// Since is the transcript offset after which a compaction re-arms the reminder.
// Asterweave's marks have none, so for them any compaction does.
func (r *Reminder) Since() int64 {
	if r.last.Tokens == 0 {
		return 0
	}
	return max(r.last.Offset, 1)
}

// Due reports whether to ask now: at the threshold, and then after each further
// quarter of it. It records the answer, and the error says that it could not.
func (r *Reminder) Due(ctx context.Context, usage host.Usage, threshold int) (bool, error) {
	armed := r.last.Tokens == 0 || usage.Compacted
	switch {
	case threshold > 0 && usage.Tokens >= threshold && (armed || 4*(usage.Tokens-r.last.Tokens) >= threshold):
		band := 4 * (usage.Tokens - threshold) / threshold
		return true, r.save(ctx, mark{Band: band, Tokens: usage.Tokens, At: workflow.TimestampOf(time.Now()), Offset: usage.Offset})
	case armed:
		return false, r.Rearm(ctx)
	case usage.Offset-r.last.Offset > maxRescan:
		r.last.Offset = usage.Offset
		return false, r.save(ctx, r.last)
	}
	return false, nil
}

// Rearm forgets the last reminder, as after a compaction.
func (r *Reminder) Rearm(ctx context.Context) error {
	if r.last.Tokens == 0 {
		return nil
	}
	return r.save(ctx, mark{})
}

func (r *Reminder) save(ctx context.Context, m mark) error {
	unlock, err := lock(ctx, r.project)
	if err != nil {
		return err
	}
	defer unlock()
	marks := readMarks(r.project)
	marks[r.session], r.last = m, m
	newestFirst := slices.SortedFunc(maps.Keys(marks), func(a, b string) int { return cmp.Compare(marks[b].At, marks[a].At) })
	for i, session := range newestFirst {
		if i >= keptMarks || marks[session].Tokens == 0 {
			delete(marks, session)
		}
	}
	data, err := json.Marshal(marks, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil {
		return err
	}
	path, err := r.project.MakeStatePath(handoffsName, marksName)
	if err != nil {
		return err
	}
	return store.WriteFile(path, append(data, '\n'), 0o600)
}

// readMarks takes a damaged file for an empty one, at the cost of one more reminder.
func readMarks(p *project.Project) map[string]mark {
	var marks map[string]mark
	data, _ := project.ReadStateFile(filepath.Join(p.StateDir(), handoffsName, marksName))
	if json.Unmarshal(jsonfile.Text(data), &marks) != nil || marks == nil {
		return map[string]mark{}
	}
	return marks
}
