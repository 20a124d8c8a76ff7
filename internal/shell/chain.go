package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// chain follows a list or pipeline. It loops, since a long one is a deep tree but no nesting.
func (w *walker) chain(last *syntax.BinaryCmd) {
	links := []*syntax.BinaryCmd{last}
	for {
		left := links[len(links)-1].X
		link, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(link) != isPipe(last) || len(left.Redirs) > 0 {
			break
		}
		links = append(links, link)
	}
	slices.Reverse(links)
	if isPipe(last) {
		w.pipeline(links)
		return
	}
	if !isTest(links[0].X) || links[0].Op != syntax.AndStmt {
		w.andOr(links)
		return
	}
	// Behind a test, what the list assigns is unknown afterwards, and its cd may not have happened.
	before, start, trustsCd := w.scope, w.dir, w.trustsCd
	outcome := w.apart(func() { w.andOr(links) })
	before.dir = outcome.dir
	w.merge([]scope{outcome, before})
	if w.dir != start && !trustsCd && last.Op == syntax.AndStmt {
		w.unchecked = start
	}
}

func (w *walker) andOr(links []*syntax.BinaryCmd) {
	w.stmt(links[0].X)
	for _, link := range links {
		if link.Op == syntax.AndStmt {
			w.stmt(link.Y)
			continue
		}
		worked := w.scope
		if len(links) == 1 && w.stdout.isKnown() { // the left side was understood, so it worked
			w.stdout = nil
		}
		if callName(link.X) == "cd" {
			w.dir = w.oldDir
		}
		failedIn := w.dir
		outcomes := w.branch([]scope{worked}, []*syntax.Stmt{link.Y})
		if len(outcomes) == 1 || w.trustsCd {
			outcomes[0].unchecked = ""
		}
		if len(outcomes) > 1 && outcomes[1].dir == failedIn { // the failure is left to Fallback
			outcomes[1].dir = worked.dir
		}
		w.merge(outcomes)
	}
}

func isTest(stmt *syntax.Stmt) bool {
	_, double := stmt.Cmd.(*syntax.TestClause)
	return double || OneOf(callName(stmt), "[ test")
}

func isPipe(link *syntax.BinaryCmd) bool { return link.Op == syntax.Pipe || link.Op == syntax.PipeAll }

func (w *walker) pipeline(links []*syntax.BinaryCmd) {
	piped := w.stdin
	for _, link := range links {
		stage := link.X
		if link != links[0] {
			stage = link.X.Cmd.(*syntax.BinaryCmd).Y
		}
		piped = w.captured(func() {
			w.stdin = piped
			w.stmt(stage)
		})
	}
	w.subshell(func() {
		w.stdin = piped
		w.stmt(links[len(links)-1].Y)
	})
}
