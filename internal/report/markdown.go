package report

import (
	"fmt"
	"slices"
	"strings"

	"pawl/internal/check"
	"pawl/internal/journal"
	"pawl/internal/text"
	"pawl/internal/workflow"
)

// These limits keep an ordinary night to one screen. The JSON form has everything.
const (
	maxLine       = 300
	maxBlock      = 2000
	maxBlockLines = 20
	maxFiles      = 12
	maxListed     = 5
)

// code returns a short outside text as a code span. There it cannot become a link, an image, HTML
// or a mention, and it needs no backslashes, which would spoil it for a terminal.
func code(s string) string { return span(text.Clip(text.Line(text.Squeeze(s)), maxLine)) }

func span(line string) string {
	fence := backticksFor(line, 1)
	if line == "" || strings.HasPrefix(line, "`") || strings.HasSuffix(line, "`") {
		line = " " + line + " "
	}
	return fence + line + fence
}

// quoted returns a longer outside text to end a list item with: a code span if it is one line,
// and otherwise a code block within the item. If it has to be cut, it says where the rest is.
func quoted(s string) string {
	s = strings.TrimSpace(text.Clean(s))
	lines := strings.Split(text.Clip(s, maxBlock), "\n")
	lines = lines[:min(len(lines), maxBlockLines)]
	rest := ""
	if strings.Join(lines, "\n") != s {
		rest = "\n  For the rest: " + code(pawl("report --json"))
	}
	if len(lines) == 1 {
		return " " + span(lines[0]) + rest
	}
	fence := []string{backticksFor(s, 3)}
	return "\n  " + strings.Join(slices.Concat(fence, lines, fence), "\n  ") + rest
}

// backticksFor returns a run of at least that many backticks, longer than any in s.
func backticksFor(s string, least int) string {
	longest := 0
	for _, run := range strings.FieldsFunc(s, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return strings.Repeat("`", max(least, longest+1))
}

// codes lists the first few of some outside texts on one line.
func codes(items []string, most int) string {
	spans := make([]string, len(items))
	for i, item := range items {
		spans[i] = code(item)
	}
	return text.List(spans, most)
}

// page is Markdown being written.
type page struct{ strings.Builder }

func (p *page) heading(format string, args ...any) {
	fmt.Fprintf(p, "\n## "+format+"\n\n", args...)
}

func (p *page) item(format string, args ...any) { fmt.Fprintf(p, "- "+format+"\n", args...) }

// items writes the first few lines of a list, and counts the rest.
func (p *page) items(lines []string) {
	for _, line := range lines[:min(len(lines), maxListed)] {
		p.item("%s", line)
	}
	if more := len(lines) - maxListed; more > 0 {
		p.item("And %d more: %s", more, code(pawl("report --json")))
	}
}

// Markdown returns the report for a terminal or a pull request.
func (r *Report) Markdown() string {
	p := &page{}
	fmt.Fprintf(p, "# Report on %s\n", r.Scope.title())
	p.heading("Needs you")
	if len(r.Needs) == 0 {
		p.WriteString("Nothing.\n")
	}
	p.needs(r.Needs)
	if len(r.Read) > 0 {
		p.heading("Marked as read")
		p.needs(r.Read)
	}
	for _, w := range r.Workflows {
		p.workflow(w)
	}
	p.plan(r)
	p.changes(r)
	p.checks(r)
	p.denials(r.Denied)
	return p.String()
}

func (s Scope) title() string {
	if s.Parent != "" {
		return fmt.Sprintf("branch %s, against %s", code(s.Branch), code(s.Parent))
	}
	title := "the work"
	if s.Branch != "" {
		title = "branch " + code(s.Branch)
	} else if s.Session != "" {
		title = "session " + code(s.Session)
	}
	if !s.Since.IsZero() {
		title += " since " + s.Since.Local().Format("Mon 2 Jan 15:04")
	}
	return title
}

// needs writes the list kind by kind, so that many of one kind cannot crowd out another.
func (p *page) needs(needs []Need) {
	var lines []string
	for i, n := range needs {
		line := "**" + n.Title + "**"
		if len(n.Subjects) > 0 {
			line += ": " + codes(n.Subjects, maxFiles)
		}
		switch {
		case n.Detail != "" && n.AgentsWord:
			line += ". The agent says:" + quoted(n.Detail)
		case n.Detail != "" && len(n.Subjects) > 0:
			line += "," + quoted(n.Detail)
		case n.Detail != "":
			line += ":" + quoted(n.Detail)
		}
		if n.Command != "" {
			line += "\n  Next: " + code(n.Command)
		}
		lines = append(lines, line)
		if i == len(needs)-1 || needs[i+1].Kind != n.Kind {
			p.items(lines)
			lines = nil
		}
	}
}

func (p *page) workflow(w Workflow) {
	if w.Status == workflow.Completed {
		p.heading("Workflow: completed")
	} else {
		p.heading("Workflow: %s at %s", w.Status, code(w.Node))
	}
	p.item("Goal, in the agent's words:%s", quoted(w.Goal))
	if w.Source != "" {
		p.item("Source, in the agent's words: %s", code(w.Source))
	}
	approval := "not approved"
	if w.Approval != nil {
		approval = "with an approval recorded for " + code(w.Approval.By)
	}
	if w.Plan != "" {
		p.item("Plan, in the agent's words, %s:%s", approval, quoted(w.Plan))
	}
	var claimed []string
	for _, st := range w.Evidence {
		switch {
		case st.Run() != nil:
			p.item("pawl ran %s for %s: %s", code(st.Command()), code(st.Kind), describeRun(st))
		case st.Record == nil, st.Grade == workflow.Waived:
		case st.Kind == "plan", st.Kind == "approval":
		case st.Grade != workflow.Recorded, slices.Contains(worthQuoting, st.Kind):
			p.item("%s, on the agent's word%s: %s",
				code(st.Kind), qualifier(st.Grade), code(st.Record.Summary))
		default:
			claimed = append(claimed, st.Kind)
		}
	}
	if len(claimed) > 0 {
		p.item("Also on the agent's word: %s", codes(claimed, maxFiles))
	}
}

// worthQuoting lists the kinds of evidence whose summaries a reviewer wants to read.
var worthQuoting = []string{
	"change", "acceptance", "code-review", "security-review", "pull-request",
}

func qualifier(grade workflow.Grade) string {
	switch grade {
	case workflow.Recorded:
		return ""
	case workflow.Stale:
		return ", **of code that has changed since**"
	}
	return ", " + string(grade)
}

func describeRun(st workflow.Standing) string {
	outcome := "passed"
	if excused := st.Run().Excused; excused != "" {
		outcome = "passed, but for " + code(excused)
	}
	switch {
	case st.Grade == workflow.Red:
		return "red before the change"
	case st.Grade == workflow.Failing:
		return "**failed**"
	case st.Grade == workflow.Stale:
		return outcome + ", **on content that has changed since**"
	case st.JudgesContent():
		return outcome + ", on the present content"
	}
	return outcome
}

func (p *page) plan(r *Report) {
	if r.Plan == nil {
		return
	}
	if r.Plan.Finished {
		p.heading("Parallel run: finished")
	} else {
		p.heading("Parallel run: unfinished")
	}
	p.item("Goal, in the agent's words:%s", quoted(r.Plan.Goal))
	for _, w := range r.Plan.Workers {
		line := fmt.Sprintf("Worker %s: %s", code(w.ID), code(string(w.Status)))
		if w.Commit != "" {
			line += " as " + code(w.Commit[:min(len(w.Commit), 7)])
		}
		if w.Attempts > 1 {
			line += ", in " + text.Count(w.Attempts, "attempt")
		}
		if w.Summary != "" {
			line += ". It says: " + code(w.Summary)
		}
		p.item("%s", line)
	}
	var grants []string
	for _, lock := range r.Plan.Grants {
		line := fmt.Sprintf("Granted %s to %s", codes(lock.Paths, maxListed), code(lock.Worker))
		if lock.Planned {
			line += ", by the plan"
		}
		grants = append(grants, line)
	}
	p.items(grants)
}

func (p *page) changes(r *Report) {
	p.heading("Changes")
	if len(r.Files)+len(r.Commits) == 0 {
		p.WriteString("None.\n")
	}
	if len(r.Files) > 0 {
		p.item("%s: %s", text.Count(len(r.Files), "file"), codes(r.Files, maxFiles))
	}
	var commits []string
	for _, c := range r.Commits {
		commits = append(commits, "Commit "+c.ID+" "+code(c.Subject))
	}
	p.items(commits)
}

func (p *page) checks(r *Report) {
	p.heading("Checks")
	var lines []string
	for _, c := range r.Checks {
		lines = append(lines, c.markdown())
	}
	if r.Plan != nil {
		for _, w := range r.Plan.Workers {
			if len(w.MergeChecks) > 0 {
				lines = append(lines,
					codes(w.MergeChecks, maxListed)+" passed on the merge of "+code(w.ID))
			}
		}
	}
	if len(lines) == 0 {
		p.WriteString("pawl saw none run.\n")
	}
	for _, line := range lines {
		p.item("%s", line)
	}
	for _, notice := range r.Excused {
		p.item("Not held against the agent:%s", quoted(strings.TrimPrefix(notice, "pawl: ")))
	}
	if r.SentBack > 0 {
		p.item("The agent was sent back %s", text.Count(r.SentBack, "time"))
	}
}

func (c Check) markdown() string {
	line := code(c.Name)
	switch {
	case c.Outcome == check.NotRun:
		return line + " **gave no result**: " + code(c.Why)
	case c.Outcome == check.Passed && c.Passed > 0:
		line += " passed " + text.Count(c.Passed, "test")
	case c.Outcome == check.Passed:
		line += " passed"
	case len(c.Failed) > 0:
		line += " **failed** in " + codes(c.Failed, maxListed)
	default:
		line += " **failed**"
	}
	switch {
	case c.Current:
		line += " on the present content"
	case c.Snapshot == "":
		line += " on unknown content"
	default:
		line += " **on content that has changed since**"
	}
	switch c.Scope {
	case check.Reached:
		line += ", running what the change can reach"
	case check.Partial:
		line += ", running only part of it"
	}
	when := c.At.Local().Format("Mon 15:04")
	return fmt.Sprintf("%s (%s, %s)", line, when, text.Count(c.Runs, "run"))
}

func (p *page) denials(denied []journal.Entry) {
	if len(denied) == 0 {
		return
	}
	p.heading("Denied")
	var lines []string
	counts := map[string]int{}
	for _, e := range denied {
		line := code(e.Subject)
		if e.Code != "" {
			line += " (" + code(e.Code) + ")"
		}
		if e.Kind == journal.Ask {
			line += ", left to a person to allow"
		}
		if counts[line]++; counts[line] == 1 {
			lines = append(lines, line)
		}
	}
	for i, line := range lines {
		if counts[line] > 1 {
			lines[i] += ", " + text.Count(counts[line], "time")
		}
	}
	p.items(lines)
}
