package workflow

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pawl/internal/project"
	"pawl/internal/testkit"
)

// installed returns a repository that holds a recorded Asterweave workflow.
func installed(t testing.TB, sample string) (*project.Project, folder) {
	t.Helper()
	p := project.Find(testkit.NewRepo(t).Root, "")
	for _, name := range []string{stateName, ledgerName} {
		testkit.Write(t, folderOf(p).path(name), string(sampleFile(t, sample, name)))
	}
	return p, folderOf(p)
}

func noting(summary string) func(*Step) error {
	return func(s *Step) error {
		return s.Claim(s.Current, Unchanged, Claim{Kind: "change", Summary: summary, Result: ResultPass})
	}
}

func note(t testing.TB, p *project.Project, summary string) {
	t.Helper()
	_, err := Update(t.Context(), p, "", noting(summary))
	testkit.Must(t, err)
}

func contentOf(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	testkit.Must(t, err)
	return string(data)
}

// sound fails unless state and ledger agree, and returns the summaries at the current node.
func sound(t testing.TB, p *project.Project) []string {
	t.Helper()
	s, faults, err := Validate(t.Context(), p)
	if err != nil || faults != nil {
		t.Fatalf("validating: %v %q", err, faults)
	}
	var summaries []string
	for _, e := range s.node(s.Current).Evidence {
		summaries = append(summaries, e.Summary)
	}
	return summaries
}

// Each cut is the disk as a crash leaves it: so many bytes staged, then so many logged.
func TestAChangeCutAtAnyByteIsFinishedOrUndone(t *testing.T) {
	p, f := installed(t, "routed-back-to-implement")
	oldState, oldLedger := contentOf(t, f.path(stateName)), contentOf(t, f.path(ledgerName))
	note(t, p, "cut")
	newState, newLedger := contentOf(t, f.path(stateName)), contentOf(t, f.path(ledgerName))

	cuts := [][2]int{{0, len(oldLedger)}, {len(newState) / 2, len(oldLedger)}}
	for logged := len(oldLedger); logged <= len(newLedger); logged++ {
		cuts = append(cuts, [2]int{len(newState), logged})
	}
	for _, cut := range cuts {
		testkit.Write(t, f.path(stateName), oldState)
		testkit.Write(t, f.path(stagedName), newState[:cut[0]])
		testkit.Write(t, f.path(ledgerName), newLedger[:cut[1]])
		sound(t, p)
		wantState, wantLedger := oldState, oldLedger
		if cut[1] == len(newLedger) {
			wantState, wantLedger = newState, newLedger
		}
		if contentOf(t, f.path(stateName)) != wantState || contentOf(t, f.path(ledgerName)) != wantLedger {
			t.Fatalf("after a cut at %v the files are neither the old pair nor the new", cut)
		}
	}
}

func TestAnotherProgramsEventsSurviveAnAbandonedChange(t *testing.T) {
	p, f := installed(t, "implement-running")
	oldState, oldLedger := contentOf(t, f.path(stateName)), contentOf(t, f.path(ledgerName))
	note(t, p, "abandoned")
	testkit.Must(t, os.Rename(f.path(stateName), f.path(stagedName)))
	testkit.Write(t, f.path(stateName), oldState)
	theirs := oldLedger + `{"at":"2030-01-01T00:00:00.000Z","type":"theirs"}` + "\n"
	testkit.Write(t, f.path(ledgerName), theirs)
	if notes := sound(t, p); notes != nil || contentOf(t, f.path(ledgerName)) != theirs {
		t.Errorf("the notes are %q and the ledger is\n%s", notes, contentOf(t, f.path(ledgerName)))
	}
}

func TestALedgerWithoutItsLastNewline(t *testing.T) {
	for tail, kept := range map[string]bool{`{"type":"torn`: false, `{"type":"whole"}`: true} {
		p, f := installed(t, "implement-running")
		testkit.Write(t, f.path(ledgerName), contentOf(t, f.path(ledgerName))+tail)
		note(t, p, "next")
		sound(t, p)
		if got := strings.Contains(contentOf(t, f.path(ledgerName)), tail); got != kept {
			t.Errorf("%s kept: %v, want %v", tail, got, kept)
		}
	}
}

func TestValidateFindsTampering(t *testing.T) {
	for _, c := range []struct{ file, old, new, want string }{
		{stateName, `"currentNode": "implement"`, `"currentNode": "review"`, "test is pending, yet the workflow is at review"},
		{stateName, `"kind": "baseline"`, `"kind": "other"`, "analyze has passed without baseline evidence"},
		{ledgerName, `"type":"approval.recorded"`, `"type":'approval.recorded'`, "line 16 of events.jsonl is not JSON"},
		{ledgerName, `"pawl":{"attempt":1}`, `"else":{"attempt":1}`, "1 in the state and 0 in the ledger"},
		{ledgerName, "Plan approved", "", "events.jsonl has lost events"},
	} {
		p, f := installed(t, "implement-running")
		note(t, p, "mine")
		testkit.Write(t, f.path(c.file), strings.Replace(contentOf(t, f.path(c.file)), c.old, c.new, 1))
		_, faults, err := Validate(t.Context(), p)
		if err != nil || !strings.Contains(strings.Join(faults, "\n"), c.want) {
			t.Errorf("got %q and %v, want %q", faults, err, c.want)
		}
	}
}

func TestValidateFindsAnotherWorkflowsLedger(t *testing.T) {
	p, f := installed(t, "at-test")
	testkit.Write(t, f.path(stateName), strings.Replace(contentOf(t, f.path(stateName)), `"workflowId": "`, `"workflowId": "other-`, 1))
	if _, faults, err := Validate(t.Context(), p); err != nil || len(faults) != 1 || !strings.Contains(faults[0], "lost events") {
		t.Errorf("got %q and %v", faults, err)
	}
}

func TestUnreadableStateIsKeptUntilForceArchivesIt(t *testing.T) {
	for _, content := range []string{"", `{"schemaVersion": 1, "goal": "cut`, `{"schemaVersion": 9}`} {
		p, f := installed(t, "at-test")
		testkit.Write(t, f.path(stateName), content)
		_, updateErr := Update(t.Context(), p, "", func(s *Step) error { return s.Abort("") })
		_, _, initErr := Init(t.Context(), p, "", Brief{Goal: "new", Graph: DefaultGraph}, false)
		for _, err := range []error{updateErr, initErr} {
			if _, unreadable := errors.AsType[*UnreadableError](err); !unreadable {
				t.Errorf("with the state %q, got %v", content, err)
			}
		}
		_, archive, err := Init(t.Context(), p, "", Brief{Goal: "new", Graph: DefaultGraph}, true)
		testkit.Must(t, err)
		sound(t, p)
		if contentOf(t, filepath.Join(archive, stateName)) != content ||
			contentOf(t, filepath.Join(archive, ledgerName)) != string(sampleFile(t, "at-test", ledgerName)) {
			t.Errorf("the archive does not hold the state %q and its ledger", content)
		}
	}
}

func BenchmarkUpdate(b *testing.B) {
	for _, records := range []int{0, 10_000} {
		b.Run(fmt.Sprint(records, " records"), func(b *testing.B) {
			p, _ := installed(b, "implement-running")
			_, err := Update(b.Context(), p, "", func(s *Step) (err error) {
				for i := range records {
					err = errors.Join(err, noting(fmt.Sprint("note ", i))(s))
				}
				return err
			})
			testkit.Must(b, err)
			for b.Loop() {
				s, err := Update(b.Context(), p, "s1", func(s *Step) error { return s.Enter("implement") })
				testkit.Must(b, err)
				s.Report(Unchanged)
			}
		})
	}
}
