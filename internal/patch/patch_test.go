package patch

import (
	"os"
	"slices"
	"strings"
	"testing"

	"pawl/internal/testkit"
)

const envelope = "*** Begin Patch\r\n*** Add File: new file.txt\r\n+*** Delete File: quoted\r\n" +
	"  *** Update File: a.go\n*** Move to: b/a.go\n@@\n-x\n+y\n*** Delete File: /abs/old\n*** End Patch"

func TestPaths(t *testing.T) {
	for text, want := range map[string][]string{
		envelope: {"new file.txt", "a.go", "b/a.go", "/abs/old"},
		"--- x.c\t2020-01-01\n+++ x.c\t2020-01-02\n@@ -1 +1 @@\n-a\n+b\n":                  {"x.c"},
		"--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n--- old\n+++ new\n *** Add File: no\n": {"q.sql"},
		"no patch at all": nil,
	} {
		if got := Paths(text); !slices.Equal(got, want) {
			t.Errorf("Paths(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestPathsOfARealDiff(t *testing.T) {
	r := testkit.NewRepo(t)
	for _, name := range []string{"moved from", "deleted", "mode", "edité"} {
		r.Write(name, strings.Repeat(name+"\n", 9))
	}
	r.Commit()
	r.Git("mv", "moved from", "moved to")
	r.Git("rm", "deleted")
	testkit.Must(t, os.Chmod(r.Path("mode"), 0o755))
	r.Write("edité", "-- x\n")
	r.Write("a/binary file", "\x00")
	r.Write("empty", "")
	r.Git("add", "-A")
	got := slices.Sorted(slices.Values(Paths(r.Git("diff", "--cached"))))
	want := []string{"a/binary file", "deleted", "edité", "empty", "mode", "moved from", "moved to"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzPaths(f *testing.F) {
	f.Add(envelope)
	f.Add("diff --git a/x b/x\nrename from \"x\"\nrename to y\n--- a/x\n+++ b/y\n@@ -1,1 +1 @@\n-a\n+b\n")
	f.Fuzz(func(t *testing.T, text string) {
		paths := Paths(text)
		if slices.Contains(paths, "") || len(slices.Compact(slices.Sorted(slices.Values(paths)))) != len(paths) {
			t.Errorf("an empty or repeated path in %q", paths)
		}
	})
}
