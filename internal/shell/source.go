package shell

import (
	"errors"
	"iter"
	"runtime"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxFrames is far more stack than maxNesting levels take, and far less than overflows.
	maxFrames = 4000
	// maxRepairs bounds the syntax errors that are stepped over in one text.
	maxRepairs = 32
)

// limitedSource stops the parser when its stack or its tree grows too large.
// The parser has no limit of its own, and an overflow cannot be recovered;
// counting brackets beforehand would mistake quoted data for nesting.
type limitedSource struct {
	*budget
	text    *strings.Reader
	started bool
}

func (r *limitedSource) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if r.started && r.text.Len() > 0 && runtime.Callers(maxFrames, frame[:]) > 0 {
		r.fail(ErrTooDeep)
	}
	if r.spend(min(len(p), r.text.Len())); r.err != nil {
		return 0, r.err
	}
	r.started = true
	return r.text.Read(p)
}

func (w *walker) source(text string) *limitedSource {
	return &limitedSource{budget: &w.budget, text: strings.NewReader(text)}
}

// parse yields the statements of text one at a time, so that a long list is
// never held whole. It steps over what does not parse.
func (w *walker) parse(text string) iter.Seq[*syntax.Stmt] {
	return func(yield func(*syntax.Stmt) bool) {
		wanted := true
		each := func(stmts []*syntax.Stmt) {
			for _, stmt := range stmts {
				wanted = wanted && yield(stmt)
			}
		}
		for repairs := maxRepairs; repairs > 0 && w.err == nil; {
			if text = w.parseSound(text, each); text == "" {
				return
			}
			w.script.Partial = true
			var head []*syntax.Stmt
			head, text = w.parseHead(text, &repairs)
			each(head)
		}
	}
}

// parseSound hands over statements until one fails to parse, and returns the
// text that it has not handed over. A statement with a here-document waits for
// the end of its line, where the parser reads the document.
func (w *walker) parseSound(text string, each func([]*syntax.Stmt)) (rest string) {
	var (
		waiting        []*syntax.Stmt
		from, previous int
		document       bool
		failed         bool
	)
	for stmt, err := range syntax.NewParser().StmtsSeq(w.source(text)) {
		if failed = failed || err != nil; failed {
			continue // the parser repeats its error, and must be left to finish
		}
		start := min(max(int(stmt.Pos().Offset()), previous), len(text))
		document = document || strings.Contains(text[previous:start], "<<")
		if previous = start; !document || beginsLine(text, start) {
			each(waiting)
			waiting, from, document = waiting[:0], start, false
		}
		waiting = append(waiting, stmt)
	}
	if failed {
		return text[from:]
	}
	each(waiting)
	return ""
}

func beginsLine(text string, at int) bool {
	before := strings.TrimRight(text[:at], " \t")
	return strings.HasSuffix(before, "\n") && !strings.HasSuffix(before, "\\\n")
}

// parseHead returns the statements before the first error, with whatever is
// open there closed, and the text from the next command on.
func (w *walker) parseHead(text string, repairs *int) (stmts []*syntax.Stmt, rest string) {
	for head := text; *repairs > 0 && w.err == nil; {
		*repairs--
		file, err := syntax.NewParser(syntax.RecoverErrors(maxNesting)).Parse(w.source(head), "")
		if err == nil {
			return file.Stmts, rest
		}
		if delimiter, ok := unclosedHeredoc(err); ok && !strings.HasSuffix(head, "\n"+delimiter) {
			head += "\n" + delimiter
			continue
		}
		at := min(errorOffset(err), len(head)-1, len(text)-1)
		if next := strings.IndexAny(text[at:], ";&|\n"); next >= 0 && rest == "" {
			rest = text[at+next+1:]
		}
		head = head[:at]
	}
	return nil, ""
}

// unclosedHeredoc gives the missing delimiter. Bash ends such a document at the end of the text.
func unclosedHeredoc(err error) (string, bool) {
	_, quoted, _ := strings.Cut(err.Error(), "unclosed here-document ")
	delimiter, err := strconv.Unquote(quoted)
	return delimiter, err == nil && delimiter != ""
}

func errorOffset(err error) int {
	if parse, ok := errors.AsType[syntax.ParseError](err); ok {
		return int(parse.Pos.Offset())
	}
	if lang, ok := errors.AsType[syntax.LangError](err); ok {
		return int(lang.Pos.Offset())
	}
	return 0
}
