package ownership

import (
	"strings"
	"testing"
)

func TestParseManifest(t *testing.T) {
	for _, c := range []struct{ content, warning, err string }{
		{content: "\ufeff{\r\n// mine\r\n\"write\": [\"a/**\",],}"},
		{content: `{"workstreamId": "reader", "write": []}`},
		{content: `{"write": ["a"], "denny": ["b"]}`, warning: "unknown key denny"},
		{content: `{"write": ["../a"]}`, warning: "matches nothing"},
		{content: `{"write": "a/**", "deny": []}`, err: "write must be a list"},
		{content: `{"Write": ["a"]}`, err: "unknown key Write"},
		{content: `{}`, err: `no "write" list`},
		{content: `[]`, err: "JSON object"},
	} {
		_, warnings, err := parseManifest([]byte(c.content))
		if (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
			t.Errorf("%s: error %v, want %q", c.content, err, c.err)
		}
		if got := strings.Join(warnings, ""); (got == "") != (c.warning == "") ||
			!strings.Contains(got, c.warning) {
			t.Errorf("%s: warnings %q, want %q", c.content, got, c.warning)
		}
	}
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(`{"write": ["**", "{a,.git}/*"], "approvedShared": [".claude"]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, _, _ := parseManifest(data)
		b := &Boundary{Write: m.Write, Granted: m.ApprovedShared, probed: true}
		if b.Decide(".git/config").Reason == Allowed || b.Decide(ManifestPath).Reason == Allowed {
			t.Fatal("a pattern granted a protected path")
		}
	})
}
