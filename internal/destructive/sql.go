package destructive

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"pawl/internal/shell"
)

// statement is the tokens of one SQL statement: words in upper case and punctuation. Each string
// is the token quoted, a quoted name begins with it, and comments are gone.
type statement []string

const (
	quoted = "'"
	// maxTokens bounds how much of one statement is kept.
	maxTokens = 50_000
)

// sqlStatements yields each statement of text, valid until the next.
func sqlStatements(text string, mysql bool) iter.Seq[statement] {
	return func(yield func(statement) bool) {
		var current statement
		inBlock := false // within the body of DO $$ ... $$, which runs at once
		for rest := text; rest != ""; {
			token, n := sqlToken(rest, mysql, len(current) == 0)
			if tag := dollarTag(rest); tag != "" {
				if inBlock || slices.Equal(current, statement{"DO"}) {
					token, n, inBlock = ";", len(tag), !inBlock
				} else {
					token, n = quoted, lengthThrough(rest, len(tag), tag)
				}
			}
			rest = rest[n:]
			switch {
			case token == ";", token == "GO", inBlock && shell.OneOf(token, "BEGIN THEN ELSE LOOP"):
				if !yield(current) {
					return
				}
				current = current[:0]
			case token != "" && len(current) < maxTokens:
				current = append(current, token)
			}
		}
		yield(current)
	}
}

// sqlToken reads the token that text begins with, which is "" for space, a
// comment, or one of the client's own commands, such as .mode or \connect.
func sqlToken(text string, mysql, first bool) (token string, length int) {
	switch c := text[0]; {
	case c <= ' ':
		return "", 1
	case strings.HasPrefix(text, "--"), c == '#' && mysql, first && (c == '.' || c == '\\'):
		return "", lengthThrough(text, 1, "\n")
	case strings.HasPrefix(text, "/*"):
		return "", lengthThrough(text, 2, "*/")
	case c == '\'':
		return quoted, quotedLength(text, mysql)
	case c == '"' || c == '`':
		length = quotedLength(text, mysql)
		return quoted + strings.ToUpper(strings.Trim(text[:length], "\"`")), length
	case strings.HasPrefix(text, "E'"):
		return quoted, 1 + quotedLength(text[1:], true)
	}
	length = max(1, len(text)-len(strings.TrimLeftFunc(text, isWordPart)))
	return strings.ToUpper(text[:length]), length
}

func isWordPart(r rune) bool {
	return r == '_' || r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// dollarTag is the $$ or $name$ that text begins with, if any.
func dollarTag(text string) string {
	if text[0] != '$' {
		return ""
	}
	rest, ok := strings.CutPrefix(strings.TrimLeftFunc(text[1:], isWordPart), "$")
	if !ok {
		return ""
	}
	return text[:len(text)-len(rest)]
}

// lengthThrough measures text up to and including the first end past an offset.
func lengthThrough(text string, offset int, end string) int {
	_, rest, _ := strings.Cut(text[offset:], end)
	return len(text) - len(rest)
}

func quotedLength(text string, backslashEscapes bool) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i + 1
		}
		if text[i] == '\\' && backslashEscapes {
			i++
		}
	}
	return len(text)
}

// sqlRules lists the rules that the statements in a text meet. A table or a database that an
// earlier statement creates holds nothing older. On a test database anything may go, but for
// another database.
func sqlRules(text string, mysql, onTest bool) (rules []string) {
	created := map[string]bool{}
	// transaction counts the rules from before the open transaction, if there is one.
	transaction := -1
	for s := range sqlStatements(text, mysql) {
		switch strings.Join(s, " ") {
		case "BEGIN", "BEGIN TRANSACTION", "START TRANSACTION":
			transaction = len(rules)
		case "COMMIT", "END":
			transaction = -1
		case "ROLLBACK":
			if transaction >= 0 && !mysql { // MySQL commits a DROP or a TRUNCATE at once.
				rules = rules[:transaction]
			}
			transaction = -1
		}
		name := s.object()
		isTest := onTest
		if len(s) > 1 && shell.OneOf(s[1], "DATABASE SCHEMA") {
			isTest = namedForTests(name) || onTest && s[1] == "SCHEMA"
		}
		if len(s) > 0 && s[0] == "CREATE" && !slices.Contains(s, "EXISTS") {
			created[name] = name != ""
		} else if rule := s.rule(); rule != "" && !created[name] && !isTest {
			rules = append(rules, rule)
		}
	}
	return rules
}

// object is the name that a statement is about, if it names just one.
func (s statement) object() string {
	const keywords = "TABLE DATABASE SCHEMA VIEW TEMP TEMPORARY IF EXISTS FROM"
	for i := 1; i < len(s); i++ {
		if shell.OneOf(s[i], keywords) {
			continue
		}
		more := i+1 < len(s) && shell.OneOf(s[i+1], ", .")
		return when(s[i] != shell.Hole && !more, strings.TrimPrefix(s[i], quoted))
	}
	return ""
}

func (s statement) rule() string {
	// What follows USE name or EXPLAIN ANALYZE is run.
	if len(s) > 1 && (s[0] == "USE" || s[0] == "EXPLAIN" && s[1] == "ANALYZE") {
		s = s[2:]
	}
	if len(s) < 2 || s[1] == "." || s[1] == "-" { // a name such as drop.db
		return ""
	}
	switch s[0] {
	case "DROP":
		return when(s[1] != "INDEX", sqlDrop)
	case "UPDATE":
		assigns := slices.Contains(s, "SET") && slices.Contains(s, "=")
		return when(assigns && !s.isFiltered(), sqlUpdateAll)
	case "TRUNCATE":
		return sqlTruncate
	case "ALTER":
		return when(s[1] == "TABLE" && s.dropsData(), sqlDrop)
	case "IF":
		return when(slices.Contains(s, "DROP"), sqlDrop)
	case "DELETE", "WITH":
		i := slices.Index(s, "DELETE")
		return when(i >= 0 && !s[i+1:].isFiltered(), sqlDeleteAll)
	}
	return ""
}

func (s statement) dropsData() bool {
	const keepsData = "CONSTRAINT DEFAULT NOT INDEX KEY FOREIGN PRIMARY CHECK IDENTITY EXPRESSION"
	for i, token := range s[:len(s)-1] {
		if token == "DROP" && !shell.OneOf(s[i+1], keepsData) {
			return true
		}
	}
	return false
}

// isFiltered reports whether an UPDATE, or what follows DELETE, has a WHERE of its own that
// leaves rows out. An unknown part after the table's name may be one.
func (s statement) isFiltered() bool {
	depth := 0
	for i, token := range s {
		switch {
		case token == "(":
			depth++
		case token == ")":
			if depth--; depth < 0 {
				return false
			}
		case depth == 0 && token == "WHERE":
			return !shell.OneOf(strings.Join(s[i+1:], ""), "1 1=1 TRUE")
		case depth == 0 && token == "JOIN" && s[0] == "UPDATE":
			return true
		case depth == 0 && token == shell.Hole && i > 1 && s[i-1] != ".":
			return true
		}
	}
	return false
}
