package jsonedit

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"pawl/internal/jsonfile"
	"pawl/internal/testkit"
)

func TestANewMemberLooksLikeItsNeighbours(t *testing.T) {
	for before, want := range map[string]string{
		"":                            "{\n  \"k\": [\n    1\n  ]\n}\n",
		"// mine":                     "// mine\n{\n  \"k\": [\n    1\n  ]\n}\n",
		`{"a":1}`:                     `{"a":1,"k":[1]}`,
		`{ "a": 1 }`:                  `{ "a": 1, "k": [1] }`,
		"{\r\n\t\"a\": 1\r\n}":        "{\r\n\t\"a\": 1,\r\n\t\"k\": [\r\n\t\t1\r\n\t]\r\n}",
		"{\n \"a\": 1 // why\n}":      "{\n \"a\": 1, // why\n \"k\": [\n  1\n ]\n}",
		"{\n \"a\": 1,\n}":            "{\n \"a\": 1,\n \"k\": [\n  1\n ],\n}",
		"{\"k\": null, \"a\": \"é\"}": "{\"k\": [1], \"a\": \"é\"}",
		`{"k":0,"k":0}`:               `{"k":0,"k":[1]}`,
	} {
		d, err := Parse([]byte(before))
		testkit.Must(t, err)
		testkit.Must(t, d.Set(Path{"k"}, []int{1}))
		if got := string(d.Bytes()); got != want {
			t.Errorf("%q became\n%q, want\n%q", before, got, want)
		}
	}
}

func TestRemovingKeepsCommentsAndTheOtherItems(t *testing.T) {
	for before, want := range map[string]string{
		"{\n \"k\": 0,\n \"b\": 2\n}":              "{\n \"b\": 2\n}",
		"{\n \"a\": 1, // a\n \"k\": 0, \"b\": 2}": "{\n \"a\": 1, // a\n  \"b\": 2}",
		"{\n \"a\": 1, // a\n \"k\": 0}":           "{\n \"a\": 1 // a\n }",
		"{\n \"k\": 0\n}":                          "{}",
		"{\n \"k\": 0\n // b\n}":                   "{\n // b\n}",
		`{"a":1}`:                                  `{"a":1}`,
	} {
		d, err := Parse([]byte(before))
		testkit.Must(t, err)
		testkit.Must(t, d.Remove(Path{"k"}))
		if got := string(d.Bytes()); got != want {
			t.Errorf("%q became\n%q, want\n%q", before, got, want)
		}
	}
}

func TestWhatIsNoObjectIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\" 1}": "line 2", "[]": "object", "\xFF\xFE{\x00}": "byte-order mark", "/* open": "not valid",
		"{}" + strings.Repeat(" ", jsonfile.MaxSize): "1 MiB",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func TestRemoveUndoesAnAdditionInAnyLayout(t *testing.T) {
	gaps := rapid.SampledFrom([]string{"", "", " ", "\n", "\n  ", "\n\t", " \n\n", " // é\n", "\n// c \n ", "/* , */"})
	encodings := []encoding.Encoding{
		encoding.Nop, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	testkit.Property(t, 200, func(t *rapid.T) {
		var text string
		for _, token := range []string{"{", `"a"`, ":", "[", "1", "?", "]", "?", "}", ""} {
			if token == "?" {
				token = rapid.SampledFrom([]string{"", ","}).Draw(t, "comma")
			}
			text += gaps.Draw(t, "gap") + token
		}
		text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"))
		before, _ := rapid.SampledFrom(encodings).Draw(t, "encoding").NewEncoder().Bytes([]byte(text))
		must := func(err error) {
			if err != nil {
				t.Fatalf("%q: %v", text, err)
			}
		}
		d, err := Parse(before)
		must(err)
		must(d.Append(Path{"a"}, 2))
		must(d.Set(Path{"b"}, []string{"x"}))
		d, err = Parse(d.Bytes())
		must(err)
		if list, _ := Get[[]int](d, "a"); len(list) != 2 || !d.IsArray(Path{"b"}) {
			t.Fatalf("%q became %q", text, d.text)
		}
		must(d.Remove(Path{"a", "1"}))
		must(d.Remove(Path{"b"}))
		if !bytes.Equal(d.Bytes(), before) {
			t.Fatalf("%q came back as %q", text, d.text)
		}
	})
}
