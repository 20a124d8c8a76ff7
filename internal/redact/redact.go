// Package redact removes secrets from text that pawl stores.
package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mask stands where a secret was.
const Mask = "[REDACTED]"

// A pattern's first group is kept and the rest of its match is masked.
// Compiling costs more than a whole tool call may, so a pattern is compiled
// only once a text holds one of its lower-case hints.
type pattern struct {
	hints      []string
	expression string
	once       sync.Once
	compiled   *regexp.Regexp
}

const (
	secretName = `(?:password|passwd|passphrase|secret|token|credentials?|(?:api|access|private|secret|account|auth|signing|encryption)[_-]?key|_pwd|_pass|_auth)(?:_[a-z0-9]+)*`
	value      = `(?:"[^"\n]+"|'[^'\n]+'|[^\s"'=&;]+)`
)

// nameHints spell out secretName, since test output is full of "pass" and "key".
var nameHints = [...]string{"passw", "passphrase", "secret", "token", "credential", "_pwd", "_pass", "_auth", "_key", "-key",
	"apikey", "accesskey", "privatekey", "accountkey", "authkey", "signingkey", "encryptionkey"}

// privateKey is the one pattern that spans lines.
var privateKey = pattern{expression: `()-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\z)`}

var patterns = [...]pattern{
	{hints: []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-"}, expression: `()(?:gh[pousr]_|github_pat_|glpat-)[\w-]{20,}`},
	{hints: []string{"akia", "asia", "aiza", "ya29."}, expression: `()\b(?:A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,}|ya29\.[\w-]{20,})`},
	{hints: []string{"sk-", "k_live_", "k_test_", "whsec_"}, expression: `()\b(?:sk-[\w-]{20,}|(?:[sr]k_(?:live|test)|whsec)_\w{10,})`},
	{hints: []string{"xox", "xapp-", "hooks.slack.com"}, expression: `()(?:\b(?:xox[a-z]|xapp)-[\w-]{10,}|hooks\.slack\.com/services/[\w/]+)`},
	{hints: []string{"npm_", "hf_", "pypi-", "dckr_pat_", "sg."}, expression: `()\b(?:(?:npm|hf)_[A-Za-z0-9]{30,}|(?:pypi-|dckr_pat_)[\w-]{25,}|SG\.[\w-]{16,}\.[\w-]{16,})`},
	{hints: []string{"eyj"}, expression: `()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`},
	{hints: []string{"://"}, expression: `(://[^\s/:@]*:)[^\s/]+(?P<after>@)`},
	{hints: []string{"authorization", "bearer "}, expression: `(?i)(authorization["']?\s*[:=]\s*["']?(?:basic |bearer |token )?|\bbearer )[\w.~+/=-]{8,}`},
	{hints: []string{"mysql", "mariadb", "sshpass", "redis-cli", "curl ", "docker login"}, expression: `(\b(?:mysql|mariadb)[\w-]* (?:[^\n|;&]* )?-p|\b(?:sshpass|docker login) (?:[^\n|;&]*? )??-p ?|\bredis-cli (?:[^\n|;&]* )?-a |\bcurl (?:[^\n|;&]* )?(?:-u|--user) ?["']?[^\s:]+:)` + value},
	{hints: nameHints[:], expression: `(?i)(` + secretName + `["']?(?:=| = )|--[\w-]*` + secretName + ` )` + value},
	// Markdown: a label, perhaps in bold, and its value as code.
	{hints: []string{": `", "* `"}, expression: `(?i)((?:` + secretName + `|(?:api|access|secret) key)[*_]*:[*_]* \x60)[^\x60\s]{4,}(?P<after>\x60)`},
	// After a colon, prose is as likely as a value ("unexpected token: end"), so ask for more.
	{hints: nameHints[:], expression: `(?i)(` + secretName + `["']?: ?)(?:"[^"\n]{4,}"|'[^'\n]{4,}'|[^\s"',]{12,}|[a-z]*[\d!@#$%^*][^\s"',]{4,}|[a-z]{4,}\d+)`},
}

// String returns s with each secret it recognises replaced by Mask.
func String(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	if strings.Contains(s, "PRIVATE KEY") {
		s = privateKey.mask(s)
	}
	for line := range strings.Lines(s) { // in a long log, few lines hold a hint
		lower := strings.ToLower(line)
		for i := range patterns {
			if slices.ContainsFunc(patterns[i].hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
				line = patterns[i].mask(line)
			}
		}
		out.WriteString(line)
	}
	return out.String()
}

func (p *pattern) mask(s string) string {
	p.once.Do(func() { p.compiled = regexp.MustCompile(p.expression) })
	return p.compiled.ReplaceAllString(s, "${1}"+Mask+"${after}")
}
