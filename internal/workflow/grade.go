package workflow

import "slices"

// Grade is what the records of one kind add up to.
type Grade string

// These are the grades. Recorded, Observed and Waived let a node pass.
const (
	Missing  Grade = "missing"
	Failing  Grade = "failing"
	Stale    Grade = "stale"
	Recorded Grade = "recorded"
	Observed Grade = "observed"
	Waived   Grade = "waived"
)

// Standing is the grade of one kind of evidence in a node's latest attempt.
type Standing struct {
	Node  string `json:"node"`
	Kind  string `json:"kind"`
	Grade Grade  `json:"grade"`
	// Record is the one that decided the grade. It is nil while the kind is missing.
	Record *Evidence `json:"record,omitzero"`
}

func (st Standing) lacking() bool {
	return st.Grade == Missing || st.Grade == Failing || st.Grade == Stale
}

// graded returns a test for standings of one grade.
func graded(g Grade) func(Standing) bool {
	return func(st Standing) bool { return st.Grade == g }
}

// run returns the deciding record's run, or nil.
func (st Standing) run() *Run {
	if st.Record == nil || st.Record.Pawl == nil {
		return nil
	}
	return st.Record.Pawl.Run
}

// add takes the next record into account. A run or a waiver settles a kind, and so does a claim
// of failure. Any other claim counts only if the kind needs no run, and no run of it has failed.
func (st *Standing) add(e *Evidence, nodePassed bool) {
	extra := valueOf(e.Pawl)
	switch {
	case e.Pawl == nil && nodePassed:
		st.Grade = Recorded
	case extra.Waiver != "":
		st.Grade = Waived
	case e.Result == ResultFail && (extra.Run != nil || st.Grade != Failing):
		st.Grade = Failing
	case extra.Run != nil:
		st.Grade = Observed
	case isTest(e.Kind):
		return
	case st.Grade == Missing, e.Result == ResultPass && st.run() == nil:
		st.Grade = Recorded
	default:
		return
	}
	st.Record = e
}

// standings grades the kinds that the node requires, and then any others that it holds.
func (n *Node) standings(now Checkout) []Standing {
	required := roleOf(n.Name).requires
	var all []Standing
	for _, kind := range required {
		all = append(all, Standing{Node: n.Name, Kind: kind, Grade: Missing})
	}
	for i := n.Pawl.EvidenceFrom; n.begun() && i < len(n.Evidence); i++ {
		e := &n.Evidence[i]
		at := slices.IndexFunc(all, func(st Standing) bool { return st.Kind == e.Kind })
		if at < 0 {
			at = len(all)
			all = append(all, Standing{Node: n.Name, Kind: e.Kind, Grade: Missing})
		}
		all[at].add(e, n.Status == NodePassed)
	}
	for i, st := range all {
		if st.Grade != Observed || !isTest(st.Kind) {
			continue
		}
		if id := st.run().ContentID; id == "" || !now.Matches(id) {
			all[i].Grade = Stale
		}
	}
	return slices.DeleteFunc(all, func(st Standing) bool {
		return st.Grade == Missing && !slices.Contains(required, st.Kind)
	})
}

// repeats reports whether both rest on a run of one command, for one kind and in one folder.
func (st Standing) repeats(other Standing) bool {
	return st.Kind == other.Kind && st.run().Dir == other.run().Dir &&
		valueOf(st.Record.Command) == valueOf(other.Record.Command)
}

// standings grades the evidence of every node reached so far. A stale run is
// refreshed by a current one of the same command, on whichever node.
func (s *State) standings(now Checkout) []Standing {
	var all []Standing
	for _, n := range s.reached() {
		all = append(all, n.standings(now)...)
	}
	for i, st := range all {
		refreshes := func(other Standing) bool {
			return other.Grade == Observed && other.repeats(st)
		}
		if st.Grade == Stale && slices.ContainsFunc(all, refreshes) {
			all[i].Grade = Observed
		}
	}
	return all
}

// standingsAt grades one node's evidence, which a run on another node may have refreshed.
func (s *State) standingsAt(n *Node, now Checkout) []Standing {
	if s.index(n.Name) >= len(s.reached()) {
		return n.standings(now)
	}
	return slices.DeleteFunc(s.standings(now), func(st Standing) bool { return st.Node != n.Name })
}

// Lacking lists what keeps the current node from passing: evidence of its own
// that is missing or failing, and test runs anywhere that are stale or failing.
// An approval is not listed, since giving it is what passes its node.
func (s *State) Lacking(now Checkout) []Standing {
	if !s.Unfinished() {
		return nil
	}
	return slices.DeleteFunc(s.standings(now), func(st Standing) bool {
		settled := st.Node != s.Current && (st.Grade == Missing || !isTest(st.Kind))
		return settled || st.Kind == approvalKind || !st.lacking()
	})
}

// Waivers lists the evidence that the workflow does without.
func (s *State) Waivers() []Standing {
	return slices.DeleteFunc(s.standings(Unchanged), func(st Standing) bool {
		return st.Grade != Waived
	})
}
