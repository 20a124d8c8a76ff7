package runner

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/internal/proc"
	"pawl/internal/testkit"
	"pawl/internal/testreport"
)

// replayed reads a run that is not started: it writes the files, prints the output and fails.
func replayed(t *testing.T, s Suite, written files, output string) Result {
	t.Helper()
	inv, _ := s.Prepare(Request{KeepGoing: true}, testkit.TempDir(t))
	for name, content := range written {
		testkit.Write(t, filepath.Join(s.Dir, name), content)
	}
	_, _ = io.WriteString(inv, output)
	return inv.Finish(proc.Result{Code: 1})
}

// leftOver returns a project whose files were written an hour ago.
func leftOver(t *testing.T, f files) string {
	t.Helper()
	dir, then := f.tree(t), time.Now().Add(-time.Hour)
	for name := range f {
		testkit.Must(t, os.Chtimes(filepath.Join(dir, name), then, then))
	}
	return dir
}

// As Surefire 2.22 wrote it, less its properties.
const cartReport = `<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.CartTest" time="1.496" tests="2" errors="0" skipped="0" failures="1">
  <testcase name="adds" classname="shop.CartTest" time="0.016"/>
  <testcase name="total" classname="shop.CartTest" time="0.073">
    <failure message="expected:&lt;20&gt; but was:&lt;25&gt;" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: expected:<20> but was:<25>
	at shop.CartTest.total(CartTest.java:9)
]]></failure>
  </testcase>
</testsuite>`

func TestOnlyAReportThatTheRunWroteCounts(t *testing.T) {
	total, other := []string{"shop.CartTest > total"}, strings.ReplaceAll(cartReport, "total", "stale")
	for name, c := range map[string]struct {
		junit        string
		old, written files
		want         []string
		doubted      bool
	}{
		"new":            {"r.xml", nil, files{"r.xml": cartReport}, total, false},
		"the same again": {"r.xml", files{"r.xml": cartReport}, files{"r.xml": cartReport}, total, false},
		"stale":          {"r.xml", files{"r.xml": cartReport}, nil, nil, true},
		"missing":        {"r.xml", nil, nil, nil, true},
		"cut off":        {"r.xml", nil, files{"r.xml": cartReport[:len(cartReport)-5]}, total, true},
		"a folder":       {"out", files{"out/a.xml": other}, files{"out/b/c.xml": cartReport}, total, false},
		"a pattern":      {`out\*.xml`, files{"out/a.xml": other}, files{"out/b.xml": cartReport}, total, false},
		"in ASCII":       {"r.xml", nil, files{"r.xml": "\ufeff" + strings.Replace(cartReport, "UTF-8", "us-ascii", 1)}, total, false},
	} {
		s := Of(leftOver(t, c.old), "./suite")
		s.JUnit = c.junit
		r := replayed(t, s, c.written, "not ok 1 - total\n1..1\n")
		if !slices.Equal(failedNames(r), c.want) || c.doubted != (r.Report.Doubt != "") || r.Outcome != Failed {
			t.Errorf("%s: %s", name, describe(r))
		}
	}
}

func TestAKnownRunnerIsReadWithoutItsReport(t *testing.T) {
	tests := []testreport.Case{{ID: testreport.ID{Suite: "ctest", Name: "adds"}}}
	for command, narrows := range map[string]bool{"ctest": true, "ctest >log": false, "./suite": false} {
		s := Of(files{}.tree(t), command)
		s.JUnit = "r.xml"
		if _, ok := s.Prepare(Request{Tests: tests}, ""); ok != narrows {
			t.Errorf("%s can be narrowed: %v", command, ok)
		}
	}
}

func TestBuildToolsAreReadFromFreshReports(t *testing.T) {
	const (
		surefire     = "core/target/surefire-reports/TEST-shop.CartTest.xml"
		results      = "core/build/test-results/test/TEST-shop.CartTest.xml"
		mavenFailed  = "[\x1b[1;31mERROR\x1b[m] Failed to execute goal org.apache.maven.plugins:maven-surefire-plugin:2.22.3:test (default-test) on project shop: There are test failures.\n"
		gradleFailed = "* What went wrong:\nExecution failed for task ':core:test'.\n> There were failing tests. See the report at: file:///index.html\n\n"
	)
	for name, c := range map[string]struct {
		command, report, output string
		doubted                 bool
	}{
		"maven":            {"mvn test", surefire, mavenFailed, false},
		"a skipped module": {"mvn test", surefire, "[INFO] web .......... SKIPPED\n" + mavenFailed, true},
		"a crashed fork":   {"mvn test", surefire, mavenFailed + "[ERROR] Crashed tests:\n", true},
		"later goals":      {"mvn -B verify", surefire, mavenFailed, true},
		"gradle":           {"gradle test", results, gradleFailed, false},
		"another task":     {"gradle check", results, gradleFailed + "* What went wrong:\nExecution failed for task ':lint'.\n> No.\n", true},
	} {
		dir := leftOver(t, files{
			strings.Replace(c.report, "Cart", "Old", 1): strings.ReplaceAll(cartReport, "Cart", "Old"),
			"core/src/test/java/shop/CartTest.java":     "",
		})
		r := replayed(t, Of(dir, c.command), files{c.report: cartReport}, c.output)
		want := " core: shop.CartTest > total [core] core/src/test/java/shop/CartTest.java:9: java.lang.AssertionError"
		if !strings.Contains(describe(r), want) || r.Report.Total != 2 || c.doubted != (r.Report.Doubt != "") {
			t.Errorf("%s: %s", name, describe(r))
		}
	}
}
