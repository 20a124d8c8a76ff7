package reach

import (
	"slices"
	"strings"

	"pawl/internal/scan"
)

// syntax names the rules by which [lex] finds comments and string literals.
type syntax int

const (
	pythonSyntax syntax = iota
	javascriptSyntax
	goSyntax
	rustSyntax
)

type tokenKind uint8

const (
	word    tokenKind = iota + 1 // a name, a keyword or a number
	literal                      // a string without its quotes, or a regular expression
	mark                         // one character of punctuation
)

type token struct {
	kind       tokenKind
	text       string
	start, end int  // offsets in the source
	depth      int  // how many brackets are open around it
	first      bool // it begins a line
	column     int  // how far it is indented, if it begins a line
	holes      bool // a literal that is filled in when it runs: an f-string or a template
}

// beginsLine reports whether the token begins a line that does not continue one in brackets.
func (t token) beginsLine() bool {
	return t.first && t.depth == 0 && (t.kind != mark || !scan.OneOf(t.text, ") ] }"))
}

// tokens is a run of source with its comments left out.
type tokens []token

// at returns the token at i, or the zero token when i is out of range.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// is reports whether the words and marks from i on are the given ones.
func (ts tokens) is(i int, texts ...string) bool {
	for n, text := range texts {
		if t := ts.at(i + n); t.kind == literal || t.text != text {
			return false
		}
	}
	return true
}

// has reports whether one of the tokens is the given word or mark.
func (ts tokens) has(text string) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.kind != literal && t.text == text })
}

// isMember reports whether the name at i follows the dot of a selector, and not the three of a spread.
func (ts tokens) isMember(i int) bool { return ts.is(i-1, ".") && !ts.is(i-2, ".") }

// steps reports whether ++ or -- stands at i.
func (ts tokens) steps(i int) bool { return ts.is(i, "+", "+") || ts.is(i, "-", "-") }

// closing returns the index of the bracket that closes the one at i.
func (ts tokens) closing(i int) int {
	for j := i + 1; j < len(ts); j++ {
		if ts[j].depth <= ts[i].depth {
			return j
		}
	}
	return len(ts)
}

// dotted reads a name such as os.path.join from i, and returns the index after it.
func (ts tokens) dotted(i int) (name string, next int) {
	name = ts.at(i).text
	for ts.is(i+1, ".") && ts.at(i+2).kind == word {
		name += "." + ts[i+2].text
		i += 2
	}
	return name, i + 1
}

// fixedArgument reports whether the call that opens at i begins with a whole string constant.
func (ts tokens) fixedArgument(i int) bool {
	first := ts.at(i + 1)
	alone := ts.is(i+2, ")") || ts.is(i+2, ",")
	return ts.is(i, "(") && first.kind == literal && !first.holes && alone
}

// lexer splits source into tokens. It knows no grammar, so it reads every version of a language.
type lexer struct {
	syntax  syntax
	source  string
	at      int
	open    []byte // the open brackets; a backtick stands for a template's ${
	newLine bool
	tokens  tokens
	lost    bool
}

// lex returns the tokens of source. They are not to be trusted unless ok, which says that every
// bracket, comment and string was closed.
func lex(source string, s syntax) (ts tokens, ok bool) {
	l := lexer{syntax: s, source: source, newLine: true, tokens: make(tokens, 0, len(source)/6)}
	for l.at < len(source) {
		l.next()
	}
	return l.tokens, !l.lost && len(l.open) == 0
}

func (l *lexer) next() {
	rest := l.source[l.at:]
	c := rest[0]
	switch {
	case c == '\n':
		l.newLine = l.newLine || !l.tokens.is(len(l.tokens)-1, `\`)
		l.at++
	case c <= ' ':
		l.at++
	case l.startsLineComment(rest):
		l.at += len(firstLine(rest))
	case l.syntax != pythonSyntax && strings.HasPrefix(rest, "/*"):
		comment, _, closed := strings.Cut(rest[2:], "*/")
		l.lost = l.lost || !closed
		l.at += len(comment) + len("/**/")
	case isWordByte(c):
		n := 1
		for n < len(rest) && isWordByte(rest[n]) {
			n++
		}
		l.emit(word, rest[:n], n)
	case c == '"' || c == '\'':
		l.quoted(rest)
	case c == '`' && l.syntax == goSyntax:
		l.raw(rest, "`")
	case c == '`' && l.syntax == javascriptSyntax:
		l.template(rest)
	case c == '/' && l.syntax == javascriptSyntax && l.expectsValue():
		l.regexp(rest)
	default:
		l.punctuation(rest)
	}
}

func (l *lexer) startsLineComment(rest string) bool {
	if l.syntax == pythonSyntax {
		return rest[0] == '#'
	}
	// An address may stand unquoted in the text of JSX.
	before := l.source[:l.at]
	address := strings.HasSuffix(before, "http:") || strings.HasSuffix(before, "https:")
	return strings.HasPrefix(rest, "//") && !address || l.at == 0 && strings.HasPrefix(rest, "#!")
}

func (l *lexer) emit(kind tokenKind, text string, length int) *token {
	l.tokens = append(l.tokens, token{
		kind: kind, text: text, start: l.at, end: min(l.at+length, len(l.source)),
		depth: len(l.open), first: l.newLine,
	})
	t := &l.tokens[len(l.tokens)-1]
	if t.first {
		t.column = l.at - 1 - strings.LastIndexByte(l.source[:l.at], '\n')
	}
	l.newLine = false
	l.at += length
	return t
}

func (l *lexer) punctuation(rest string) {
	c := rest[0]
	if kind := strings.IndexByte(")]}", c); kind >= 0 {
		var opener byte
		if last := len(l.open) - 1; last >= 0 {
			opener, l.open = l.open[last], l.open[:last]
		}
		if opener == '`' && c == '}' {
			l.template(rest)
			return
		}
		l.lost = l.lost || opener != "([{"[kind]
	}
	l.emit(mark, rest[:1], 1)
	if strings.IndexByte("([{", c) >= 0 {
		l.open = append(l.open, c)
	}
}

// quoted reads a string. A quote that opens none, such as a Rust lifetime or an apostrophe in the
// text of JSX, becomes a mark.
func (l *lexer) quoted(rest string) {
	quote, prefix := rest[:1], ""
	if last := l.tokens.at(len(l.tokens) - 1); last.kind != literal && last.end == l.at {
		prefix = last.text
	}
	within := firstLine(rest)
	switch {
	case l.syntax == pythonSyntax && strings.HasPrefix(rest, quote+quote+quote):
		quote, within = rest[:3], rest
	case l.syntax == rustSyntax && quote == `"` && scan.OneOf(prefix, "r br #"):
		before := l.source[:l.at]
		l.raw(rest, quote+before[len(strings.TrimRight(before, "#")):])
		return
	case l.syntax == rustSyntax && quote == `"`, strings.HasSuffix(strings.TrimSpace(within), `\`):
		within = rest
	case l.syntax == rustSyntax && len(rest) > 2 && isWordByte(rest[1]) && rest[2] != '\'':
		within = quote
	}
	end := indexUnescaped(within[len(quote):], quote)
	if end < 0 {
		l.lost = l.lost || l.syntax == pythonSyntax
		l.emit(mark, rest[:1], 1)
		return
	}
	t := l.emit(literal, rest[len(quote):][:end], end+2*len(quote))
	const prefixes = "r b u f t rb br rf fr rt tr"
	if l.syntax == pythonSyntax && scan.OneOf(strings.ToLower(prefix), prefixes) {
		t.holes = strings.ContainsAny(prefix, "fFtT")
		lead := l.tokens[len(l.tokens)-2]
		t.start, t.first, t.column = lead.start, lead.first, lead.column
		l.tokens = append(l.tokens[:len(l.tokens)-2], *t)
	}
}

// raw reads a string in which a backslash means nothing.
func (l *lexer) raw(rest, closer string) {
	text, _, closed := strings.Cut(rest[1:], closer)
	l.lost = l.lost || !closed
	l.emit(literal, text, 1+len(text)+len(closer))
}

// template reads one piece of a JavaScript template, from a backtick or the end of a hole.
func (l *lexer) template(rest string) {
	body := rest[1:]
	end := indexUnescaped(body, "`")
	if end < 0 {
		l.lost = true
		end = len(body)
	}
	if hole := indexUnescaped(body[:end], "${"); hole >= 0 {
		l.emit(literal, body[:hole], 1+hole+len("${")).holes = true
		l.open = append(l.open, '`')
		return
	}
	l.emit(literal, body[:end], end+2).holes = rest[0] == '}'
}

// expectsValue reports whether a slash here would begin a regular expression rather than divide
// or close a tag.
func (l *lexer) expectsValue() bool {
	last := l.tokens.at(len(l.tokens) - 1)
	if last.kind == word {
		return scan.OneOf(last.text, "return typeof case in of yield await else")
	}
	if last.kind == literal {
		return l.source[last.end-1] == '{'
	}
	return !scan.OneOf(last.text, ") ] } <")
}

func (l *lexer) regexp(rest string) {
	line, inClass := firstLine(rest), false
	for i := 1; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			l.emit(literal, line[:i+1], i+1)
			return
		}
	}
	l.emit(mark, "/", 1)
}

func indexUnescaped(s, wanted string) int {
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' {
			i++
		} else if s[i] == wanted[0] && strings.HasPrefix(s[i:], wanted) {
			return i
		}
	}
	return -1
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}

func isWordByte(c byte) bool {
	letter := c|0x20 >= 'a' && c|0x20 <= 'z'
	return letter || c >= '0' && c <= '9' || c == '_' || c == '$' || c >= 0x80
}
