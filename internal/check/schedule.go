package check

// This file decides in which stages a check's tests run. Each stage pays for the runner's
// start-up. A first, short one can still end a broken turn early, and a suite that
// does not fit the time limit runs in as many as do.

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"pawl/internal/runner"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

const (
	// worthALead is how long the tests must take for a first, short stage to pay for its start-up.
	worthALead = 2 * time.Second
	// leadShare is the part of the tests' time that the first stage may take, as a divisor.
	leadShare = 5
	// quickShare is the same for a stage that puts off the slow tests.
	quickShare = 3
	// maxLead is the most units in the first stage.
	maxLead = 3
	// maxTimeouts is how often in a row a check that has never passed may time out in a session.
	// The first time may be a cold build.
	maxTimeouts = 2
)

// schedule hands out the stages of a run.
type schedule struct {
	// queue holds the units that have yet to run, the likeliest first. The first near of them
	// failed last, were edited or are named after a changed file.
	queue []string
	near  int
	// only holds the tests to run of the units that are divided.
	only map[string][]string
	// skip holds the Go tests that no stage runs. slow holds those that one stage leaves out, so that
	// the quick ones run ahead of them, and is nil once that stage has been handed out.
	skip, slow map[string][]string
	times      estimates
	// quick is how long that stage takes.
	quick time.Duration
	// untimed means that nothing is known of how long the tests take.
	untimed bool
	// whole means that the last stage, which is yet to come, is the project's own command.
	whole bool
	// mustRunWhole means that only that command would prove the content, and that it does not fit.
	mustRunWhole bool
	failFast     bool
	// inOrder means that the runner takes units in the order given, and repeatsSteps that each
	// stage also runs the command's other steps, such as a type check.
	inOrder, repeatsSteps bool
	// keepsUsualOrder means that the units must pass together, and in the order of their names.
	keepsUsualOrder bool
	narrows         func(runner.Request) bool

	begun, ranWhole bool
}

func (s *schedule) isDone() bool { return !s.whole && len(s.queue) == 0 }

// next returns the next stage, or false if there is none that can end before ctx does.
func (s *schedule) next(ctx context.Context) (runner.Request, bool) {
	request := runner.Request{FailFast: s.failFast, KeepGoing: !s.failFast, Only: s.only, Skip: s.skip}
	remaining := time.Duration(math.MaxInt64 / 4)
	if deadline, capped := ctx.Deadline(); capped {
		remaining = time.Until(deadline)
	}
	first := !s.begun
	s.begun = true
	// Where the order matters, a lead can only show a failure early. Its units run again in theirs.
	runsAgain := func(string) bool { return s.keepsUsualOrder }
	request.Units = s.lead()
	switch {
	case first && len(request.Units) > 0 && s.fits(request, remaining):
	case s.hasRoomForQuickTests(remaining):
		request.Units, request.Skip, s.slow = s.queue, s.slow, nil
		runsAgain = func(unit string) bool { return len(request.Skip[unit]) > len(s.skip[unit]) }
	case s.whole:
		s.whole, s.ranWhole, s.queue, request.Units = false, true, nil, nil
		return request, true
	default:
		request.Units, runsAgain = s.fitting(remaining), func(string) bool { return false }
		for len(request.Units) > 0 && !s.narrows(request) { // The command line may be too long.
			request.Units = request.Units[:len(request.Units)/2]
		}
	}
	s.queue = slices.DeleteFunc(slices.Clone(s.queue), func(unit string) bool {
		return slices.Contains(request.Units, unit) && !runsAgain(unit)
	})
	if s.keepsUsualOrder {
		request.Units = slices.SortedFunc(slices.Values(request.Units), func(a, b string) int {
			return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/"))
		})
	}
	return request, len(request.Units) > 0
}

func (s *schedule) fits(request runner.Request, remaining time.Duration) bool {
	return s.times.of(request.Units...) < remaining/2 && s.narrows(request)
}

// hasRoomForQuickTests reports whether a stage without the slow tests is due, and would not take
// the time that those need.
func (s *schedule) hasRoomForQuickTests(remaining time.Duration) bool {
	room, total := remaining*4/5, s.times.of(s.queue...)
	return s.slow != nil && s.quick < room && (s.quick+total <= room || total > room) &&
		s.narrows(runner.Request{Units: s.queue})
}

// lead returns the units of a short first stage, if one is worth its start-up.
func (s *schedule) lead() []string {
	if s.untimed {
		return s.queue[:min(len(s.queue), maxLead)]
	}
	total := s.times.of(s.queue...)
	saved, threshold := total, worthALead
	room, most := total/leadShare, min(max(s.near, 1), maxLead)
	switch {
	case s.whole && s.near > 0:
		threshold *= 2 // The first stage's tests run again with the rest.
	case s.whole:
		threshold, room = 4*threshold, room/2 // No test stands out.
	case s.inOrder:
		// The runner starts with the likeliest tests anyway, but only once it has loaded them all.
		saved, room, most = s.times.loading*time.Duration(len(s.queue)), total/3, 2*maxLead
	}
	if saved < threshold || s.repeatsSteps {
		return nil
	}
	n := 0
	for n < min(most, len(s.queue)-1) && s.times.of(s.queue[:n+1]...) <= room {
		n++
	}
	return s.queue[:n]
}

// fitting returns all of the queue if that can end in time. Otherwise it returns the likeliest
// units that take about half of the time, so that their results are kept if the estimates are
// wrong.
func (s *schedule) fitting(remaining time.Duration) (units []string) {
	room := remaining * 4 / 5
	if s.times.of(s.queue...) <= room {
		return s.queue
	}
	var spent time.Duration
	for _, unit := range s.queue {
		if took := s.times.of(unit); spent+took <= room {
			units, spent, room = append(units, unit), spent+took, remaining/2
		}
	}
	return units
}

// estimates says how long units take, with their share of the runner's start-up.
type estimates struct {
	known map[string]time.Duration
	// other is the time of any unit that is not among those.
	other time.Duration
	// loading is the part of each unit's time that none of its tests takes.
	loading time.Duration
}

func (e estimates) of(units ...string) (total time.Duration) {
	for _, unit := range units {
		took, known := e.known[unit]
		if !known {
			took = e.other
		}
		total += took
	}
	return total
}

// learn takes a stage's mean for the time of the units that have none.
func (e *estimates) learn(units []string, run *Run) {
	if len(units) > 0 {
		e.other = time.Duration(run.DurationMs) * time.Millisecond / time.Duration(len(units))
	}
}

// estimate shares the time of a whole run among its units. Tests that ran side by side add up to
// more than that time, and what the tests' own times leave over is shared equally.
func estimate(report *testreport.Report, whole time.Duration) estimates {
	e := estimates{known: map[string]time.Duration{}}
	var measured time.Duration
	for _, c := range report.Cases {
		took := time.Duration(c.DurationMs) * time.Millisecond
		e.known[c.Unit], measured = e.known[c.Unit]+took, measured+took
	}
	if len(e.known) == 0 {
		return e
	}
	scale, count := 1.0, time.Duration(len(e.known))
	if whole > 0 && measured > whole {
		scale = float64(whole) / float64(measured)
	}
	e.loading = max(0, whole-measured) / count
	for unit, took := range e.known {
		e.known[unit] = time.Duration(float64(took)*scale) + e.loading
	}
	e.other = e.loading
	return e
}

// isQuick reports whether a suite's own tests are too few and too short to be worth cutting off.
func isQuick(report *testreport.Report) bool {
	const fewTests, shortMs = 50, 2000
	var ms int64
	for _, c := range report.Cases {
		ms += c.DurationMs
	}
	return len(report.Cases) < fewTests && ms < shortMs
}

// isTooSlow reports whether the latest whole run took longer than this one may.
func (j *job) isTooSlow() bool { return j.executor.Capped && j.usual() > j.executor.limit(j.Check) }

// timeouts returns the runs that met the present limit, or a longer one, since one last ran whole.
func (j *job) timeouts() (runs []*Run) {
	for _, r := range j.runs {
		if r.covering() {
			break
		}
		if r.Code == CodeTimedOut && r.LimitMs >= j.limitMs() && j.executor.Capped {
			runs = append(runs, r)
		}
	}
	return runs
}

// keepsTimingOut reports whether the check has timed out in this session, or more than once.
func (j *job) keepsTimingOut() bool {
	timeouts := j.timeouts()
	inSession := func(r *Run) bool { return r.Session == j.executor.Session }
	return len(timeouts) >= maxTimeouts || slices.ContainsFunc(timeouts, inSession)
}

// estimateFromTimeouts returns what the runs that were cut off show of the units' times. A unit
// that was still running gets twice the time that the finished tests leave over. The likeliest one
// gets a second chance, as it may have hung for a reason that is now mended.
func (j *job) estimateFromTimeouts(units []string) estimates {
	e := estimates{known: map[string]time.Duration{}}
	cutOff := map[string]int{}
	for _, r := range j.timeouts() {
		finished := estimate(r.Report(), 0)
		rest := time.Duration(r.DurationMs)*time.Millisecond - finished.of(unitsOf(r.Report())...)
		for i, unit := range units {
			isRunning := func(id testreport.ID) bool {
				return unit != "." && strings.Contains(id.String(), unit)
			}
			if took, seen := finished.known[unit]; seen {
				e.known[unit] = max(e.known[unit], took)
			}
			if slices.ContainsFunc(r.Report().Running, isRunning) {
				if cutOff[unit]++; i > 0 || cutOff[unit] >= maxTimeouts {
					e.known[unit] = max(e.known[unit], finished.of(unit)+2*rest)
				}
			}
		}
	}
	e.other = j.executor.limit(j.Check) / 10
	return e
}

// whyNotToStart says why a plan could only time out, or is empty. The person hears it once a
// session.
func (j *job) whyNotToStart(ctx context.Context, p *plan) (why string) {
	inSession := slices.DeleteFunc(j.timeouts(), func(r *Run) bool {
		return r.Session != j.executor.Session || r.Outcome != NotRun
	})
	_, everPassed := j.slowestPass()
	switch {
	case p.isDone():
		return ""
	case ctx.Err() != nil:
		return "the time ran out before its turn came"
	case !p.whole:
		return ""
	case j.isTooSlow():
		why = "it last took " + text.Duration(j.usual()) + ", and pawl cannot divide it"
	case !everPassed && len(inSession) >= maxTimeouts:
		why = "it timed out twice and has never passed, so it is skipped for this session"
	default:
		return ""
	}
	if j.executor.By == ByStop {
		j.result.toldBefore = !j.project.Once(j.executor.Session, "too slow "+j.key)
	}
	return why
}

// tellWhatWasLeft keeps a result from counting as a pass if there was no time for all that was due.
func (j *job) tellWhatWasLeft(p *plan, run *Run) {
	timedOut := j.result.Outcome == NotRun && j.result.Code == CodeTimedOut
	files := len(run.Units) + len(run.Divided)
	cutShort := timedOut && !p.ranWhole && files > 0
	if !cutShort && (j.result.Outcome != Passed || len(p.queue) == 0 && !p.mustRunWhole) {
		return
	}
	why := "the time limit leaves out the tests that the changes do not seem to reach"
	if len(p.queue) > 0 {
		why = fmt.Sprintf("the time limit leaves out %d (%s)", len(p.queue), text.List(p.queue, 3))
	}
	ran := text.Count(files, "likely file") + " showed no new failure"
	j.giveUp(CodePartlyRun, ran+", and "+why)
}
