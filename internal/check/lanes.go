package check

// pytest keeps to one core, so a long stage is shared out among several processes, called lanes.
// Tests can get in each other's way there. So a failure in a lane counts only once it has come
// again with nothing else running. Otherwise a run in one process decides.

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"pawl/internal/runner"
	"pawl/internal/testreport"
)

const (
	// maxLanes bounds the memory that the processes take together.
	maxLanes = 4
	// worthALane is how much waiting each further process must be likely to save.
	worthALane = 500 * time.Millisecond
	// maxCollisions is how many in a row keep a suite to one process. One may be a mere flake.
	maxCollisions = 2
)

func (m Memory) allowsLanes() bool {
	return m.Collisions < maxCollisions || time.Since(m.Collided) > flakyAge
}

// lanes shares a stage out among the cores that other checks leave. It returns nil if one will do.
func (j *job) lanes(ctx context.Context, p *plan, request runner.Request) []runner.Request {
	if len(p.independent) == 0 || j.inCompany() {
		return nil
	}
	units := request.Units
	if len(units) == 0 {
		units = p.units
	}
	// There must be time for a run in one process to decide afterwards.
	if deadline, capped := ctx.Deadline(); capped && 2*p.times.of(units...) > time.Until(deadline) {
		return nil
	}
	return p.divideAmong(runtime.GOMAXPROCS(0)-j.others, request, units)
}

// divideAmong returns as many lanes as are worth their start, up to the number of cores.
func (s *schedule) divideAmong(cores int, request runner.Request, units []string) []runner.Request {
	for count := min(cores, maxLanes); count > 1; count-- {
		shares := s.share(units, count)
		var longest time.Duration
		var lanes []runner.Request
		for _, share := range shares {
			longest = max(longest, s.times.of(share...))
			lanes = append(lanes, narrowTo(request, units, share))
		}
		isEmpty := func(share []string) bool { return len(share) == 0 }
		isRefused := func(lane runner.Request) bool { return !s.narrows(lane) }
		if s.times.of(units...)-longest >= time.Duration(count-1)*worthALane &&
			!slices.ContainsFunc(shares, isEmpty) && !slices.ContainsFunc(lanes, isRefused) {
			return lanes
		}
	}
	return nil
}

// share divides units into lanes that take about as long. The first lane gets all that may not run
// beside each other, and the likeliest to fail, as it is the only one that is never cut short.
func (s *schedule) share(units []string, count int) [][]string {
	shares := make([][]string, count)
	var free []string
	for i, unit := range units {
		if i == 0 || !slices.Contains(s.independent, unit) {
			shares[0] = append(shares[0], unit)
		} else {
			free = append(free, unit)
		}
	}
	slices.SortStableFunc(free, func(a, b string) int { return cmp.Compare(s.times.of(b), s.times.of(a)) })
	for _, unit := range free {
		shortest := 0
		for i, share := range shares {
			if s.times.of(share...) < s.times.of(shares[shortest]...) {
				shortest = i
			}
		}
		shares[shortest] = append(shares[shortest], unit)
	}
	return shares
}

// narrowTo returns the part of a request that runs a share of its units, in their order. A request
// for the whole suite only leaves the others out, so that the runner still finds the tests itself.
func narrowTo(request runner.Request, units, share []string) runner.Request {
	isOwn := func(unit string) bool { return slices.Contains(share, unit) }
	if len(request.Units) == 0 {
		request.Except = slices.DeleteFunc(slices.Clone(units), isOwn)
	} else {
		request.Units = slices.DeleteFunc(slices.Clone(units), func(unit string) bool { return !isOwn(unit) })
	}
	return request
}

// runInLanes runs a stage in several processes, and again in one if that leaves any doubt.
func (j *job) runInLanes(
	ctx context.Context, p *plan, request runner.Request, lanes []runner.Request,
) *trial {
	run := j.executeLanes(ctx, lanes)
	t := j.examine(ctx, p, run, request)
	isClean := run.Outcome != NotRun && run.Listed && len(run.Report().Cases) > 0 &&
		t.allExcused() && len(t.suspects()) == 0 && t.explained()
	if isClean || t.failsAlone || ctx.Err() != nil {
		j.result.Selection += fmt.Sprintf("; %d processes shared the tests", len(lanes))
		if run.Code == CodeHang || run.Code == CodeTimedOut {
			j.noteCollision() // It may have been one, and there is no time to find out.
		} else if isClean && j.Memory(j.project).Collisions > 0 {
			// If it cannot be stored, the lanes are given up one collision sooner.
			_ = j.remember(j.project, func(m *Memory) { m.Collisions = 0 })
		}
		return t
	}
	p.independent = nil
	if t = j.examine(ctx, p, j.execute(ctx, request), request); t.run.Outcome != NotRun && t.allExcused() {
		j.result.Selection += "; a run in several processes failed, and one process passed"
		j.noteCollision()
	}
	return t
}

// noteCollision records that the lanes may have made the tests fail.
func (j *job) noteCollision() {
	// If it cannot be stored, a run in one process settles it again the next time.
	_ = j.remember(j.project, func(m *Memory) { m.Collisions, m.Collided = m.Collisions+1, time.Now() })
}

// executeLanes runs requests side by side, and makes one run of them. Where the stage is to end at
// a failure, that ends each lane but the first, whose tests may have to tidy up.
func (j *job) executeLanes(ctx context.Context, lanes []runner.Request) *Run {
	j.ran = true
	j.dropStaleCaches(ctx)
	others, endOthers := context.WithCancel(ctx)
	defer endOthers()
	began, env, runs := time.Now(), j.environment(), make([]*Run, len(lanes))
	var group sync.WaitGroup
	for i, lane := range lanes {
		within := others
		if i == 0 {
			within = ctx
		}
		group.Go(func() {
			defer func() { _ = recover() }() // The stage then runs in one process.
			runs[i] = &Run{Outcome: NotRun, Code: CodeFault}
			if runs[i] = j.start(within, j.suite, lane, env); lane.FailFast && runs[i].Outcome == Failed {
				endOthers()
			}
		})
	}
	group.Wait()
	if ctx.Err() == nil && others.Err() != nil {
		runs = slices.DeleteFunc(runs, func(r *Run) bool { return r.Code == runner.CodeInterrupted })
	}
	run := j.mergeLanes(runs)
	run.DurationMs = time.Since(began).Milliseconds()
	j.result.DurationMs += run.DurationMs
	switch {
	case others.Err() != nil || run.Outcome == NotRun:
		run.Units, run.Divided = nil, nil
	case len(lanes[0].Except) > 0:
		run.Scope = Reached
	}
	return run
}

// mergeLanes gives the lanes' runs the outcome that one process would have had.
func (j *job) mergeLanes(runs []*Run) *Run {
	for _, run := range runs {
		j.distrust(run)
	}
	weight := func(r *Run) int {
		if at := slices.Index([]string{CodeTimedOut, CodeHang}, r.Code); at >= 0 {
			return 3 + at
		}
		return slices.Index([]Outcome{Passed, Failed, NotRun}, r.Outcome)
	}
	slices.SortStableFunc(runs, func(a, b *Run) int { return weight(a) - weight(b) })
	run := j.merge(runs)
	run.inLanes = true
	if run.Code == CodeTimedOut && slices.ContainsFunc(runs, func(r *Run) bool { return r.Outcome == Failed }) {
		run.Outcome = Failed
	}
	seen := map[testreport.ID]bool{}
	for _, c := range run.Report().Cases {
		if seen[c.ID] && run.Code != CodeHang {
			run.Outcome, run.Why = NotRun, "some tests ran in more than one process"
		}
		seen[c.ID] = true
	}
	return run
}
