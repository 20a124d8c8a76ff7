package runner

import "testing"

func TestOnlyANewFocusIsOverlookedByVitest(t *testing.T) {
	g, _ := sight(t, files{"package.json": "{}"}.tree(t), "vitest run", "npx vitest run")
	for after, want := range map[string]bool{"it.only('a', f)": true, "it('b', f)": false} {
		if got := g.Overlooks("a.test.js", func() (string, string) { return "it('a', f)", after }); got != want {
			t.Errorf("%s: overlooked = %v, want %v", after, got, want)
		}
	}
}
