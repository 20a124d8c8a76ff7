package workflow

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"pawl/internal/testkit"
)

func TestEveryUnfinishedAsterweaveWorkflowCanBeFinished(t *testing.T) {
	samples, err := os.ReadDir("testdata/asterweave")
	testkit.Must(t, err)
	for _, sample := range samples {
		t.Run(sample.Name(), func(t *testing.T) {
			d := takeOver(t, sample.Name())
			ledger := sampleFile(t, sample.Name(), ledgerName)
			if faults := append(d.faults(), d.ledgerFaults(ledger)...); faults != nil {
				t.Errorf("a recorded workflow has faults: %q", faults)
			}
			if d.Status == Blocked {
				testkit.Must(t, d.Resume())
			}
			if d.Unfinished() {
				d.reach(doneNode).expect("completed")
			}
		})
	}
}

func TestAsterweavesBlocksAreToldApart(t *testing.T) {
	takeOver(t, "blocked-needs-human").expect("blocked at implement (needs-human)")
	takeOver(t, "blocked-budget-exhausted").expect("blocked at challenge (challenge has spent its attempts)")
}

func TestAsterweavesEvidenceBelongsToItsAttempt(t *testing.T) {
	d := takeOver(t, "routed-back-to-implement")
	d.end(NeedsHuman, "")
	testkit.Must(t, d.Resume())
	refused(t, d.Complete("implement", Ending{Outcome: Pass}, d.content), "lacks change")
	refused(t, d.reach("test").Complete("test", Ending{Outcome: Pass}, d.content), "lacks unit-test and integration-test")
}

func TestAsterweavesTestsStandOnceTheirNodeHasPassed(t *testing.T) {
	d := takeOver(t, "completed")
	d.Status, d.Current = Active, "update-work-item"
	d.node(d.Current).Status = NodeRunning
	d.end(Pass, "")
	d.expect("completed")
}

func TestAFilesOwnNodesAreItsGraph(t *testing.T) {
	d := takeOver(t, "at-test")
	d.Nodes = d.Nodes[:d.index("submit-pr")+1]
	d.node("verify").Name = "their-own"
	d.reach("their-own").end(Pass, "")
	testkit.Must(t, d.reach("submit-pr").passNode(d.content))
	d.expect("completed")
}

func TestARewriteOnlyAddsToTheFile(t *testing.T) {
	original := string(sampleFile(t, "at-test", stateName))
	for _, last := range []string{`"recordedAt": "2027-01-02T04:48:21.845Z"`, `"approvedAt": "2027-01-02T04:48:24.052Z"`,
		`"failureSignatures": []`, `"updatedAt": "2027-01-02T04:48:24.898Z"`} {
		original = strings.Replace(original, last, last+`, "theirs": {"z": 12345678901234567890, "a": [1.50, null]}`, 1)
	}
	s, err := decode([]byte(original))
	testkit.Must(t, err)
	rewritten, err := s.encode()
	testkit.Must(t, err)

	rest := strings.Join(strings.Fields(string(rewritten)), "")
	for token := range strings.FieldsSeq(strings.ReplaceAll(original, ",", " ")) {
		var found bool
		if _, rest, found = strings.Cut(rest, token); !found {
			t.Fatalf("%s is lost or out of order in:\n%s", token, rewritten)
		}
	}
}

func TestStateAsEditorsSaveItIsRead(t *testing.T) {
	clean := sampleFile(t, "at-test", stateName)
	utf16 := []byte{0xff, 0xfe}
	for _, c := range clean {
		utf16 = append(utf16, c, 0)
	}
	for _, data := range [][]byte{append([]byte("\ufeff"), clean...), bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n")), utf16} {
		if s, err := decode(data); err != nil || s.Current != "test" {
			t.Errorf("decoding %q...: %v", data[:8], err)
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	clean := string(sampleFile(t, "at-test", stateName))
	for data, want := range map[string]string{
		"":          "damaged",
		"null":      "schemaVersion",
		"[]":        "damaged",
		clean[:900]: "unexpected EOF",
		strings.Replace(clean, `"goal"`, `goal`, 1):                                 "line 4: invalid character",
		strings.Replace(clean, `"attempts": 1`, `"attempts": "1"`, 1):               "/nodes/intake/attempts has the wrong type",
		`{"schemaVersion": 1, "nodes": {"a": null}}`:                                "no status",
		strings.Replace(clean, `"active"`, `"busy"`, 1):                             `"busy" is not a status`,
		strings.Replace(clean, `"currentNode": "test"`, `"currentNode": "done"`, 1): "not in its graph",
	} {
		_, err := decode([]byte(data))
		refused(t, err, want)
	}
}

func TestANewerSchemaIsRefusedWhateverItsShape(t *testing.T) {
	_, err := decode([]byte(`{"nodes": [7], "schemaVersion": 2}`))
	if version, _ := errors.AsType[newerError](err); version != 2 {
		t.Errorf("got %v, want the version named", err)
	}
}

func FuzzDecodedStateCanBeShownAndRewritten(f *testing.F) {
	f.Add(sampleFile(f, "routed-back-to-implement", stateName))
	f.Add([]byte(`{"schemaVersion":1,"status":"blocked","currentNode":"a","nodes":{"a":{"status":"x","evidence":[{}]}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := decode(data)
		if err != nil {
			return
		}
		shown := s.Drawing(fixed("now"), true) + s.Briefing(fixed("now"), 500) + s.Next(fixed("now")).String() + s.Position() + s.Sketch("") + strings.Join(s.faults(), "")
		if strings.ContainsRune(shown, '\x1b') {
			t.Errorf("an escape reaches the terminal: %q", shown)
		}
		again, err := s.encode()
		if err == nil {
			_, err = decode(again)
		}
		testkit.Must(t, err)
	})
}
