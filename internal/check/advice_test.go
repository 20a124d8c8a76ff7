package check

import "testing"

func TestTheTestsOfARenamedGroupAreNotMissing(t *testing.T) {
	group := func(name, second string) string {
		return "const {describe, it} = require('node:test');\nrequire('../lib/tax');\n" +
			"describe('" + name + "', () => { it('adds', () => {}); " + second + "('rounds', () => {}) });\n"
	}
	for second, want := range map[string]int{"it": 0, "it.skip": 1} {
		s := newNodeShop(t, "20", "20")
		s.Write("test/tax.test.js", group("txa", "it"))
		s.want(s.run(Executor{}), "passed")
		stop := s.begin()
		s.Write("test/tax.test.js", group("tax", second))
		if missing := s.run(stop)[0].Missing; len(missing) != want {
			t.Errorf("with %s, %q are missing, want %d", second, missing, want)
		}
	}
}
