package handoff

import (
	"cmp"
	"context"
	"fmt"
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
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/store"
	"pawl/internal/workflow"
)

const (
	marksName = ".reminders.json"
	keptMarks = 200
	// maxRescan is how much of a transcript is searched again each time before the mark moves up.
	maxRescan = 1 << 20
)

// mark is a session's last reminder, in Asterweave's format.
type mark struct {
	// Band counts the quarters of the threshold by which Tokens exceeded it.
	Band   int                `json:"band"`
	Tokens int                `json:"tokens"`
	At     workflow.Timestamp `json:"at"`
	// MidTurn means that the reminder came after a tool call, and no stop has followed it up.
	MidTurn bool `json:"midTurn,omitzero"`
	// Offset is how far the transcript is known to hold no compaction.
	Offset  int64          `json:"offset,omitzero"`
	Unknown jsontext.Value `json:",embed"` //nolint:staticcheck // The library has this option.
}

// Threshold returns the size at which a handoff is due, or 0 for never. With both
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

// Since returns the transcript offset after which a compaction re-arms the reminder.
// Asterweave's marks have none, so for them any compaction does.
func (r *Reminder) Since() int64 {
	if r.last.Tokens == 0 {
		return 0
	}
	return max(r.last.Offset, 1)
}

// Moment is when in a turn a reminder is given.
type Moment int

const (
	// MidTurn is after a tool call.
	MidTurn Moment = iota
	// AttendedStop is the end of a turn, with a person there to clear the conversation.
	AttendedStop
	// UnattendedStop is the end of a turn, with nobody at the keyboard.
	UnattendedStop
)

// Due reports whether to ask now: at the threshold, and then after each further quarter of it. A
// reminder in mid-turn is repeated at the next stop, unless a handoff was written meanwhile. Due
// records its answer, and the error says that it could not.
func (r *Reminder) Due(
	ctx context.Context, usage host.Usage, threshold int, moment Moment,
) (bool, error) {
	armed := r.last.Tokens == 0 || usage.Compacted
	followUp := !armed && r.last.MidTurn && moment != MidTurn
	grown := 4*(usage.Tokens-r.last.Tokens) >= threshold
	switch {
	case followUp && WrittenSince(r.project, r.last.At.Time()):
		r.last.MidTurn = false
		return false, r.save(ctx, r.last)
	case threshold > 0 && usage.Tokens >= threshold && (armed || grown || followUp):
		return true, r.save(ctx, mark{
			Band: 4 * (usage.Tokens - threshold) / threshold, Tokens: usage.Tokens,
			At: workflow.TimestampOf(time.Now()), MidTurn: moment == MidTurn, Offset: usage.Offset,
		})
	case armed:
		return false, r.Rearm(ctx)
	case usage.Offset-r.last.Offset > maxRescan:
		r.last.Offset = usage.Offset
		return false, r.save(ctx, r.last)
	}
	return false, nil
}

// Request asks the agent for a handoff, and says what to do after writing it.
func Request(tokens, threshold int, moment Moment) string {
	then := "Then carry on with whatever is unfinished: you get the notes back after a compaction."
	if moment == AttendedStop {
		then = "Then end the turn, telling the user that /clear will carry the handoff over."
	}
	return fmt.Sprintf(`The context holds about %d tokens, and the budget is %d.
Write a handoff now, so that the work can go on without this conversation: the
goal, what is done and how you know, what was decided, and the next step. If
this needs a permission that nobody gives, the handoff skill has it.

%s handoff write <<'NOTES'
(the notes, in Markdown)
NOTES

%s`, tokens, threshold, proc.Self(), then)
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
	newestFirst := slices.SortedFunc(maps.Keys(marks), func(a, b string) int {
		return cmp.Compare(marks[b].At, marks[a].At)
	})
	for i, session := range newestFirst {
		if i >= keptMarks || marks[session].Tokens == 0 {
			delete(marks, session)
		}
	}
	data, err := json.Marshal(marks,
		jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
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
