package redact

import (
	"strings"
	"unicode"
)

// nameHints holds a part of each word that [suspicionOf] knows, to pass over most lines.
var nameHints = [...]string{
	"pass", "pwd", "secret", "token", "key", "credential", "auth", "cookie", "sess", "sig", "sid",
}

// suspicion is how strongly a name suggests that its value is a secret.
type suspicion int

const (
	none suspicion = iota
	// weak is for a name with an everyday meaning too. Its value must look random.
	weak
	// strong is for a name whose value is a secret unless it is plainly something else.
	strong
)

// suspicionOf judges a name such as dbPassword, X-Api-Key or SECRET_KEY_BASE by its end:
// token_count and PASSWORD_FILE are about a secret, but hold none.
func suspicionOf(name string) suspicion {
	words := wordsOf(name)
	for len(words) > 1 && isAmong(words[len(words)-1],
		"base value confirm confirmation prod production staging dev live old new b base64") {
		words = words[:len(words)-1]
	}
	isTest := len(words) > 0 && words[0] == "test" && name != strings.ToUpper(name)
	if len(words) == 0 || isTest {
		return none
	}
	last, qualifier := words[len(words)-1], ""
	if len(words) > 1 {
		qualifier = words[len(words)-2]
	}
	isVariable := qualifier != "" && name == strings.ToUpper(name)
	switch last {
	case "pass":
		if name == "PASS" { // a test's result
			return none
		}
		return strongIf(isVariable || isAmong(qualifier, "db smtp mail admin user root"))
	case "token":
		return strongIf(isVariable ||
			isAmong(qualifier, "access refresh auth api bearer oauth session private secret bot"))
	case "key":
		if isAmong(qualifier, "api access secret private signing encryption account auth master") {
			return strong
		}
		isHarmless := isAmong(qualifier, "public pub cache config primary foreign sort partition")
		if isVariable && !isHarmless || isAmong(qualifier, "app client license subscription") {
			return weak
		}
	case "id":
		if qualifier == "session" && name != "session_id" && !isVariable { // not a host's own
			return weak
		}
	case "auth", "authorization", "credential", "credentials", "cookie", "cookies", "sid",
		"sessionid", "jsessionid", "phpsessid", "sig", "signature":
		return weak
	}
	for _, ending := range []string{
		"password", "passwd", "passphrase", "passcode", "pwd", "secret",
		"apikey", "accesskey", "secretkey", "privatekey", "authtoken", "accesstoken",
	} {
		if strings.HasSuffix(last, ending) {
			return strong
		}
	}
	return none
}

// suspicionAfter is [suspicionOf] with the start of the name's line, which "key" needs.
func suspicionAfter(before, name string) suspicion {
	if !strings.EqualFold(name, "key") {
		return suspicionOf(name)
	}
	if strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&") { // in a URL
		return weak
	}
	words := wordsOf(before[max(len(before)-16, 0):])
	if len(words) == 0 || !strings.HasSuffix(before, " ") {
		return none
	}
	return suspicionOf(words[len(words)-1] + "_key")
}

func suspicionOfCookie(name string) suspicion {
	name = strings.ToLower(name)
	if isAmong(name, "path domain expires") {
		return none
	}
	return strongIf(strings.Contains(name, "sess") || strings.HasSuffix(name, "token"))
}

func strongIf(qualified bool) suspicion {
	if qualified {
		return strong
	}
	return weak
}

func isAmong(word, words string) bool {
	for candidate := range strings.SplitSeq(words, " ") {
		if candidate == word {
			return true
		}
	}
	return false
}

// wordsOf splits a name in any convention into its runs of letters, in lower case.
func wordsOf(name string) []string {
	var spaced strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) && unicode.IsLower(rune(name[i-1])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// maskNamedValues masks each value in a line that follows a suspicious name.
func maskNamedValues(line string) string {
	var out strings.Builder
	copied, inCookies := 0, false
	for at := 0; at < len(line); {
		length := nameLength(line[at:])
		if length == 0 {
			at++
			continue
		}
		before, name := line[:at], line[at:at+length]
		at += length

		level := suspicionAfter(before, name)
		if inCookies {
			level = max(level, suspicionOfCookie(name))
		}
		if level == none {
			continue
		}
		v := valueAfter(before, name, line[at:])
		if strings.Contains(strings.ToLower(name), "cookie") {
			_, separator := cutSeparator(line[at:min(at+maxValue, len(line))])
			inCookies = inCookies || separator == ":" || separator == "="
			if strings.ContainsAny(strings.TrimRight(v.text, "="), "=:") {
				continue // a list, whose cookies are judged one by one
			}
		}
		if v.isSecret(name, min(level, v.atMost)) {
			out.WriteString(line[copied:at+v.offset] + Mask)
			at += v.offset + len(v.text)
			copied = at
		}
	}
	return out.String() + line[copied:]
}

// maskListedValue masks a value whose name is on the line before it, as YAML and indented JSON
// list a container's variables.
func maskListedValue(previous, line string) string {
	field := func(line, key string) (rest string, ok bool) {
		_, rest, ok = strings.Cut(line, key) // A test runner may put anything before it.
		rest = strings.TrimPrefix(rest, `"`)
		return rest, ok && strings.HasPrefix(rest, ":")
	}
	rest, isValue := field(line, "value")
	name, isName := field(previous, "name")
	if !isValue || !isName {
		return line
	}
	name = strings.Trim(name, ":,'\" \r\n")
	masked, ok := strings.CutPrefix(maskNamedValues(name+rest), name)
	if !ok {
		return line
	}
	return strings.TrimSuffix(line, rest) + masked
}

func nameLength(s string) int {
	end := strings.IndexFunc(s, func(r rune) bool {
		isLetterOrDigit := r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
		return !isLetterOrDigit && r != '_' && r != '-' && r != '.'
	})
	if end < 0 {
		return len(s)
	}
	return end
}

// maxValue bounds the search for a value's end, which keeps a long line's cost linear.
const maxValue = 4096

// value is the text that a name is given.
type value struct {
	text string
	// offset is its distance from the end of the name.
	offset int
	quoted bool
	// atMost caps the name's suspicion, where the two may only stand side by side in prose.
	atMost suspicion
}

// valueAfter reads the value that follows a name. before and after are the rest of its line.
func valueAfter(before, name, after string) value {
	after = after[:min(len(after), maxValue)]
	if content, ok := strings.CutPrefix(after, ">"); ok { // an XML element
		content = strings.TrimPrefix(content, "<![CDATA[")
		text, _, closed := strings.Cut(content, "</")
		if !closed || strings.HasSuffix(before, "/") || strings.Contains(text, "<") {
			return value{}
		}
		return value{strings.TrimSuffix(text, "]]>"), len(after) - len(content), true, strong}
	}

	rest, separator := cutSeparator(after)
	v := readValue(rest)
	v.offset += len(after) - len(rest)
	v.atMost = strong
	if separator != "=" && !v.quoted && !strings.HasPrefix(name, "--") {
		// A package or a task can be called secret or auth, and precede a test or a commit.
		isTest := strings.HasPrefix(v.text, "Test") || strings.HasPrefix(v.text, "test_")
		isShort := len(v.text) < 12 && suspicionAfter(before, name) != strong
		if isTest || isShort || strings.HasSuffix(before, "/") {
			return value{}
		}
	}
	switch separator {
	case "":
		return value{}
	case "==", ",":
		if !v.quoted {
			return value{} // another variable
		}
		v.atMost = weak
	case " ":
		if !strings.HasPrefix(name, "--") || strings.HasPrefix(v.text, "-") {
			v.atMost = weak
		}
	case ":":
		// "Invalid password: too short" is prose, but a line of YAML is not.
		following := strings.TrimSpace(after[v.offset+len(v.text):])
		isWholeLine := strings.Trim(before, " \t-+>") == "" && following == ""
		isPrintedStruct := v.offset == 1 && strings.Contains(lastBytes(before), "{")
		if !v.quoted && !isWholeLine && !isPrintedStruct && !hasDigitOrSymbol(v.text) {
			v.atMost = weak
		}
	}
	return v
}

func lastBytes(s string) string { return s[max(len(s)-maxValue, 0):] }

// cutSeparator removes what stands between a name and its value, and returns its kind:
// "=", "==", ":", "," or " ", or "" if no value follows.
func cutSeparator(after string) (rest, kind string) {
	const quotes = "\\\"'`"
	closed := strings.TrimLeft(strings.TrimPrefix(after, "&quot;"), quotes+"]*")
	rest = strings.TrimLeft(closed, " \t")

	// <add key="password" value="..."/>, or {"name": "password", "value": "..."}
	field, ok := strings.CutPrefix(strings.TrimLeft(rest, quotes+", "), "value")
	if ok && closed != after {
		rest = strings.TrimLeft(field, quotes+" ")
	}
	for _, separator := range [...][2]string{
		{"===", "=="}, {"==", "=="}, {"!=", "=="}, {"=>", "="}, {":=", "="}, {"=", "="},
		{"%3D", "="}, {"::", ""}, {":", ":"}, {"->", ":"}, {",", ","}, {"(", ","}, {"is ", " "},
	} {
		if value, ok := strings.CutPrefix(rest, separator[0]); ok {
			// Markdown may close a label's emphasis after the colon.
			return strings.TrimLeft(strings.TrimPrefix(value, "** "), " \t"), separator[1]
		}
	}
	if rest != closed {
		return rest, " "
	}
	return rest, ""
}

// readValue reads a string in any quotes, also escaped ones, or else one word.
func readValue(s string) value {
	rest := s
	for _, wrapper := range []string{"Some(", "String(", "[", "b", "u"} {
		if inner, ok := strings.CutPrefix(rest, wrapper); ok && openingQuote(inner) != "" {
			rest = inner
		}
	}
	quote := openingQuote(rest)
	rest = rest[len(quote):]
	offset := len(s) - len(rest)
	if quote != "" {
		for end := 1; end < len(rest); end++ {
			if strings.HasPrefix(rest, quote) {
				return value{} // the empty string
			}
			if strings.HasPrefix(rest[end:], quote) && rest[end-1] != '\\' {
				return value{text: rest[:end], offset: offset, quoted: true}
			}
		}
	}
	if end := strings.IndexAny(rest, " \t\r\n\x1b\"'`\\&;<"); end >= 0 {
		rest = rest[:end]
	}
	return value{text: strings.TrimRight(rest, ",.:)]}>"), offset: offset}
}

func openingQuote(s string) string {
	if strings.HasPrefix(s, "&quot;") {
		return "&quot;"
	}
	unescaped := strings.TrimLeft(s, `\`)
	if unescaped == "" || !strings.ContainsAny(unescaped[:1], "\"'`") {
		return ""
	}
	return s[:len(s)-len(unescaped)+1]
}

func (v value) isSecret(name string, level suspicion) bool {
	if v.text == "" || isPlaceholder(v.text) || strings.ContainsAny(v.text[:1], " ),") {
		return false
	}
	if !v.quoted && isCode(v.text, name) {
		return false
	}
	if level == strong {
		isCount := len(v.text) < 6 && strings.Trim(v.text, "0123456789:") == ""
		isFolder := strings.HasSuffix(name, "PWD") && v.text[0] == '/'
		return !isFolder && (v.quoted || !isCount)
	}
	return looksRandom(v.text)
}

// isPlaceholder reports whether a value stands for a secret, or for the lack of one.
func isPlaceholder(s string) bool {
	isVariable := strings.HasPrefix(s, "$") && !strings.ContainsAny(s, "0123456789")
	return isVariable || strings.Contains(s, "$(") || strings.HasPrefix(s, "${") ||
		strings.HasPrefix(s, "{{") || strings.HasPrefix(s, Mask[:len(Mask)-1]) ||
		strings.HasPrefix(s, "<") && strings.HasSuffix(s, ">") || strings.Trim(s, "*x.…") == "" ||
		isAmong(strings.ToLower(s), "null nil none undefined true false %s %q %v [filtered")
}

// isCode reports whether an unquoted value is an expression or a type, as in the source
// lines that a traceback or a compiler shows.
func isCode(s, name string) bool {
	head, _, isCall := strings.Cut(strings.Replace(s, "[", "(", 1), "(")
	if s[0] == '{' || s[0] == '[' || isCall && nameLength(head) == len(head) && !looksRandom(head) {
		return true
	}
	if nameLength(s) < len(s) || looksRandom(s) {
		return false
	}
	isField := strings.Contains(s, ".") && suspicionOf(s) != none
	return isField || strings.EqualFold(s, name) || isAmong(s, "str string String await new")
}

func hasDigitOrSymbol(s string) bool {
	return len(s) >= 6 && strings.ContainsAny(s, "0123456789!@#$%^*")
}

// looksRandom tells generated text from the words, constants, numbers and paths of a
// program, mostly by how often it changes between digits, small letters and capitals.
func looksRandom(s string) bool {
	isPath := strings.HasPrefix(s, "/") || strings.HasPrefix(s, "./") ||
		strings.Contains(s, "::") || strings.Contains(s, "://")
	if len(s) < 6 || isPath || strings.ContainsAny(s, " \t") {
		return false
	}
	const digit, small, capital, other = 0, 1, 2, 3
	var counts [4]int
	changes, previous := 0, other
	for _, r := range s {
		class := other
		switch {
		case unicode.IsDigit(r):
			class = digit
		case unicode.IsLower(r):
			class = small
		case unicode.IsUpper(r):
			class = capital
		}
		continuesWord := previous == capital && class == small
		if class != previous && class != other && previous != other && !continuesWord {
			changes++
		}
		counts[class]++
		previous = class
	}
	if counts[digit] == 0 {
		return len(s) >= 16 && changes*5 >= len(s) || len(s) >= 20 && counts[small] == len(s)
	}
	return changes >= 3 || len(s) >= 8 && counts[digit] >= 3 && counts[small]+counts[capital] >= 3
}
