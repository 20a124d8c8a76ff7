//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http/cgi"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"pawl/e2e/model"
)

// publishCheckout serves this checkout as it stands, committed or not, from a git URL on loopback.
func (p *project) publishCheckout() (url string) {
	p.t.Helper()
	checkout, err := filepath.Abs("..")
	p.must(err)
	repository := p.tmp + "/pawl.git"
	p.run("git", "init", "-q", "--bare", repository)
	for _, args := range [][]string{{"add", "-A"}, {"commit", "-qm", "Publish"}} {
		p.run("git", append([]string{"-C", checkout, "--git-dir", repository, "--work-tree", checkout}, args...)...)
	}
	server := httptest.NewServer(&cgi.Handler{Path: p.bin + "/git", Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + p.tmp, "GIT_HTTP_EXPORT_ALL=1"}})
	p.t.Cleanup(server.Close)
	return server.URL + "/pawl.git"
}

// pluginProject is the shop of someone who installed the plugin instead of running `pawl init`.
func pluginProject(t *testing.T) *project {
	t.Helper()
	p := newProject(t)
	for _, args := range [][]string{{"marketplace", "add", p.publishCheckout()}, {"install", "pawl@pawl"}} {
		if output, err := p.execute(claude.executable(), launch{args: append([]string{"plugin"}, args...)}); err != nil {
			t.Fatalf("claude plugin %s: %v\n%s", args, err, output)
		}
	}
	return p
}

type hookResponse struct {
	Subtype string
	Event   string `json:"hook_event"`
	Code    int    `json:"exit_code"`
	Output  string
}

// hookResponses picks the hooks' answers out of Claude Code's event stream.
func (s session) hookResponses() (responses []hookResponse) {
	for line := range strings.Lines(s.output) {
		var response hookResponse
		if json.Unmarshal([]byte(line), &response) == nil && response.Subtype == "hook_response" {
			responses = append(responses, response)
		}
	}
	return responses
}

func TestThePluginBringsTheGatesSkillsAndWorker(t *testing.T) {
	p := pluginProject(t)
	s := p.play(claude, model.Run(breakTotal), model.Say("All done."), model.Run(mendTotal), model.Say("Mended."))
	s.toldAfter(1, failingTest)
	holds(t, "what the client loaded", s.output, "pawl:deliver", "pawl:handoff", "pawl:complete-project", "pawl:pawl-worker")
}

func TestThePluginWithoutTheBinarySaysOnceHowToGetIt(t *testing.T) {
	p := pluginProject(t)
	p.removePawl()
	s := p.play(claude, model.Run(breakTotal), model.Say("All done."))
	var said []string
	for _, hook := range s.hookResponses() {
		equal(t, hook.Event+" hook's exit code", hook.Code, 0)
		if hook.Output != "" {
			said = append(said, hook.Output)
		}
	}
	equal(t, "hooks that said something", len(said), 1)
	holds(t, "the notice", strings.Join(said, ""), "systemMessage", "make install")
}
