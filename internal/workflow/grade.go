package workflow

import "slices"

// Grade is what the records of one kind add up to.
type Grade string

// The grades. Recorded, Observed and Waived let a node pass.
const (
	Missing  Grade = "missing"
	Failing  Grade = "failing"
	Stale    Grade = "stale"
	Recorded Grade = "recorded"
	Observed Grade = "observed"
	Waived   Grade = "waived"
)

// AnyContent stands in for the fingerprint where staleness is not in question.
const AnyContent = "*"

// Standing is the grade of one kind of evidence in a node's latest attempt.
type Standing struct {
	Node  string `json:"node"`
	Kind  string `json:"kind"`
	Grade Grade  `json:"grade"`
	// Record is the one that decided the grade; nil while the kind is missing.
	Record *Evidence `json:"record,omitzero"`
}

func (st Standing) lacking() bool {
	return st.Grade == Missing || st.Grade == Failing || st.Grade == Stale
}

// run is the deciding record's run, or nil.
func (st Standing) run() *Run {
	if st.Record == nil || st.Record.Pawl == nil {
		return nil
	}
	return st.Record.Pawl.Run
}

// weigh adds the next record. A run or a waiver settles a kind, and so does a
// claim of failure. Other claims count only where no run is required or has failed.
func (st *Standing) weigh(e *Evidence, nodePassed bool) {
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

// standings grades the node's required kinds, then any others that it holds,
// against the fingerprint of the content as it is now.
func (n *Node) standings(content string) []Standing {
	required := roleOf(n.Name).requires
	all := make([]Standing, len(required))
	place := make(map[string]int, len(required))
	for i, kind := range required {
		all[i], place[kind] = Standing{Node: n.Name, Kind: kind, Grade: Missing}, i
	}
	for i := n.Pawl.EvidenceFrom; n.begun() && i < len(n.Evidence); i++ {
		e := &n.Evidence[i]
		at, seen := place[e.Kind]
		if !seen {
			at, place[e.Kind] = len(all), len(all)
			all = append(all, Standing{Node: n.Name, Kind: e.Kind, Grade: Missing})
		}
		all[at].weigh(e, n.Status == NodePassed)
	}
	for i, st := range all {
		if st.Grade == Observed && isTest(st.Kind) && !st.run().ranOn(content) {
			all[i].Grade = Stale
		}
	}
	return slices.DeleteFunc(all, func(st Standing) bool {
		return st.Grade == Missing && !slices.Contains(required, st.Kind)
	})
}

func (r *Run) ranOn(content string) bool {
	return r.Fingerprint != "" && (content == AnyContent || content == r.Fingerprint)
}

// repeats reports whether both rest on a run of one command, for one kind and in one folder.
func (st Standing) repeats(other Standing) bool {
	return st.Kind == other.Kind && st.run().Dir == other.run().Dir && valueOf(st.Record.Command) == valueOf(other.Record.Command)
}

// standings grades the evidence of every node reached so far. A stale run is
// refreshed by a current one of the same command, on whichever node.
func (s *State) standings(content string) []Standing {
	var all []Standing
	for _, n := range s.reached() {
		all = append(all, n.standings(content)...)
	}
	for i, st := range all {
		if st.Grade == Stale && slices.ContainsFunc(all, func(other Standing) bool { return other.Grade == Observed && other.repeats(st) }) {
			all[i].Grade = Observed
		}
	}
	return all
}

// standingsAt grades one node, and looks at the others only if they might refresh it.
func (s *State) standingsAt(n *Node, content string) []Standing {
	own := n.standings(content)
	if !slices.ContainsFunc(own, func(st Standing) bool { return st.Grade == Stale }) {
		return own
	}
	return slices.DeleteFunc(s.standings(content), func(st Standing) bool { return st.Node != n.Name })
}

// Lacking lists what keeps the current node from passing: evidence of its own
// that is missing or failing, and test runs anywhere that are stale or failing.
// An approval is not listed, since giving it is what passes its node.
func (s *State) Lacking(content string) []Standing {
	if !s.Unfinished() {
		return nil
	}
	return slices.DeleteFunc(s.standings(content), func(st Standing) bool {
		settled := st.Node != s.Current && (st.Grade == Missing || !isTest(st.Kind))
		return settled || st.Kind == approvalKind || !st.lacking()
	})
}

// Waivers lists the evidence that the workflow does without.
func (s *State) Waivers() []Standing {
	return slices.DeleteFunc(s.standings(AnyContent), func(st Standing) bool { return st.Grade != Waived })
}

// canGoStale reports whether the content's fingerprint has any bearing on the workflow.
func (s *State) canGoStale() bool {
	return s.Unfinished() && slices.ContainsFunc(s.standings(AnyContent), func(st Standing) bool {
		return st.Grade == Observed && isTest(st.Kind)
	})
}
