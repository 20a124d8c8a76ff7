package redact

import (
	"strings"
	"testing"
)

func TestSecretsAreMasked(t *testing.T) {
	// Made-up values, put together here so that scanners do not take this file for a leak.
	random := strings.Repeat("x7Qp", 10)
	for _, c := range []struct{ before, secret, after string }{
		{"token ", "gh" + "p_" + random, " end"},
		{"", "github_" + "pat_" + random, ""},
		{"id ", "AK" + "IA" + strings.Repeat("Z9", 8), ""},
		{"", "sk-" + "ant-" + random, ""},
		{"", "sk_" + "live_" + random, ""},
		{"", "xo" + "xb-" + random, ""},
		{"", "npm" + "_" + random, ""},
		{"", "ey" + "J" + random + "." + random + "." + random, ""},
		{"key:\n", "-----BEGIN RSA " + "PRIVATE KEY-----\n" + random + "\n-----END RSA PRIVATE KEY-----", "\nafter"},
		{"psql postgres://app:", "p@ss", "@db/shop"},
		{`curl -H "Authorization: Bearer `, random, `"`},
		{"curl -s -u admin:", "open", " localhost"},
		{"mysql -uroot -p", "open", " shop"},
		{"redis-cli -a ", "open", " ping"},
		{"sshpass -p ", "open", " ssh -p 22 box"},
		{"PGPASSWORD=", "open", " psql"},
		{"export AWS_SECRET_ACCESS_KEY=", `"two words"`, ""},
		{"tool --api-key ", "open", " run"},
		{`{"password": `, `"open sesame"`, "}"},
		{"password: ", "hunter2", ""},
		{"- **API key**: `", "sesame", "`"},
		{"**Password:** `", "sesame", "` for now"},
	} {
		if got, want := String(c.before+c.secret+c.after), c.before+Mask+c.after; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOrdinaryTextIsKept(t *testing.T) {
	for _, s := range []string{
		"--- PASS: TestTokenizer (0.00s)", "SyntaxError: Unexpected token: end", "input_tokens=1200", "if token == nil {",
		"see https://example.com:8080/a@b", "risk-assessment-for-the-new-release", "commit 0123456789abcdef0123456789abcdef01234567",
		"mkdir -p build", "rotate the password next week", "src/auth/token.go:42: want 5",
	} {
		if got := String(s); got != s {
			t.Errorf("%q became %q", s, got)
		}
	}
}
