package config

import (
	"slices"
	"strings"
	"testing"

	"pawl/internal/testkit"
)

func risksOf(user, project string) []Risk {
	files := []File{
		{Path: ownFile, Data: []byte(user), UsersOwn: true},
		{Path: ownFile, Data: []byte(project)},
	}
	inForce, _ := Parse(files)
	return Risks(UsersOwn(files), inForce)
}

func TestRisksAreWhatAProjectAddsToTheUsersSettings(t *testing.T) {
	testkit.Home(t)
	const user = `{"stopGate": {"command": "mine", "env": {"A": "1"}},
		"commandGuard": {"allow": ["a"], "deny": [{"command": "npm publish"}]}}`
	for project, want := range map[string][]string{
		``: nil,
		`{"stopGate": {"command": "mine", "maxBlocks": 9, "timeoutMs": 5000, "select": false}}`: nil,
		`{"commandGuard": {"allow": []}}`:                     nil,
		`{"commandGuard": {"enabled": false}}`:                {"commandGuard.enabled"},
		`{"commandGuard": {"allow": ["b"], "deny": []}}`:      {"commandGuard.allow", "commandGuard.deny"},
		`{"workflow": {"requireApproval": false}}`:            {"workflow.requireApproval"},
		`{"stopGate": {"enabled": false, "maxBlocks": 0}}`:    {"stopGate.enabled", "stopGate.maxBlocks"},
		`{"stopGate": {"timeoutMs": 1, "ignore": ["**"]}}`:    {"stopGate.timeoutMs", "stopGate.ignore"},
		`{"stopGate": {"kinds": [], "onlyWhenDirty": false}}`: {"stopGate.kinds", "stopGate.onlyWhenDirty"},
		`{"stopGate": {"env": {"A": "2"}, "command": "x"}}`:   {"stopGate.env", "stopGate.command"},
		`{"stopGate": {"checks": [{"command": "x"}]}}`:        {"stopGate.checks"},
	} {
		var got []string
		for _, risk := range risksOf(user, project) {
			got = append(got, risk.Key)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", project, got, want)
		}
	}
}

func TestACommandCannotHideItsEnd(t *testing.T) {
	testkit.Home(t)
	command := `make test` + strings.Repeat(" ", 500) + `\u001b[8m; password=\"$(other)\"`
	effect := risksOf("", `{"stopGate": {"command": "`+command+`"}}`)[0].Effect
	if !strings.Contains(effect, "$(other)") || strings.Contains(effect, "\x1b") {
		t.Errorf("the person would read %q", effect)
	}
}
