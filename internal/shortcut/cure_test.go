package shortcut

import (
	"strings"
	"testing"

	"pawl/internal/project"
	"pawl/internal/snapshot"
	"pawl/internal/testkit"
	"pawl/internal/testreport"
)

const pythonTests = `import pytest


@pytest.mark.parametrize(
    "price",
    [100],
)
def test_tax(price):
    assert tax(price) == 20


def test_fee():
    assert fee() == 5
`

func TestCureShowsAChangeToTheTestItself(t *testing.T) {
	const file, stored = "tests/test_tax.py", "tests/__snapshots__/test_tax.ambr"
	edit := func(from, to string) string { return strings.Replace(pythonTests, from, to, 1) }
	for name, c := range map[string]struct{ path, content, want string }{
		"the expectation":  {file, edit("== 20", "== 25"), file + ":9 now reads: assert tax(price) == 25"},
		"its parameters":   {file, edit("[100]", "[80]"), file + ":6 now reads: [80],"},
		"an early return":  {file, edit("    assert tax", "    return\n    assert tax"), file + ":9 now reads: return"},
		"its removal":      {file, "import pytest\n", "it is no longer in " + file},
		"its snapshot":     {stored, "25\n", stored + ":1 now reads: 25"},
		"another test":     {file, edit("== 5", "== 6"), ""},
		"a new test":       {file, pythonTests + "\n\ndef test_more():\n    assert more()\n", ""},
		"a new assertion":  {file, edit("== 20\n", "== 20\n    assert tax(0) == 0\n"), ""},
		"layout":           {file, edit("(\n    \"price\",\n    [100],\n)", "('price', [100])"), ""},
		"the code it runs": {"tax.py", "mended\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			repo := testkit.NewRepo(t)
			repo.Write(file, pythonTests)
			repo.Write(stored, "20\n")
			repo.Commit()
			p := project.Find(repo.Root, "")
			take := func() *snapshot.Snapshot {
				s, err := p.Snapshot(t.Context())
				testkit.Must(t, err)
				return s
			}
			turn := Turn{Start: take()}
			repo.Write("tax.py", "broken\n")
			failure := Failure{ID: testreport.ID{Suite: "pytest", Name: file + "::test_tax[100]"}, File: file, Content: take()}
			repo.Write(c.path, c.content)
			turn.Now = take()
			changes, err := p.Changes(t.Context(), turn.Start, turn.Now)
			testkit.Must(t, err)
			turn.Changes = changes.Files
			if got := turn.Cure(t.Context(), failure); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
