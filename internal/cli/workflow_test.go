package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/handoff"
	"pawl/internal/project"
	"pawl/internal/shell"
	"pawl/internal/testkit"
	"pawl/internal/workflow"
)

// follower runs workflow commands in a scratch repository, and checks all that they show.
type follower struct {
	t    *testing.T
	repo *testkit.Repo
}

func newFollower(t *testing.T) follower {
	t.Helper()
	repo, bin := testkit.NewRepo(t), t.TempDir()
	testkit.Must(t, os.Symlink(os.Args[0], filepath.Join(bin, "pawl")))
	t.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	t.Chdir(repo.Root)
	return follower{t, repo}
}

func (f follower) output(line string, wantCode int) string {
	f.t.Helper()
	words, _ := shell.Words(line)
	var out strings.Builder
	if code := Main(words[1:], strings.NewReader("notes"), &out, &out); code != wantCode {
		f.t.Fatalf("%s: exit %d, want %d\n%s", line, code, wantCode, &out)
	}
	return out.String()
}

// run returns the commands that the line's output advises.
func (f follower) run(line string, wantCode int) []string {
	f.t.Helper()
	return f.advised(f.output(line, wantCode))
}

// advised checks that a message fits the terminal, and ends in commands that parse.
func (f follower) advised(message string) []string {
	f.t.Helper()
	for line := range strings.SplitSeq(message, "\n") {
		unwrapped := strings.HasPrefix(line, "  pawl ") || strings.HasPrefix(line, "The workflow for ") ||
			strings.HasPrefix(strings.TrimSpace(line), "word word") || strings.HasPrefix(line, "  At intake: word") // Stored text keeps its own lines.
		if utf8.RuneCountInString(line) > 80 && !unwrapped {
			f.t.Errorf("too wide: %s", line)
		}
	}
	commands := regexp.MustCompile(`(?m)^  pawl .*`).FindAllString(message, -1)
	if commands == nil || !strings.HasSuffix(strings.TrimSpace(message), commands[len(commands)-1]) {
		f.t.Fatalf("no next command ends this:\n%s", message)
	}
	for _, command := range commands {
		mustParse(f.t, command)
	}
	return commands
}

func TestFollowingTheAdviceFinishesTheFullGraphInSixteenCommands(t *testing.T) {
	for remote, want := range map[string]int{"": 13, "../elsewhere": 16} {
		f := newFollower(t)
		f.repo.Write(".claude/pawl.json", `{"stopGate": {"command": "true"}}`)
		if remote != "" {
			f.repo.Git("remote", "add", "origin", remote)
		}
		next, count := f.run("pawl workflow status", exitDone), 0
		for done := false; !done && count < 60; count++ {
			line := next[0]
			if strings.HasSuffix(line, "-- COMMAND") { // This project has no integration tests.
				line = next[1] + " --waive integration-test=none"
			}
			next = f.run(line, exitDone)
			s, err := workflow.Load(project.Find(f.repo.Root, ""))
			testkit.Must(t, err)
			if done = s.Status == workflow.Completed; s.AgentsMove() {
				f.advised(s.Nudge(workflow.Unchanged))
			}
		}
		if count != want {
			t.Errorf("with the remote %q it took %d commands, want %d", remote, count, want)
		}
	}
}

func TestEveryTurnOfEventsEndsInACommand(t *testing.T) {
	f, long := newFollower(t), "'"+strings.Repeat("word ", 30)+"'"
	for _, step := range []struct {
		line string
		code int
	}{
		{"workflow validate", exitFailed},
		{"workflow init --goal " + long + " --source " + long, exitDone},
		{"workflow init --goal again", exitFailed},
		{"workflow enter " + long, exitFailed},
		{"workflow run intake", exitFailed},
		{"workflow waive-rest", exitFailed},
		{"workflow run intake --kind task -- sh -c 'exit 7'", 7},
		{"workflow evidence intake --kind task --waive " + long, exitDone},
		{"workflow evidence intake --kind 'two words' --summary s", exitFailed},
		{"workflow status", exitDone},
		{"workflow complete intake needs-human --summary " + long, exitDone},
		{"workflow status --full", exitDone},
		{"workflow resume", exitDone},
		{"workflow resume", exitFailed},
		{"workflow pause --reason " + long, exitDone},
		{"workflow resume", exitDone},
		{"workflow complete intake fail-retryable --signature " + long, exitDone},
		{"workflow complete intake fail-retryable --signature " + long, exitDone},
		{"workflow approve --by Kim --summary early", exitFailed},
		{"workflow validate", exitDone},
		{"workflow abort", exitDone},
		{"workflow abort", exitFailed},
		{"workflow init --goal again", exitDone},
		{"handoff resume", exitDone},
		{"handoff write --task 'two words'", exitDone},
	} {
		f.run("pawl "+step.line, step.code)
	}
	stateDir := f.repo.Path(project.StateFolder)
	f.advised(workflow.Instead(stateDir))
	for _, state := range []string{"{", `{"schemaVersion": 2}`} {
		testkit.Write(t, filepath.Join(stateDir, "state.json"), state)
		f.run("pawl workflow status", exitFailed)
		f.advised(workflow.Instead(stateDir))
	}
	write, _, _ := strings.Cut(strings.Split(handoff.Request(2, 1, handoff.MidTurn), "\n\n")[1], "<<")
	mustParse(t, write)
}

func TestWorkflowAndHandoffCommandsPrintJSON(t *testing.T) {
	f := newFollower(t)
	for _, line := range []string{
		"workflow status", "workflow init --goal g --graph quick", "workflow enter plan", "workflow run plan --kind plan -- echo noise",
		"workflow evidence plan --kind more --summary s", "workflow complete plan pass", "workflow approve --by Kim --summary s",
		"workflow pause", "workflow resume", "workflow validate", "workflow abort", "handoff resume", "handoff write", "handoff resume",
	} {
		if out := f.output("pawl --json "+line, exitDone); !jsontext.Value(out).IsValid() {
			t.Errorf("%s printed:\n%s", line, out)
		}
	}
}

func TestWorkflowUsageErrors(t *testing.T) {
	f := newFollower(t)
	for line, want := range map[string]string{
		"init --goal ' '":                                 "--goal is required",
		"init --goal g --graph slow":                      "quick",
		"complete plan done":                              "fail-retryable",
		"evidence plan --kind k":                          "--summary is required",
		"evidence plan --kind k --summary s --result ok":  "info",
		"evidence plan --kind k --summary s --waive ''":   "needs a reason",
		"evidence plan --kind k --waive no --result fail": "contradict",
		"run test --kind unit-test make":                  "then --",
		"run test --kind unit-test --":                    "then --",
		"complete plan pass --evidence plan":              "KIND=TEXT",
		"complete plan pass --waive plan=":                "KIND=TEXT",
		"approve --summary s":                             "--by is required",
	} {
		if out := f.output("pawl workflow "+line, exitUsage); !strings.Contains(out, want) {
			t.Errorf("%s printed %q, want %q", line, out, want)
		}
	}
}
