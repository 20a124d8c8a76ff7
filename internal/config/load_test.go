package config

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pawl/internal/testkit"
)

func TestLaterFilesWinKeyByKey(t *testing.T) {
	home, dir := testkit.Home(t), testkit.TempDir(t)
	testkit.Write(t, filepath.Join(home, ".claude/pawl.json"), `{"stopGate": {"command": "mine", "maxBlocks": 5, "ignore": ["a", "b"], "env": {"A": "1", "B": "2"}}}`)
	testkit.Write(t, filepath.Join(dir, ".claude/dotclaude.json"), `{"theirs": 1, "stopGate": {"command": "old", "timeoutMs": 9}}`)
	testkit.Write(t, filepath.Join(dir, ".claude/asterweave.json"), ``)
	testkit.Write(t, filepath.Join(dir, ".claude/pawl.json"), `{"$schema": "x", "stopGate": {"command": "ours", "enabled": null, "ignore": ["c"], "env": {"B": "3"}, "kinds": ["lint"]}}`)
	t.Setenv("ASTERWEAVE_HANDOFF_WARN_TOKENS", "7")

	got, problems := Parse(append(UserFiles(), ProjectFiles(dir)...))
	problems = append(problems, got.ApplyEnvironment()...)
	want := Default()
	want.StopGate = StopGate{
		Enabled: true, Command: "ours", TimeoutMs: 9, OnlyWhenDirty: true, MaxBlocks: 5,
		Ignore: []string{"c"}, Select: true, Kinds: []string{"lint"},
		Env: map[string]string{"A": "1", "B": "3"},
	}
	want.Handoff.ContextBudget.WarnAtTokens = 7
	if !reflect.DeepEqual(got, want) || len(problems) > 0 {
		t.Errorf("got %+v with problems %q, want %+v", got, problems, want)
	}
}

func TestFaultsAreNamedAndLeftOut(t *testing.T) {
	testkit.Home(t)
	for content, named := range map[string]string{
		`{"stopGate": {"enabled": "no"}}`:            "stopGate.enabled must be true or false",
		`{"stopgate": {"enabled": false}}`:           "unknown key stopgate",
		`{"stopGate": {"timeoutMs": -1}}`:            "stopGate.timeoutMs must be from 1",
		`{"stopGate": {"ignore": ["!a.md"]}}`:        "pattern !a.md in stopGate.ignore",
		`{"stopGate": {"kinds": ["tests", "lint"]}}`: "but not tests",
		`{"stopGate": {"env": {"PORT": 80}}}`:        "stopGate.env.PORT must be a string",
		`{"stopGate": {"env": {"A=b": ""}}}`:         "variable A in stopGate.env",
		`{"stopGate": {"env": ["A=b"]}}`:             "stopGate.env must be an object",
		`{"a": ` + strings.Repeat("[", 1e6):          "nested",
		`{"stopGate": {"checks": [{"name": "a"}]}}`:  "has no command",
		"{\"stopGate\": {\n\"enabled\": false":       "line 3",
		"{\"stopGate\": {\"command\": \"caf\xe9\"}}": "UTF-8",
	} {
		got, problems := Parse([]File{{Path: ownFile, Data: []byte(content)}})
		got.StopGate.Checks = append([]Check(nil), got.StopGate.Checks...)
		got.StopGate.Ignore = append([]string(nil), got.StopGate.Ignore...)
		if len(got.StopGate.Env) == 0 {
			got.StopGate.Env = nil
		}
		if len(problems) != 1 || !strings.Contains(problems[0], named) || !reflect.DeepEqual(got, Default()) {
			t.Errorf("%.80s: got %+v with problems %q, want the defaults and %q", content, got, problems, named)
		}
	}
}

func TestSettingsInASharedFolderAreNotUsed(t *testing.T) {
	dir := testkit.Home(t)
	testkit.Write(t, filepath.Join(dir, ".claude/pawl.json"), `{"stopGate": {"command": "planted"}}`)
	testkit.Must(t, os.Chmod(dir, 0o777|fs.ModeSticky))
	if got, problems := Parse(ProjectFiles(dir)); got.StopGate.Command != "" || len(problems) != 1 {
		t.Errorf("got command %q with problems %q", got.StopGate.Command, problems)
	}
}

func TestADenyEntryMayBeTheCommandAlone(t *testing.T) {
	testkit.Home(t)
	const file = `{"commandGuard": {"deny": ["Bash(npm publish:*)", {"command": "a", "reason": "b"}]}}`
	got, problems := Parse([]File{{Path: ownFile, Data: []byte(file)}})
	want := []DenyRule{{Command: "Bash(npm publish:*)"}, {Command: "a", Reason: "b"}}
	if !reflect.DeepEqual(got.CommandGuard.Deny, want) || len(problems) > 0 {
		t.Errorf("got %+v with problems %q", got.CommandGuard.Deny, problems)
	}
}
