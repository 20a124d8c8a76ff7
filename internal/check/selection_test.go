package check

import (
	"slices"
	"strings"
	"testing"

	"pawl/internal/testreport"
)

// wantOnlyOld checks that a stop found nothing but the old error, and for which reason it ran what it did.
func (s *shop) wantOnlyOld(stop Executor, why string) {
	s.t.Helper()
	report := s.run(stop)
	s.want(report, "not-run hidden-by-old-failure error:old")
	if !strings.Contains(report[0].Selection, why) {
		s.t.Errorf("the selection was %q, want %q", report[0].Selection, why)
	}
}

// addBrokenUnit makes a shop's last full run one in which the given files do not load.
func (s *shop) addBrokenUnit(broken files) {
	s.t.Helper()
	s.writeAll(broken)
	s.Commit()
	s.want(s.run(Executor{}), "failed error:unknown")
}

func TestSelectionBuildsOnARunWithAGoPackageThatDoesNotVet(t *testing.T) {
	s := newSlowGoShop(t, wantsFee, wantsTax)
	const test = "package old\n\nimport \"testing\"\n\nfunc TestOld(t *testing.T) { t.Errorf(\"%d\", \"text\") }\n"
	s.addBrokenUnit(files{
		"old/old_test.go":   test,
		"cart/cart_test.go": "package cart\n\nimport \"testing\"\n\nfunc TestCart(*testing.T) {}\n",
	})
	s.wantCalls("Quick Slow")
	for _, line := range []string{"_ = 1", "_ = 2"} {
		stop := s.begin()
		s.Write("cart/cart_test.go", "package cart\n\nimport \"testing\"\n\nfunc TestCart(*testing.T) { "+line+" }\n")
		s.wantOnlyOld(stop, "can reach 1 of 3 packages")
		stop = s.begin()
		s.Write("README.md", line)
		s.wantOnlyOld(stop, "no test reads README.md")
		s.wantCalls("")
	}

	stop := s.begin()
	s.setGoRates("315", "5")
	s.want(s.run(stop), "failed TestQuick:new error:old")
	s.setGoRates("20", "5")
	s.Write("old/old_test.go", strings.Replace(test, "%d", "%s", 1))
	s.want(s.run(stop), "failed TestOld:unknown")
}

func TestSelectionBuildsOnARunWithAPytestFileThatDoesNotLoad(t *testing.T) {
	s := newPytestShop(t, "pass", "pass")
	s.addBrokenUnit(files{"test_old.py": "import fee\nfee.gone\n"})
	stop := s.begin()
	s.setTax("10 + 10")
	s.wantOnlyOld(stop, "can reach 1 of 4 test files")
	stop = s.begin()
	s.setTax("315")
	s.want(s.run(stop), "failed test_tax:new error:old")
	s.setTax("20")
	s.Write("fee.py", "gone = 1\n")
	s.want(s.run(stop), "passed")
}

func TestSelectionBuildsOnARunWithAScriptThatDoesNotLoad(t *testing.T) {
	s := newNodeShop(t, noted("tax", "20"), noted("fee", "20"))
	s.addBrokenUnit(files{"old.test.js": "throw new Error('old')\n"})
	s.wantCalls("fee tax")
	stop := s.begin()
	s.setRate("tax", noted("tax", "10 + 10"))
	s.wantOnlyOld(stop, "can reach")
	s.wantCalls("tax")
}

func TestAFileThatFailsToLoadOnlyBesideAnotherStaysBroken(t *testing.T) {
	s := newPytestShop(t, "pass", "pass")
	stop := s.begin()
	for _, comment := range []string{"", "# A second try.\n"} {
		s.Write("unit/test_tax.py", comment+"import fee\ndef test_fee():\n    pass\n")
		s.want(s.run(stop), "failed error:new")
	}
}

func TestAHelperThatDeclaresTestsHidesNoFile(t *testing.T) {
	s := newNodeShop(t, "20", "20")
	s.writeAll(files{
		"lib/contract.js":  "module.exports = (f) => require('node:test')('low', () => require('node:assert').ok(f() < 30));\n",
		"test/low.test.js": "require('../lib/contract')(require('../lib/tax'));\n",
		"test/tax.test.js": "require('node:test')('tax', () => { require('../lib/tax')() });\n",
	})
	s.want(s.run(Executor{}), "passed")
	stop := s.begin()
	s.setRate("tax", "315")
	s.want(s.run(stop), "failed low:new")
}

func TestFilesWithTestsOfOneNameAreFound(t *testing.T) {
	in := func(unit, name string) testreport.Case {
		return testreport.Case{ID: testreport.ID{Suite: "mocha", Name: name}, Unit: unit}
	}
	report := &testreport.Report{Cases: []testreport.Case{
		in("a.js", "lists"), in("b.js", "adds"), in("b.js", "adds #2"), in("c.js", "lists #2"),
	}}
	if got := withNamesakes(report); !slices.Equal(got, []string{"a.js", "c.js"}) {
		t.Errorf("got %q, want the two files that have a test called lists", got)
	}
}

func TestANarrowedScriptKnowsItsPackage(t *testing.T) {
	s := newNodeShop(t, "Number(process.env.npm_package_version.split('.')[0])", "20")
	s.Write("package.json", `{"private": true, "workspaces": ["test"], "scripts": {"test": "npm test --workspaces"}}`)
	s.Write("test/package.json", `{"name": "shop", "version": "20.0.0", "scripts": {"test": "node --test"}}`)
	s.configure(`"command": "npm test"`)
	s.want(s.run(Executor{}), "passed")
	stop := s.begin()
	s.setRate("tax", "parseInt(process.env.npm_package_version)")
	if report := s.run(stop); verdictOf(report) != "passed" || !report[0].Subset {
		t.Errorf("want a pass of a part of the tests: %s\n%s", report[0].Selection, report.Text())
	}
}
