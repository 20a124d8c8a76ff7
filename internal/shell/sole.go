package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Sole gives the line's words and folder if it is exactly one plain foreground
// command, after any "cd X &&", so that the line's exit code is that command's.
// The only redirection allowed is 2>&1.
func (s *Script) Sole() (argv []string, dir string, ok bool) {
	if s.env.PowerShell {
		return s.solePowerShell()
	}
	if s.Partial || s.only == nil || s.endDir == "" || !isPlain(s.only) {
		return nil, "", false
	}
	last := s.only
	if chain, ok := last.Cmd.(*syntax.BinaryCmd); ok {
		if chain.Op != syntax.AndStmt || !onlyChangesDir(chain.X) {
			return nil, "", false
		}
		last = chain.Y
	}
	argv, ok = plainWords(last, s.env)
	return argv, s.endDir, ok
}

// Words splits a line that is one plain command whose words are all known.
func Words(line string) ([]string, bool) {
	script, err := Parse(line, Env{})
	if err != nil || script.Partial || script.only == nil {
		return nil, false
	}
	return plainWords(script.only, Env{})
}

func onlyChangesDir(stmt *syntax.Stmt) bool {
	for isPlain(stmt) {
		chain, ok := stmt.Cmd.(*syntax.BinaryCmd)
		if !ok {
			return isCd(stmt)
		}
		if chain.Op != syntax.AndStmt || !isCd(chain.Y) {
			return false
		}
		stmt = chain.X
	}
	return false
}

func isCd(stmt *syntax.Stmt) bool { return isPlain(stmt) && callName(stmt) == "cd" }

func isPlain(stmt *syntax.Stmt) bool {
	for _, r := range stmt.Redirs {
		if r.Op != syntax.DplOut || r.N == nil || r.N.Value != "2" || r.Word.Lit() != "1" {
			return false
		}
	}
	return !stmt.Negated && !stmt.Background
}

func plainWords(stmt *syntax.Stmt, env Env) ([]string, bool) {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || !isPlain(stmt) || len(call.Assigns) > 0 {
		return nil, false
	}
	w := newWalker(Env{Home: env.Home})
	words := w.fields(call.Args)
	if len(words) == 0 || len(w.script.Commands) > 0 || !allKnown(words) {
		return nil, false
	}
	return texts(words), true
}

// solePowerShell accepts a line that is one command and nothing else.
func (s *Script) solePowerShell() (argv []string, dir string, ok bool) {
	line := strings.TrimSuffix(strings.TrimSpace(s.line), " 2>&1")
	scanner := psScanner{walker: newWalker(s.env), rest: line}
	words, end := scanner.command(false)
	if end != 0 || len(words) == 0 || !allKnown(words) || strings.ContainsAny(line, "$>") {
		return nil, "", false
	}
	return texts(words), s.env.Dir, true
}
