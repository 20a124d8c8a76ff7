package glob

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pawl/internal/testkit"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct{ pattern, covers, misses string }{
		{"lib/*.rb", "lib/cart.rb", "lib/old/cart.rb"},
		{"**/main.c", "main.c", "cmd/domain.c"},
		{"api/**", "api/v1/.env", "api"},
		{"api/**/doc.md", "api/doc.md", "apis/doc.md"},
		{"api", "api/v1/users.go", "api2/users.go"},
		{"./api//v1/", "api/v1/users.go", "api/v10/users.go"},
		{"/api/*/", "api/v1/a/b.go", "api/b.go"},
		{`api\v1\*.go`, "api/v1/a.go", "api/v2/a.go"},
		{"{api, web/{css,js}}", "web/js/a.js", "web/img/a.png"},
		{"pages/[slug]/*", "pages/[slug]/a.vue", "pages/s/a.vue"},
		{"{{name}}/*", "{{name}}/setup.py", "name/setup.py"},
		{"a{b/*", "a{b/c", "ab/c"},
		{"v?.txt", "vé.txt", "v/.txt"},
		{"**.md", "a.md", "docs/a.md"},
		{" docs ", "docs/a.md", "doc"},
	} {
		if !Match(c.pattern, c.covers) || Match(c.pattern, c.misses) {
			t.Errorf("%q should cover %q and not %q", c.pattern, c.covers, c.misses)
		}
	}
}

func TestValidate(t *testing.T) {
	for pattern, want := range map[string]string{
		" ": "empty", "a/../b": "..", "!a": "negated",
		strings.Repeat("{a,b}", 40): "alternatives", strings.Repeat("a", MaxLength+1): "longer",
	} {
		if err := Validate(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Validate(%.20q) = %v, want %q", pattern, err, want)
		}
	}
	if err := Validate("src/{a,b}/**"); err != nil {
		t.Error(err)
	}
}

func TestAFileIsNoFolder(t *testing.T) {
	scripts := Set{"**/*.ts"}.Compile(nil)
	if example, _ := (Set{"go.mod"}).Compile(nil).Overlap(scripts); example != "go.mod/x.ts" {
		t.Errorf("as a folder, the example is %q", example)
	}
	if example, ok := (Set{"go.mod"}).Compile(func(string) bool { return true }).Overlap(scripts); ok {
		t.Errorf("as a file, it overlaps at %q", example)
	}
}

func anyPattern() *rapid.Generator[string] {
	piece := rapid.SampledFrom([]string{"a", "b", "a", "b", "*", "?", "{a,b*}", "{b,a/a}"})
	name := rapid.Map(rapid.SliceOfN(piece, 1, 3),
		func(s []string) string { return strings.Join(s, "") })
	segments := rapid.SliceOfN(rapid.OneOf(name, name, rapid.Just("**")), 1, 4)
	return rapid.Map(segments, func(s []string) string { return strings.Join(s, "/") })
}

func TestOverlapIsTheTrueIntersection(t *testing.T) {
	names := []string{"a", "b", "aa", "ab", "ba", "bb", "aba", "bab"}
	paths := names
	for i := 0; strings.Count(paths[i], "/") < 2; i++ {
		for _, name := range names {
			paths = append(paths, paths[i]+"/"+name)
		}
	}
	testkit.Property(t, 300, func(t *rapid.T) {
		a, b := anyPattern().Draw(t, "a"), anyPattern().Draw(t, "b")
		if example, ok := Overlap(a, b); ok {
			if !Match(a, example) || !Match(b, example) {
				t.Fatalf("%q is not in both", example)
			}
			return
		}
		for _, p := range paths {
			if Match(a, p) && Match(b, p) {
				t.Fatalf("%q is in both", p)
			}
		}
	})
}

func FuzzOverlap(f *testing.F) {
	f.Add("src/**/*.go", "{src,lib}/a?/**", "src/ab/c.go")
	f.Add(`a\[b]\*`, "**", "a/[b]/c")
	f.Fuzz(func(t *testing.T, a, b, name string) {
		_, ok := Overlap(a, b)
		plain := name == path.Clean("/" + name)[1:] && name != "" &&
			strings.ToValidUTF8(a+"/"+b+"/"+name, "") == a+"/"+b+"/"+name
		if plain && Match(a, name) && Match(b, name) && !ok {
			t.Fatalf("%q is in both %q and %q", name, a, b)
		}
		if dir := path.Dir(name); plain && Match(a, name) && Match(dir+"/**", name) &&
			isLiteral(dir) && !strings.Contains(dir, "{") &&
			dir == strings.TrimSpace(dir) && !(Set{a}).Enters(dir) {
			t.Fatalf("%q covers %q, yet does not enter its folder", a, name)
		}
	})
}

func BenchmarkOverlapOf100SetsOf20(b *testing.B) {
	regions := make([]Region, 100)
	for i := range regions {
		var set Set
		for j := range 20 {
			set = append(set, fmt.Sprintf("src/*/module%d/part%d/**", i, j))
		}
		regions[i] = set.Compile(nil)
	}
	for b.Loop() {
		for i, region := range regions {
			for _, other := range regions[:i] {
				if example, ok := region.Overlap(other); ok {
					b.Fatal(example)
				}
			}
		}
	}
}

func TestCovers(t *testing.T) {
	core := Set{"core/**", "conf/*.yml", "go.mod"}
	for pattern, want := range map[string]bool{
		"core": true, "core/a.go": true, "core/**/*.go": true, "{core/*,go.mod}": true,
		"conf/db-*.yml": true,
		"**":            false, "conf/*": false, "conf/**/*.yml": false, "{core/a,go.sum}": false,
		"core*/a": false, "": false,
	} {
		if got := core.Covers(pattern); got != want {
			t.Errorf("Covers(%q) = %v", pattern, got)
		}
	}
}

func BenchmarkMatchThatMustBacktrack(b *testing.B) {
	pattern, path := strings.Repeat("**/*a*a*/", 40)+"b?", strings.Repeat("aaaaaaaab/", 200)+"b"
	for b.Loop() {
		if Match(pattern, path) {
			b.Fatal("matched")
		}
	}
}
