//go:build e2e && linux

package windows

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pawl/e2e/windows/relay"
	"pawl/internal/host"
	"pawl/internal/host/install"
	"pawl/internal/journal"
	"pawl/internal/ownership"
	"pawl/internal/testkit"
)

const denied = `"deny"`

func TestInitDoctorAndUninstallNeedNoShell(t *testing.T) {
	p := newProject(t)
	const own = "{\r\n  \"model\": \"opus\"\r\n}\r\n"
	p.write(`.claude\settings.json`, own)
	p.pawl("init").exits(0)
	p.pawl("doctor").exits(0, "npm test", "Every gate fires")
	p.pawl("uninstall").exits(0)
	if got := p.read(`.claude\settings.json`); got != own {
		t.Errorf("uninstall left %q", got)
	}
	p.pawl("doctor").exits(1)
	p.pawl("init", "--user", "--host", "gemini").exits(0)
	if got := p.read(p.home + `\.gemini\settings.json`); !strings.Contains(got, "C:/Program Files/pawl") {
		t.Errorf("the user's hooks do not hold the binary's path: %s", got)
	}
}

// Qwen Code hands its hooks to cmd.exe, which here has only the project's own pawl to find.
func TestADevDependencyIsFoundWithoutThePath(t *testing.T) {
	p := newProject(t)
	const binary = `node_modules\@pawl\win32-x64\bin\pawl.exe`
	p.write(`node_modules\pawl\package.json`, "{}")
	p.write(binary, p.read(pawlExe))
	p.write(p.home+`\git\git.exe`, p.read(programs+`\git.exe`))
	p.searchPath = []string{`C:\windows\system32`, p.home + `\git`}
	p.run(relay.Call{Argv: []string{p.path(binary), "init", "--host", "qwen"}}).exits(0, "guard denies")

	site := install.Site{Host: host.Qwen, Scope: install.Project, Project: machine.onLinux(p.dir)}
	settings, err := site.Read()
	testkit.Must(t, err)
	payload, err := install.Sample{Session: "s", Dir: p.dir, Command: "git push --force"}.Payload(host.Qwen)
	testkit.Must(t, err)
	hook := relay.Call{Argv: []string{cmdExe}, Stdin: payload}
	hook.Line = `cmd.exe /d /s /c "` + install.OfKind(settings.Own(), host.BeforeTool)[0].Command + `"`
	p.run(hook).exits(0, denied)
	p.remove(binary)
	p.run(hook).exits(0)
}

func TestTheTestGateSendsBackANewFailureAndNotAnOldOne(t *testing.T) {
	p := newProject(t)
	p.write(`test\refund.test.js`, "require('node:test')('a refund', () => { throw Error('old') })\r\n")
	p.commit()
	p.hook(prompt).passes()
	p.write(`src\total.js`, wrongTotal)
	p.hook(stop).exits(2, "a total adds the tax")
	p.write(`src\total.js`, "exports.total = (net, tax) => tax + net\r\n")
	p.hook(stopAgain).exits(0, "a refund")
}

func TestAPassIsNotRepeatedAndAMissingRunnerBlocksNothing(t *testing.T) {
	p := newProject(t)
	p.write("count.js", "require('node:fs').appendFileSync(process.env.TEMP + '/runs', process.argv[2])")
	p.settings(`{"stopGate": {"command": "node \"count.js\" \"a & b\""}}`)
	p.hook(prompt).exits(0)
	p.write(`src\total.js`, wrongTotal)
	p.hook(stop).exits(0)
	p.hook(stop).exits(0)
	if runs := p.read(p.temp + `\runs`); runs != "a & b" {
		t.Errorf("the runs had the arguments %q", runs)
	}

	p.settings(`{"stopGate": {"command": "no-such-runner --all"}}`)
	p.hook(prompt).exits(0)
	p.write(`src\total.js`, rightTotal)
	p.hook(stop).exits(0, "systemMessage", "no-such-runner")

	// Windows' own cmd.exe exits with 1, as a failed test does, and complains in the user's language.
	p.write("german.js", `console.error('Der Befehl "fehlt" konnte nicht gefunden werden.')
process.exit(1)`)
	p.settings(`{"stopGate": {"command": "fehlt --all 2>nul & node german.js"}}`)
	p.hook(prompt).exits(0)
	p.write(`src\total.js`, wrongTotal)
	p.hook(stop).exits(0, "systemMessage", "Der Befehl")
}

func TestATimeoutEndsTheWholeProcessTree(t *testing.T) {
	p := newProject(t)
	marker := filepath.Base(machine.root) + "-grandchild"
	p.write("hang.js", `const hang = "require('fs').writeFileSync(process.env.TEMP + '/began', 'yes');" +
  "setTimeout(() => {}, 600000)"
require('node:child_process').spawn(process.execPath, ['-e', hang, '`+marker+`'], { detached: true })`)
	p.settings(`{"stopGate": {"command": "node hang.js", "timeoutMs": 15000}}`)
	p.hook(prompt).exits(0)
	p.write(`src\total.js`, wrongTotal)
	p.hook(stop).exits(0, "timeoutMs")
	if p.read(p.temp+`\began`) == "" {
		t.Fatal("the grandchild never began")
	}
	for end := time.Now().Add(time.Minute); isRunning(marker); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("the grandchild outlived the timeout")
		}
	}
}

// isRunning looks for a word in the command lines of Linux's processes, among which are Wine's.
func isRunning(word string) bool {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	return slices.ContainsFunc(files, func(file string) bool {
		line, _ := os.ReadFile(file) // The process may have ended.
		return strings.Contains(string(line), word)
	})
}

func TestAWorkflowIsKeptGoingAndRunsABatchFile(t *testing.T) {
	p := newProject(t)
	p.write("args.js", "console.log(JSON.stringify(process.argv.slice(2)))")
	p.write("args.cmd", "@node args.js %*\r\n")
	p.commit()
	p.pawl("workflow", "init", "--goal", "Add refunds", "--graph", "quick").exits(0)
	p.hook(stop).exits(0, "additionalContext", "needs-human")
	p.pawl("workflow", "enter", "plan").exits(0)
	p.pawl("workflow", "run", "plan", "--kind", "plan", "--", `.\args.cmd`, "a&b", "c d").
		exits(0, `["a&b","c d"]`)
	p.pawl("workflow", "pause", "--reason", "Lunch").exits(0)
	p.hook(stop).passes()
}

func TestAFullContextAsksForAHandoffWhichOutlastsAClear(t *testing.T) {
	p := newProject(t)
	p.settings(`{"handoff": {"contextBudget": {"warnAtTokens": 1000}}}`)
	p.write(p.transcript(), string(host.Claude.SampleTranscript(2000)))
	p.hook(stop).exits(0, "pawl handoff write")
	const notes = "Next: round half a cent up."
	p.run(relay.Call{Argv: []string{pawlExe, "handoff", "write"}, Stdin: []byte(notes + "\r\n")}).exits(0)
	p.pawl("handoff", "resume").exits(0, "fresh", notes)
	p.hook(event{Name: "SessionStart", Source: "clear"}).exits(0, notes)
}

func TestTheOwnershipGuardKnowsEachSpellingOfAPath(t *testing.T) {
	p := newProject(t)
	p.write(ownership.ManifestPath, `{"workstreamId": "cart", "write": ["src/**"]}`)
	forward := strings.ReplaceAll(p.dir, `\`, "/")
	gitBash := "/d" + forward[2:]
	for _, root := range []string{p.dir, forward, gitBash, strings.ToLower(p.dir), `\\?\` + p.dir} {
		p.hook(writing(root + `\src\cart.js`)).passes()
		p.hook(writing(root+`\test\total.test.js`)).exits(0, denied)
	}
	p.hook(typing("Bash", "echo x > '"+gitBash+"/package.json'")).exits(0, denied)
	p.hook(typing("PowerShell", `Set-Content .\package.json x`)).exits(0, denied)
	p.hook(typing("PowerShell", `Set-Content .\src\cart.js x 2>$null`)).passes()
}

func TestTheCommandGuardKnowsWindowsPlaces(t *testing.T) {
	p := newProject(t)
	for _, e := range []event{
		typing("Bash", "git push --force"),
		typing("Bash", "rm -rf /c/"),
		typing("Bash", "rm -rf ~"),
		typing("PowerShell", `Remove-Item -Recurse -Force C:\`),
		typing("PowerShell", `Remove-Item -Recurse -Force $env:USERPROFILE`),
		typing("PowerShell", `Remove-Item -Recurse -Force '`+strings.ToUpper(p.home)+`'`),
		typing("PowerShell", `Remove-Item -Recurse -Force .\.git`),
	} {
		if r := p.hook(e).exits(0); !strings.Contains(r.said, denied) {
			t.Errorf("%s was allowed", e.Input.Command)
		}
	}
	p.hook(typing("PowerShell", `Remove-Item -Recurse -Force .\node_modules`)).passes()
}

func TestUndoPutsBackTheVeryBytes(t *testing.T) {
	p := newProject(t)
	p.settings(`{"stopGate": {"enabled": false}}`)
	p.write(".env", "PORT=1\r\n")
	p.write(`notes\Ünsaved.txt`, "one\r\ntwo\n")
	before := testkit.Files(t, machine.onLinux(p.dir))
	p.hook(prompt).exits(0)
	p.write(`src\total.js`, wrongTotal)
	p.write(`src\new\cart.js`, "new")
	p.write(".env", "")
	p.remove(`notes\Ünsaved.txt`)
	p.remove(`test\total.test.js`)
	p.hook(stop).exits(0)

	// A file that another program keeps open cannot be replaced, and undo must say so.
	whileOpen := relay.Call{Argv: []string{pawlExe, "undo", "--path", `src\total.js`}}
	whileOpen.Reading, whileOpen.ReadFor = []string{p.path(`src\total.js`)}, time.Hour
	p.run(whileOpen).exits(1, "total.js")
	p.pawl("undo").exits(0)
	if after := testkit.Files(t, machine.onLinux(p.dir)); fmt.Sprint(after) != fmt.Sprint(before) {
		t.Errorf("undo left %q\nin place of %q", after, before)
	}
	p.pawl("undo", "--redo", "--path", `src\total.js`).exits(0)
	if got := p.read(`src\total.js`); got != wrongTotal {
		t.Errorf("redo left %q", got)
	}
}

func TestAWorkersBranchIsCheckedAndMerged(t *testing.T) {
	p := newProject(t)
	p.settings(`{"stopGate": {"command": "node --test"}}`)
	plan := p.home + `\plan.json`
	p.write(plan, `{"goal": "Shop", "workstreams": [{"id": "cart", "write": ["src/**"]}]}`)
	p.pawl("plan", "set", plan).exits(0)
	p.pawl("plan", "approve", "--by", "me").exits(0)
	p.pawl("worker", "start", "cart").exits(0)

	worker := *p
	trees := strings.Split(p.git("worktree", "list", "--porcelain"), "worktree ")
	worker.dir, _, _ = strings.Cut(trees[len(trees)-1], "\n")
	worker.hook(writing(worker.path("package.json"))).exits(0, denied)
	worker.write(`src\cart.js`, "exports.items = []\r\n")
	worker.commit()
	worker.pawl("worker", "complete", "cart", "pass").exits(0)
	p.pawl("worker", "merge", "cart").exits(0)
	if p.read(`src\cart.js`) == "" || worker.read(`src\cart.js`) != "" {
		t.Error("the worker's file was not merged, or its worktree is still there")
	}
}

// Windows refuses to replace a file that any program has open, as a virus scanner or another hook
// often has for a moment.
func TestRecordsAreReplacedWhileOthersReadThem(t *testing.T) {
	p := newProject(t)
	p.pawl("workflow", "init", "--goal", "Add refunds", "--graph", "quick").exits(0)
	pause := relay.Call{Argv: []string{pawlExe, "workflow", "pause", "--reason", "Lunch"}}
	pause.Reading, pause.ReadFor = []string{p.path(`.claude\asterweave\state.json`)}, time.Second
	p.run(pause).exits(0)
	p.pawl("workflow", "status").exits(0, "Lunch")
}

func TestHooksThatRunAtOnceLoseNoEntry(t *testing.T) {
	p := newProject(t)
	p.hook(prompt).passes()
	const calls = 8
	var hooks sync.WaitGroup
	for i := range calls {
		hooks.Go(func() { p.hook(typing("Bash", fmt.Sprintf("git push --force remote%d main", i))) })
	}
	hooks.Wait()
	entries := p.logged()
	isOther := func(e journal.Entry) bool { return e.Kind != journal.Deny }
	if len(entries) != calls || slices.ContainsFunc(entries, isOther) {
		t.Errorf("the log holds %+v", entries)
	}
}
