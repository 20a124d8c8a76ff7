package report

import (
	"cmp"
	"slices"
	"time"

	"pawl/internal/check"
	"pawl/internal/journal"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/store"
	"pawl/internal/workflow"
)

// Kind is the reason code of a [Need].
type Kind string

// These kinds last until the person, or an agent, has dealt with them.
const (
	Question    Kind = "question"
	Approval    Kind = "approval"
	Unfinished  Kind = "unfinished"
	OpenFailure Kind = "open-failure"
	Unreadable  Kind = "unreadable"
)

// These kinds tell of something that happened. They last until the person marks them as read.
const (
	ChangedTests  Kind = "changed-tests"
	Waiver        Kind = "waiver"
	UncheckedTurn Kind = "unchecked-turn"
	LostFiles     Kind = "lost-files"
	Abandoned     Kind = "abandoned"
)

// Need is one thing that needs the person.
type Need struct {
	Kind Kind `json:"kind"`
	// Title says what it is. It holds no outside text.
	Title string `json:"title"`
	// Subjects name what it is about, such as tests, files or kinds of evidence.
	Subjects []string `json:"subjects,omitempty"`
	// Detail is a longer text. AgentsWord means that pawl only passes it on.
	Detail     string `json:"detail,omitempty"`
	AgentsWord bool   `json:"agentsWord,omitzero"`
	// Command is what the person can run about it, if anything.
	Command string `json:"command,omitempty"`
	// At is when it happened. It is set only for a need that can be marked as read.
	At time.Time `json:"at,omitzero"`
}

func pawl(args string) string { return proc.Self() + " " + args }

func (g *gatherer) noteUnreadable(err error, command string) {
	if err != nil {
		g.needs = append(g.needs, Need{
			Kind: Unreadable, Title: "pawl could not read part of its state",
			Detail: err.Error(), Command: pawl(command),
		})
	}
}

// findNeeds returns the needs, the most urgent first, apart from those marked as read.
func (g *gatherer) findNeeds() (unread, read []Need) {
	all := slices.Concat(g.workflowNeeds(), g.planNeeds(), g.openFailures(), g.noticeNeeds(),
		g.cutOffTurns(), g.waivers(), g.lostFiles(), g.needs)
	order := []Kind{
		Question, Approval, Unfinished, OpenFailure, ChangedTests, Waiver, UncheckedTurn, LostFiles,
		Abandoned, Unreadable,
	}
	slices.SortStableFunc(all, func(a, b Need) int {
		return cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind))
	})
	readUpTo, _ := store.Cached[time.Time](readMarkPath(g.project))
	for _, n := range all {
		if n.At.IsZero() || n.At.After(readUpTo) {
			unread = append(unread, n)
		} else {
			read = append(read, n)
		}
	}
	return unread, read
}

func readMarkPath(p *project.Project) string {
	return p.StorePath("report-read", store.Name(p.Root(), branchOf(p))+".json")
}

// MarkRead records that the person has read what happened on the present branch up to a time.
func MarkRead(p *project.Project, upTo time.Time) error { return store.Save(readMarkPath(p), upTo) }

// workflowNeeds says why each workflow that has not been completed stopped.
func (g *gatherer) workflowNeeds() (needs []Need) {
	for _, s := range g.workflows {
		n := Need{Subjects: []string{"at " + s.Current}, AgentsWord: true}
		switch block := s.Block(); {
		case s.Status == workflow.Completed:
			continue
		case s.Status == workflow.Aborted || s != g.current:
			n.Kind, n.Title, n.At = Abandoned, "A workflow was dropped", s.UpdatedAt.Time()
			n.Subjects, n.Detail = []string{s.Goal}, s.AbortReason()
		case block.Question != "":
			n.Kind, n.Title, n.Detail = Question, "Question", block.Question
			n.Command = pawl("workflow resume")
		case s.Status == workflow.Blocked:
			n.Kind, n.Title, n.Detail = Question, "The workflow is blocked", s.Setback()
			n.Subjects, n.Command = []string{block.Reason}, pawl("workflow resume")
		case s.AwaitsApproval():
			n.Kind, n.Title, n.Subjects = Approval, "A plan awaits your approval", []string{s.Goal}
			n.Command = pawl("workflow status")
		default:
			n.Kind, n.Title, n.Detail = Unfinished, "The workflow is unfinished", s.Setback()
			n.Command = pawl("workflow status")
		}
		needs = append(needs, n)
	}
	return needs
}

func (g *gatherer) planNeeds() (needs []Need) {
	if g.board == nil {
		return nil
	}
	kind, title := Question, "The parallel run waits for you"
	if !g.board.Approved {
		kind = Approval
	}
	for _, step := range g.board.Needs {
		needs = append(needs,
			Need{Kind: kind, Title: title, Detail: step.Why, Command: step.Command})
	}
	if len(needs) == 0 && !g.board.Finished {
		needs = append(needs, Need{
			Kind: Unfinished, Title: "The parallel run is unfinished", Command: pawl("plan status"),
		})
	}
	return needs
}

// waivers lists what the workflows did without. Those with one reason are named together.
func (g *gatherer) waivers() (needs []Need) {
	for _, s := range g.workflows {
		for _, st := range s.Waivers() {
			title := "Waived"
			if st.FailedRun {
				title = "Waived over a failed run"
			}
			at := slices.IndexFunc(needs, func(n Need) bool {
				return n.Title == title && n.Detail == st.Waiver()
			})
			if at < 0 {
				at = len(needs)
				needs = append(needs,
					Need{Kind: Waiver, Title: title, Detail: st.Waiver(), AgentsWord: true})
			}
			needs[at].Subjects = append(needs[at].Subjects, st.Kind)
			needs[at].At = st.Record.RecordedAt.Time()
		}
	}
	return needs
}

// noticeNeeds picks out the notices that the person has to act on, and may never have seen.
func (g *gatherer) noticeNeeds() (needs []Need) {
	for _, e := range g.entries {
		if e.Kind != journal.Notice {
			continue
		}
		n := Need{Kind: UncheckedTurn, Title: "A turn went unchecked", Detail: e.Reason, At: e.Time}
		switch e.Code {
		case "shortcut", "test-changed", check.NoticeMissing:
			n.Kind, n.Title = ChangedTests, "Tests were changed"
		case check.NoticeUnchecked, check.NoticeTooSlow:
			if g.passedSince(e.Time) {
				continue
			}
			n.Command = pawl("check")
		case "other-branch", "git-unusable", "audit-failed": // No run here makes up for these.
		default:
			continue
		}
		needs = slices.DeleteFunc(needs, func(earlier Need) bool {
			return earlier.Detail == n.Detail
		})
		needs = append(needs, n)
	}
	slices.Reverse(needs) // A long list is cut, and the latest matter most.
	return needs
}
