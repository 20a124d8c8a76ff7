package check

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"pawl/internal/testkit"
)

// newPytestShop returns a shop with a test of each module, in which the first does what it is given.
func newPytestShop(t *testing.T, feeTest, taxTest string) *shop {
	if exec.Command("pytest", "--version").Run() != nil {
		t.Skip("pytest is not installed")
	}
	s := newShop(t, "")
	s.Write(".gitignore", "__pycache__\n.pytest_cache\n")
	s.Write("fee.py", "")
	s.setTax("20")
	s.Write("test_fee.py", "import os, fee, tax\ndef test_fee():\n    "+feeTest+"\n")
	s.Write("test_other.py", "import fee\ndef test_other():\n    pass\n")
	s.Write("test_tax.py", "import os, tax\ndef test_tax():\n    assert tax.rate() == 20\n    "+taxTest+"\n")
	s.configure(`"command": "pytest -q"`)
	s.want(s.run(Executor{}), "passed")
	return s
}

func (s *shop) setTax(rate string) {
	s.Write("tax.py", fmt.Sprintf("def rate():\n    return %s\n", rate))
}

func TestATestThatNeedsItsNeighboursIsNotBlamed(t *testing.T) {
	s := newPytestShop(t, "os.environ['READY'] = '1'", "assert os.environ['READY']")
	s.pretendItTook(time.Minute)
	stop := s.begin()
	s.setTax("10 + 10")
	s.want(s.run(stop), "passed")
	s.setTax("315")
	s.want(s.run(stop), "failed test_tax:new")
}

func TestNorIsAFileThatLoadsOnlyAfterAnother(t *testing.T) {
	s := newPytestShop(t, "pass\nos.environ['READY'] = '1'", "pass\nos.environ['READY']")
	stop := s.begin()
	s.setTax("10 + 10")
	s.want(s.run(stop), "passed")
}

func TestNorIsOneThatANewOrderSpoils(t *testing.T) {
	s := newPytestShop(t, "assert tax.rate() and 'SPOILT' not in os.environ", "os.environ['SPOILT'] = '1'")
	stop := s.begin()
	s.setTax("10 + 10")
	s.want(s.run(stop), "passed")
	if p := s.project(); !Configured(p)[0].Memory(p).OrderMatters {
		t.Error("pawl should keep to the usual order from now on")
	}
}

func TestAFailureFromBetweenTurnsDoesNotMakeTheOrderMatter(t *testing.T) {
	s := newPytestShop(t, "pass", "pass")
	s.setTax("315")
	stop := s.begin()
	s.setTax("300 + 15")
	s.want(s.run(stop), "passed test_tax:old")
	if p := s.project(); Configured(p)[0].Memory(p).OrderMatters {
		t.Error("the test fails in any order")
	}
}

func TestAFailureThatPassedAloneAtTheStartNeedsNoWholeRun(t *testing.T) {
	s := newPytestShop(t, "pass", "pass")
	s.pretendItTook(time.Minute)
	stop := s.begin()
	s.setTax("315")
	report := s.run(stop)
	if s.want(report, "failed test_tax:new"); !report[0].Subset {
		t.Error("the whole suite ran")
	}
}

func TestAQuickEditOfTheSameSizeIsNotHiddenByPythonsCache(t *testing.T) {
	s := newPytestShop(t, "pass", "pass")
	stop := s.begin()
	// Both versions and the compiled copy of the first date from one second.
	second := time.Now().Add(-time.Minute).Truncate(time.Second)
	setTime := func(path string, ms time.Duration) {
		testkit.Must(t, os.Chtimes(path, second, second.Add(ms*time.Millisecond)))
	}
	setTime(s.Path("tax.py"), 100)
	s.run(Executor{Force: true})
	compiled, _ := filepath.Glob(s.Path("__pycache__/tax.*"))
	setTime(compiled[0], 200)
	s.setTax("25")
	setTime(s.Path("tax.py"), 300)
	s.want(s.run(stop), "failed test_tax:new")
}

func TestSlowFilesThatAChangeReachesShareOneProcess(t *testing.T) {
	s := newPytestShop(t, "pass", "pass")
	s.Write("fee.py", "CART = []\n")
	s.Write("test_fee.py", "import fee\ndef test_fee():\n    pass\n")
	s.Write("test_tax.py", "import fee, tax\ndef test_tax():\n    tax.add(fee.CART)\n")
	s.Write("test_vat.py", "import fee, tax\ndef test_vat():\n    assert tax.rate() and not fee.CART\n")
	const source = "def rate():\n    return %s\ndef add(cart):\n    %s\n"
	s.Write("tax.py", fmt.Sprintf(source, "20", "pass"))
	s.want(s.run(Executor{}), "passed")
	run := Runs(s.project())[0]
	run.DurationMs = 9000
	for i := range run.Report().Cases {
		run.Report().Cases[i].DurationMs = 3000
	}
	testkit.Must(t, saveRuns(run.folder, []*Run{run}))
	stop := s.begin()
	s.Write("tax.py", fmt.Sprintf(source, "10 + 10", "cart.append(1)"))
	if report := s.run(stop); !report.Failed() {
		t.Errorf("the verdict is %q, want a failure", verdictOf(report))
	}
}

func TestStateThatAChangeLeavesInAnArgumentSpoilsALaterTest(t *testing.T) {
	// The spoilt test would run first in one case, and be left out in the other.
	for spoilt, check := range map[string]string{"test_tax": "tax.rate() and not fee.CART", "test_vat": "not fee.CART"} {
		t.Run(spoilt, func(t *testing.T) {
			s := newPytestShop(t, "pass", "pass")
			s.Write("fee.py", "CART = []\n")
			s.Write("test_fee.py", "import fee, tax\ndef test_fee():\n    tax.add(fee.CART)\n")
			s.Write(spoilt+".py", "import fee, tax\ndef "+spoilt+"():\n    assert "+check+"\n")
			const source = "def rate():\n    return %s\ndef add(cart):\n    %s\n"
			s.Write("tax.py", fmt.Sprintf(source, "20", "pass"))
			s.want(s.run(Executor{}), "passed")
			s.pretendItTook(time.Minute)
			stop := s.begin()
			s.Write("tax.py", fmt.Sprintf(source, "10 + 10", "cart.append(1)"))
			s.want(s.run(stop), "failed "+spoilt+":new")
		})
	}
}
