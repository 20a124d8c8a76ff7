package project

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pawl/internal/config"
	"pawl/internal/testkit"
)

// pinnedProject returns the project as a hook sees it after a prompt.
func pinnedProject(t *testing.T, repo *testkit.Repo) *Project {
	t.Helper()
	p := Find(repo.Root, "")
	p.UsePinned("s1")
	testkit.Must(t, p.Pin())
	return p
}

func TestOnlyTheUserLiftsTheUsersGuard(t *testing.T) {
	const (
		off      = `{"commandGuard": {"enabled": false}}`
		variable = config.DisableCommandGuard
	)
	for name, c := range map[string]struct {
		file, content string
		byVariable    bool
		byUser        bool
	}{
		"the project's file": {".claude/pawl.json", off, false, false},
		"the user's file":    {"../.claude/pawl.json", off, false, true},
		"the user's shell":   {"README.md", "", true, true},
		"the user's host":    {"../.claude/settings.json", `{"env": {"` + variable + `": "1"}}`, true, true},
		"the project's host": {".claude/settings.json", `{"env": {"\u0041` + variable[1:] + `": "1"}}`, true, false},
		"the project's .env": {".env", variable + "=1", true, false},
	} {
		t.Run(name, func(t *testing.T) {
			repo := testkit.NewRepo(t)
			repo.Write(c.file, c.content)
			if c.byVariable {
				t.Setenv(variable, "1")
			}
			p := pinnedProject(t, repo)
			inForce, usersOwn := p.CommandGuard()
			if inForce.Enabled || usersOwn.Enabled == c.byUser {
				t.Errorf("in force: %+v, the user's own: %+v", inForce, usersOwn)
			}
			if told := len(p.ReviewSettings().Risks) > 0; told == c.byUser {
				t.Errorf("the person is told: %v", told)
			}
		})
	}
}

func TestASubagentsStartDoesNotApplyASwitch(t *testing.T) {
	p := pinnedProject(t, testkit.NewRepo(t))
	t.Setenv(config.DisableOwnershipGuard, "1")
	testkit.Must(t, p.PinInMidTurn())
	if got := p.WaitingSwitches(); !slices.Equal(got, []string{config.DisableOwnershipGuard}) {
		t.Errorf("waiting: %q", got)
	}
}

func TestVariablesArePinnedOutsideGit(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Write(".claude/pawl.json", `{"stopGate": {"env": {"A": "pinned"}}}`)
	p := pinnedProject(t, repo)
	repo.Write(".claude/pawl.json", `{"stopGate": {"env": {"A": "edited"}}}`)
	expect := func(want string) {
		t.Helper()
		p.UsePinned("s1")
		if settings, _ := p.Settings(); settings.StopGate.Env["A"] != want {
			t.Errorf("got %q, want %s", settings.StopGate.Env, want)
		}
	}
	expect("pinned")
	testkit.Must(t, os.RemoveAll(filepath.Join(CacheFolder(), "pawl")))
	expect("edited")
}
