// Package redact removes secrets from everything that pawl says or keeps.
//
// A secret is found in three ways:
//
//   - by its value, when a variable named like a secret holds it;
//   - by its shape, as with a GitHub token, a private key or a URL's password;
//   - by the name that stands before it, as in password=..., in any notation.
//
// Most of the text is test output, which the agent needs whole in order to mend a failure.
// So a name that also has an everyday meaning, such as token, counts only when its value
// looks random: "got token=IDENT, want token=NUMBER" is left as it is.
package redact

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Mask stands where a secret was.
const Mask = "[REDACTED]"

// String returns s with each secret that it recognises replaced by [Mask]. Remove terminal
// escapes first, and shorten the text only afterwards, since either can cut a secret in two.
func String(s string) string { return withValues(s, knownValues()) }

func withValues(s string, values []string) string {
	for _, value := range values {
		s = strings.ReplaceAll(s, value, Mask)
	}
	if strings.Contains(s, "PRIVATE KEY") {
		s = privateKey.mask(s)
	}
	var out strings.Builder
	out.Grow(len(s))
	previous := ""
	for line := range strings.Lines(s) {
		line, previous = maskListedValue(previous, line), line
		lower := strings.ToLower(line)
		holds := func(hint string) bool { return strings.Contains(lower, hint) }
		for i := range shapes {
			if slices.ContainsFunc(shapes[i].hints, holds) {
				line = shapes[i].mask(line)
			}
		}
		if slices.ContainsFunc(nameHints[:], holds) {
			line = maskNamedValues(line)
		}
		out.WriteString(line)
	}
	return out.String()
}

// JSON is [String] for each string value in a JSON text, which stays valid and keeps its
// layout. What follows a syntax error is redacted as plain text.
func JSON(data []byte) []byte {
	values := knownValues()
	decoder := jsontext.NewDecoder(bytes.NewReader(data),
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var out []byte
	copied := int64(0)
	for {
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); err != nil {
				break
			}
			continue
		}
		literal, err := decoder.ReadValue()
		if err != nil {
			break
		}
		if kind, length := decoder.StackIndex(decoder.StackDepth()); kind == '{' && length%2 == 1 {
			continue // a member's name
		}
		plain, _ := jsontext.AppendUnquote(nil, literal) // it replaces invalid UTF-8
		masked := withValues(string(plain), values)
		if masked == string(plain) {
			continue
		}
		end := decoder.InputOffset()
		out = append(out, data[copied:end-int64(len(literal))]...)
		out, _ = jsontext.AppendQuote(out, masked)
		copied = end
	}
	parsed := decoder.InputOffset()
	out = append(out, data[copied:parsed]...)
	return append(out, withValues(string(data[parsed:]), values)...)
}

// A shape is an expression whose first group is a secret. Compiling one costs more than a
// whole tool call may, so that waits until a line holds one of its lower-case hints.
type shape struct {
	hints      []string
	expression string
	// isSecret, if set, has the last word on a match.
	isSecret func(string) bool

	once     sync.Once
	compiled *regexp.Regexp
}

func (p *shape) mask(s string) string {
	p.once.Do(func() { p.compiled = regexp.MustCompile(p.expression) })
	var out strings.Builder
	copied := 0
	for _, match := range p.compiled.FindAllStringSubmatchIndex(s, -1) {
		secret := s[match[2]:match[3]]
		isOther := p.isSecret != nil && !p.isSecret(secret)
		if isOther || isPlaceholder(strings.Trim(secret, `"'`)) {
			continue
		}
		out.WriteString(s[copied:match[2]] + Mask)
		copied = match[3]
	}
	return out.String() + s[copied:]
}

// privateKey is the one shape that spans lines. One that was cut off ends with its base64.
var privateKey = shape{
	expression: `(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----` +
		`(?s:.*?-----END [A-Z ]*-----|(?:.{0,12}?[A-Za-z0-9+/=]{20,})+))`,
}

// The parts of a command line: one argument, and any number of others in the same command.
const (
	argument       = `("[^"\n]+"|'[^'\n]+'|[^\s"'&;\x60]+)`
	otherArguments = `(?:[^\n|;&]*? )??`
)

var shapes = [...]shape{
	{
		hints: []string{
			"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-",
		},
		expression: `((?:gh[pousr]_|github_pat_|glpat-|glrt-)[\w-]{20,})`,
		isSecret:   looksRandom,
	},
	{
		hints:      []string{"akia", "asia", "aiza", "ya29.", "gocspx-"},
		expression: `\b(A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,}|(?:ya29\.|GOCSPX-)[\w-]{20,})`,
	},
	{
		hints:      []string{"sk-", "k_live_", "k_test_", "whsec_", "gsk_", "xai-"},
		expression: `\b((?:sk-|gsk_|xai-)[\w-]{20,}|(?:[sr]k_(?:live|test)|whsec)_\w{10,})`,
		isSecret:   looksRandom,
	},
	{
		hints:      []string{"xox", "xapp-"},
		expression: `\b((?:xox[a-z]|xapp)-[\w-]{10,})`,
	},
	{
		hints:      []string{"hooks.slack.com", "/api/webhooks/"},
		expression: `(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})`,
	},
	{
		hints: []string{"npm_", "hf_", "pypi-", "dckr_pat_", "sg."},
		expression: `\b((?:npm|hf)_[A-Za-z0-9]{30,}|(?:pypi-|dckr_pat_)[\w-]{25,}|` +
			`SG\.[\w-]{16,}\.[\w-]{16,})`,
		isSecret: looksRandom,
	},
	{
		hints: []string{"hvs.", "dop_v1_", "shpat_", "sbp_", "lin_api_", "age-secret-key-"},
		expression: `\b((?:hvs\.|dop_v1_|shpat_|sbp_|lin_api_|AGE-SECRET-KEY-)` +
			`[A-Za-z0-9][\w-]{23,})`,
		isSecret: looksRandom,
	},
	{ // A JSON web token.
		hints:      []string{"eyj"},
		expression: `\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`,
	},
	{ // A URL's password.
		hints:      []string{"://", `:\/\/`},
		expression: `:\\?/\\?/[^\s/:@"']*:([^\s/"']+)@`,
	},
	{ // A token in place of a URL's user.
		hints:      []string{"://"},
		expression: `://([\w-]{16,})@`,
		isSecret:   looksRandom,
	},
	{ // The password in a connection string of Go's MySQL driver.
		hints:      []string{"@tcp(", "@unix("},
		expression: `\w:([^\s:]+)@(?:tcp|unix)\(`,
	},
	{
		hints: []string{"authorization"},
		expression: `(?i)authorization[\\"'\]]*\s*(?:=>|[:=,])\s*[\\"'\[]*` +
			`(?:basic|bearer|token|digest|negotiate|api-?key) ([\w.~+/=-]{8,})`,
	},
	{
		hints:      []string{"bearer ", "basic "},
		expression: `(?i)\b(?:bearer|basic) ([\w.~+/=-]{16,})`,
		isSecret:   looksRandom,
	},
	{
		hints: []string{
			"mysql", "mariadb", "sshpass", "redis-cli", "curl ", " login ", "mongo", "sqlcmd",
		},
		expression: `\b(?:(?:mysql|mariadb)[\w-]* ` + otherArguments + `-p|` +
			`(?:sshpass|(?:docker|podman|az) login|mongo(?:sh|dump|restore)) ` +
			otherArguments + `-p ?|` +
			`sqlcmd ` + otherArguments + `-P ?|redis-cli ` + otherArguments + `-a |` +
			`curl ` + otherArguments + `(?:-u|--user) ?["']?[^\s:]+:)` + argument,
	},
	{ // SQL.
		hints: []string{"identified ", "password '"},
		expression: `(?:(?i:identified (?:with \w+ )?by|(?:with|encrypted) password)|\bPASSWORD)` +
			` '([^'\n]+)'`,
	},
}
