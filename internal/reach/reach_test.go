package reach

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pawl/internal/git"
	"pawl/internal/snapshot"
	"pawl/internal/testkit"
)

// files maps paths to their content.
type files map[string]string

// removed, as a file's content in an edit, deletes the file.
const removed = "(removed)"

// suite is a project whose tests have all run.
type suite struct {
	runner, command, dir string
	files                files
	units                string
	guess                bool
	slow                 []string
}

// example is a change to a suite, and the units that it must reach.
type example struct {
	with  files  // added to the suite before its run
	units string // the units among those
	edit  files
	want  string // the units in the order of their names, or "all", or "none"
}

func (s suite) check(t *testing.T, examples map[string]example) {
	t.Helper()
	for name, e := range examples {
		t.Run(name, func(t *testing.T) {
			answer := s.answer(t, e)
			got := strings.Join(slices.Sorted(slices.Values(answer.Units)), " ")
			isLeftOut := func(unit string) bool { return !slices.Contains(answer.Units, unit) }
			known := strings.Fields(s.units + " " + e.units)
			if answer.All || len(known) > 0 && !slices.ContainsFunc(known, isLeftOut) {
				got = "all"
			} else if got == "" {
				got = "none"
			}
			if got != e.want {
				t.Errorf("reached %s, want %s (%s)", got, e.want, answer.Why)
			}
		})
	}
}

func (s suite) answer(t *testing.T, e example) Answer {
	t.Helper()
	repo := testkit.NewRepo(t)
	write := func(all files) {
		for name, content := range all {
			if target, isLink := strings.CutPrefix(content, "-> "); isLink {
				if err := os.Symlink(target, repo.Path(name)); err != nil {
					t.Skip("no symbolic links here:", err)
				}
			} else if content == removed {
				testkit.Must(t, os.Remove(repo.Path(name)))
			} else {
				repo.Write(name, content)
			}
		}
	}
	write(s.files)
	write(e.with)
	store := &snapshot.Store{Root: repo.Root, Tree: git.Find(repo.Root), Dir: t.TempDir(), Kept: snapshot.DefaultKept()}
	before, err := store.Take(t.Context())
	testkit.Must(t, err)
	write(e.edit)
	now, err := store.Take(t.Context())
	testkit.Must(t, err)
	q := Query{
		Root: repo.Root, Dir: repo.Path(s.dir), Runner: s.runner, Command: s.command,
		Before: before, Guess: s.guess, Slow: s.slow, Units: strings.Fields(s.units + " " + e.units),
		CanRun: func(file string) bool { return !strings.HasPrefix(file, "outside/") },
	}
	testkit.Must(t, now.Diff(t.Context(), before, func(c snapshot.Change) bool {
		q.Changes = append(q.Changes, c)
		return true
	}))
	return Select(t.Context(), q)
}

func (s suite) plus(more files) suite {
	s.files = maps.Clone(s.files)
	maps.Copy(s.files, more)
	return s
}

func TestAnUnknownCommandMayReadAnything(t *testing.T) {
	suite{command: "make test"}.check(t, map[string]example{
		"prose": {edit: files{"README.md": "new"}, want: "all"},
	})
}

func TestARunnerWithoutAGraphIsSparedOnlyProse(t *testing.T) {
	readme := files{"README.md": "new"}
	suite{runner: "rspec", command: "rspec", files: files{"lib/tax.rb": "RATE = 20\n"}}.check(t, map[string]example{
		"prose":          {edit: readme, want: "none"},
		"CI":             {edit: files{".github/workflows/ci.yml": "on: push"}, want: "none"},
		"code":           {edit: files{"lib/tax.rb": "RATE = 21\n"}, want: "all"},
		"code in docs":   {edit: files{"docs/example.rb": "puts 1\n"}, want: "all"},
		"named":          {with: files{"spec/a_spec.rb": "File.read('README.md')"}, edit: readme, want: "all"},
		"by its pattern": {with: files{"Rakefile": "FileList['*.md']"}, edit: readme, want: "all"},
		"by a search":    {with: files{"spec/a_spec.rb": "Dir.glob(pattern)"}, edit: readme, want: "all"},
	})
}

func TestWithoutAnEarlierListTheAnswerIsAllOrNothing(t *testing.T) {
	s := pytestShop()
	s.units = ""
	s.check(t, map[string]example{
		"prose":      {edit: files{"README.md": "new"}, want: "none"},
		"read prose": {with: files{"tests/test_x.py": "open('README.md')"}, edit: files{"README.md": "new"}, want: "all"},
		"code":       {edit: taxEdit(), want: "all"},
	})
}

func TestUnitsCanBeGuessed(t *testing.T) {
	s := pytestShop().plus(files{"tests/helper.py": "import shop.tax\nshop.tax.rate()\n"})
	s.units, s.guess = "", true
	answer := s.answer(t, example{edit: taxEdit()})
	if !slices.Equal(answer.Units, []string{"tests/test_tax.py"}) || answer.Near != 1 {
		t.Errorf("got %+v, want the one test that is named after the module", answer)
	}
}

func TestTestsThatSpeakOfTheChangedMethodComeFirst(t *testing.T) {
	const cart = "class Cart:\n    def add(self):\n        pass\n    def refund(self):\n        return "
	answer := pytestShop().answer(t, example{
		with: files{
			"shop/cart.py":    cart + "1\n",
			"tests/test_a.py": "from shop.cart import Cart\nCart().add()\n",
			"tests/test_b.py": "from shop.cart import Cart\nCart().refund()\n",
		},
		units: "tests/test_a.py tests/test_b.py",
		edit:  files{"shop/cart.py": cart + "2\n"},
	})
	if got := strings.Join(answer.Units, " "); got != "tests/test_b.py tests/test_a.py" {
		t.Errorf("got %s, want the test of refund first", got)
	}
}

func TestACommandThatChecksProseRuns(t *testing.T) {
	for _, command := range []string{"pytest && markdownlint .", "pytest README.md"} {
		s := pytestShop()
		s.command = command
		s.check(t, map[string]example{command: {edit: files{"README.md": "new"}, want: "all"}})
	}
}

func TestUnitsAreRelativeToTheSuitesFolder(t *testing.T) {
	s := pytestShop()
	nested := files{}
	for name, content := range s.files {
		nested["api/"+name] = content
	}
	s.files, s.dir = nested, "api"
	s.check(t, map[string]example{
		"inside":  {edit: files{"api/shop/tax.py": "def rate():\n    return 21\n"}, want: "tests/test_tax.py"},
		"outside": {edit: files{"web/app.js": ""}, want: "all"},
	})
}

func TestTheLikeliestUnitsComeFirst(t *testing.T) {
	answer := pytestShop().answer(t, example{
		with: files{
			"shop/cart.py":         "from shop.tax import rate\ndef total():\n    return rate()\n",
			"tests/test_a_far.py":  "from shop.cart import total\ndef test():\n    total()\n",
			"tests/test_b_near.py": "from shop.tax import rate\ndef test():\n    rate()\n",
		},
		units: "tests/test_a_far.py tests/test_b_near.py",
		edit:  files{"shop/tax.py": taxEdit()["shop/tax.py"], "pytest.ini": ""},
	})
	want := "tests/test_tax.py tests/test_b_near.py tests/test_a_far.py tests/test_fee.py"
	if got := strings.Join(answer.Units, " "); !answer.All || got != want {
		t.Errorf("got %s (all: %t), want all, as %s", got, answer.All, want)
	}
}
