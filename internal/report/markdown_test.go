package report

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pawl/internal/check"
	"pawl/internal/journal"
	"pawl/internal/parallel"
	"pawl/internal/testkit"
	"pawl/internal/workflow"
)

// outsideCode returns what a CommonMark reader would not take for code: the page without its
// fenced blocks and code spans.
func outsideCode(page string) string {
	var live strings.Builder
	fence := ""
	for line := range strings.Lines(page) {
		trimmed := strings.TrimSpace(line)
		onlyBackticks := len(trimmed) >= 3 && strings.Trim(trimmed, "`") == ""
		switch {
		case fence == "" && onlyBackticks:
			fence = trimmed
		case fence == "":
			live.WriteString(withoutSpans(line))
		case onlyBackticks && len(trimmed) >= len(fence):
			fence = ""
		case !strings.HasPrefix(line, "  "): // It ends the list item, and with it the block.
			live.WriteString(line)
		}
	}
	return live.String()
}

func withoutSpans(line string) (live string) {
	open, span := 0, ""
	for line != "" {
		rest := strings.TrimLeft(line, "`")
		switch run := len(line) - len(rest); {
		case run > 0 && open == 0:
			open = run
		case run > 0 && run == open:
			open, span = 0, ""
		case run == 0 && open == 0:
			live, rest = live+line[:1], line[1:]
		case run == 0:
			span, rest = span+line[:1], line[1:]
		}
		line = rest
	}
	return live + span // A span that is never closed is not code.
}

func TestOutsideTextStaysText(t *testing.T) {
	pieces := []string{
		"`", "``", "```", "\n", "\n\n", "\r", " ", "\\", "\x1b[2J", strings.Repeat("@", 2*maxLine),
		"@all", "<img src=x>", "![a](b)",
	}
	testkit.Property(t, 300, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(t, "pieces"), "")
		record := &workflow.Evidence{Summary: s}
		r := Report{
			Scope: Scope{Branch: s, Parent: s},
			Needs: []Need{{Title: "A need", Subjects: []string{s, s}, Detail: s, Command: s}},
			Workflows: []Workflow{{
				Goal: s, Source: s, Plan: s, Node: s, Approval: &workflow.Approval{By: s},
				Evidence: []workflow.Standing{{Kind: s, Record: record, Grade: workflow.Stale}},
			}},
			Files: []string{s}, Commits: []Commit{{"abc", s}}, Checks: []Check{{Name: s}},
			Plan:   &parallel.Board{Goal: s, Workers: []parallel.Row{{ID: s, Summary: s}}},
			Denied: []journal.Entry{{Subject: s, Code: s}},
		}
		page := r.Markdown()
		live := outsideCode(page)
		if strings.ContainsAny(live, "@<![") || !strings.Contains(live, "## Denied") {
			t.Fatalf("this is live:\n%s\nin:\n%s", live, page)
		}
		if strings.ContainsAny(page, "\x1b\r") {
			t.Fatalf("a control character reaches the terminal: %q", page)
		}
	})
}

func TestManyOfOneKindCrowdOutNoOther(t *testing.T) {
	r := Report{}
	for i := range 200 {
		subject := strings.Repeat("x", i+1)
		r.Needs = append(r.Needs, Need{Kind: ChangedTests, Title: "Changed", Detail: subject})
		r.Files, r.Commits = append(r.Files, subject), append(r.Commits, Commit{"abc", subject})
		r.Denied = append(r.Denied, journal.Entry{Subject: subject})
	}
	r.Needs = append(r.Needs, Need{Kind: LostFiles, Title: "Lost"})
	if page := r.Markdown(); strings.Count(page, "\n") > 40 || !strings.Contains(page, "**Lost**") {
		t.Errorf("got:\n%s", page)
	}
}

func TestNoResultReadsBetterThanItIs(t *testing.T) {
	for want, c := range map[string]Check{
		"passed 3 tests on the present content":        {Outcome: check.Passed, Passed: 3, Current: true},
		"passed **on content that has changed since**": {Outcome: check.Passed, Snapshot: "old"},
		"passed on unknown content":                    {Outcome: check.Passed},
		"present content, running only part of it":     {Outcome: check.Passed, Current: true, Scope: check.Partial},
		"**failed** in `TestTax`":                      {Outcome: check.Failed, Passed: 3, Failed: []string{"TestTax"}},
		"**gave no result**: `it timed out`":           {Outcome: check.NotRun, Passed: 3, Why: "it timed out"},
	} {
		if got := c.markdown(); !strings.Contains(got, want) {
			t.Errorf("%+v reads %q, want %q in it", c, got, want)
		}
	}
}

func TestACutTextSaysWhereTheRestIs(t *testing.T) {
	for s, cut := range map[string]bool{
		strings.Repeat("x", maxBlock):             false,
		strings.Repeat("x", maxBlock+1):           true,
		strings.Repeat("line\n", maxBlockLines):   false,
		strings.Repeat("line\n", maxBlockLines+1): true,
	} {
		if got := strings.Contains(quoted(s), "report --json"); got != cut {
			t.Errorf("for %d bytes, it points to the rest: %v", len(s), got)
		}
	}
}
