package shell

import (
	"errors"
	"runtime"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxBytes   = 1 << 20
	maxNesting = 64
	// maxWork bounds the time that a line takes, counted in bytes read or expanded.
	maxWork = 16 << 20
	// maxCommands bounds the commands of one line, and maxWords the words of one command.
	maxCommands = 50_000
	maxWords    = 30_000
	// maxFields bounds one brace expansion or loop. Past it, the words are unknown.
	maxFields = 256
)

// The limits that [Parse] refuses a line for.
var (
	ErrTooLong  = errors.New("the command is longer than the limit of 1 MiB")
	ErrTooDeep  = errors.New("the command is nested deeper than the limit of 64 levels")
	ErrTooLarge = errors.New("the command expands past the limit of 16 MiB")
	ErrTooMany  = errors.New("the command passes the limit of 50,000 commands or 30,000 words")
)

// budget is what a line has used of its limits.
type budget struct {
	depth, work int
	// err is the first limit that the line passed.
	err error
}

func (b *budget) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// spend charges work against maxWork.
func (b *budget) spend(work int) {
	b.work += work
	if b.work > maxWork {
		b.fail(ErrTooLarge)
	}
}

// nested runs f one level down, unless a limit has been passed.
func (b *budget) nested(f func()) {
	if b.depth >= maxNesting {
		b.fail(ErrTooDeep)
	}
	if b.err == nil {
		b.depth++
		f()
		b.depth--
	}
}

const (
	// maxFrames is far more stack than maxNesting levels take, and far less than overflows.
	maxFrames = 4000
	// maxRepairs bounds the syntax errors that are stepped over in one text.
	maxRepairs = 32
)

// limitedSource stops the parser when its stack grows too deep.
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
	r.spend(min(len(p), r.text.Len()))
	if r.err != nil {
		return 0, r.err
	}
	r.started = true
	return r.text.Read(p)
}

func (w *walker) limited(text string) *limitedSource {
	return &limitedSource{budget: &w.budget, text: strings.NewReader(text)}
}

// parse returns the statements of text, and steps over what does not parse.
func (w *walker) parse(text string) []*syntax.Stmt {
	var stmts []*syntax.Stmt
	for repairs := maxRepairs; text != "" && repairs > 0 && w.err == nil; {
		file, err := syntax.NewParser().Parse(w.limited(text), "")
		if err == nil {
			return append(stmts, file.Stmts...)
		}
		w.script.Partial = true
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
		file, err := syntax.NewParser(syntax.RecoverErrors(maxNesting)).Parse(w.limited(head), "")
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
