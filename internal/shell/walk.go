package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// stmts follows the body of a compound command, which runs only if a cd that leads to it worked.
func (w *walker) stmts(stmts []*syntax.Stmt) {
	w.unchecked = ""
	for _, stmt := range stmts {
		w.listed(stmt)
	}
}

// listed follows the next statement of a list, which runs even if the one before it failed.
func (w *walker) listed(stmt *syntax.Stmt) {
	w.fallback, w.unchecked = cmp.Or(w.unchecked, w.fallback), ""
	w.stmt(stmt)
}

func (w *walker) stmt(stmt *syntax.Stmt) {
	if stmt == nil {
		return
	}
	run := func() {
		stdin, stdout := w.stdin, w.stdout
		for _, r := range stmt.Redirs {
			w.redirect(r)
		}
		w.command(stmt.Cmd)
		w.stdin, w.stdout = stdin, stdout
	}
	if stmt.Background {
		w.subshell(func() { w.nested(run) })
	} else {
		w.nested(run)
	}
}

func (w *walker) command(cmd syntax.Command) {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		w.call(cmd)
	case *syntax.BinaryCmd:
		w.chain(cmd)
	case *syntax.Block:
		w.stmts(cmd.Stmts)
	case *syntax.Subshell:
		w.subshell(func() { w.stmts(cmd.Stmts) })
	case *syntax.IfClause:
		w.ifClause(cmd)
	case *syntax.CaseClause:
		w.caseClause(cmd)
	case *syntax.WhileClause:
		w.stmts(cmd.Cond)
		w.maybe(cmd.Do...)
	case *syntax.ForClause:
		w.forClause(cmd)
	case *syntax.FuncDecl:
		w.declareFunc(cmd)
	case *syntax.DeclClause:
		w.declare(cmd)
	case *syntax.TimeClause:
		w.stmt(cmd.Stmt)
	case *syntax.CoprocClause:
		w.subshell(func() { w.stmt(cmd.Stmt) })
	default:
		w.substitutionsIn(cmd)
	}
}

// branch adds the state that the statements leave to outcomes, unless they leave the script.
func (w *walker) branch(outcomes []scope, stmts []*syntax.Stmt) []scope {
	outcome := w.alternative(func() { w.stmts(stmts) })
	if leaves(stmts) {
		return outcomes
	}
	return append(outcomes, outcome)
}

// alternative follows one of several things that may happen, and returns the state it leaves.
func (w *walker) alternative(f func()) scope {
	printed := w.stdout.size()
	outcome := w.apart(f)
	if w.stdout.size() > printed {
		w.stdout.conditional = true
	}
	return outcome
}

// maybe follows statements that may or may not run.
func (w *walker) maybe(stmts ...*syntax.Stmt) {
	w.merge(w.branch([]scope{w.scope}, stmts))
}

func leaves(stmts []*syntax.Stmt) bool {
	if len(stmts) == 0 || stmts[len(stmts)-1] == nil {
		return false
	}
	last := stmts[len(stmts)-1]
	if block, ok := last.Cmd.(*syntax.Block); ok {
		return leaves(block.Stmts)
	}
	return OneOf(callName(last), "exit return continue break")
}

func callName(stmt *syntax.Stmt) string {
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}

func (w *walker) ifClause(clause *syntax.IfClause) {
	var outcomes []scope
	for ; clause != nil; clause = clause.Else {
		w.stmts(clause.Cond)
		outcomes = w.branch(outcomes, clause.Then)
		if clause.Else == nil && len(clause.Cond) > 0 {
			outcomes = append(outcomes, w.scope)
		}
	}
	w.merge(outcomes)
}

// caseClause follows each item that may match, up to one that is sure to.
func (w *walker) caseClause(clause *syntax.CaseClause) {
	subject := w.value(clause.Word)
	var outcomes []scope
	fallsThrough, matched := false, false
	for _, item := range clause.Items {
		match := no
		for _, pattern := range w.fields(item.Patterns) {
			switch {
			case pattern.Pattern == "*":
				match = yes
			case !subject.Known || !pattern.Known:
				match = max(match, perhaps)
			case pattern.Text == subject.Text,
				pattern.Pattern != "" && Match(pattern.Pattern, subject.Text):
				match = yes
			}
		}
		if match == no && !fallsThrough {
			continue
		}
		outcomes = w.branch(outcomes, item.Stmts)
		fallsThrough = item.Op != syntax.Break
		matched = matched || match == yes
		if matched && !fallsThrough {
			w.merge(outcomes)
			return
		}
	}
	w.merge(append(outcomes, w.scope))
}

// forClause follows the body once for each item, or once with an unknown item if that would take
// long.
func (w *walker) forClause(clause *syntax.ForClause) {
	loop, ok := clause.Loop.(*syntax.WordIter)
	if !ok {
		w.substitutionsIn(clause.Loop)
		w.maybe(clause.Do...)
		return
	}
	items := w.positional()
	if loop.InPos.IsValid() {
		items = w.matched(w.fields(loop.Items))
	}
	for _, item := range items {
		costly := len(items) > maxFields || w.work > maxWork/8
		if costly {
			item = unknown()
		}
		w.spend(rereading(clause))
		w.set(loop.Name.Value, item)
		w.stmts(clause.Do)
		if costly {
			return
		}
	}
}

// rereading is the work charged for following a node once more.
func rereading(node syntax.Node) int {
	return 128 + 4*max(0, int(node.End().Offset())-int(node.Pos().Offset()))
}

func (w *walker) redirect(r *syntax.Redirect) {
	toStdout := r.N == nil || r.N.Value == "1"
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		w.stdin = textStream(w.heredoc(r))
	case syntax.WordHdoc:
		w.stdin = textStream(w.value(r.Word).Text + "\n")
	case syntax.RdrIn:
		w.stdin = fileStream(w.value(r.Word))
	case syntax.DplIn:
	default:
		var file *stream
		for _, target := range w.fields([]*syntax.Word{r.Word}) {
			if r.Op == syntax.DplOut && strings.Trim(target.Text, "0123456789-") == "" {
				continue // It names a descriptor, as in 2>&1.
			}
			c := w.newCommand(Redirect, []Word{target})
			c.Appends = r.Op == syntax.AppOut || r.Op == syntax.AppAll || r.Op == syntax.RdrInOut
			w.record(c)
			file = w.open(c.Path(target), c.Appends)
		}
		if toStdout {
			w.stdout = file
		}
	}
}

// substitutionsIn follows the commands inside a node whose own value does not matter.
func (w *walker) substitutionsIn(root syntax.Node) {
	if root == nil {
		return
	}
	depth := 0
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil:
			depth--
			return true
		case *syntax.Word:
			w.nested(func() { w.value(node) })
			return false
		}
		if depth >= maxFrames {
			w.fail(ErrTooDeep)
			return false
		}
		depth++
		return true
	})
}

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
	// Behind a test, what the list assigns and its cd may not have happened.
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

func isPipe(link *syntax.BinaryCmd) bool {
	return link.Op == syntax.Pipe || link.Op == syntax.PipeAll
}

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
