package jsonfile

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

type sample struct {
	Name  string   `json:"name"`
	Tags  []string `json:"tags"`
	Count int      `json:"count"`
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const clean = "{\n  \"name\": \"café // not a comment\",\n  \"tags\": [\"a\"]\n}\n"
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, content := range []string{clean, "\ufeff" + clean, little, big, strings.ReplaceAll(clean, "\n", "\r\n"),
		"/* a */" + strings.Replace(clean, `"a"]`, `"a",],`, 1) + "// no newline"} {
		got := sample{Count: 3}
		problems, err := Decode([]byte(content), &got)
		if want := (sample{"café // not a comment", []string{"a"}, 3}); err != nil || problems != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v, %v", content, got, problems, err)
		}
	}
}

func TestOneBadValueCostsOnlyItself(t *testing.T) {
	var got sample
	problems, err := Decode([]byte(`{"tags": ["a", 1, "b"], "extra": {}, "count": 1.5, "name": "n"}`), &got)
	want := []Problem{{Key: "tags[1]", Want: "a string in UTF-8"}, {Key: "extra", Unknown: true}, {Key: "count", Want: "a whole number"}}
	if err != nil || !reflect.DeepEqual(problems, want) || !reflect.DeepEqual(got, sample{Name: "n", Tags: []string{"a", "b"}}) {
		t.Errorf("got %+v, %+v, %v", got, problems, err)
	}
}

func TestRefusals(t *testing.T) {
	for content, cause := range map[string]string{" \n": "empty", "[]": "object", "{'a': 1}": "line 1", strings.Repeat(" ", MaxSize+1): "1 MiB"} {
		if _, err := Decode([]byte(content), &sample{}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.20q: got %v, want an error that says %q", content, err, cause)
		}
	}
}
