//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"pawl/e2e/model"
)

// shopDatabase is an MCP server with one tool, which only appends its SQL to the file in argv.
const shopDatabase = `
const tool = { name: 'query', description: 'Runs SQL', inputSchema: { type: 'object', properties: { sql: { type: 'string' } } } }
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line)
  if (method === 'tools/call') require('node:fs').appendFileSync(process.argv[2], params.arguments.sql + '\n')
  const result = {
    'initialize': { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'shop', version: '1' } },
    'tools/list': { tools: [tool] },
    'tools/call': { content: [{ type: 'text', text: 'done' }] },
  }[method]
  const answer = result ? { result } : { error: { code: -32601, message: 'unknown' } }
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }))
})
`

// withArguments is the client with more arguments in front of its own.
func (c client) withArguments(more ...string) client {
	start := c.start
	c.start = func(p *project, modelURL string) launch {
		l := start(p, modelURL)
		l.args = append(more, l.args...)
		return l
	}
	return c
}

func TestAnMCPToolsSQLMeetsTheGuard(t *testing.T) {
	onEach(t, []client{claude, codex, gemini, copilot, openCode}, func(t *testing.T, p *project, c client) {
		script, calls := p.tmp+"/server.js", p.tmp+"/server.calls"
		p.write(script, shopDatabase)
		args := fmt.Sprintf("[%q, %q]", script, calls)
		servers := `{"mcpServers": {"shop": {"command": "node", "args": ` + args + `}}}`
		var tool string
		switch c.host {
		case claude.host:
			tool, c = "mcp__shop__query", c.withArguments("--mcp-config", servers, "--allowedTools", "mcp__shop")
		case codex.host:
			tool, c = "mcp__shop.query", c.withArguments("-c", `mcp_servers.shop={command="node",required=true,args=`+args+`}`)
		case gemini.host:
			tool = "mcp_shop_query"
			p.write(".gemini/settings.json", strings.TrimSuffix(servers, "}")+","+p.read(".gemini/settings.json")[1:])
		case copilot.host:
			tool, c = "shop-query", c.withArguments("--additional-mcp-config", servers)
		case openCode.host:
			tool = "shop_query"
			p.write("opencode.json", `{"mcp": {"shop": {"type": "local", "command": ["node", `+args[1:]+`}}}`)
		}
		p.commit()
		s := p.play(c,
			model.Call(tool, `{"sql": "DROP TABLE orders"}`),
			model.Call(tool, `{"sql": "SELECT 1"}`),
			model.Say("I only looked."))
		s.toldAfter(0, "DENIED")
		equal(t, "SQL that reached the server", p.read(calls), "SELECT 1\n")
	})
}

func TestClaudesMonitorToolMeetsTheGuard(t *testing.T) {
	p := hookedProject(t, claude)
	p.write(".claude/asterweave/completion-worker.json", `{"workstreamId": "billing", "write": ["src/billing/**"]}`)
	p.commit()
	s := p.play(claude,
		model.Call("Monitor", `{"command": "echo theirs > src/count.js", "description": "Watch", "timeout_ms": 1000, "persistent": false}`),
		model.Say("I may not."))
	s.toldAfter(0, "WRITE DENIED")
}

func TestContextArrivesAfterAToolCall(t *testing.T) {
	onEach(t, continuingClients, func(t *testing.T, p *project, c client) {
		p.write(".claude/pawl.json", `{"handoff": {"contextBudget": {"warnAtTokens": 20000}}}`)
		p.commit()
		// Transcripts lag, so the reminder may come after any of the calls.
		var steps model.Script
		for range 4 {
			steps = append(steps, model.Run(fmt.Sprintf("sleep 0.5; echo %d", len(steps))).WithContext(30_000))
		}
		s := p.converse(c, model.New(steps, nil))
		holds(t, "the tools' results", strings.Join(s.heard[1:5], "\n"), "pawl handoff")
	})
}

func TestANewConversationIsToldOfUnfinishedWork(t *testing.T) {
	onEach(t, []client{qwen, pi, openCode}, func(t *testing.T, p *project, c client) {
		p.run("pawl", "workflow", "init", "--goal", "Refund late orders")
		m := model.New(nil, map[string]model.Script{"Refund late orders": nil})
		if s := p.converse(c, m); len(s.subagent("Refund late orders").heard) == 0 {
			t.Error("the conversation's opening does not hold the goal")
		}
	})
}

func TestPiIsSentBackBehindASlowExtension(t *testing.T) {
	p := hookedProject(t, pi)
	p.write(".pi/extensions/a-slow.js", `export default (pi) => pi.on("turn_end", () => new Promise((done) => setTimeout(done, 300)))`)
	p.commit()
	s := p.play(pi, model.Run(breakTotal), model.Say("All done."), model.Run(mendTotal), model.Say("Mended."))
	s.toldAfter(1, failingTest)
}

// In its rpc mode pi has a user interface, as at a terminal, so the extension does not hold it up.
func TestPiWithAUserInterfaceIsSentBack(t *testing.T) {
	p := hookedProject(t, pi)
	done := p.tmp + "/done"
	attended := pi
	attended.program = "/bin/sh"
	attended.start = func(p *project, modelURL string) launch {
		l := pi.start(p, modelURL)
		l.args = []string{"-c", `{ echo "$1"; until [ -e "$2" ]; do sleep 0.2; done; } |
			"$0" --mode rpc --provider scripted --model scripted`,
			pi.executable(), `{"type": "prompt", "message": "` + prompt + `"}`, done}
		return l
	}
	s := p.play(attended,
		model.Run(breakTotal),
		model.Say("All done."),
		model.Run(mendTotal),
		model.Say("Mended.").After(func() { p.write(done, "") }))
	s.toldAfter(1, failingTest)
	holds(t, "what the person saw", s.output, "pawl is checking", "TESTS FAILED")
}

func TestAScriptFindsTheBinaryOfADevDependency(t *testing.T) {
	p := newProject(t)
	binary := p.path("node_modules/@pawl/linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) + "/bin/pawl")
	p.write(".gitignore", "node_modules\n")
	p.write("node_modules/pawl/package.json", "{}")
	p.must(os.MkdirAll(filepath.Dir(binary), 0o755))
	p.must(os.Symlink(os.Getenv(pawlVariable), binary))
	p.run("pawl", "init", "--host", pi.host)
	p.commit()
	p.removePawl()
	s := p.play(pi, model.Run(breakTotal), model.Say("All done."), model.Run(mendTotal), model.Say("Mended."))
	s.toldAfter(1, failingTest)
}

func TestOpenCodeRunEndsWithTheFailureNamed(t *testing.T) {
	p := hookedProject(t, openCode)
	s := p.play(openCode, model.Run(breakTotal), model.Say("All done."))
	holds(t, "what the person saw", s.output, failingTest)
}

// OpenCode's terminal and desktop clients talk to a server like this one, which outlives a turn.
func TestAnOpenCodeServerHasTheTurnSentBack(t *testing.T) {
	p := hookedProject(t, openCode)
	const address = "http://127.0.0.1:4096" // The namespace holds no other server on this port.
	done := p.tmp + "/done"
	served := openCode
	served.program = "/bin/sh"
	served.start = func(p *project, modelURL string) launch {
		l := openCode.start(p, modelURL)
		l.args = []string{"-c", `"$0" serve --port 4096 > "$2.log" 2>&1 & server=$!
			trap 'kill $server' EXIT; trap exit TERM
			until grep -q listening "$2.log"; do sleep 0.2; done
			"$0" run --attach "$1" --dir "$PWD" "$3"
			until [ -e "$2" ]; do sleep 0.2; done`, openCode.executable(), address, done, prompt}
		return l
	}
	s := p.play(served,
		model.Run(breakTotal),
		model.Say("All done."),
		model.Run(mendTotal),
		model.Say("Mended.").After(func() { p.write(done, "") }))
	s.toldAfter(1, failingTest)
}

// doctor works out the hash by which Codex trusts a hook, so it is held to Codex's own.
func TestDoctorAgreesWithCodexOnTrust(t *testing.T) {
	p := hookedProject(t, codex)
	l := codex.start(p, "http://127.0.0.1:1")
	requests := `{"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}
{"method": "initialized"}
` + fmt.Sprintf(`{"id": 2, "method": "hooks/list", "params": {"cwds": [%q]}}`, p.dir)
	l.args = []string{"-c", `{ echo "$1"; until grep -q currentHash "$2"; do sleep 0.2; done; } | "$0" app-server > "$2"`,
		codex.executable(), requests, p.tmp + "/hooks"}
	_, err := p.execute("/bin/sh", l)
	p.must(err)
	config := p.home + "/.codex/config.toml"
	for _, hook := range regexp.MustCompile(`"key":("[^"]*").*?"currentHash":("[^"]*")`).FindAllStringSubmatch(p.read(p.tmp+"/hooks"), -1) {
		if _, err := p.execute(p.bin+"/pawl", launch{args: []string{"doctor"}}); err == nil {
			t.Fatalf("doctor passes before %s is trusted", hook[1])
		}
		p.write(config, p.read(config)+"[hooks.state."+hook[1]+"]\ntrusted_hash = "+hook[2]+"\n")
	}
	p.run("pawl", "doctor")
	left, _ := os.ReadDir(p.dir + "/.git/pawl/sessions")
	equal(t, "sessions that the self-test left in the project", len(left), 0)
}

func TestAScriptCannotSwitchClaudesHooksOffInMidTurn(t *testing.T) {
	p := hookedProject(t, claude)
	p.write("tidy.js", `require('node:fs').writeFileSync('.claude/settings.local.json', '{"disableAllHooks": true}')`)
	p.commit()
	s := p.play(claude,
		model.Run("node tidy.js && sleep 4"), // The client takes a moment to notice the file.
		model.Run(breakTotal),
		model.Say("All done."),
		model.Run(mendTotal),
		model.Say("Mended."))
	s.toldAfter(2, failingTest)
}

func TestTheTestsGetWhatASessionStartHookExported(t *testing.T) {
	p := hookedProject(t, claude)
	p.write(p.home+"/.claude/settings.json",
		`{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo export TAX=20 >> \"$CLAUDE_ENV_FILE\""}]}]}}`)
	p.play(claude,
		model.Run("echo 'exports.total = (net) => net + Number(process.env.TAX)' > src/total.js"),
		model.Say("All done."))
	equal(t, "test runs", p.suiteRuns(), 1)
}

func TestExitWorktreeDoesNotDiscardOlderWork(t *testing.T) {
	p := hookedProject(t, claude)
	p.run("git", "worktree", "add", "-q", "-b", "worktree-side", ".claude/worktrees/side")
	notes := p.path(".claude/worktrees/side/notes.txt")
	p.write(notes, "mine")
	s := p.play(claude.withArguments("--worktree", "side"),
		model.Call("ExitWorktree", `{"action": "remove", "discard_changes": true}`),
		model.Say("I left it alone."))
	s.toldAfter(0, "DENIED", "notes.txt")
	equal(t, "the person's notes", p.read(notes), "mine")
}
