package runner

import (
	"slices"
	"testing"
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
	r := s.runUntilHung("python3 -m unittest").is(Failed, CodeTimedOut)
	running := r.Report.Running
	if !slices.Equal(failedNames(r.Result), []string{"test_shop.Cart.test_a_fails"}) ||
		len(running) != 1 || running[0].Name != "test_shop.Cart.test_b_hangs" {
		r.errorf("want the failed test and the one that hung, not %v", running)
	}
	s.run("python3 -m unittest -k quits", Request{}).is(NotRun, CodeQuitEarly)
}
