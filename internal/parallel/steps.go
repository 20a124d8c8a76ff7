package parallel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"pawl/internal/git"
	"pawl/internal/proc"
	"pawl/internal/text"
)

// Every answer ends with what its reader may do next, and should. The same state therefore
// reads differently to a worker, to an orchestrator that has a worker agent to delegate to,
// and to one that must make worktrees itself.

// maxAttempts is how often a workstream is tried before the person is asked.
const maxAttempts = 3

// decisionTimeout is how long a worker waits for a decision before it hands its work back.
const decisionTimeout = 3 * time.Minute

// reportBack is the next step of a worker that can do no more.
const reportBack = "End with a report of this to the orchestrator."

// Step is something to do next.
type Step struct {
	Why string `json:"why"`
	// Review is a command whose output should be read before Command is run.
	Review string `json:"review,omitzero"`
	// Command is empty where the step is to stop and report.
	Command string `json:"command"`
}

// step takes a pawl command without the program's name.
func step(args, format string, values ...any) Step {
	return Step{Why: fmt.Sprintf(format, values...), Command: command(args)}
}

// reader is whom the steps are worded for.
type reader struct {
	// tree is where the command runs. A worker's worktree makes the reader that worker.
	tree *git.Tree
	// delegates means that the host has pawl's worker agent.
	delegates bool
}

// readBy returns the worker that reads the steps, or nil for the orchestrator.
func (s *state) readBy() *worker { return s.boundTo(s.reader.tree) }

// readByWorker also knows a worker agent that has not claimed yet, by its host's branch.
func (s *state) readByWorker() bool {
	return s.readBy() != nil || strings.HasPrefix(s.reader.tree.Branch(), hostBranchPrefix)
}

// steps lists all that the reader can do now, the most pressing first.
func (s *state) steps() []Step {
	if w := s.readBy(); w != nil {
		return []Step{s.workerStep(w)}
	}
	if s.readByWorker() {
		return []Step{step("worker claim ID", "Claim the workstream that your prompt names.")}
	}
	a := s.agenda()
	if steps := slices.Concat(a.duties, a.starts, a.needs); len(steps) > 0 {
		return steps
	}
	if s.finished() {
		return []Step{step("check", "Every workstream is merged into %s.", s.Branch)}
	}
	return []Step{step("plan wait", "Wait for %s.", text.List(s.active(), 5))}
}

// agenda is what a run waits for, apart from its running workers.
type agenda struct {
	// The orchestrator has duties, such as decisions and merges, and starts workers.
	duties, starts []Step
	// needs is what only the person can do.
	needs []Step
}

func (s *state) agenda() (a agenda) {
	holders := sync.OnceValue(s.holders)
	for _, l := range s.Locks {
		if s.awaitsDecision(l) {
			a.duties = append(a.duties, s.decideStep(l, holders()))
		}
	}
	for _, w := range s.Workers {
		if w.Merging || w.Status == Passed && len(s.waitingFor(w.ID)) == 0 {
			a.duties = append(a.duties, s.mergeStep(w))
		}
	}
	if s.Proposed != nil {
		a.needs = []Step{approveStep("Nothing starts until the person approves this plan.")}
		return a
	}
	for _, l := range s.Locks {
		if l.Status == NeedsReplan || l.Status == Deferred && s.worker(l.Worker).Status.closed() {
			a.duties = append(a.duties, step("plan set FILE", "%s", s.lockNotes(l)[0]))
		}
	}
	var startable []string
	for _, stream := range s.Plan.Workstreams {
		switch w := s.worker(stream.ID); {
		case w != nil && w.blocked() && w.Status == NeedsHuman:
			a.needs = append(a.needs, s.unblock(w))
		case w != nil && w.blocked():
			if !s.hasLock(w, Pending, Deferred, NeedsReplan) { // A lock has its own step.
				a.duties = append(a.duties, s.unblock(w))
			}
		case w != nil && w.interrupted:
			startable = append(startable, stream.ID)
		case w != nil && w.Status == Starting, s.admit(stream.ID, nil) != nil:
		case w != nil && w.spent():
			a.needs = append(a.needs, approveStep(fmt.Sprintf(
				"%s It has had %d attempts. Ask the person whether to try again.",
				w.ending(), w.Attempts)))
		case len(s.active())+len(startable) < s.Plan.MaxWorkers:
			startable = append(startable, stream.ID)
		}
	}
	a.starts = s.startSteps(startable)
	return a
}

func approveStep(why string) Step { return step("plan approve --by WHO", "%s", why) }

// startSteps sends workers to workstreams. The worker agent claims a worktree of its own,
// and could not if the orchestrator had started the workstream already.
func (s *state) startSteps(ids []string) (steps []Step) {
	var reasons []string
	for _, id := range ids {
		why := id + " is ready."
		if w := s.worker(id); w != nil && w.interrupted {
			why = "The start of " + id + " was interrupted."
		} else if w != nil && w.Status != Ready {
			why = w.ending() + " It can go on from its branch."
		}
		reasons = append(reasons, why)
		steps = append(steps, step("worker start "+id, "%s", why))
	}
	if !s.reader.delegates || len(ids) == 0 {
		return steps
	}
	whom := "it"
	if len(ids) > 1 {
		whom = "each, all in one message"
	}
	return []Step{step("plan wait", "%s Start a pawl-worker agent in the background for %s, "+
		"with the id to claim in its prompt. Then:", strings.Join(reasons, " "), whom)}
}

func (s *state) mergeStep(w *worker) Step {
	if w.Merging {
		return step("worker merge "+w.ID,
			"The merge of %s has not ended. If it was interrupted, run it again.", w.ID)
	}
	merge := step("worker merge "+w.ID, "%s has passed. Review its diff, then merge it.", w.ID)
	merge.Review = "git diff " + proc.Quote(text.Line(s.Branch+"..."+w.Branch))
	return merge
}

// decideStep suggests a decision that would not be refused.
func (s *state) decideStep(l *Lock, holders *holders) Step {
	why := l.Worker + " awaits a decision on " + text.List(l.Paths, 5)
	decision := ApproveExclusiveLock
	if holder, _ := holders.of(l); !s.shares(l) {
		why, decision = why+", which is not all shared code", ReplanDependencies
	} else if holder != "" {
		why, decision = why+", which "+holder+" holds until it is merged", DeferUntilNextWave
		if !s.canGoOn(holder) {
			decision = ReplanDependencies
		}
	}
	return step(decideArgs(l, decision), "%s", withSummary(why, text.Clip(l.Reason, 200)))
}

func decideArgs(l *Lock, decision Decision) string {
	return fmt.Sprintf("lock decide %d --decision %s --by orchestrator", l.ID, decision)
}

// unblock says what a worker that waits for the orchestrator needs.
func (s *state) unblock(w *worker) Step {
	switch {
	case s.readByWorker():
		return Step{Why: w.ending() + " It waits for the orchestrator."}
	case w.Status == NeedsHuman:
		return approveStep(w.ending() + " Ask the person. Their approval lets it start again.")
	case s.hasLock(w, Pending, Deferred):
		return step("lock list", "%s It waits for a lock.", w.ending())
	}
	return step("plan set FILE", "%s Change the plan to give it what it needs.", w.ending())
}

// workerStep says what a worker does next, in its own worktree.
func (s *state) workerStep(w *worker) Step {
	complete := "worker complete " + w.ID + " "
	handBack := complete + string(SharedCodeRequired)
	pending := s.locksOf(w.ID, Pending)
	switch {
	case w.Status == Starting, w.Status == SharedCodeRequired && w.Released:
		return step("worker claim "+w.ID, "%s can go on here.", w.ID)
	case w.Status != Running:
		return Step{Why: fmt.Sprintf("The status of %s is %s. %s", w.ID, w.Status, reportBack)}
	case len(pending) > 0 && time.Since(pending[len(pending)-1].Requested) < decisionTimeout:
		return step("lock wait", "Go on with your other tasks. When none is left, wait for "+
			"the orchestrator's decision:")
	case len(pending) > 0:
		return step(handBack, "No decision has come. Finish your other tasks, commit, and "+
			"hand the work back:")
	case s.hasLock(w, Deferred, NeedsReplan):
		return step(handBack, "The lock is not granted in this attempt. Finish your other "+
			"tasks and commit. Report pass if the work is whole without it, and otherwise:")
	}
	return step(complete+string(Pass), "Do the tasks, and commit the work.")
}

// retry is a refusal that another attempt by the worker can mend.
func (s *state) retry(id, format string, args ...any) *Refusal {
	refusal := refuse("worker start "+id, format, args...)
	if s.readByWorker() {
		refusal.Next = reportBack
	} else if s.reader.delegates {
		refusal.Next = "Start a pawl-worker agent for " + id + " again, and tell it this."
	}
	return refusal
}

// refusal is for what cannot happen before a step is taken.
func (s Step) refusal() *Refusal {
	return &Refusal{Why: s.Why, Next: cmp.Or(s.Command, reportBack)}
}

// refusalWidth leaves room for a prefix within 80 columns.
const refusalWidth = 72

// Refusal is a request that the run's state does not allow.
type Refusal struct {
	Why string
	// Detail is other programs' output or a list, shown as it is.
	Detail string
	// Next is the command to run instead, or a sentence where there is none to run.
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

func (r *Refusal) with(detail string) *Refusal {
	r.Detail = detail
	return r
}

// command spells a pawl command as the reader's shell would find it.
func command(args string) string { return proc.Self() + " " + args }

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
