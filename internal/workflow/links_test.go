package workflow

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pawl/internal/testkit"
)

func TestNothingIsWrittenOrPrunedThroughALink(t *testing.T) {
	for name, target := range map[string]string{
		"": "", logsName: "", archiveName: "", lockName: "new", stateName: "diary", ledgerName: "diary", stagedName: "diary",
	} {
		p, f := installed(t, "at-test")
		elsewhere := testkit.TempDir(t)
		diary := filepath.Join(elsewhere, "diary")
		testkit.Write(t, diary, "dear diary")
		testkit.Must(t, os.Chtimes(diary, time.Time{}, time.Now().Add(-2*logAge)))
		testkit.Must(t, errors.Join(os.RemoveAll(f.path(name)), os.Symlink(filepath.Join(elsewhere, target), f.path(name))))

		_, _, _ = Observe(t.Context(), p, "", RunRequest{Node: "test", Kind: unitTest, Argv: []string{"true"}, Dir: p.Dir})
		_, _, _ = Init(t.Context(), p, "", Brief{Goal: "new", Graph: DefaultGraph}, true)
		if found, _ := os.ReadDir(elsewhere); len(found) != 1 || contentOf(t, diary) != "dear diary" {
			t.Errorf("a link at %q left its target with %v", name, found)
		}
	}
}

func TestAPlantedChangeIsNotFinishedThroughALink(t *testing.T) {
	p, f := installed(t, "implement-running")
	note(t, p, "planted")
	diary := filepath.Join(testkit.TempDir(t), "diary")
	testkit.Write(t, diary, "dear diary")
	testkit.Must(t, errors.Join(os.Rename(f.path(stateName), f.path(stagedName)), os.Symlink(diary, f.path(stateName))))
	sound(t, p)
	if got := contentOf(t, diary); got != "dear diary" {
		t.Errorf("the linked file now holds %q", got)
	}
}

func TestALinkedStateIsNotRead(t *testing.T) {
	p, f := installed(t, "at-test")
	testkit.Must(t, errors.Join(os.Remove(f.path(stateName)), os.Symlink(os.DevNull, f.path(stateName))))
	_, err := Load(p)
	refused(t, err, "not a regular file")
}
