package journal

import (
	"context"
	"os"
	"strconv"
	"strings"
	"testing"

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
