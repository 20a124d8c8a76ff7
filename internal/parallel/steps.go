package parallel

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pawl/internal/glob"
	"pawl/internal/proc"
	"pawl/internal/store"
	"pawl/internal/text"
)

// refusalWidth leaves room for a prefix within 80 columns.
const refusalWidth = 72

// Refusal is a request that the run's state does not allow.
type Refusal struct {
	Why string
	// Detail is other programs' output or a list, shown as it is.
	Detail string
	// Next is the command to run instead.
	Next string
}

func (r *Refusal) Error() string {
	lines := []string{text.Wrap(text.Clean(r.Why), refusalWidth, "")}
	if r.Detail != "" {
		lines = append(lines, strings.TrimRight(r.Detail, "\n"))
	}
	return strings.Join(append(lines, "Next: "+r.Next), "\n")
}

// refuse takes the pawl command to run next, without the program's name.
func refuse(next, format string, args ...any) *Refusal {
	return &Refusal{Why: fmt.Sprintf(format, args...), Next: command(next)}
}

// refusal is for what cannot happen before a step is taken.
func (s Step) refusal() *Refusal { return &Refusal{Why: s.Why, Next: s.Command} }

func (r *Refusal) with(detail string) *Refusal {
	r.Detail = detail
	return r
}

// command spells a pawl command as the reader's shell would find it.
func command(args string) string { return proc.Self() + " " + args }

// Step is something for the orchestrator to do.
type Step struct {
	Why     string `json:"why"`
	Command string `json:"command"`
}

// duties lists what workers are left waiting for: decisions and merges.
func (s *state) duties() []Step {
	var steps []Step
	for _, w := range s.Workers {
		if w.Merging ||
			w.Status == Passed && len(s.unmerged(s.Plan.workstream(w.ID).DependsOn)) == 0 {
			steps = append(steps, s.stepFor(w))
		}
	}
	for _, l := range s.Locks {
		if l.Status == Pending {
			steps = append(steps, decideStep(l, s.Locks))
		}
	}
	return steps
}

// decideStep suggests a grant, unless another worker plainly holds the path.
func decideStep(l *Lock, all []*Lock) Step {
	why, decision := l.Worker+" awaits the orchestrator's decision on "+l.Path, ApproveExclusiveLock
	if i := slices.IndexFunc(all, func(other *Lock) bool {
		return other.Status == Granted && other.Worker != l.Worker &&
			(glob.Match(other.Path, l.Path) || glob.Match(l.Path, other.Path))
	}); i >= 0 {
		why, decision = why+", which "+all[i].Worker+" holds until it is merged", DeferUntilNextWave
	}
	return Step{withSummary(why, text.Clip(l.Reason, 200)),
		command(fmt.Sprintf("lock decide %d --decision %s --by WHO", l.ID, decision))}
}

// steps lists all that can be done now, the most pressing first.
func (s *state) steps() []Step {
	steps := s.duties()
	if s.Proposed != nil {
		return append(steps, Step{"Nothing starts until the person approves this plan.",
			command("plan approve --by WHO")})
	}
	for _, l := range s.Locks {
		if l.Status == NeedsReplan || l.Status == Deferred && s.worker(l.Worker).Status.closed() {
			steps = append(steps, Step{s.lockNotes(l)[0], command("plan set FILE")})
		}
	}
	free := s.Plan.MaxWorkers - len(s.active())
	for _, stream := range s.Plan.Workstreams {
		switch w := s.worker(stream.ID); {
		// It is among the duties.
		case w != nil && w.Status == SharedCodeRequired && s.hasLock(w, Pending):
		case w != nil && (w.blocked() || w.Status == Starting):
			steps = append(steps, s.stepFor(w))
		case free <= 0 || s.admit(stream.ID, nil) != nil:
		case w == nil:
			steps, free = append(steps, Step{stream.ID + " is ready to start.",
				command("worker start " + stream.ID)}), free-1
		default:
			steps, free = append(steps, s.stepFor(w)), free-1
		}
	}
	switch {
	case len(steps) > 0:
		return steps
	case s.finished():
		return []Step{{"Every workstream is merged into " + s.Branch + ".", command("check")}}
	}
	return []Step{{"Wait for " + text.List(s.active(), 5) + ".", command("plan status")}}
}

// stepFor says what follows for a worker that is not running.
func (s *state) stepFor(w *worker) Step {
	switch {
	case w.Merging:
		return Step{"The merge of " + w.ID + " has not ended. If it was interrupted, run it again.",
			command("worker merge " + w.ID)}
	case w.Status == Passed:
		return Step{w.ID + " has passed, and awaits merging by the orchestrator.",
			command("worker merge " + w.ID)}
	case w.Status == Starting:
		return Step{w.ID + " is starting. If that was interrupted, run it again.",
			command("worker start " + w.ID)}
	case w.blocked():
		return s.unblock(w)
	}
	return Step{"The orchestrator can start " + w.ID + " again, on the same branch.",
		command("worker start " + w.ID)}
}

// unblock says what a worker that waits for the orchestrator needs.
func (s *state) unblock(w *worker) Step {
	ended := withSummary(w.ID+" ended in "+string(w.Status), text.Clip(w.Summary, 200)) + " "
	switch {
	case w.Status == NeedsHuman:
		return Step{ended + "It can start again once the person has answered, and approved.",
			command("plan approve --by WHO")}
	case w.Status == SharedCodeRequired && s.hasLock(w, Pending):
		return Step{ended + "It waits for the orchestrator to decide its request.",
			command("lock list")}
	case w.Status == SharedCodeRequired && s.hasLock(w, Deferred) && s.waveGoesOnWithout(w.ID):
		return Step{ended + "It waits for the rest of its wave to be merged.",
			command("plan status")}
	}
	return Step{ended + "It waits for the orchestrator to replan.", command("plan set FILE")}
}

// withSummary ends a sentence with what a worker reported, if anything.
func withSummary(sentence, summary string) string {
	if summary != "" {
		sentence += ": " + text.Line(summary)
	}
	if strings.TrimRight(sentence, ".?!") == sentence {
		sentence += "."
	}
	return sentence
}

// unownedAge is how long a run that no known session steers holds every session.
const unownedAge = 24 * time.Hour

// Steer makes a session the run's orchestrator, whose stop is held.
func (r *Run) Steer(session string) {
	if session != "" {
		_ = store.Cache(r.path("session.json"), session) // Without the file, any session is held.
	}
}

// Duties is what workers wait for the orchestrator to do.
type Duties struct {
	Steps []Step
	// Stale means that no session is known to steer the run, and nothing has moved for a day.
	Stale bool
}

// Duties returns what a session owes the run: nothing if there is none, if
// another session steers it, or if this is a worker's worktree.
func (r *Run) Duties(session string) (Duties, error) {
	s, err := r.read()
	if s == nil || s.boundTo(r.tree) != nil {
		return Duties{}, err
	}
	owner, _ := store.Cached[string](r.path("session.json"))
	if owner != "" && owner != session {
		return Duties{}, nil
	}
	return Duties{Steps: s.duties(), Stale: owner == "" && time.Since(s.Updated) > unownedAge}, nil
}

// retry is a refusal that another attempt by the worker can mend.
func (s *state) retry(id, format string, args ...any) *Refusal {
	return refuse("worker start "+id, format, args...)
}
