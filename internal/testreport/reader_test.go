package testreport

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"pawl/internal/scan"
)

// toy is a runner that prints "pass NAME", "fail NAME: MESSAGE" and "total N".
type toy struct{ out *Collector }

func (f toy) End() {}

func (f toy) Read(line string) bool {
	word, rest, _ := strings.Cut(line, " ")
	name, message, _ := strings.Cut(rest, ": ")
	entry := &Entry{Name: name, File: "a.toy", Line: 9}
	entry.Message.Add(strings.ReplaceAll(message, "|", "\n"))
	switch word {
	case "pass":
		entry.Status = Passed
		f.out.Add("toy", entry)
	case "fail":
		f.out.Add("toy", entry)
	case "total":
		total, _ := scan.Number(rest)
		f.out.Finish(Summary{Suite: "toy", Total: total})
	default:
		return false
	}
	return true
}

func newToyReader(dir string) *Reader {
	return NewReader(dir, Source{Runner: "toy", New: func(out *Collector) Format { return toy{out} }})
}

func read(output string) Report {
	r := newToyReader("/project")
	_, _ = io.WriteString(r, output)
	return r.Report()
}

func numbered(format string, n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, format, i)
	}
	return lines.String()
}

func TestWhatAReportClaims(t *testing.T) {
	for output, want := range map[string]struct{ listed, finished, explained bool }{
		"pass a\nfail b\ntotal 2\n":                   {true, true, true},
		"fail b\ntotal 2\n":                           {false, true, true},
		"pass a\nfail b\n":                            {false, false, false},
		"fail b\ntotal 1\nlint is off\n":              {true, true, false},
		"noise\nfail b\ntotal 1\na | b | c | d | e\n": {true, true, true},
		"fail b\ntotal 1\na.c:1:1: error: no\n":       {true, true, false},
		"fail b\ntotal 1\npass c\n":                   {false, false, false},
		"noise\n":                                     {false, false, false},
	} {
		r := read(output)
		if r.Listed != want.listed || r.Finished != want.finished || (r.Doubt == "") != want.explained {
			t.Errorf("%q: listed %v, finished %v, doubt %q", output, r.Listed, r.Finished, r.Doubt)
		}
	}
}

func TestAdviceAfterTheLastRunnerIsNoDoubtButAnErrorIs(t *testing.T) {
	for after, explained := range map[string]bool{"try two workers": true, "Error: teardown": false} {
		r := newToyReader("/project")
		r.RunnerIsLast = true
		_, _ = io.WriteString(r, "fail a\ntotal 1\n"+after+"\nbye\n")
		if doubt := r.Report().Doubt; (doubt == "") != explained {
			t.Errorf("%s: got the doubt %q", after, doubt)
		}
	}
}

func TestDigestOfAPassGivesTheCount(t *testing.T) {
	if got := read("pass a\ntotal 1\n").Digest(100); got != "toy ran 1 test, and none failed." {
		t.Errorf("got %q", got)
	}
}

func TestCleared(t *testing.T) {
	for _, c := range []struct {
		output, name string
		want         bool
	}{
		{"fail a\ntotal 2\n", "b", true},
		{"fail a\ntotal 2\n", "a", false},
		{"fail a\ntotal 2\n", "a/inner", false},
		{"fail a/inner\ntotal 2\n", "a", false},
		{"fail a\ntotal 2\n", "ab", true},
		{"fail a\n", "b", false},
		{"pass b\nfail a\n", "b > subtest", true},
		{numbered("fail %d\n", MaxFailures+9) + "total 1\n", fmt.Sprint(MaxFailures + 5), false},
	} {
		if got := read(c.output).Cleared(ID{"toy", c.name}); got != c.want {
			t.Errorf("%.40q clears %s: %v", c.output, c.name, got)
		}
	}
}

func TestNamesakesAreNumberedAndIDsSurviveStorage(t *testing.T) {
	stored, err := json.Marshal(read("pass a #1\nfail a #1: no\ntotal 2\n"))
	var r Report
	if err != nil || json.Unmarshal(stored, &r) != nil {
		t.Fatalf("%s: %v", stored, err)
	}
	id := r.Failures()[0].ID
	if id.String() != "toy: a #1 #2" || ParseID(id.String()) != id || id.Title() != "a #1" {
		t.Errorf("got %#v", id)
	}
}

func TestRelayedPackagesAreReadApart(t *testing.T) {
	r := newToyReader("..")
	_, _ = io.WriteString(r,
		"scan test: fail a\nweb:test: fail a\nscan test: total 1\nweb:test: total 1\n")
	got := r.Report().Failures()
	if len(got) != 2 || got[0].File != "scan/a.toy" || got[1].ID.String() != "web toy: a" {
		t.Errorf("got %+v", got)
	}
}

func TestAReportFileReplacesTheTextOnlyIfItHoldsARun(t *testing.T) {
	for want, fill := range map[string]func(*Collector){
		"from text": func(*Collector) {},
		"from file": func(c *Collector) {
			c.Add("toy", &Entry{Name: "from file"})
			c.Finish(Summary{})
		},
	} {
		r := newToyReader("/project")
		_, _ = io.WriteString(r, "fail from text\ntotal 1\nlint is off\n")
		r.Replace("toy", fill)
		if got := r.Report(); len(got.Cases) != 1 || got.Cases[0].ID.Name != want ||
			!strings.Contains(got.Doubt, "lint") {
			t.Errorf("want the case %s, and the doubt kept: %+v", want, got)
		}
	}
}

func TestTheLogAndMessagesHaveNoEscapesOrCheckoutPaths(t *testing.T) {
	var log bytes.Buffer
	r := newToyReader("/project")
	r.Log = &log
	_, _ = io.WriteString(r, "10%\r\x1b[31mfail a: no /project/rates.txt\x1b[0m\r\n")
	if got := r.Report().Cases[0].Message; got != "no rates.txt" ||
		log.String() != "fail a: no /project/rates.txt\n" {
		t.Errorf("got %q, and the log %q", got, log.String())
	}
}

func TestDigestOfAnUnknownRunner(t *testing.T) {
	got := read(numbered("error: retrying %d\n", 500) +
		"Tests run: 2, Failures: 0, Errors: 0\n  ✓ reports an error\n" +
		"FAIL refund \xff\n" + numbered("error: closing %d\n", 500) + numbered("noise %d\n", 500) +
		"    at run (/project/node_modules/a/b.js:1:1)\ntea\ntea\ntotal\ntea\n" +
		strings.Repeat("loop\n", 99) + "1 failed").Digest(4000)
	for part, want := range map[string]int{
		"FAIL refund": 1, "retrying 0\n": 1, "noise 499": 1, "tea": 3, "loop": maxRepeats,
		"1 failed":         1,
		"reports an error": 0, "Tests run": 0, "noise 100": 0, "node_modules": 0,
	} {
		if strings.Count(got, part) != want {
			t.Errorf("%q should appear %d times in:\n%s", part, want, got)
		}
	}
}

func TestDigestKeepsBothEndsOfALongLine(t *testing.T) {
	got := read("begin" + strings.Repeat(".", 1<<20) + " FAIL refund\n").Digest(4000)
	if !strings.HasPrefix(got, "begin") || !strings.HasSuffix(got, "FAIL refund") {
		t.Errorf("got %q", got)
	}
}

func TestDigestCutsBetweenWords(t *testing.T) {
	words := strings.Repeat("refunded ", 200)
	for _, output := range []string{words, "fail a: " + words} {
		for limit := 80; limit < 500; limit++ {
			got := strings.Fields(strings.ReplaceAll(read(output).Digest(limit), ellipsis, " "))
			isPart := func(word string) bool {
				return word != "refunded" && word != "a" && strings.Contains(words, word)
			}
			if slices.ContainsFunc(got, isPart) {
				t.Fatalf("limit %d: got %q", limit, got)
			}
		}
	}
}

func TestManyFailuresLeaveRoomForABuildError(t *testing.T) {
	got := read(numbered("fail %[1]d: first %[1]d|tea|tea\n", 300) +
		"b/b.go:3:1: undefined: missing\n").Digest(3000)
	for _, part := range []string{"FAIL toy: 0\n  a.toy:9: first 0\n    tea\n    tea\n",
		"b/b.go:3: undefined: missing", "more failures"} {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in:\n%s", part, got)
		}
	}
}

func TestWithoutLeavesTheOriginal(t *testing.T) {
	all := read("fail a: one\nfail b: two\ntotal 2\n")
	if got := all.Without([]ID{{"toy", "a"}}).Digest(1000); got != "FAIL toy: b\n  a.toy:9: two" ||
		len(all.Failures()) != 2 {
		t.Errorf("got %q", got)
	}
}

// samples each repeat without end.
var samples = []string{
	"noise %d\n", "no line break %d", "error %d\n", "fail %d: x\n", "pass %d\n",
	"a.c:%d:1: error: x\n", "p%d:test: x\n",
}

func TestMemoryIsBounded(t *testing.T) {
	held := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, sample := range samples {
		r := newToyReader("/project")
		var after [2]int64
		for round := range after {
			for i := range MaxCases + 100 {
				fmt.Fprintf(r, sample, round*1e6+i)
			}
			after[round] = held()
		}
		if grown := after[1] - after[0]; grown > 400<<10 {
			t.Errorf("%q: grew by %d bytes", sample, grown)
		}
		runtime.KeepAlive(r)
	}
}

func FuzzDigest(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(numbered(sample, 2)), uint8(3), uint16(200))
	}
	f.Fuzz(func(t *testing.T, output []byte, chunk uint8, limit uint16) {
		r := newToyReader("/project")
		for rest := bytes.NewBuffer(output); rest.Len() > 0; {
			_, _ = r.Write(rest.Next(int(chunk) + 1))
		}
		got := r.Report().Digest(int(limit))
		if whole := read(string(output)).Digest(int(limit)); got != whole {
			t.Errorf("in pieces: %q, whole: %q", got, whole)
		}
		if len(got) > int(limit) || !utf8.ValidString(got) || strings.ContainsAny(got, "\x1b\r\x00") {
			t.Errorf("limit %d: got %q", limit, got)
		}
	})
}

func BenchmarkWrite(b *testing.B) {
	block := []byte(numbered("2024-05-01 12:00:00 INFO request %d handled in 3 ms by worker 7\n",
		1000))
	r := newToyReader("/project")
	b.SetBytes(int64(len(block)))
	for b.Loop() {
		_, _ = r.Write(block)
	}
}
