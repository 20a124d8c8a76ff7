package text

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func TestWording(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Clean("\x1b[1;31mred\x1b[0m\r\n\ttab \x1b]0;title\aend\x1b(B\xff\x00"), "red\n\ttab end\ufffd"},
		{Clean("\x1b]never closed\nnext"), "\nnext"},
		{Line("a\nb\x1b[2J\u202e"), `a\nb\x1b[2J\u202e`},
		{Clip("añadir", 5), "a…"},
		{Clip("short", 5), "short"},
		{List([]string{"a"}, 2), "a"},
		{List([]string{"a", "b", "c", "d"}, 2), "a, b and 2 more"},
		{Count(1, "file") + Count(0, "file"), "1 file0 files"},
		{Duration(2*time.Minute) + " " + Duration(125*time.Second), "2m 2m5s"},
		{Hang("Fix: ", "one two", 9) + Hang("None: ", " ", 9), "Fix: one\n     two\n"},
		{Wrap("one two three averyverylongword", 10, "  "), "  one two\n  three\n  averyverylongword"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func FuzzOutputIsInert(f *testing.F) {
	f.Add("\x1b[31mred\x1b]8;;x\x1b\\\xff\u009b", 7)
	f.Fuzz(func(t *testing.T, s string, n int) {
		plain := strings.NewReplacer("\n", "", "\t", "").Replace(Clean(s))
		for _, out := range []string{plain, Line(s), Clip(plain, n)} {
			if !utf8.ValidString(out) || strings.ContainsFunc(out, disturbs) {
				t.Errorf("%q gave %q", s, out)
			}
		}
		if n >= 0 && len(Clip(s, n)) > n {
			t.Errorf("Clip(%q, %d) is too long", s, n)
		}
	})
}
