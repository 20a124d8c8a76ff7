package gate

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pawl/internal/check"
	"pawl/internal/host"
	"pawl/internal/project"
	"pawl/internal/testkit"
)

// conversation plays one session's events to the gates, in a repository whose suite fails while a
// file under src holds the word BROKEN.
type conversation struct {
	*testkit.Repo
	t       *testing.T
	session string
	// startDir is where the host was started, if not at the root.
	startDir string
	// runLog has a line for each run of the suite.
	runLog string
}

func newConversation(t *testing.T) *conversation {
	c := &conversation{Repo: testkit.NewRepo(t), t: t, session: "s1"}
	c.runLog = filepath.Join(testkit.TempDir(t), "runs")
	t.Setenv("RUN_LOG", c.runLog)
	c.Write("Makefile", "test:\n\t@sh suite.sh\n")
	c.Write("suite.sh", `echo run >> "$RUN_LOG"; ! grep -rh BROKEN src`+"\n")
	c.Write("src/app.txt", "fine\n")
	c.Commit()
	return c
}

// as returns another session in the same work tree.
func (c conversation) as(session string) *conversation {
	c.session = session
	return &c
}

func (c *conversation) send(e host.Event) host.Verdict {
	e.Session, e.ProjectDir, e.Transcript = c.session, cmp.Or(c.startDir, c.Root), c.runLog+".transcript"
	if e.Cwd == "" {
		e.Cwd = c.Root
	}
	e.Tool.Dir = e.Cwd
	return Decide(NewCall(c.t.Context(), host.Claude, e, time.Now()))
}

func (c *conversation) prompt(text string) {
	time.Sleep(20 * time.Millisecond) // File times are coarser than the clock.
	c.send(host.Event{Kind: host.Prompt, FromPerson: true, Prompt: text})
}

func (c *conversation) aboutToWrite(path string) {
	c.send(host.Event{Kind: host.BeforeTool, Tool: host.Tool{Writes: []string{path}}})
}

// codes lists a verdict's reason codes, with "!" before that of a block.
func codes(v host.Verdict) string {
	var all []string
	if v.Action != host.Pass {
		all = append(all, "!"+v.Code)
	}
	for _, notice := range v.Notices {
		all = append(all, notice.Code)
	}
	return strings.Join(all, " ")
}

func (c *conversation) wantStop(e host.Event, want string) {
	c.t.Helper()
	e.Kind = host.Stop
	if v := c.send(e); codes(v) != want {
		c.t.Errorf("the stop gave %q, want %q: %+v", codes(v), want, v)
	}
}

func (c *conversation) stop(want string) { c.t.Helper(); c.wantStop(host.Event{}, want) }
func (c *conversation) stopAgain(want string) {
	c.t.Helper()
	c.wantStop(host.Event{Continued: true}, want)
}

func (c *conversation) wantRuns(want int) {
	c.t.Helper()
	if data, _ := os.ReadFile(c.runLog); strings.Count(string(data), "\n") != want {
		c.t.Errorf("the suite ran %d times, want %d", strings.Count(string(data), "\n"), want)
	}
}

func (c *conversation) wantOpen(want int) {
	c.t.Helper()
	if open := check.AllOpenFailures(project.Find(c.Root, "")); len(open) != want {
		c.t.Errorf("open failures: %v, want %d", open, want)
	}
}

func TestABreakThatIsLetGoStaysOpenAndOneThatIsTakenBackDoesNot(t *testing.T) {
	c := newConversation(t)
	c.prompt("go")
	c.Write("src/app.txt", "BROKEN\n")
	c.stop("!tests-failed")
	c.Write("src/app.txt", "fine\n")
	c.stopAgain("")
	c.wantOpen(0)

	c.prompt("go")
	c.Write("src/app.txt", "BROKEN\n")
	c.stop("!tests-failed")
	c.stopAgain("let-go")
	c.wantOpen(1)
	if v := c.as("s2").send(host.Event{Kind: host.SessionStart}); v.Code != "open-failures" {
		t.Errorf("a new session hears %+v", v)
	}

	c.prompt("something else")
	c.Write("src/other.txt", "fine\n")
	c.stop("unchecked old-failures")
	c.wantOpen(1)
}

func TestAVoidPassLeavesTheNextUnannouncedTurnItsCheck(t *testing.T) {
	c := newConversation(t)
	c.Write("suite.sh", `echo run >> "$RUN_LOG"; grep -q late src/app.txt || { echo late >> src/app.txt; exit 0; }; exit 1`)
	c.Commit()
	c.Write("src/new.txt", "new\n")
	c.stop("pass-void")
	c.Write("src/app.txt", "fine\n") // The content is again as the stop found it.
	c.stop("pass-void")
	c.wantRuns(2)
}

func TestOnlyTheWatchedCallsOwnResultCounts(t *testing.T) {
	for endingID, runs := range map[string]int{"watched": 0, "another": 1} {
		c := newConversation(t)
		c.prompt("go")
		c.Write("src/app.txt", "edited\n")
		c.send(host.Event{Kind: host.BeforeTool, Tool: host.Tool{ID: "watched", Command: "make test"}})
		c.send(host.Event{Kind: host.AfterTool, Tool: host.Tool{ID: endingID, Command: "make test", Ended: true}})
		c.stop("")
		c.wantRuns(runs)
	}
}

func TestCompactionForgetsNoChange(t *testing.T) {
	for _, first := range []host.Event{{Kind: host.SessionStart}, {Kind: host.Prompt, FromPerson: true}} {
		c := newConversation(t)
		c.send(first)
		c.Write("src/app.txt", "BROKEN\n")
		c.Commit()
		c.send(host.Event{Kind: host.SessionStart, Source: host.Compact})
		c.stop("!tests-failed")
	}
}

func TestACheckThatIsOwedOutlivesItsSession(t *testing.T) {
	for name, next := range map[string]struct {
		start host.Event
		want  string
	}{
		"cleared":             {host.Event{Source: host.Clear, Process: "999999999"}, "!tests-failed"},
		"forked":              {host.Event{Source: host.Fork}, "!tests-failed"},
		"killed":              {host.Event{Source: host.Startup}, "owed-check-failed"},
		"its host is at work": {host.Event{Source: host.Startup}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			c, process := newConversation(t), "999999999"
			if next.want == "" {
				process = fmt.Sprint(os.Getpid())
			}
			c.send(host.Event{Kind: host.SessionStart, Process: process})
			c.prompt("go")
			c.Write("src/app.txt", "BROKEN\n")
			later := c.as("s2")
			next.start.Kind = host.SessionStart
			later.send(next.start)
			later.prompt("what is this?")
			later.stop(next.want)
		})
	}
}

func TestEveryTreeThatTheTurnWroteToIsChecked(t *testing.T) {
	nested := func(c *conversation, root string) *testkit.Repo {
		c.Git("clone", "-q", c.Root, root)
		return testkit.RepoAt(t, root)
	}
	for name, makeTree := range map[string]func(*conversation) *testkit.Repo{
		"a worktree":             func(c *conversation) *testkit.Repo { return c.Worktree("other") },
		"a nested repository":    func(c *conversation) *testkit.Repo { return nested(c, c.Path("inner")) },
		"a repository beside it": func(c *conversation) *testkit.Repo { return nested(c, c.Path("../beside")) },
	} {
		t.Run(name, func(t *testing.T) {
			c := newConversation(t)
			other := makeTree(c)
			c.prompt("go")
			c.aboutToWrite(other.Path("src/app.txt"))
			other.Write("src/app.txt", "BROKEN\n")
			c.stop("!tests-failed")
			c.wantOpen(1)
			other.Write("src/app.txt", "mended\n")
			c.stopAgain("")
			c.wantOpen(0)
		})
	}
}

func TestAWorktreeThatWasLeftBehindIsChecked(t *testing.T) {
	c := newConversation(t)
	other := c.Worktree("other")
	c.prompt("go")
	c.send(host.Event{Kind: host.BeforeTool, Cwd: other.Root, Tool: host.Tool{Command: "./generate"}})
	other.Write("src/app.txt", "BROKEN\n")
	other.Commit()
	c.stop("!tests-failed")
}

func TestAPullIsNotTheAgentsWorkButItsOwnCommitIs(t *testing.T) {
	c := newConversation(t)
	theirs := testkit.RepoAt(t, c.Path("../theirs"))
	c.Git("clone", "-q", c.Root, theirs.Root)
	c.prompt("pull")
	theirs.Write("src/theirs.txt", "BROKEN\n")
	theirs.Commit()
	c.Git("pull", "-q", "--ff-only", theirs.Root, "main")
	c.stop("")
	c.wantRuns(0)

	c.prompt("commit, push and pull")
	c.Write("src/app.txt", "BROKEN too\n")
	c.Commit()
	theirs.Git("pull", "-q", "--ff-only")
	theirs.Commit()
	c.Git("pull", "-q", "--ff-only", theirs.Root, "main")
	c.stop("!tests-failed")
}

func TestWorkCommittedOnAnotherBranchIsNamed(t *testing.T) {
	c := newConversation(t)
	c.prompt("go")
	c.Git("checkout", "-qb", "topic")
	c.Write("src/app.txt", "BROKEN\n")
	c.Commit()
	c.Git("checkout", "-q", "main")
	c.stop("other-branch")
}

func TestChangesWhileTheAgentOnlyReadAreNotItsOwn(t *testing.T) {
	for tool, want := range map[string]string{
		`"name":"Read","input":{"file_path":"a"}`:     "",
		`"name":"Bash","input":{"command":"git log"}`: "",
		`"name":"Bash","input":{"command":"./gen"}`:   "!tests-failed",
		`"name":"mcp__files__put","input":{}`:         "!tests-failed",
	} {
		c := newConversation(t)
		c.prompt("why?")
		testkit.Write(t, c.runLog+".transcript", `{"type":"user","message":{"role":"user","content":"why?"}}`+"\n"+
			`{"type":"assistant","message":{"content":[{"type":"tool_use",`+tool+`}]}}`+"\n")
		c.Write("src/app.txt", "BROKEN by the person\n")
		c.stop(want)
	}
}

func TestTheLeadWaitsForATeammateAtWork(t *testing.T) {
	c := newConversation(t)
	c.prompt("go")
	teammate := host.Event{Kind: host.SubagentStart, Agent: "t1", AgentType: "builder"}
	c.send(teammate)
	c.Write("src/app.txt", "BROKEN, as it is half done\n")
	c.wantStop(host.Event{Teammates: true}, "")
	teammate.Kind = host.SubagentStop
	c.send(teammate)
	c.wantStop(host.Event{Teammates: true}, "!tests-failed")
}

func TestAnUntrackedNestedProjectRunsOnceTheAgentHasWrittenToIt(t *testing.T) {
	c := newConversation(t)
	testkit.Must(t, os.Remove(c.Path("Makefile")))
	c.Commit()
	c.prompt("look at this archive")
	c.Write("sample/Makefile", "test:\n\t@echo run >> $$RUN_LOG\n")
	c.send(host.Event{Kind: host.Stop})
	c.wantRuns(0)
	c.prompt("now change it")
	c.aboutToWrite(c.Path("sample/a.txt"))
	c.Write("sample/a.txt", "new\n")
	c.send(host.Event{Kind: host.Stop})
	c.wantRuns(1)
}

// newNodeConversation has a real test under node --test, which wants a rate of 20.
func newNodeConversation(t *testing.T, rate int) *conversation {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("node is not installed")
	}
	c := newConversation(t)
	c.Write("Makefile", "test:\n\tnode --test\n")
	c.setRates(rate, 20)
	c.Commit()
	return c
}

func (c *conversation) setRates(given, wanted int) {
	c.Write("tax.js", fmt.Sprintf("module.exports = %d;\n", given))
	c.Write("test/tax.test.js", fmt.Sprintf("require('node:test')('tax rate', () => {\n"+
		"  require('node:assert').equal(require('../tax'), %d);\n});\n", wanted))
}

func TestAnOldFailureIsSentBackOnceIfTheTurnWasAboutIt(t *testing.T) {
	c := newNodeConversation(t, 25)
	c.prompt("tidy up")
	c.Write("tax.js", "module.exports = 5 * 5;\n")
	c.stop("old-failures")
	c.prompt("make the tax rate test pass")
	c.Write("tax.js", "module.exports = 20 + 5;\n")
	c.stop("!old-failure")
	c.Write("tax.js", "module.exports = 30 - 5;\n")
	c.stopAgain("old-failures")
	c.wantOpen(0)
}

func TestAFailureThatIsCuredByChangingItsTestIsTold(t *testing.T) {
	for wanted, told := range map[int]string{25: "test-changed", 20: ""} {
		c := newNodeConversation(t, 20)
		c.prompt("go")
		c.setRates(30, 20)
		c.stop("!tests-failed")
		c.setRates(wanted, wanted)
		c.Write("other.js", "")
		c.stopAgain(told)
	}
}

func TestTheTestsGetWhatTheAgentsShellHas(t *testing.T) {
	c := newConversation(t)
	c.Write("suite.sh", `test "$SHOP_DB" = "my db"`+"\n")
	c.Commit()
	home, _ := os.UserHomeDir()
	testkit.Write(t, filepath.Join(home, ".claude/session-env/s1/sessionstart-hook-0.sh"), "export SHOP_DB='my db'\n")
	c.prompt("go")
	c.Write("src/app.txt", "edited\n")
	c.stop("")
}

func TestATurnIsFollowedFromOneRepositoryBelowItsFolderToAnother(t *testing.T) {
	c := newConversation(t)
	c.startDir = testkit.TempDir(t)
	api, web := filepath.Join(c.startDir, "api"), filepath.Join(c.startDir, "web")
	c.Git("clone", "-q", c.Root, api)
	c.Git("clone", "-q", c.Root, web)
	c.send(host.Event{Kind: host.Prompt, FromPerson: true, Cwd: c.startDir})
	c.send(host.Event{Kind: host.BeforeTool, Cwd: api, Tool: host.Tool{Command: "./generate"}})
	testkit.Write(t, filepath.Join(api, "src/app.txt"), "BROKEN\n")
	c.wantStop(host.Event{Cwd: web}, "!tests-failed")
	c.wantStop(host.Event{Cwd: api, Continued: true}, "let-go")
	if open := check.AllOpenFailures(project.Find(c.startDir, c.startDir)); len(open) != 1 {
		t.Errorf("the starting folder knows of %v", open)
	}
}

func TestAnOwedCheckCoversTheOtherWorktreesOfItsTurn(t *testing.T) {
	for source, want := range map[host.Source]string{
		host.Clear: "!tests-failed", host.Startup: "owed-check-failed",
	} {
		c := newConversation(t)
		other := c.Worktree("other")
		c.prompt("go")
		c.aboutToWrite(other.Path("src/app.txt"))
		other.Write("src/app.txt", "BROKEN\n")
		later := c.as("s2")
		later.send(host.Event{Kind: host.SessionStart, Source: source})
		later.prompt("go on")
		later.stop(want)
	}
}

func TestAClearedConversationLeavesAnotherSessionsTurnAlone(t *testing.T) {
	c := newConversation(t)
	c.as("busy").prompt("go")
	c.Write("src/app.txt", "BROKEN\n")
	c.prompt("hello")
	c.stop("")
	cleared := c.as("s2")
	cleared.send(host.Event{Kind: host.SessionStart, Source: host.Clear})
	cleared.prompt("hello again")
	cleared.stop("owed-check-failed")
}

func TestATurnThatAnotherSessionSettledIsOverWhenItsOwnResumes(t *testing.T) {
	c := newConversation(t)
	c.prompt("go")
	later := c.as("s2")
	later.send(host.Event{Kind: host.SessionStart, Source: host.Startup})
	later.prompt("hello")
	later.stop("")
	c.Write("src/app.txt", "BROKEN by the person\n")
	c.send(host.Event{Kind: host.SessionStart, Source: host.Resume})
	c.prompt("hello")
	c.stop("")
}

func TestWhatThePersonEditsWhileTheAgentPlansIsNotTheTurns(t *testing.T) {
	c := newConversation(t)
	c.prompt("make a plan")
	c.wantStop(host.Event{PlanMode: true}, "")
	c.Write("src/app.txt", "BROKEN by the person\n")
	c.prompt("thanks")
	c.stop("")
}

func TestABreakThatIsTakenBackAfterAnInterruptionIsNotLeftOpen(t *testing.T) {
	c := newConversation(t)
	c.prompt("go")
	c.Write("src/app.txt", "BROKEN\n")
	c.stop("!tests-failed")
	c.prompt("undo that")
	c.Write("src/app.txt", "fine\n")
	c.send(host.Event{Kind: host.Stop})
	c.wantOpen(0)
}

func TestWhatABlockHeldBackIsToldWhenTheTurnIsLetGo(t *testing.T) {
	c := newConversation(t)
	c.Write(".claude/pawl.json",
		`{"stopGate": {"checks": [{"command": "make test"}, {"command": "no-such-runner"}]}}`)
	c.Commit()
	c.prompt("go")
	c.Write("src/app.txt", "BROKEN\n")
	c.stop("!tests-failed")
	c.stopAgain("let-go unchecked")
}

func TestARepositoryThatHasSwitchedTheGateOffIsNotTested(t *testing.T) {
	c := newConversation(t)
	other := testkit.RepoAt(t, c.Path("../beside"))
	c.Git("clone", "-q", c.Root, other.Root)
	other.Write(".claude/pawl.json", `{"stopGate": {"enabled": false}}`)
	c.prompt("go")
	c.aboutToWrite(other.Path("src/app.txt"))
	other.Write("src/app.txt", "BROKEN\n")
	c.stop("")
}

func TestAnotherRepositorysGateCannotBeSwitchedOffInMidTurn(t *testing.T) {
	c := newConversation(t)
	other := testkit.RepoAt(t, c.Path("../beside"))
	c.Git("clone", "-q", c.Root, other.Root)
	c.prompt("go")
	c.aboutToWrite(other.Path("src/app.txt"))
	other.Write("src/app.txt", "BROKEN\n")
	other.Write(".claude/pawl.json", `{"stopGate": {"enabled": false}}`)
	c.stop("!tests-failed")
}

func TestTheShellsSecretsAreNotStoredWithTheAgentsRun(t *testing.T) {
	c := newConversation(t)
	const secret = "only-the-shell-has-this-4471"
	home, _ := os.UserHomeDir()
	testkit.Write(t, filepath.Join(home, ".claude/session-env/s1/sessionstart-hook-0.sh"), "export SHOP_TOKEN="+secret+"\n")
	c.prompt("go")
	tool := host.Tool{Command: "make test", Ended: true, ExitCode: 2, Output: "FAIL: refused " + secret + "\n"}
	c.send(host.Event{Kind: host.BeforeTool, Tool: tool})
	c.send(host.Event{Kind: host.AfterTool, Tool: tool})
	runs := check.Runs(project.Find(c.Root, ""))
	if len(runs) != 1 || strings.Contains(fmt.Sprint(runs[0].Report()), secret) {
		t.Errorf("%d runs are stored, or one holds the secret", len(runs))
	}
}
