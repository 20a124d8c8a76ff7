package check

import (
	"strings"
	"testing"
)

func TestAnExampleIsCheckedOnceSomebodyWorksOnIt(t *testing.T) {
	s := newLintedShop(t, "npm", files{"examples/web/package.json": script("test", "true && sh -c :")})
	want := func(dirs string) {
		t.Helper()
		ctx, p := t.Context(), s.project()
		var got []string
		for _, c := range WithoutIdleExamples(ctx, p, All(ctx, p, Present(ctx, p))) {
			got = append(got, c.Dir)
		}
		if strings.Join(got, " ") != dirs {
			t.Errorf("checks in %q, want %s", got, dirs)
		}
	}
	want("examples/web")
	s.Write("package.json", script("test", "sh -c :"))
	want(".")
	stop := s.begin()
	s.Write("examples/web/a.js", "1\n")
	want(". examples/web")
	s.run(stop)
	s.Commit()
	want(". examples/web")
}
