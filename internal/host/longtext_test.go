package host

import (
	"bufio"
	"io"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"pawl/internal/testkit"
)

func TestALongCommandArrivesWhole(t *testing.T) {
	pieces := rapid.SampledFrom([]string{`x`, `a`, ` `, `\n`, `\\`, `\"`, `é`, `😀`, `\ud83d\ude00`, `\ud83d`, `\u0041`, "\xff"})
	testkit.Property(t, 100, func(t *rapid.T) {
		unit := strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "unit"), "")
		literal := `"` + strings.Repeat(unit, rapid.IntRange(1, 12*longString/len(unit)).Draw(t, "times")) + `"`
		var want string
		if err := json.Unmarshal([]byte(literal), &want, lenient()...); err != nil {
			t.Fatal(err)
		}
		var in io.Reader = strings.NewReader(`{"other":` + literal + `,"tool_input":{"command":` + literal + `},"tool_name":"Bash"}`)
		if rapid.Bool().Draw(t, "byte by byte") {
			in = iotest.OneByteReader(in)
		}
		if _, e, err := Read(in, ""); err != nil || e.Tool.Command != want {
			t.Fatalf("got %d bytes, want %d: %v", len(e.Tool.Command), len(want), err)
		}
	})
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func writePayload(lines int) string {
	return `{"hook_event_name":"PreToolUse","cwd":"/p","tool_name":"Write","tool_input":{"content":"` +
		strings.Repeat(`a line\n`, lines) + `","file_path":"a"}}`
}

func patchPayload(escapedBody string) string {
	return `{"cwd":"/p","tool_name":"apply_patch","tool_input":{"command":"*** Begin Patch\n*** Add File: first\n` + escapedBody + `*** End Patch"}}`
}

func TestEveryFileOfALongPatchIsFound(t *testing.T) {
	bodies := rapid.SampledFrom([]string{`+x\n`, `+\"\n`, `+\\\n`, `+\\n*** Add File: decoy\n`, `+é\r\n`, `+` + strings.Repeat("x", 5000) + `\n`})
	headers := rapid.SampledFrom([]string{`*** Add File: `, ` *** Move to: `, `*\u002a* Delete File: `})
	testkit.Property(t, 100, func(t *rapid.T) {
		var body strings.Builder
		want := []string{"/p/first"}
		for i := range rapid.IntRange(1, 4).Draw(t, "files") {
			line := bodies.Draw(t, "line")
			body.WriteString(strings.Repeat(line, rapid.IntRange(0, 10*longString/len(line)).Draw(t, "times")))
			body.WriteString(headers.Draw(t, "header") + strconv.Itoa(i) + `\n`)
			want = append(want, "/p/"+strconv.Itoa(i))
		}
		if _, e, err := Read(strings.NewReader(patchPayload(body.String())), "codex"); err != nil || !reflect.DeepEqual(e.Tool.Writes, want) {
			t.Fatalf("got %v, want %v: %v", e.Tool.Writes, want, err)
		}
	})
}

func TestAShellCommandThatOpensLikeAPatchArrivesWhole(t *testing.T) {
	command := "*** Begin Patch\n" + strings.Repeat("true\n", 50_000)
	if e := mustRead(t, "codex", `{"tool_name":"Bash","tool_input":{"command":`+quote(command)+`}}`); e.Tool.Command != command {
		t.Errorf("got %d bytes of %d", len(e.Tool.Command), len(command))
	}
}

func TestMemoryFollowsWhatIsNeeded(t *testing.T) {
	write := writePayload(1 << 20)
	if got := allocated(func() { mustRead(t, "", write) }); got > 200<<10 {
		t.Errorf("a Write of 8 MB took %d bytes", got)
	}
	command := strings.Replace(write, "content", "command", 1)
	if got := allocated(func() { mustRead(t, "", command) }); got > 3*uint64(len(command)) {
		t.Errorf("a command of 8 MB took %d bytes", got)
	}
	patch := patchPayload(strings.Repeat(`+\"a\"\n`, 1<<20))
	if got := allocated(func() { mustRead(t, "codex", patch) }); got > 600<<10 {
		t.Errorf("a patch of 8 MB took %d bytes", got)
	}
}

func BenchmarkRead(b *testing.B) {
	for name, payload := range map[string]string{
		"Bash": recorded(b, "claude/PreToolUse-Bash"), "Write500KB": writePayload(62_500),
		"Patch500KB":   patchPayload(strings.Repeat(`+a line\n`, 55_500)),
		"Command500KB": strings.Replace(writePayload(62_500), "content", "command", 1),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				mustRead(b, "", payload)
			}
		})
	}
}

// BenchmarkSkip is the abridger's reason to be.
func BenchmarkSkip(b *testing.B) {
	payload := writePayload(625_000)
	for name, through := range map[string]func(io.Reader) io.Reader{
		"library":  func(r io.Reader) io.Reader { return r },
		"abridged": func(r io.Reader) io.Reader { return &abridger{in: bufio.NewReaderSize(r, 32<<10)} },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				testkit.Must(b, jsontext.NewDecoder(through(strings.NewReader(payload)), lenient()...).SkipValue())
			}
		})
	}
}

// FuzzLongString puts its text across the cut, and across the reader's buffers.
func FuzzLongString(f *testing.F) {
	f.Add(`a\"\\\n\ud83d\ude00é`, uint8(3))
	f.Fuzz(func(t *testing.T, escaped string, beforeCut uint8) {
		literal := `"` + strings.Repeat("x", longString-int(beforeCut)) + escaped + `"`
		var want string
		valid := json.Unmarshal([]byte(literal), &want, lenient()...) == nil
		s := newScanner(bufio.NewReaderSize(strings.NewReader(`[`+literal+`,`+literal+`]`), 16))
		var got []string
		for range s.elements() {
			if got == nil {
				got = append(got, s.text())
			} else {
				got = append(got, s.wholeText())
			}
		}
		if valid && (s.err != nil || len(got) != 2 || got[1] != want) {
			t.Fatalf("%d strings, %v", len(got), s.err)
		}
	})
}
