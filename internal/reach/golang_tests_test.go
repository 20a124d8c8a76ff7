package reach

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestASlowGoTestIsSparedOnlyIfItCannotReachTheChange(t *testing.T) {
	const (
		head     = "package shop\n\nimport \"testing\"\n"
		rate     = "func Rate() int { return 20 }\n"
		newRate  = "func Rate() int { return 21 }\n"
		spared   = true
		mustRun  = false
		otherPkg = "package cart\n\nimport (\n\t\"testing\"\n\n\ts \"example.com/shop\"\n)\n"

		usesLibrary = "package shop\nimport \"example.org/check\"\nfunc _() { check.It() }\n"
	)
	usesFmt := files{"a.go": "package shop\nimport \"fmt\"\nfunc a() { fmt.Println() }\n"}
	lendsSeen := files{"a_test.go": head + "var seen = []int{3, 1, 2}\nfunc TestA(t *testing.T) { Rate(seen) }\n"}
	for name, c := range map[string]struct {
		// before and after are tax.go's declarations, and body is that of TestSlow.
		before, after, body string
		with, edit          files
		want                bool
	}{
		"it uses other code":   {body: "Fee()", want: spared},
		"it calls the change":  {body: "Rate()", want: mustRun},
		"through another file": {body: "Total()", with: files{"total.go": "package shop\nfunc Total() int { return Rate() }\n"}, want: mustRun},
		"a method of a type that it only receives": {
			body: "print(New())", want: mustRun, with: files{
				"a.go": "package shop\ntype T[V any] struct{}\nfunc New() any { return &T[int]{} }\n",
				"b.go": "package shop\nfunc (t *T[V]) String() int { return Rate() }\n",
			},
		},
		"a method that a test file adds": {
			body: "New().Peek()", want: mustRun, with: files{
				"a.go":           "package shop\ntype T struct{}\nfunc New() T { return T{} }\n",
				"export_test.go": "package shop\nfunc (T) Peek() int { return Rate() }\n",
			},
		},
		"a removed method": {
			before: "func (T) String() string { return \"\" }\n", after: "\n", body: "Fee()", want: mustRun,
			with: files{"a.go": "package shop\ntype T struct{}\n"},
		},
		"init":                     {with: files{"a.go": "package shop\nfunc init() { Rate() }\n"}, want: mustRun},
		"TestMain":                 {with: files{"a_test.go": head + "func TestMain(m *testing.M) { Rate() }\n"}, want: mustRun},
		"a variable's first value": {with: files{"a.go": "package shop\nvar (\n\ta = 1\n\t_ = register(Rate)\n)\n"}, want: mustRun},
		"a function that waits":    {with: files{"a.go": "package shop\nvar f = func() int { return Rate() }\n"}, want: spared},
		"one that is called":       {with: files{"a.go": "package shop\nvar n =\n\tfunc() int { return Rate() }()\n"}, want: mustRun},
		"an interface check":       {with: files{"a.go": "package shop\nvar _ I = (*T)(nil)\nfunc (T) M() { Rate() }\n"}, want: spared},
		"a later constant": {
			before: "const (\n\tA = iota\n\tB\n)\n", after: "const (\n\tZ = iota\n\tA\n\tB\n)\n", body: "print(B)", want: mustRun,
		},
		"another package of the same name": {
			before: "import \"math/rand\"\nfunc Rate() { rand.Int() }\n", after: "import \"math/rand/v2\"\nfunc Rate() { rand.Int() }\n",
			body: "Rate()", want: mustRun,
		},
		"only its comments change": {
			after: "// Rate is the tax.\nfunc Rate() int { return /* in percent */ 20 } // the end\n", body: "Rate()", want: spared,
		},
		"a comment that ends a line": {
			before: "func Rate() { f /* */ (1) }\n", after: "func Rate() { f /*\n*/ (1) }\n", body: "Rate()", want: mustRun,
		},
		"a comment in a string": {
			before: "func Rate() { f(`// a`) }\n", after: "func Rate() { f(`// b`) }\n", body: "Rate()", want: mustRun,
		},
		"a directive": {after: "//go:noinline\n" + rate, body: "Rate()", want: mustRun},
		"an example's output": {
			with: files{"a_test.go": "package shop\nfunc ExampleFee() {\n// Output: 5\n}\n"}, body: "ExampleFee()",
			edit: files{"a_test.go": "package shop\nfunc ExampleFee() {\n// Output: 6\n}\n"}, want: mustRun,
		},
		"a method that is only named like the change": {
			body: "print(T{})", with: files{"a.go": "package shop\ntype T struct{}\nfunc (T) Rate() {}\n"}, want: spared,
		},
		"a new import": {after: "import \"fmt\"\nfunc Rate() { fmt.Println() }\n", want: spared},
		"a blank one":  {after: "import _ \"image/png\"\n" + rate, want: mustRun},
		"the change sets a variable": {
			after: "func Rate() int { calls++; return 20 }\n", with: files{"a.go": "package shop\nvar calls int\n"}, want: mustRun,
		},
		"it lends one that the test reads": {
			after: "func Rate() { fill(seen) }\n", body: "print(seen)", want: mustRun,
			with: files{"a.go": "package shop\nvar seen = map[int]int{}\n"},
		},
		"it alters an argument that a quick test lends": {
			after: "func Rate(m map[int]int) { m[1] = 1 }\n", body: "print(seen)", want: mustRun,
			with: files{"a_test.go": head + "var seen = map[int]int{}\nfunc TestA(t *testing.T) { Rate(seen) }\n"},
		},
		"its parameter is only named like one": {
			after: "func Rate(n int, seen []int) { fill(seen) }\n", body: "print(seen)", want: spared,
			with: files{"a.go": "package shop\nvar seen []int\n"},
		},
		"and is given that very one": {
			after: "func Rate(seen []int) { seen[0] = 1 }\n", body: "print(seen)", want: mustRun,
			with: files{"a_test.go": head + "var seen []int\nfunc TestA(t *testing.T) { Rate(seen) }\n"},
		},
		"only a callback's parameter is": {
			after: "func Rate(f func(seen []int)) { fill(seen) }\n", body: "print(seen)", want: mustRun,
			with: files{"a.go": "package shop\nvar seen []int\n"},
		},
		"a type that is named only after three dots": {
			body: "Run(nil)", want: mustRun,
			with: files{"a.go": "package shop\ntype Step func()\nfunc (Step) do() { Rate() }\nfunc Run(s ...Step) { s[0].do() }\n"},
		},
		"a type that is named like a variable of the tests": {
			body: "show(1)", want: mustRun, with: files{
				"a.go":      "package shop\ntype level int\nfunc (level) do() { Rate() }\nfunc show(level level) { level.do() }\n",
				"a_test.go": "package shop_test\nvar level = 3\n",
			},
		},
		"it begins to sort an argument": {
			before: "func Rate(xs []int) { sort.Ints(clone(xs)) }\n", after: "func Rate(xs []int) { sort.Ints(xs) }\n",
			body: "print(seen)", want: mustRun, with: lendsSeen,
		},
		"it steps an item of one": {after: "func Rate(xs []int) { xs[2]++ }\n", body: "print(seen)", want: mustRun, with: lendsSeen},
		"it hands one on as before": {
			before: "func Rate(xs []int) { show(xs, 1) }\n", after: "func Rate(xs []int) { show(xs, 2) }\n",
			body: "print(seen)", want: spared, with: lendsSeen,
		},
		"an import that registered a format": {before: "import \"image/png\"\nfunc Rate() { png.Encode() }\n", want: mustRun},
		"a comment that moves a line which the test asks for": {
			before: "func Line() { runtime.Caller(0) }\n", after: "// New.\nfunc Line() { runtime.Caller(0) }\n",
			body: "Line()", want: mustRun,
		},
		"it sets the environment": {after: "import \"os\"\nfunc Rate() { os.Setenv(\"A\", \"\") }\n", want: mustRun},
		"the test starts a process": {
			body: "build()", with: files{"a_test.go": "package shop\nimport \"os/exec\"\nfunc build() { exec.Command(x) }\n"}, want: mustRun,
		},
		"only another test does": {
			with: files{"a_test.go": "package shop\nimport \"os/exec\"\nfunc build() { exec.Command(x) }\n"}, want: spared,
		},
		"a namesake elsewhere reaches it": {
			with: files{"cart/cart_test.go": otherPkg + "func TestSlow(t *testing.T) { s.Rate() }\n"}, want: mustRun,
		},
		"a namesake does not": {
			with: files{"cart/cart_test.go": otherPkg + "func TestSlow(t *testing.T) { s.Fee() }\n"}, want: spared,
		},
		"init in a package that two files import": {
			want: mustRun, with: files{
				"a.go":         "package shop\nimport \"example.com/shop/fees\"\nfunc a() { fees.Do() }\n",
				"b.go":         "package shop\nimport \"example.com/shop/fees\"\nfunc b() { fees.Do() }\n",
				"fees/fees.go": "package fees\nfunc Do() {}\n",
			},
			edit: files{"fees/fees.go": "package fees\nfunc Do() {}\nfunc init() {}\n"},
		},
		"through a dot import": {
			with: files{"cart/cart_test.go": strings.Replace(otherPkg, "s \"", ". \"", 1) + "func TestSlow(t *testing.T) { Rate() }\n"},
			want: mustRun,
		},
		"a removed import":   {before: "import \"fmt\"\nfunc Rate() { fmt.Println() }\n", with: usesFmt, want: spared},
		"a removed function": {before: rate + "func old() {}\n", want: spared},
		"one that hid a built-in": {
			before: rate + "func min(a, b int) int { return 0 }\n", body: "min(1, 2)", want: mustRun,
		},
		"a new file":              {edit: files{"vat.go": "// Licence.\npackage shop\nfunc Vat() {}\n"}, want: spared},
		"one with init":           {edit: files{"vat.go": "package shop\nfunc init() {}\n"}, want: mustRun},
		"one with a debug option": {edit: files{"vat_test.go": "//go:debug panicnil=1\npackage shop\n"}, want: mustRun},
		"one that hides a built-in": {
			edit: files{"vat.go": "package shop\nfunc min(a, b int) int { return 0 }\n"}, body: "min(1, 2)", want: mustRun,
		},
		"one that adds a method": {
			edit: files{"vat.go": "package shop\nfunc (T) String() string { return \"\" }\n"}, body: "print(T{})",
			with: files{"a.go": "package shop\ntype T struct{}\n"}, want: mustRun,
		},
		"a new library":             {edit: files{"vat_test.go": usesLibrary}, want: mustRun},
		"one that is loaded anyway": {edit: files{"vat_test.go": usesLibrary}, with: files{"a_test.go": usesLibrary}, want: spared},
		"but only by tests":         {edit: files{"vat.go": usesLibrary}, with: files{"a_test.go": usesLibrary}, want: mustRun},
		"or on another platform":    {edit: files{"vat.go": usesLibrary}, with: files{"a_windows.go": usesLibrary}, want: mustRun},
		"two files that bring it":   {edit: files{"vat.go": usesLibrary, "a.go": usesLibrary}, want: mustRun},
		"cgo":                       {body: "c()", with: files{"a.go": "package shop\nimport \"C\"\nfunc c() {}\n"}, want: mustRun},
	} {
		t.Run(name, func(t *testing.T) {
			orElse := func(given, usual string) string {
				if given == "" {
					given = usual
				}
				return "package shop\n" + given
			}
			edit := files{"tax.go": orElse(c.after, newRate)}
			maps.Copy(edit, c.edit)
			answer := suite{runner: "go", command: "go test ./...", units: ". cart", slow: []string{"TestSlow"}, files: files{
				"go.mod":            "module example.com/shop\n",
				"tax.go":            orElse(c.before, rate),
				"fee.go":            "package shop\nfunc Fee() int { return 5 }\n",
				"shop_test.go":      head + "func TestSlow(t *testing.T) { " + c.body + " }\n",
				"cart/cart_test.go": "package cart\n",
			}}.answer(t, example{with: c.with, edit: edit})
			if !slices.Equal(answer.Slow["."], []string{"TestSlow"}) {
				t.Fatalf("the package's slow tests are %v (%s)", answer.Slow, answer.Why)
			}
			if got := len(answer.Spared) > 0; got != c.want {
				t.Errorf("spared = %t, want %t", got, c.want)
			}
		})
	}
}
