package check

import (
	"slices"
	"testing"
	"time"

	"pawl/internal/runner"
	"pawl/internal/testreport"
)

// notedTest is a pytest test that notes each of its runs outside the work tree.
func notedTest(name, body string) string {
	return "def test_" + name + "():\n    print('" + name + "', file=open(os.environ['OUTSIDE'] + '/calls', 'a'))\n    " + body + "\n"
}

// newDividedShop returns a shop with one file of tests, in which the first is slow and needs no tax.
func newDividedShop(t *testing.T, tests string) *shop {
	s := newPytestShop(t, "pass", "pass")
	s.Write("test_fee.py", "import os, tax\n"+tests)
	s.want(s.run(Executor{}), "passed")
	s.pretendItTook(time.Minute)
	s.wantCalls("quick slow")
	return s
}

func TestOnlyTheReachedTestsOfASlowFileRun(t *testing.T) {
	s := newDividedShop(t, notedTest("slow", "pass")+notedTest("quick", "assert tax.rate() < 30"))
	stop := s.begin()
	s.setTax("10 + 10")
	s.want(s.run(stop), "passed")
	s.wantCalls("quick")
	s.want(s.run(Executor{}), "passed")
	s.wantCalls("quick slow")
}

func TestAFailureInADividedFileIsSentBack(t *testing.T) {
	slow := notedTest("slow", "pass")
	s := newDividedShop(t, slow+notedTest("quick", "assert tax.rate() == 20"))
	stop := s.begin()
	s.Write("test_fee.py", "import os, tax\n"+slow+notedTest("quick", "assert tax.rate() == 21"))
	s.want(s.run(stop), "failed test_quick:new")
}

func TestANewTestThatNeedsItsNeighbourIsNotBlamed(t *testing.T) {
	tests := notedTest("slow", "open(os.environ['OUTSIDE'] + '/' + str(os.getpid()), 'w')") + notedTest("quick", "tax.rate()")
	s := newDividedShop(t, tests)
	stop := s.begin()
	s.Write("test_fee.py", "import os, tax\n"+tests+
		notedTest("new", "assert os.path.exists(os.environ['OUTSIDE'] + '/' + str(os.getpid()))"))
	s.want(s.run(stop), "passed")
	s.wantCalls("new quick slow")
}

func TestOnlyANarrowedRunIsRepeatedWithWholeFiles(t *testing.T) {
	const file = "test_fee.py"
	for _, ran := range [][]string{nil, {file}} {
		p := &plan{}
		p.only = map[string][]string{file: {"test_quick"}}
		failed := &trial{
			request:  runner.Request{Units: ran},
			failures: []*Failure{{Case: testreport.Case{Unit: file}, Origin: New}},
		}
		if again := p.undivide(t.Context(), &job{}, failed); again != (ran != nil) || !slices.Equal(p.queue, ran) {
			t.Errorf("after a run of the units %v: again = %v with the queue %v", ran, again, p.queue)
		}
	}
}
