package workflow

import "slices"

// Grade is what the records of one kind add up to.
type Grade string

// These grades keep a node from passing.
const (
	Missing Grade = "missing"
	Failing Grade = "failing"
	// Stale is a test run or a review of content that has since changed.
	Stale Grade = "stale"
)

// These grades let a node pass.
const (
	// Recorded rests on the agent's word.
	Recorded Grade = "recorded"
	// Observed rests on a run that pawl saw.
	Observed Grade = "observed"
	// Red is a baseline with failures, which is how every bug fix begins.
	Red    Grade = "red"
	Waived Grade = "waived"
)

// Standing is the grade of one kind of evidence in a node's latest attempt.
type Standing struct {
	Node  string `json:"node"`
	Kind  string `json:"kind"`
	Grade Grade  `json:"grade"`
	// FailedRun means that the node's latest run of this kind failed, in whichever attempt.
	FailedRun bool `json:"failedRun,omitzero"`
	// Record is the one that decided the grade. It is nil while the kind is missing.
	Record *Evidence `json:"record,omitzero"`
}

// Verdict spells out the grade, and says so if a waiver covers up a failure.
func (st Standing) Verdict() string {
	if st.Grade == Waived && st.FailedRun {
		return "waived over a failed run"
	}
	return string(st.Grade)
}

func (st Standing) lacking() bool {
	return st.Grade == Missing || st.Grade == Failing || st.Grade == Stale
}

// graded returns a test for standings of one grade.
func graded(g Grade) func(Standing) bool {
	return func(st Standing) bool { return st.Grade == g }
}

// Run returns the deciding record's run, or nil.
func (st Standing) Run() *Run { return valueOf(st.Record).extra().Run }

// Command returns the deciding record's command, or "".
func (st Standing) Command() string { return valueOf(valueOf(st.Record).Command) }

// Waiver returns the deciding record's reason to do without the kind, or "".
func (st Standing) Waiver() string { return valueOf(st.Record).extra().Waiver }

// isBaseline reports whether the kind tells how things stood before the change.
func (st Standing) isBaseline() bool {
	return st.Kind == baselineKind || isTest(st.Kind) && roleOf(st.Node).beforeChange
}

// JudgesContent reports whether the kind is a verdict on the code, which a change makes stale.
func (st Standing) JudgesContent() bool {
	return isReview(st.Kind) || isTest(st.Kind) && !st.isBaseline()
}

// add takes the next record into account. A run or a waiver settles a kind, and so does a claim
// of failure. Any other claim counts only if the kind needs no run, and has had none.
func (st *Standing) add(e *Evidence, nodePassed, ranAlready bool) {
	run := e.extra().Run
	switch {
	case e.Pawl == nil && nodePassed:
		st.Grade = Recorded
	case e.extra().Waiver != "":
		st.Grade = Waived
	case e.Result == ResultFail && st.isBaseline() && !valueOf(run).neverStarted():
		st.Grade = Red
	case e.Result == ResultFail && (run != nil || st.Grade != Failing):
		st.Grade = Failing
	case run != nil:
		st.Grade = Observed
	case isTest(e.Kind), ranAlready && !st.isBaseline():
		return
	case st.Grade == Observed, st.Grade == Red && st.Run() != nil:
		return
	case st.Grade == Missing, st.Grade == Recorded, e.Result == ResultPass:
		st.Grade = Recorded
	default:
		return
	}
	st.Record = e
}

// isStale reports whether the deciding record judged other content than the present one. A review
// that an earlier release or Asterweave recorded names no content, and stands.
func (st Standing) isStale(now Checkout) bool {
	if !st.JudgesContent() || st.Grade != Observed && st.Grade != Recorded {
		return false
	}
	if run := st.Run(); run != nil {
		return run.ContentID == "" || !now.Matches(run.ContentID)
	}
	id := st.Record.extra().ContentID
	return id != "" && !now.Matches(id)
}

// standing grades one kind of the node's evidence.
func (n *Node) standing(kind string, now Checkout) Standing {
	st := Standing{Node: n.Name, Kind: kind, Grade: Missing}
	ranAlready := false
	for i := range n.Evidence {
		e := &n.Evidence[i]
		if e.Kind != kind {
			continue
		}
		isRun := e.extra().Run != nil
		if isRun {
			st.FailedRun = e.Result == ResultFail
		}
		if n.begun() && i >= n.Pawl.EvidenceFrom {
			st.add(e, n.Status == NodePassed, ranAlready)
			ranAlready = ranAlready || isRun
		}
	}
	if st.isStale(now) {
		st.Grade = Stale
	}
	return st
}

// standings grades the kinds that the node requires, and then any others that it holds.
func (n *Node) standings(now Checkout) []Standing {
	required := roleOf(n.Name).requires
	kinds := slices.Clone(required)
	for _, e := range n.attemptRecords() {
		if !slices.Contains(kinds, e.Kind) {
			kinds = append(kinds, e.Kind)
		}
	}
	var all []Standing
	for i, kind := range kinds {
		if st := n.standing(kind, now); i < len(required) || st.Grade != Missing {
			all = append(all, st)
		}
	}
	return all
}

// refreshes reports whether st is a current repeat of a stale standing: the same kind, and either
// both on the agent's word or both a run of one command in one folder.
func (st Standing) refreshes(stale Standing) bool {
	if st.Kind != stale.Kind || !st.JudgesContent() {
		return false
	}
	if stale.Run() == nil {
		return st.Grade == Recorded && st.Record.extra().ContentID != ""
	}
	return st.Grade == Observed && st.Run().Dir == stale.Run().Dir &&
		st.Command() == stale.Command()
}

// Standings grades the evidence of every node reached so far. Stale evidence counts again once it
// has been repeated on the present content, on whichever node.
func (s *State) Standings(now Checkout) []Standing {
	var all []Standing
	for _, n := range s.reached() {
		all = append(all, n.standings(now)...)
	}
	for i, st := range all {
		if st.Grade != Stale {
			continue
		}
		for _, other := range all {
			if other.refreshes(st) {
				all[i].Grade = other.Grade
			}
		}
	}
	return all
}

// standingsAt grades one node's evidence, which a record on another node may have refreshed.
func (s *State) standingsAt(n *Node, now Checkout) []Standing {
	if s.index(n.Name) >= len(s.reached()) {
		return n.standings(now)
	}
	return slices.DeleteFunc(s.Standings(now), func(st Standing) bool { return st.Node != n.Name })
}

// Lacking lists what keeps the current node from passing: evidence of its own that is missing or
// failing, and tests and reviews anywhere that are stale or failing. An approval is not listed,
// since giving it is what passes its node.
func (s *State) Lacking(now Checkout) []Standing {
	if !s.Unfinished() {
		return nil
	}
	return slices.DeleteFunc(s.Standings(now), func(st Standing) bool {
		settled := st.Node != s.Current && (st.Grade == Missing || !st.JudgesContent())
		return settled || st.Kind == approvalKind || !st.lacking()
	})
}

// Waivers lists the evidence that the workflow does without.
func (s *State) Waivers() []Standing {
	return slices.DeleteFunc(s.Standings(Unchanged), func(st Standing) bool {
		return st.Grade != Waived
	})
}
