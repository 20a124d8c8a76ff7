package runner

import (
	"slices"
	"testing"

	"pawl/internal/testreport"
)

func TestUnittestThatIsCutOff(t *testing.T) {
	s := realSample(t, files{"test_shop.py": `import os, time, unittest

class Cart(unittest.TestCase):
    def test_a_fails(self):
        """It has a docstring."""
        print("and prints")
        self.fail()

    def test_b_hangs(self):
        open("hung", "w").close()
        time.sleep(600)

    def test_c_quits(self):
        os._exit(0)
`}, "python3")
	r := s.runUntilHung("python3 -m unittest", func(report testreport.Report) bool {
		return len(report.Running) == 1 && report.Running[0].Name == "test_shop.Cart.test_b_hangs"
	}).is(Failed, CodeTimedOut)
	if !slices.Equal(failedNames(r.Result), []string{"test_shop.Cart.test_a_fails"}) {
		r.errorf("want the test that failed before")
	}
	s.run("python3 -m unittest -k quits", Request{}).is(NotRun, CodeQuitEarly)
}
