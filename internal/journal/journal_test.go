package journal

import (
	"context"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"pawl/internal/project"
	"pawl/internal/testkit"
)

func TestTheJournalIsBoundedAndFollowedAcrossRotation(t *testing.T) {
	p := &project.Project{Store: t.TempDir()}
	next := 0
	write := func(count int) {
		for range count {
			Append(p, Entry{Kind: Deny, Subject: strconv.Itoa(next), Reason: strings.Repeat("x", maxReason)})
			next++
		}
	}
	const perFile = maxSize / maxReason
	write(1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	seen := 0
	testkit.Must(t, Follow(ctx, p, Filter{}, func(e Entry) {
		if e.Subject != strconv.Itoa(seen) {
			t.Fatalf("followed %s, want %d", e.Subject, seen)
		}
		if seen++; seen == 1 {
			write(perFile)
		} else if seen == next {
			cancel()
		}
	}))

	write(perFile)
	all, err := Read(p, Filter{})
	if err != nil || len(all) >= next || len(all) < perFile/2 || all[len(all)-1].Subject != strconv.Itoa(next-1) {
		t.Errorf("kept %d of %d entries, with error %v", len(all), next, err)
	}
}

func TestATornEntryCostsOnlyItself(t *testing.T) {
	p := &project.Project{Store: t.TempDir()}
	testkit.Must(t, os.WriteFile(p.StorePath(fileName), []byte(`{"version":1,"kind":"de`), 0o600))
	Append(p, Entry{Kind: Block, Reason: `{"version":1}` + "\xff"})
	if entries, err := Read(p, Filter{}); err != nil || len(entries) != 1 || entries[0].Kind != Block {
		t.Errorf("got %+v, %v", entries, err)
	}
}

func TestWhatAFilterPicks(t *testing.T) {
	p := project.Find(testkit.NewRepo(t).Root, "")
	Append(p,
		Entry{Kind: Deny, Gate: "commands", Session: "abc", Subject: "1"},
		Entry{Kind: Block, Gate: "tests", Session: "abd", Subject: "2"},
		Entry{Kind: Waiver, Gate: "workflow", Session: "abc", Subject: "3"})
	for want, filter := range map[string]Filter{
		"123": {},
		"12":  {Kinds: []string{Deny, Block}},
		"2":   {Gates: []string{"tests"}, Session: "ab"},
		"13":  {Session: "abc"},
		"23":  {Last: 2},
		"":    {Since: time.Now().Add(time.Hour)},
	} {
		entries, err := Read(p, filter)
		testkit.Must(t, err)
		got := ""
		for _, e := range entries {
			if got += e.Subject; e.Branch != "main" {
				t.Errorf("entry %s is of the branch %q", e.Subject, e.Branch)
			}
		}
		if got != want {
			t.Errorf("%+v picks %q, want %q", filter, got, want)
		}
	}
}

func TestASecretThatTheLimitCutsIsStillRemoved(t *testing.T) {
	p := &project.Project{Store: t.TempDir()}
	secret := "ghp_" + strings.Repeat("x7", 18)
	Append(p, Entry{Subject: strings.Repeat(" ", maxField-20) + secret})
	if entries, _ := Read(p, Filter{}); strings.Contains(entries[0].Subject, "x7x7") {
		t.Errorf("got %q", entries[0].Subject)
	}
}
