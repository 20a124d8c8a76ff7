package runner

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pawl/internal/scan"
)

// This file takes apart a line that the agent runs: its commands, whether each one's exit code
// reaches the end of the line, and what the pipes let through of its output.

// maxElements is how many commands a line may have and still be taken for a run of the tests.
const maxElements = 20

// element is one command or pipeline in a line's list.
type element struct {
	plan *plan
	view view
	// piped says that the exit code is a later command's, and required that the line fails with it.
	piped, required bool
}

// view is what a line lets through of a command's output.
type view struct {
	// filtered says that some of it may be missing, and endLost that its last lines may be.
	filtered, endLost bool
	// headLines is the most lines that head lets through, or 0.
	headLines int
}

// mayWrite reports whether an element could change the project's files.
func (e element) mayWrite() bool {
	const readers = "echo printf true pwd ls cat date clear sleep head tail wc"
	return slices.ContainsFunc(e.plan.calls(), func(c call) bool {
		showsHistory := c.program() == "git" && len(c.words) > 1 &&
			scan.OneOf(c.words[1].text, "status diff log show")
		return e.view.endLost || !showsHistory && !scan.OneOf(c.program(), readers)
	})
}

// mayPrintSummary reports whether an element could print what looks like a runner's summary.
func (e element) mayPrintSummary() bool {
	return slices.ContainsFunc(e.plan.calls(), func(c call) bool {
		printsCounts := scan.OneOf(c.program(), "echo printf") &&
			strings.ContainsAny(spell(c.words), "0123456789$")
		return printsCounts || c.runsTests() || scan.OneOf(c.program(), "cat head tail")
	})
}

// readElements splits a line into the commands of its list. It fails for a line whose course it
// cannot follow, such as one with a loop.
func readElements(line, dir string) ([]element, bool) {
	statements, ok := parseLine(line)
	at := scope{dir: dir, wrap: func(text string) string { return text }}
	var elements []element
	pipefail := false
	for i, stmt := range statements {
		required := i == len(statements)-1
		either, isList := stmt.Cmd.(*syntax.BinaryCmd)
		if isList && either.Op == syntax.OrStmt && isPlain(stmt) {
			// Whatever handles the failure may also print, and hides the exit code.
			if fallback := sourceOf(line, either.Y); fallback != "true" && fallback != ":" {
				return nil, false
			}
			stmt, required = either.X, false
		}
		for _, link := range andChain(stmt) {
			if source := sourceOf(line, link); strings.HasPrefix(source, "set -") {
				pipefail = pipefail || strings.Contains(source, "o pipefail")
			} else if after, changes := at.after(line, link); changes {
				at = after
			} else if e, ok := readElement(line, link, at); ok && len(elements) < maxElements {
				e.piped, e.required = e.piped && !pipefail, required
				elements = append(elements, e)
			} else {
				return nil, false
			}
		}
	}
	return elements, ok
}

func readElement(line string, stmt *syntax.Stmt, at scope) (e element, ok bool) {
	for {
		if stmt.Background || stmt.Negated {
			return e, false
		}
		for _, r := range stmt.Redirs {
			if !mergesErrors(r) && r.Op != syntax.RdrIn {
				e.view.filtered, e.view.endLost = true, true
			}
		}
		if timed, ok := stmt.Cmd.(*syntax.TimeClause); ok && timed.Stmt != nil {
			stmt = timed.Stmt
			continue
		}
		pipe, ok := stmt.Cmd.(*syntax.BinaryCmd)
		if !ok || pipe.Op != syntax.Pipe && pipe.Op != syntax.PipeAll {
			break
		}
		e.piped = true
		e.view.through(line, pipe.Y)
		stmt = pipe.X
	}
	// Anything else may decide what runs after it, or change the shell in ways that are not followed.
	expr, isCall := stmt.Cmd.(*syntax.CallExpr)
	_, isGroup := stmt.Cmd.(*syntax.Subshell)
	if !isGroup && (!isCall || len(expr.Args) == 0 ||
		scan.OneOf(expr.Args[0].Lit(), "exit return exec alias trap hash")) {
		return e, false
	}
	e.plan = &plan{planning: &planning{}}
	e.plan.read(sourceOf(line, stmt.Cmd), at)
	return e, true
}

// through narrows the view by one stage of a pipeline.
func (v *view) through(line string, stage *syntax.Stmt) {
	expr, ok := stage.Cmd.(*syntax.CallExpr)
	if !ok || !isPlain(stage) {
		v.filtered, v.endLost = true, true
		return
	}
	c := readCall(line, expr, "")
	args := strings.Join(texts(c.words[1:]), "")
	count, rest := scan.Number(strings.TrimLeft(args, "-n"))
	switch program := c.program(); {
	case program == "tee", program == "cat" && args == "":
	case program == "tail" && rest == "" && (count > 0 || args == ""):
		v.filtered = true
	case program == "head" && count > 0 && rest == "" && !v.filtered:
		v.filtered, v.headLines = true, count
	default:
		v.filtered, v.endLost = true, true
	}
}
