package runner

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pawl/internal/scan"
)

// Bounds on what scripts that call each other can make pawl do.
const (
	maxDepth   = 8
	maxScripts = 2000
)

// plan is a command followed through its scripts and recipes. Running its steps in order, each only
// after the last one passed, does what the command does.
type plan struct {
	steps []step
	// recipe holds the text of each script and recipe on the way.
	recipe []string
	// wrappers are the calls that only started the steps, outermost first.
	wrappers []call
	*planning
}

// planning is what a plan shares with the plans within it.
type planning struct {
	// forPerson asks for lines that are easy to type, rather than ones that set up a script's PATH.
	forPerson bool
	// keepGoing asks that tools such as pnpm -r be told to go on after a package fails. keptGoing
	// says that one was, which makes its call a single step.
	keepGoing, keptGoing bool
	// texts counts the scripts that were read.
	texts int
}

// step is a part of a command that can be run by itself.
type step struct {
	// source is its text, as the innermost script has it.
	source string
	// calls holds the programs in it. In a plain step the first is the step itself, and any others
	// are what that one may start.
	calls []call
	// plain says that the step is one call, with no pipe, condition or redirection.
	plain bool
	scope
}

// scope is where some text runs, and how to get there from the suite's folder.
type scope struct {
	dir     string
	context []word
	depth   int
	// wrap returns a line for the suite's folder that runs the given text in this scope.
	wrap func(text string) string
	// extend returns the whole command, changed so that the arguments are added at the end of this
	// text. It is nil where the scripts around the text hand none on.
	extend func(args string) string
	// leave is the wrap of the scope around a package's script, whose folder is leaveDir. It is nil
	// outside such a script, and once the script has changed its shell.
	leave    func(text string) string
	leaveDir string
	// scripts names the package scripts that led here.
	scripts []string
}

// inside returns the scope of a script that c runs in dir. start spells a command that runs some
// text as c runs its script; it is nil for a script that is only looked into.
func (at scope) inside(c call, dir string, start func(text string) string) scope {
	return scope{
		dir: dir, context: slices.Concat(at.context, c.launch), depth: at.depth + 1,
		scripts: at.scripts,
		wrap: func(text string) string {
			return at.wrap(strings.TrimSpace(spell(c.launch) + " " + start(text)))
		},
	}
}

func newPlan(dir, command string) *plan { return planning{}.plan(dir, command) }

func (how planning) plan(dir, command string) *plan {
	p := &plan{planning: &how}
	p.read(command, scope{
		dir:    dir,
		wrap:   func(text string) string { return text },
		extend: func(args string) string { return strings.TrimSpace(command) + " " + args },
	})
	return p
}

// readScript adds a script or recipe that the project spells out.
func (p *plan) readScript(text string, at scope) {
	p.recipe = append(p.recipe, text)
	p.read(text, at)
}

// read adds the steps of some shell text.
func (p *plan) read(text string, at scope) {
	p.texts++
	statements, ok := parseLine(text)
	if !ok || at.depth > maxDepth || p.texts > maxScripts {
		unknown := call{dir: at.dir, words: []word{literal(text)}, head: 1}
		p.steps = append(p.steps, step{source: text, calls: []call{unknown}, scope: at})
		return
	}
	if len(statements) == 0 {
		return
	}
	if len(statements) > 1 {
		p.addCompound(text, text, at, statements...)
		return
	}
	extend := at.extend
	for _, link := range andChain(statements[0]) {
		at.extend = nil
		if strings.TrimSpace(text[link.End().Offset():]) == "" {
			at.extend = extend
		}
		if after, changes := at.after(text, link); changes {
			at = after
		} else {
			p.addStatement(text, link, at)
		}
	}
}

// andChain splits "a && b && c" into its links.
func andChain(stmt *syntax.Stmt) []*syntax.Stmt {
	chain, ok := stmt.Cmd.(*syntax.BinaryCmd)
	if !ok || chain.Op != syntax.AndStmt || !isPlain(stmt) {
		return []*syntax.Stmt{stmt}
	}
	return append(andChain(chain.X), andChain(chain.Y)...)
}

// isPlain reports whether a statement runs in the foreground, with no redirection but 2>&1.
func isPlain(stmt *syntax.Stmt) bool {
	redirects := slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool {
		return !mergesErrors(r)
	})
	return !redirects && !stmt.Negated && !stmt.Background
}

func mergesErrors(r *syntax.Redirect) bool {
	return r.Op == syntax.DplOut && r.N != nil && r.N.Value == "2" && r.Word.Lit() == "1"
}

// after returns the scope that follows a statement which changes the shell itself, such as cd.
func (at scope) after(text string, stmt *syntax.Stmt) (scope, bool) {
	if stmt.Cmd == nil {
		return at, false
	}
	source := sourceOf(text, stmt.Cmd)
	expr, isCall := stmt.Cmd.(*syntax.CallExpr)
	_, declares := stmt.Cmd.(*syntax.DeclClause)
	setting := []word{{text: source, source: source}}
	switch {
	case declares, isCall && len(expr.Args) == 0:
	case !isCall:
		return at, false
	case expr.Args[0].Lit() == "cd" && len(expr.Args) == 2 && !readWord(text, expr.Args[1]).dynamic:
		at.dir, setting = call{dir: at.dir}.path(readWord(text, expr.Args[1]).text), nil
	case !scan.OneOf(expr.Args[0].Lit(), "cd pushd . source set unset ulimit umask eval"):
		return at, false
	}
	outer := at.wrap
	at.leave = nil
	at.context = slices.Concat(at.context, setting)
	at.wrap = func(rest string) string { return outer(source + " && " + rest) }
	return at, true
}

func (p *plan) addStatement(text string, stmt *syntax.Stmt, at scope) {
	if group, ok := stmt.Cmd.(*syntax.Subshell); ok && isPlain(stmt) && len(group.Stmts) == 1 {
		at.extend = nil
		p.read(sourceOf(text, group.Stmts[0]), at)
		return
	}
	expr, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || !isPlain(stmt) {
		p.addCompound(text, sourceOf(text, stmt), at, stmt)
		return
	}
	p.addCall(readCall(text, expr, at.dir), at)
}

// addCall adds the steps that a call stands for, or else the call as one step.
func (p *plan) addCall(c call, at scope) {
	c.context, c.scripts = at.context, at.scripts
	inner := &plan{planning: p.planning}
	exact := c.tool != nil && c.tool.expand != nil && c.tool.expand(inner, c, at)
	if c.tool == nil {
		readScriptFile(inner, c, at)
	}
	p.recipe = append(p.recipe, inner.recipe...)
	if option := keepGoingOption(c); option != "" && p.keepGoing {
		c.words = slices.Insert(slices.Clone(c.words), optionPlace(c), literal(option))
		exact, p.keptGoing = false, true
	}
	if exact {
		p.wrappers = slices.Concat(p.wrappers, []call{c}, inner.wrappers)
		p.steps = append(p.steps, inner.steps...)
		return
	}
	calls := append([]call{c}, inner.calls()...)
	if c.tool == nil && len(inner.steps) > 0 {
		calls[0].tool = shellTool()
	}
	p.steps = append(p.steps, step{
		source: spell(c.launch, c.words), calls: calls, plain: true, scope: at,
	})
}

// addCompound adds statements as one step that cannot be taken apart.
func (p *plan) addCompound(text, source string, at scope, statements ...*syntax.Stmt) {
	inner := &plan{planning: p.planning}
	at.extend = nil
	for _, stmt := range statements {
		syntax.Walk(stmt, func(node syntax.Node) bool {
			if expr, ok := node.(*syntax.CallExpr); ok {
				inner.addCall(readCall(text, expr, at.dir), at)
			}
			return true
		})
	}
	calls := inner.calls()
	for i := range calls {
		calls[i].hidden = true
	}
	p.recipe = append(p.recipe, inner.recipe...)
	p.steps = append(p.steps, step{source: source, calls: calls, scope: at})
}

func (p *plan) calls() []call {
	var calls []call
	for _, s := range p.steps {
		calls = append(calls, s.calls...)
	}
	return calls
}

// testCalls returns the calls that run tests.
func (p *plan) testCalls() []call {
	return slices.DeleteFunc(p.calls(), func(c call) bool { return !c.runsTests() })
}

// work returns the steps that build or check something.
func (p *plan) work() []step {
	return slices.DeleteFunc(slices.Clone(p.steps), func(s step) bool {
		return !slices.ContainsFunc(s.calls, func(c call) bool { return !c.isUtility() })
	})
}

func (s step) onlyPrints() bool {
	return s.plain && scan.OneOf(s.calls[0].program(), "echo printf true : date pwd clear")
}

// runsTests reports whether the step is one call of a test tool.
func (s step) runsTests() bool { return s.plain && s.calls[0].runsTests() }

// startsOthers reports whether the call's only job is to run the calls that follow it in its step.
func (c call) startsOthers() bool { return c.tool != nil && c.tool.kind == "" }

// runner gives [Suite.Runner].
func (p *plan) runner() string {
	work := p.work()
	for _, s := range work {
		if !s.plain || s.calls[0].tool == nil || s.calls[0].startsOthers() {
			return ""
		}
	}
	switch {
	case len(work) == 1:
		return work[0].calls[0].tool.name
	case len(work) > 1 && len(p.wrappers) > 0 && len(p.testCalls()) == len(work):
		return p.wrappers[0].program()
	}
	return ""
}

// languages returns those that the plan's programs check, in order and without repeats.
func (p *plan) languages() []string {
	var names []string
	for _, c := range p.calls() {
		names = append(names, languageRunBy(c)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// unknown reports whether the plan runs a program that could test anything.
func (p *plan) unknown() bool {
	for _, s := range p.steps {
		for i, c := range s.calls {
			unread := c.startsOthers() && i == len(s.calls)-1
			if unread || c.tool == nil && !c.isUtility() && !c.builds && len(languageRunBy(c)) == 0 {
				return true
			}
		}
	}
	return false
}
