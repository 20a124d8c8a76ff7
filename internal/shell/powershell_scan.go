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
	psSpace = " \t\r"
	psEnds  = ";|&\n{}()"
)

// command reads up to and including the character that ends a command, and returns that too.
func (s *psScanner) command() (words []Word, end byte) {
	for end == 0 && s.err == nil {
		s.spend(8)
		if len(words) > maxWords {
			s.fail(ErrTooMany)
		}
		s.lists = len(words) > 0 && strings.Contains(cmdletName(words[0]), "-")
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
		case s.skip(">>"), s.skip(">"), s.skip("2>"), s.skip("*>"):
			words = append(words, Literal(Redirect))
		case s.rest[0] == '(' && len(words) > 0:
			words = append(words, s.subexpression())
		case strings.IndexByte(psEnds, s.rest[0]) >= 0:
			end, s.rest = s.rest[0], s.rest[1:]
		default:
			words = append(words, s.word())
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
func (s *psScanner) subexpression() Word {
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
	return joined(s.captured(func() { s.powerShell(inner) }).substituted())
}

// word reads one argument. Its wildcards count even in quotes, since cmdlets expand them.
func (s *psScanner) word() Word {
	var (
		text  strings.Builder
		value Word
	)
	rest, tilde := strings.CutPrefix(s.rest, "~")
	if tilde && (rest == "" || strings.IndexByte(`/\`+psSpace+psEnds, rest[0]) >= 0) {
		text.WriteString(orUnknown(s.script.env.Home).Text)
		s.rest = s.rest[1:]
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
			value = s.variable()
			text.WriteString(value.Text)
		default:
			if len(s.rest) > 1 {
				s.skip("`")
			}
			text.WriteByte(s.rest[0])
			s.rest = s.rest[1:]
		}
	}
	word := Literal(text.String())
	word.Many, word.search = value.Many, value.search
	if strings.ContainsAny(word.Text, "*?") {
		word.Pattern = strings.ReplaceAll(word.Text, `\`, "/")
	}
	return word
}

func (s *psScanner) atWordEnd() bool {
	return strings.IndexByte(psSpace+psEnds, s.rest[0]) >= 0 || s.lists && s.rest[0] == ','
}

func (s *psScanner) variable() Word {
	if strings.HasPrefix(s.rest, "(") {
		return s.subexpression()
	}
	name := variableName(s.rest)
	if s.rest = s.rest[len(name):]; name == "" && s.skip("{") {
		name = s.until("}")
	}
	switch name = strings.ToLower(name); name {
	case "true", "false":
		return Literal(name)
	case "home", "env:home", "env:userprofile":
		name = "HOME"
	case "env:temp", "env:tmp", "env:tmpdir":
		name = "TMPDIR"
	case "pwd":
		name = "PWD"
	case "_":
		s.skip(".FullName")
	}
	value := joined(s.get(name))
	s.spend(len(value.Text))
	return value
}

func variableName(text string) string {
	rest := strings.TrimLeftFunc(text, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == ':'
	})
	return text[:len(text)-len(rest)]
}
