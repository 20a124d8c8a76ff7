package shell

import (
	"errors"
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

// shallowReader stops the parser when its stack grows too deep. The parser has
// no limit of its own, and an overflow cannot be recovered; counting brackets
// beforehand would mistake quoted data for nesting.
type shallowReader struct {
	text    *strings.Reader
	started bool
}

func (r *shallowReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if r.started && r.text.Len() > 0 && runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, ErrTooDeep
	}
	r.started = true
	return r.text.Read(p)
}

// parse returns the statements of text, stepping over what does not parse.
func (w *walker) parse(text string) []*syntax.Stmt {
	stmts, err := w.parseWith(text)
	if err == nil {
		return stmts
	}
	w.script.Partial = true
	stmts = nil
	for repairs := maxRepairs; repairs > 0 && text != "" && w.err == nil; {
		var head []*syntax.Stmt
		head, text = w.parseHead(text, &repairs)
		stmts = append(stmts, head...)
	}
	return stmts
}

// parseHead returns the statements before the first error, with whatever is
// open there closed, and the text from the next command on.
func (w *walker) parseHead(text string, repairs *int) (stmts []*syntax.Stmt, rest string) {
	for head := text; *repairs > 0 && w.err == nil; {
		*repairs--
		stmts, err := w.parseWith(head, syntax.RecoverErrors(maxNesting))
		if err == nil {
			return stmts, rest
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

func (w *walker) parseWith(text string, options ...syntax.ParserOption) ([]*syntax.Stmt, error) {
	w.spend(len(text) / 4)
	file, err := syntax.NewParser(options...).Parse(&shallowReader{text: strings.NewReader(text)}, "")
	if errors.Is(err, ErrTooDeep) {
		w.err = ErrTooDeep
	}
	if err != nil {
		return nil, err
	}
	return file.Stmts, nil
}

// unclosedHeredoc gives the missing delimiter. Bash ends such a document at the end of the text.
func unclosedHeredoc(err error) (string, bool) {
	_, quoted, _ := strings.Cut(err.Error(), "unclosed here-document ")
	delimiter, err := strconv.Unquote(quoted)
	return delimiter, err == nil && syntax.ValidName(delimiter)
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
