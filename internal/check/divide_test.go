package check

import (
	"testing"
	"time"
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

func TestAFailureInADividedFileCountsWhenTheWholeSuiteFindsIt(t *testing.T) {
	const ready = "os.environ['OUTSIDE'] + '/' + str(os.getpid())"
	slow := notedTest("slow", "pass")
	s := newDividedShop(t, slow+notedTest("quick", "assert tax.rate() == 20"))
	// This one runs first, and fails in a narrowed run for want of its helper.
	s.Write("test_a_helper.py", "import os, fee\ndef test_helps():\n    open("+ready+", 'w')\n")
	s.Write("test_b_needy.py", "import os, tax\ndef test_needs():\n    tax.rate()\n    os.remove("+ready+")\n")
	s.want(s.run(Executor{}), "passed")
	s.pretendItTook(time.Minute)
	stop := s.begin()
	s.Write("test_b_needy.py", "import os, tax\ndef test_needs():\n    tax.rate() + 1\n    os.remove("+ready+")\n")
	s.Write("test_fee.py", "import os, tax\n"+slow+notedTest("quick", "assert tax.rate() == 21"))
	s.want(s.run(stop), "failed test_quick:new")
}
