package handoff

import (
	"fmt"
	"path/filepath"
	"testing"

	"pawl/internal/config"
	"pawl/internal/host"
	"pawl/internal/project"
	"pawl/internal/testkit"
)

func TestThreshold(t *testing.T) {
	for _, c := range []struct {
		tokens       int
		percent      float64
		window, want int
	}{
		{0, 0, 200_000, 0},
		{0, 70, 0, 0},
		{0, 70, 200_000, 140_000},
		{90_000, 70, 0, 90_000},
		{90_000, 70, 200_000, 90_000},
		{190_000, 70, 200_000, 140_000},
	} {
		if got := Threshold(config.ContextBudget{WarnAtTokens: c.tokens, WarnAtPercent: c.percent}, c.window); got != c.want {
			t.Errorf("%+v gives %d", c, got)
		}
	}
}

func due(t *testing.T, p *project.Project, session string, usage host.Usage) bool {
	t.Helper()
	isDue, err := ReminderFor(p, session).Due(t.Context(), usage, 800, AttendedStop)
	testkit.Must(t, err)
	return isDue
}

func TestWhenAReminderIsDue(t *testing.T) {
	p := project.Find(testkit.NewRepo(t).Root, "")
	for i, c := range []struct {
		usage host.Usage
		want  bool
	}{
		{host.Usage{Tokens: 799}, false},
		{host.Usage{Tokens: 950}, true},
		{host.Usage{Tokens: 1149, Offset: 2 * maxRescan}, false},
		{host.Usage{Tokens: 1150}, true},
		{host.Usage{Tokens: 900}, false},
		{host.Usage{Tokens: 850, Compacted: true}, true},
		{host.Usage{Tokens: 100, Compacted: true}, false},
		{host.Usage{Tokens: 800}, true},
	} {
		if got := due(t, p, "one", c.usage); got != c.want {
			t.Errorf("stop %d, with %+v: due is %v", i, c.usage, got)
		}
	}
	if !due(t, p, "another", host.Usage{Tokens: 800}) {
		t.Error("one session's reminder silenced another's")
	}
}

func TestMarksThatAreAlreadyThere(t *testing.T) {
	p := project.Find(testkit.NewRepo(t).Root, "")
	path := filepath.Join(p.StateDir(), handoffsName, marksName)
	marks := `"theirs": {"band": 0, "tokens": 900, "at": "2020-02-01T00:00:00.000Z"}`
	for i := range keptMarks {
		marks += fmt.Sprintf(`, "older %d": {"band": 0, "tokens": 900, "at": "2020-01-01T00:00:00.000Z"}`, i)
	}
	testkit.Write(t, path, "{"+marks+"}")
	if due(t, p, "theirs", host.Usage{Tokens: 1000}) || !due(t, p, "new", host.Usage{Tokens: 1000}) {
		t.Error("Asterweave's mark does not count for its session alone")
	}
	if marks := readMarks(p); len(marks) != keptMarks || marks["theirs"].Tokens != 900 || marks["new"].Band != 1 {
		t.Errorf("the marks are %+v", marks)
	}
	testkit.Write(t, path, "{")
	if !due(t, p, "new", host.Usage{Tokens: 1000}) || due(t, p, "new", host.Usage{Tokens: 1000}) {
		t.Error("a damaged file should cost exactly one more reminder")
	}
}

func TestAStopFollowsUpAReminderOnlyIfNoHandoffWasWritten(t *testing.T) {
	for _, complies := range []bool{true, false} {
		repo := testkit.NewRepo(t)
		p, usage := project.Find(repo.Root, ""), host.Usage{Tokens: 900}
		for i, want := range []bool{true, false} {
			got, err := ReminderFor(p, "one").Due(t.Context(), usage, 800, MidTurn)
			if got != want || err != nil {
				t.Fatalf("after tool call %d, due is %v, with error %v", i, got, err)
			}
		}
		if complies {
			write(t, repo.Root, "", "notes")
		}
		first, second := due(t, p, "one", usage), due(t, p, "one", usage)
		if first == complies || second {
			t.Errorf("with a handoff written: %v, the stops ask: %v, %v", complies, first, second)
		}
	}
}
