package shell

import (
	"strings"
	"unicode"
)

// psScanner splits PowerShell text into the words of one command at a time.
type psScanner struct {
	*walker
	rest string
	// lists is set in a cmdlet's arguments, which commas separate too.
	lists bool
}

const (
	psSpace  = " \t\r"
	psAppend = ">>"
	psEnds   = ";|&\n{}()"
)

// command reads up to and including the character that ends a command, and returns that too.
// In a list of values, as among a cmdlet's arguments, commas separate words too.
func (s *psScanner) command(isValue bool) (words []Word, end byte) {
	for end == 0 && s.err == nil {
		s.spend(8)
		if len(words) > maxWords {
			s.fail(ErrTooMany)
		}
		s.lists = isValue || len(words) > 0 && strings.Contains(cmdletName(words[0]), "-")
		if s.rest = strings.TrimLeft(s.rest, psSpace); s.rest == "" {
			break
		}
		switch {
		case s.skip("`\n"), s.skip("`\r\n"), s.skip(","):
		case s.skip("<#"):
			s.until("#>")
		case s.skip("#"):
			s.until("\n")
			end = '\n'
		case s.skip("||"):
			end = ';'
		case s.skip("2>&1"):
		case s.skip(">>"):
			words = append(words, Literal(psAppend))
		case s.skip(">"), s.skip("2>"), s.skip("*>"):
			words = append(words, Literal(Redirect))
		case strings.HasPrefix(s.rest, "@("):
			s.skip("@")
			words = append(words, s.subexpression().items("\n")...)
		case s.rest[0] == '(' && len(words) > 0:
			words = append(words, s.subexpression().substituted()...)
		case strings.IndexByte(psEnds, s.rest[0]) >= 0:
			end, s.rest = s.rest[0], s.rest[1:]
		default:
			words = append(words, s.word()...)
		}
	}
	return words, end
}

// assignment reads "$name =" if the command begins so. The variable is unknown
// until its value has been read.
func (s *psScanner) assignment() string {
	rest, ok := strings.CutPrefix(strings.TrimLeft(s.rest, psSpace), "$")
	name := variableName(rest)
	rest, assigns := strings.CutPrefix(strings.TrimLeft(rest[len(name):], psSpace), "=")
	if !ok || !assigns {
		return ""
	}
	name, s.rest = strings.ToLower(name), strings.TrimLeft(rest, psSpace)
	s.set(name, unknown())
	return name
}

func (s *psScanner) skip(prefix string) (ok bool) {
	s.rest, ok = strings.CutPrefix(s.rest, prefix)
	return ok
}

func (s *psScanner) until(end string) (text string) {
	text, s.rest, _ = strings.Cut(s.rest, end)
	return text
}

// subexpression follows the commands in brackets, and gives what they print.
func (s *psScanner) subexpression() *stream {
	inner := s.bracketed()
	return s.captured(func() { s.powerShell(inner) })
}

// bracketed reads a text in round brackets, and returns what is between them.
func (s *psScanner) bracketed() string {
	depth, end := 0, len(s.rest)
	for i := range len(s.rest) {
		if s.rest[i] == '(' {
			depth++
		} else if s.rest[i] == ')' {
			if depth--; depth == 0 {
				end = i
				break
			}
		}
	}
	inner := s.rest[1:end]
	s.rest = s.rest[min(end+1, len(s.rest)):]
	return inner
}

// word reads one argument. A variable in it that holds a list makes a word of each item.
// Wildcards count even in quotes, since cmdlets expand them.
func (s *psScanner) word() []Word {
	// The text is prefix, an item and then text, once a variable with items has been met.
	var (
		prefix string
		text   strings.Builder
	)
	items := []Word{Literal("")}
	rest, tilde := strings.CutPrefix(s.rest, "~")
	if tilde && (rest == "" || strings.IndexByte(`/\`+psSpace+psEnds, rest[0]) >= 0) {
		text.WriteString(orUnknown(s.script.env.Home).Text)
		s.rest = rest
	}
	for quoted := false; s.rest != "" && s.err == nil && (quoted || !s.atWordEnd()); {
		switch {
		case !quoted && s.skip("@'"):
			text.WriteString(s.until("\n'@"))
		case !quoted && s.skip(`@"`):
			text.WriteString(s.until("\n\"@"))
		case !quoted && s.skip("'"):
			text.WriteString(s.until("'"))
		case !quoted && text.Len() > 0 && s.skip("@{"): // git's stash@{0}
			text.WriteString("@{" + s.until("}") + "}")
		case s.skip(`"`):
			quoted = !quoted
		case s.skip("$"):
			switch values := s.variable(); {
			case len(values) == 1 && !values[0].Many:
				text.WriteString(values[0].Text)
			case prefix == "" && len(items) == 1 && items[0].Text == "":
				prefix, items = text.String(), values
				text.Reset()
			default:
				text.WriteString(Hole)
			}
		default:
			if len(s.rest) > 1 {
				s.skip("`")
			}
			text.WriteByte(s.rest[0])
			s.rest = s.rest[1:]
		}
	}
	words := make([]Word, len(items))
	for i, item := range items {
		word := Literal(prefix + item.Text + text.String())
		word.Many, word.search = item.Many, item.search
		if strings.ContainsAny(word.Text, "*?") {
			word.Pattern = strings.ReplaceAll(word.Text, `\`, "/")
		}
		words[i] = word
		s.spend(len(word.Text))
		if s.err != nil {
			return nil
		}
	}
	return words
}

func (s *psScanner) atWordEnd() bool {
	return strings.IndexByte(psSpace+psEnds, s.rest[0]) >= 0 || s.lists && s.rest[0] == ','
}

func (s *psScanner) variable() []Word {
	if strings.HasPrefix(s.rest, "(") {
		return s.subexpression().substituted()
	}
	name := variableName(s.rest)
	if s.rest = s.rest[len(name):]; name == "" && s.skip("{") {
		name = s.until("}")
	}
	switch name = strings.ToLower(name); name {
	case "true", "false":
		return []Word{Literal(name)}
	case "home", "env:home", "env:userprofile":
		name = "HOME"
	case "env:temp", "env:tmp", "env:tmpdir":
		name = "TMPDIR"
	case "null":
		return []Word{Literal("/dev/null")}
	case "pwd", "env:cd":
		name = "PWD"
	}
	s.skip(".FullName")
	values := s.get(name)
	s.spend(len(Join(values)))
	return values
}

func variableName(text string) string {
	rest := strings.TrimLeftFunc(text, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == ':'
	})
	return text[:len(text)-len(rest)]
}
