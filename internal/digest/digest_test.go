package digest

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"
)

func digested(output string) Result {
	d := New("/project")
	_, _ = io.WriteString(d, output)
	return d.Result()
}

func numbered(format string, n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, format, i)
	}
	return lines.String()
}

func goFailures(n int) string {
	return numbered("--- FAIL: Test%[1]d (0.00s)\n    a_test.go:9: first %[1]d\n        second %[1]d\n", n) + "FAIL\nFAIL\tshop\t0.1s\n"
}

func TestUnknownRunner(t *testing.T) {
	got := digested(numbered("error: retrying %d\n", 500) + "Tests run: 2, Failures: 0, Errors: 0\n  ✓ reports an error\n\x1b[31mFAIL refund\x1b[0m \xff\r\n" +
		numbered("error: closing %d\n", 500) + numbered("noise %d\n", 500) + "same\nother\nsame\n10%\r1 failed").Text(4000)
	for part, want := range map[string]int{"FAIL refund": 1, "retrying 0\n": 1, "noise 499": 1, "same": 1, "1 failed": 1,
		"reports an error": 0, "Tests run": 0, "noise 100": 0, "10%": 0, "[31m": 0} {
		if strings.Count(got, part) != want {
			t.Errorf("%q should appear %d times in:\n%s", part, want, got)
		}
	}
}

func TestBothEndsOfALongLineAreKept(t *testing.T) {
	got := digested("begin" + strings.Repeat(".", 1<<20) + " FAIL refund\n").Text(4000)
	if !strings.HasPrefix(got, "begin") || !strings.HasSuffix(got, "FAIL refund") {
		t.Errorf("got %q", got)
	}
}

func TestManyFailuresLeaveRoomForABuildError(t *testing.T) {
	got := digested(goFailures(300) + "b/b.go:3:1: undefined: missing\n").Text(3000)
	for _, part := range []string{"FAIL shop: Test0\n  a_test.go:9: first 0\n    second 0\n", "b/b.go:3: undefined: missing", "more failures"} {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in:\n%s", part, got)
		}
	}
}

func TestWithout(t *testing.T) {
	all := digested(goFailures(2))
	rest := all.Without([]string{"shop: Test0"})
	if got := rest.Text(1000); got != "FAIL shop: Test1\n  a_test.go:9: first 1\n    second 1" {
		t.Errorf("got %q", got)
	}
	if rest.Cleared("shop: Test0") || len(all.Failures) != 2 {
		t.Error("leaving a failure out should neither clear it nor change the original")
	}
}

func TestTooManyFailuresAreNotAttributed(t *testing.T) {
	if r := digested(goFailures(maxFailures + 10)); r.Attributed || r.Cleared(fmt.Sprint("shop: Test", maxFailures+5)) {
		t.Errorf("attributed: %v, with %d failures", r.Attributed, len(r.Failures))
	}
}

// samples each repeat without end in some format.
var samples = []string{
	"noise %d\n", "no line break %d", "error %d\n", "--- FAIL: T%d (0s)\n    a.go:1: x\n", "=== RUN   T%d\n    a.go:1: x\n", "ok  \tp%d\n",
	"panic: %d\n\ngoroutine 1\nf()\n\ta.go:1\n", "= FAILURES =\n_ t%d _\nE x\n", "FAILED a.py::t%d - x\n", "---- t%d stdout ----\nx\n",
	"# Subtest: %d\nnot ok 1 - a\n  ---\n  error: x\n  ...\n# y\n", "▶ s\n  ✖ %d (1ms)\n", "✖ failing tests:\ntest at a.js:1:1\n✖ %d\n",
	"FAIL a.js\n  ● %d\n    x\n", "⎯⎯\n FAIL  a.js > %d\nx\n", "a.c:%d:1: error: x\n", "make: *** [%d] Error 1\n",
}

func TestMemoryIsBounded(t *testing.T) {
	held := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, sample := range samples {
		d := New("/project")
		var after [2]int64
		for round := range after {
			for i := range maxScopes + 5000 {
				fmt.Fprintf(d, sample, round*1e6+i)
			}
			after[round] = held()
		}
		if grown := after[1] - after[0]; grown > 400<<10 {
			t.Errorf("%q: grew by %d bytes", sample, grown)
		}
		runtime.KeepAlive(d)
	}
}

func FuzzDigest(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(numbered(sample, 2)), uint8(3), uint16(200))
	}
	f.Fuzz(func(t *testing.T, output []byte, chunk uint8, limit uint16) {
		d := New("/project")
		for rest := bytes.NewBuffer(output); rest.Len() > 0; {
			_, _ = d.Write(rest.Next(int(chunk) + 1))
		}
		got := d.Result().Text(int(limit))
		if whole := digested(string(output)).Text(int(limit)); got != whole {
			t.Errorf("in pieces: %q, whole: %q", got, whole)
		}
		if len(got) > int(limit) || !utf8.ValidString(got) || strings.ContainsAny(got, "\x1b\r\x00") {
			t.Errorf("limit %d: got %q", limit, got)
		}
	})
}

func BenchmarkWrite(b *testing.B) {
	for name, output := range map[string]string{
		"yes":      strings.Repeat("y\n", 1<<15),
		"distinct": numbered("2024-05-01 12:00:00 INFO request %d handled in 3 ms by worker 7\n", 1000),
	} {
		b.Run(name, func(b *testing.B) {
			d, block := New("/project"), []byte(output)
			b.SetBytes(int64(len(block)))
			for b.Loop() {
				_, _ = d.Write(block)
			}
		})
	}
}
