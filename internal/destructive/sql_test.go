package destructive

import (
	"strings"
	"testing"
)

// Any text can be read as SQL, and none is a finding once it is inside a string.
func FuzzSQL(f *testing.F) {
	f.Add("DO $a$ BEGIN delete from a where (b); END $a$; /* c */ alter table a drop -- d\n\\c e")
	f.Add(`with a as (delete from "b") select E'\''; explain analyze truncate a`)
	f.Fuzz(func(t *testing.T, text string) {
		for s := range sqlStatements(text, len(text)%2 == 0) {
			if _, ok := Lookup(s.rule()); !ok && s.rule() != "" {
				t.Errorf("%q meets no rule of the table", s)
			}
		}
		for s := range sqlStatements("select '"+strings.ReplaceAll(text, "'", "''")+"'", false) {
			if s.rule() != "" {
				t.Errorf("a string meets %s", s.rule())
			}
		}
	})
}
