package runner

import (
	"fmt"
	"testing"

	"pawl/internal/testreport"
)

func TestTestText(t *testing.T) {
	sources := files{
		"a_test.go": "package a\n\nfunc TestAdd(t *testing.T) {\n\tt.Run(\"x\", nil)\n}\n\nfunc TestAddMore(t *testing.T) {}\n",
		"test_a.py": `class TestA:
    def test_add(self):
        assert 1

class TestB:
    @pytest.mark.parametrize(
        "x", [1, 2]
    )
    def test_add(self, x):
        # a comment
        assert x
    def test_more(self): pass
`,
		"a.test.js": `describe('tax', () => {
  it('adds', () => {})
})
describe("cart", () => {
  it(` + "`adds`" + `, () => {
    expect(1).toBe(1)
  })
  it.each([1, 2])('has %i', () => {})
})
require('node:test')('plain', () => {});
`,
		"lib.rs": "fn adds() {}\nmod tests {\n    #[test]\n    #[should_panic]\n    fn adds() {\n        panic!()\n    }\n}\n",
	}
	for _, c := range []struct{ file, name, want string }{
		{"a_test.go", "TestAdd/x", "3-5"},
		{"a_test.go", "TestAddMore", "7-7"},
		{"a_test.go", "TestGone", ""},
		{"test_a.py", "test_a.py::TestA::test_add", "2-3"},
		{"test_a.py", "test_a.py::TestB::test_add[1]", "6-11"},
		{"test_a.py", "test_a.py::TestB::test_gone", ""},
		{"a.test.js", "a.test.js > cart > adds", "5-7"},
		{"a.test.js", "tax > adds #2", "2-2"},
		{"a.test.js", "a.test.js > cart > has 1", ""},
		{"a.test.js", "a.test.js > plain", "10-10"},
		{"lib.rs", "tests::adds", "3-7"},
	} {
		got := ""
		if lines := TestText(c.file, []byte(sources[c.file]),
			testreport.ID{Name: c.name}); lines != nil {
			got = fmt.Sprint(lines[0].Number, "-", lines[len(lines)-1].Number)
		}
		if got != c.want {
			t.Errorf("%s: got the lines %q, want %q", c.name, got, c.want)
		}
	}
}
