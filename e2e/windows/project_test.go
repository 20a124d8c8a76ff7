//go:build e2e && linux

package windows

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pawl/e2e/windows/relay"
	"pawl/internal/journal"
	"pawl/internal/testkit"
)

const (
	pawlExe = programs + `\pawl.exe`
	cmdExe  = `C:\windows\system32\cmd.exe`

	rightTotal = "exports.total = (net, tax) => net + tax\r\n"
	wrongTotal = "exports.total = (net, tax) => net - tax\r\n"
	totalTest  = "const { total } = require('../src/total')\r\n" +
		"require('node:test')('a total adds the tax', () => {\r\n" +
		"  require('node:assert').equal(total(100, 20), 120)\r\n})\r\n"
)

var projects atomic.Int32

// project is a committed Node project with Windows' line ends, and a user of its own who has no sh.
// Its paths are Windows', and hold a space, a letter outside ASCII, and punctuation of cmd.exe's.
type project struct {
	t         *testing.T
	dir, home string
	// temp has no space in its name, with which Wine's cmd.exe cannot run npm.cmd.
	temp string
	// searchPath is the user's PATH.
	searchPath []string
}

func newProject(t *testing.T) *project {
	t.Helper()
	t.Parallel()
	number := projects.Add(1)
	p := &project{
		t:          t,
		dir:        fmt.Sprintf(`D:\%d\Café (old) & shop`, number),
		home:       fmt.Sprintf(`C:\users\Dev %d`, number),
		temp:       fmt.Sprintf(`C:\temp\%d`, number),
		searchPath: []string{`C:\windows\system32`, programs, nodeFolder},
	}
	p.write(p.home+`\.npmrc`, "update-notifier=false\r\noffline=true\r\n")
	p.write(p.temp+`\.keep`, "")
	p.write("package.json", `{"name": "shop", "scripts": {"test": "node --test"}}`+"\r\n")
	p.write(".gitignore", ".env\r\nnode_modules\r\n")
	p.write(`src\total.js`, rightTotal)
	p.write(`test\total.test.js`, totalTest)
	p.git("init", "--quiet", "--initial-branch=main")
	p.commit()
	t.Cleanup(p.showRecords)
	return p
}

// showRecords prints pawl's log and the output of its runs, once a story has failed.
func (p *project) showRecords() {
	if !p.t.Failed() {
		return
	}
	for name, content := range testkit.Files(p.t, machine.onLinux(p.path(`.git\pawl`))) {
		if strings.HasSuffix(name, ".log") || strings.HasPrefix(name, "journal") {
			p.t.Logf("%s: %s", name, content)
		}
	}
}

// path makes a name absolute, from the project's folder.
func (p *project) path(name string) string {
	if strings.Contains(name, ":") {
		return name
	}
	return p.dir + `\` + name
}

func (p *project) write(name, content string) {
	p.t.Helper()
	testkit.Write(p.t, machine.onLinux(p.path(name)), content)
}

func (p *project) remove(name string) {
	p.t.Helper()
	testkit.Must(p.t, os.Remove(machine.onLinux(p.path(name))))
}

// read gives a file's content, or "" if there is no such file.
func (p *project) read(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(machine.onLinux(p.path(name)))
	if !os.IsNotExist(err) {
		testkit.Must(p.t, err)
	}
	return string(content)
}

func (p *project) git(args ...string) string {
	p.t.Helper()
	reply := machine.git(relay.Call{Argv: append([]string{"git"}, args...), Dir: p.dir})
	if reply.Code != 0 {
		p.t.Fatalf("git %v: %s", args, reply.Stderr)
	}
	return string(reply.Stdout)
}

func (p *project) commit() {
	p.t.Helper()
	p.git("add", "--all")
	p.git("commit", "--quiet", "--message=Set the scene")
}

// settings commits the project's pawl.json.
func (p *project) settings(content string) {
	p.t.Helper()
	p.write(`.claude\pawl.json`, content)
	p.commit()
}

// result is how a program ended, with both of its outputs in one text.
type result struct {
	t    *testing.T
	name string
	code int
	said string
}

// run runs a call as the project's user, in the project's folder.
func (p *project) run(call relay.Call) result {
	p.t.Helper()
	call.Dir = p.dir
	call.Env = append(call.Env,
		"PATH="+strings.Join(p.searchPath, ";"), "PATHEXT=.COM;.EXE;.BAT;.CMD",
		`SystemRoot=C:\windows`, "ComSpec="+cmdExe, "USERPROFILE="+p.home,
		"APPDATA="+p.home+`\AppData\Roaming`, "LOCALAPPDATA="+p.home+`\AppData\Local`,
		"TEMP="+p.temp, "TMP="+p.temp, relay.FolderVariable+"="+gitCalls)
	reply, err := machine.run(call)
	if err != nil {
		p.t.Error(err)
	}
	r := result{p.t, strings.Join(call.Argv, " "), reply.Code, string(reply.Stdout) + string(reply.Stderr)}
	p.t.Logf("%s %s\nexit %d: %s", r.name, call.Stdin, r.code, r.said)
	return r
}

func (p *project) pawl(args ...string) result {
	p.t.Helper()
	return p.run(relay.Call{Argv: append([]string{pawlExe}, args...)})
}

// exits ends the story unless the program ended with that code and said all the words.
func (r result) exits(code int, words ...string) result {
	r.t.Helper()
	missing := slices.DeleteFunc(words, func(word string) bool { return strings.Contains(r.said, word) })
	if r.code != code || len(missing) > 0 {
		r.t.Fatalf("%s exited %d, not %d, or did not say %q", r.name, r.code, code, missing)
	}
	return r
}

// passes ends the story unless a hook had nothing to say.
func (r result) passes() {
	r.t.Helper()
	if r.code != 0 || r.said != "" {
		r.t.Fatalf("%s did not pass in silence", r.name)
	}
}

// event is one of Claude Code's payloads.
type event struct {
	Name       string    `json:"hook_event_name"`
	Session    string    `json:"session_id"`
	Cwd        string    `json:"cwd"`
	Transcript string    `json:"transcript_path"`
	Prompt     string    `json:"prompt,omitzero"`
	Source     string    `json:"source,omitzero"`
	Continued  bool      `json:"stop_hook_active,omitzero"`
	Tool       string    `json:"tool_name,omitzero"`
	Input      toolInput `json:"tool_input,omitzero"`
}

type toolInput struct {
	Command string `json:"command,omitzero"`
	Path    string `json:"file_path,omitzero"`
}

var (
	prompt    = event{Name: "UserPromptSubmit", Prompt: "Change the total."}
	stop      = event{Name: "Stop"}
	stopAgain = event{Name: "Stop", Continued: true}
)

// typing is the event before a shell tool runs a line. The line is only ever text for the guards.
func typing(tool, line string) event {
	return event{Name: "PreToolUse", Tool: tool, Input: toolInput{Command: line}}
}

func writing(path string) event {
	return event{Name: "PreToolUse", Tool: "Write", Input: toolInput{Path: path}}
}

func (p *project) transcript() string { return p.home + `\transcript.jsonl` }

func (p *project) hookCall(e event) relay.Call {
	e.Session, e.Cwd, e.Transcript = "session", p.dir, p.transcript()
	payload, _ := json.Marshal(e) // Plain strings always marshal.
	return relay.Call{Argv: []string{pawlExe, "hook"}, Stdin: payload}
}

func (p *project) hook(e event) result {
	p.t.Helper()
	return p.run(p.hookCall(e))
}

// logged returns the project's log.
func (p *project) logged() (entries []journal.Entry) {
	p.t.Helper()
	testkit.Must(p.t, json.Unmarshal([]byte(p.pawl("log", "--json").exits(0).said), &entries))
	return entries
}
