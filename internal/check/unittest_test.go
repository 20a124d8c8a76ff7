package check

import (
	"os/exec"
	"testing"
	"time"
)

// notedClass is a class of one test, which notes each of its runs outside the work tree.
func notedClass(name, body string) string {
	return "class " + name + "(unittest.TestCase):\n    def test(self):\n" +
		"        print('" + name + "', file=open(os.environ['OUTSIDE'] + '/calls', 'a'))\n        " + body + "\n"
}

const unittestImports = "import os, unittest, fee, tax\n"

// newUnittestShop returns a shop that has passed, with a test of each module and the given files.
func newUnittestShop(t *testing.T, more files) *shop {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("Python is not installed")
	}
	s := newShop(t, "")
	s.Write(".gitignore", "__pycache__\n")
	s.Write("fee.py", "def rate():\n    return 5\n")
	s.setTax("20")
	s.Write("tests/__init__.py", "")
	s.Write("tests/test_fee.py", unittestImports+notedClass("Fee", "assert fee.rate() == 5"))
	s.Write("tests/test_tax.py", unittestImports+notedClass("Tax", "assert tax.rate() < 30"))
	s.writeAll(more)
	s.configure(`"command": "python3 -m unittest"`)
	s.want(s.run(Executor{}), "passed")
	return s
}

func TestUnittestRunsOnlyTheReachedFiles(t *testing.T) {
	s := newUnittestShop(t, nil)
	s.wantCalls("Fee Tax")
	stop := s.begin()
	s.setTax("21")
	s.want(s.run(stop), "passed")
	s.wantCalls("Tax")
	stop = s.begin()
	s.setTax("315")
	s.want(s.run(stop), "failed test:new")
}

func TestUnittestRunsOnlyTheReachedClassesOfASlowFile(t *testing.T) {
	s := newUnittestShop(t, files{
		"tests/test_fee.py": unittestImports + notedClass("Fee", "fee.rate()") + notedClass("Sum", "tax.rate()"),
	})
	s.pretendItTook(time.Minute)
	s.wantCalls("Fee Sum Tax")
	stop := s.begin()
	s.setTax("21")
	s.want(s.run(stop), "passed")
	s.wantCalls("Sum Tax")
}

func TestUnittestAlwaysRunsDoctests(t *testing.T) {
	s := newUnittestShop(t, files{
		"README.md": ">>> import tax\n>>> tax.rate()\n20\n",
		"tests/test_docs.py": "import doctest\ndef load_tests(loader, tests, pattern):\n" +
			"    tests.addTests(doctest.DocFileSuite('../README.md'))\n    return tests\n",
	})
	s.wantCalls("Fee Tax")
	stop := s.begin()
	s.setTax("10 + 10")
	s.want(s.run(stop), "passed")
	s.wantCalls("Tax")
	for _, edit := range []files{{"README.md": ">>> 1\n2\n"}, {"tax.py": "def rate():\n    return 21\n"}} {
		s.writeAll(files{"README.md": ">>> import tax\n>>> tax.rate()\n20\n"})
		stop = s.begin()
		s.writeAll(edit)
		if report := s.run(stop); report[0].Outcome != Failed {
			t.Errorf("after %v, want the doctest to fail:\n%s", edit, report.Text())
		}
	}
}

func TestUnittestRunsAClassThatATestFileBeginsToImport(t *testing.T) {
	s := newUnittestShop(t, files{"tests/base.py": unittestImports + notedClass("Base", "self.fail()")})
	stop := s.begin()
	s.Write("tests/test_tax.py", "from tests.base import Base\n"+unittestImports+notedClass("Tax", "tax.rate()"))
	s.want(s.run(stop), "failed test:new")
}

func TestUnittestRunsEverythingWhereClassesAreMadeElsewhere(t *testing.T) {
	s := newUnittestShop(t, files{
		"tests/maker.py": "import unittest\ndef case(rate):\n" +
			"    return type('Made', (unittest.TestCase,), {'test': lambda self: self.assertEqual(rate(), 20)})\n",
		"tests/test_made.py": "import tax\nfrom tests.maker import case\nMade = case(tax.rate)\n",
	})
	stop := s.begin()
	s.setTax("21")
	s.want(s.run(stop), "failed test:new")
}

func TestUnittestTakesNoFileOutsideItsSearchForATest(t *testing.T) {
	s := newUnittestShop(t, files{
		"plugin.py": "RATE = 1\n", "live/test_live.py": "import plugin\n" + unittestImports + notedClass("Live", "plugin.RATE"),
	})
	s.wantCalls("Fee Tax")
	stop := s.begin()
	s.Write("plugin.py", "RATE = 22\n")
	s.want(s.run(stop), "passed")
	s.wantCalls("Fee Tax")
}

func TestUnittestSelectsThroughARecipeAndBesideAnOldImportError(t *testing.T) {
	s := newUnittestShop(t, files{
		"Makefile":            "test:\n\tpython3 -m unittest\n",
		"tests/test_other.py": unittestImports + notedClass("Other", "print('loaded (shop.fee)', fee.rate())"),
	})
	s.configure(`"command": "make test"`)
	s.addBrokenUnit(files{"tests/test_old.py": "import fee, gone\n"})
	s.wantCalls("Fee Other Tax")
	stop := s.begin()
	s.setTax("21")
	s.wantOnlyOld(stop, "can reach")
	s.wantCalls("Tax")
}
