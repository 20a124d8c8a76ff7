package workflow

import "slices"

// Result is what a record of evidence says of its subject.
type Result string

// The results of a record.
const (
	ResultPass Result = "pass"
	ResultFail Result = "fail"
	ResultInfo Result = "info"
)

// Results lists every result.
func Results() []Result { return []Result{ResultPass, ResultFail, ResultInfo} }

// Evidence is one record on a node. Records are never changed or removed.
type Evidence struct {
	Kind       string  `json:"kind"`
	Summary    string  `json:"summary"`
	Path       *string `json:"path"`
	Command    *string `json:"command"`
	Result     Result  `json:"result"`
	RecordedAt Stamp   `json:"recordedAt"`
	// Pawl is nil in a record that Asterweave wrote.
	Pawl *evidenceExtra `json:"pawl,omitzero"`
	foreign
}

type evidenceExtra struct {
	Attempt int    `json:"attempt"`
	Run     *Run   `json:"run,omitzero"`
	Waiver  string `json:"waiver,omitempty"`
	foreign
}

// Run is what pawl saw of a command that it ran.
type Run struct {
	ExitCode   int   `json:"exitCode"`
	DurationMs int64 `json:"durationMs"`
	// Fingerprint is of the content it ran on, and empty if that changed meanwhile.
	Fingerprint string `json:"fingerprint"`
	// Dir is its folder, relative to the project's; empty for the project's own.
	Dir string `json:"dir,omitempty"`
	foreign
}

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

// standings grades the evidence of every node reached so far.
func (s *State) standings(content string) []Standing {
	var all []Standing
	for _, n := range s.reached() {
		all = append(all, n.standings(content)...)
	}
	return all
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
