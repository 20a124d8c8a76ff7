package testreport

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestJUnitCasesKeepTheirSuitesAndStatus(t *testing.T) {
	const report = `<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="shop">
  <testsuite name="cart"><testcase classname="Cart" name="adds" time="1.5"/></testsuite>
  <testcase name="refunds" file="a.rb" line="3"><failure message="want 5">got &lt;4&gt;</failure></testcase>
  <testcase name="later"><skipped/></testcase>
  <testcase name="loads"><error message="no db">no db: refused</error></testcase>
</testsuite></testsuites>`
	var got []string
	err := ReadJUnit(strings.NewReader(report), func(c JUnitCase) {
		e := c.Entry()
		got = append(got, fmt.Sprintf("%v %s %s %s:%d %dms %q",
			c.Suites, e.Name, e.Status, e.File, e.Line, e.DurationMs, e.Message.String()))
	})
	want := []string{
		`[shop cart] Cart > adds passed :0 1500ms ""`,
		`[shop] refunds failed a.rb:3 0ms "want 5\ngot <4>"`,
		`[shop] later skipped :0 0ms ""`,
		`[shop] loads failed :0 0ms "no db: refused"`,
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, broken := range []string{"", "<html></html>", report[:len(report)/2]} {
		if ReadJUnit(strings.NewReader(broken), func(JUnitCase) {}) == nil {
			t.Errorf("%.20q was taken for a whole report", broken)
		}
	}
}

func TestTAPPoints(t *testing.T) {
	const output = `ok before anything says that this is TAP
1..3
# Subtest: cart
    not ok 1 - adds \#1
      ---
      message: |-
        want 5
          got 4
      ...
not ok 1 - cart
# (in a.bats, line 2)
not ok 2 later # TODO
ok 3 taxes`
	var got []string
	tap := TAP{Point: func(p *TAPPoint) {
		e := p.Entry()
		got = append(got, fmt.Sprintf("%s %s %q", e.Status, e.Name, e.Message.String()))
	}}
	for line := range strings.SplitSeq(output, "\n") {
		tap.Read(line)
	}
	tap.End()
	want := []string{
		`failed cart > adds #1 "want 5\n  got 4"`, `failed cart "(in a.bats, line 2)"`,
		`skipped later ""`, `passed taxes ""`,
	}
	if !slices.Equal(got, want) || tap.Planned != 3 || tap.Seen != 3 {
		t.Errorf("got %q, with %d of %d", got, tap.Seen, tap.Planned)
	}
}
