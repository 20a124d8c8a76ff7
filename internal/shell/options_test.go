package shell

import (
	"fmt"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	const grammar = "f|force force-all o|output= i|in-place?"
	for _, c := range []struct {
		args  string
		style Style
		want  string
	}{
		{"a -xfo out b", 0, "true [out] [a b]"},
		{"-of -ifo a", 0, "false [f] [a]"},
		{"--output=a --output b -o=c", 0, "false [a b c] []"},
		{"a -- -f -", 0, "false [] [a -f -]"},
		{"-f --no-force", 0, "false [] []"},
		{"--force=false", 0, "false [] []"},
		{"--forc --out a", 0, "false [] [a]"},
		{"--forc --out a", Abbreviated, "true [a] []"},
		{"--force-a", Abbreviated, "false [] []"},
		{"-o a b -f", Leading, "false [a] [b -f]"},
		{"-force -output a", SingleDash, "true [a] []"},
		{"-FO -Out:A", Cmdlet, "true [A] []"},
	} {
		o := Read(literals(strings.Fields(c.args)), grammar, c.style)
		if got := fmt.Sprint(o.Has("force"), o.Values("output"), o.Operands); got != c.want {
			t.Errorf("%s: got %s, want %s", c.args, got, c.want)
		}
	}
}
