package workflow

import (
	"slices"
	"testing"

	"pawl/internal/journal"
	"pawl/internal/testkit"
)

func TestWhoOwnsAWorkflow(t *testing.T) {
	p, _ := installed(t, "implement-running")
	change := func(session string) error {
		_, err := Update(t.Context(), p, session, noting("a change"))
		return err
	}
	for _, c := range []struct {
		after string
		do    func() error
		want  string
	}{
		{"nothing", func() error { return nil }, ""},
		{"a command that the hook saw", func() error { return NoteCommand(p, "first") }, "first"},
		{"that command's change", func() error { return change("") }, "first"},
		{"another's command", func() error { return NoteCommand(p, "refused") }, "first"},
		{"a change by a named session", func() error { return change("second") }, "second"},
		{"a change from a terminal", func() error { return change("") }, "second"},
		{"a handover", func() error { return HandOver(t.Context(), p, "third") }, "third"},
	} {
		testkit.Must(t, c.do())
		s, err := Load(p)
		testkit.Must(t, err)
		if got := Owner(p, s); got != c.want {
			t.Fatalf("after %s, the owner is %q, want %q", c.after, got, c.want)
		}
	}
	sound(t, p)
}

func TestTheLogHearsOfTransitionsAndWaiversOnly(t *testing.T) {
	p, _ := installed(t, "implement-running")
	for _, change := range []func(*Step) error{
		noting("a plain claim"),
		func(s *Step) error { return s.Claim(s.Current, Unchanged, Claim{Kind: "lint", Waiver: "none"}) },
		func(s *Step) error { return s.Complete(s.Current, Ending{Outcome: Pass}, Unchanged) },
		func(s *Step) error { return s.Complete(s.Current, Ending{Outcome: Pass}, Unchanged) }, // Refused.
		func(s *Step) error { return s.Pause("") },
		(*Step).Resume,
	} {
		_, _ = Update(t.Context(), p, "s1", change)
	}
	entries, err := journal.Read(p, journal.Filter{Session: "s1"})
	testkit.Must(t, err)
	var got []string
	for _, e := range entries {
		got = append(got, e.Kind+" "+e.Code)
	}
	want := []string{
		"waiver " + evidenceRecorded, "transition " + nodeCompleted,
		"transition " + workflowPaused, "transition " + workflowResumed,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
