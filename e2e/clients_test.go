//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const (
	// madeUpKey satisfies a client's check that it has a key. Only the scripted model sees it.
	madeUpKey = "made-up"
	prompt    = "Work on the shop."
)

// client is a pinned coding agent, and how to run it unattended against a scripted model.
type client struct {
	// host is its name to `pawl init --host`.
	host string
	npm  string
	// program is the path of its executable, from node_modules.
	program string
	// start trusts the project, and says how to run the client there once.
	start func(p *project, modelURL string) launch
}

// launch is what a program is started with.
type launch struct {
	args, env []string
	stdin     string
}

var claude = client{
	host:    "claude",
	npm:     "@anthropic-ai/claude-code@2.1.358",
	program: "@anthropic-ai/claude-code-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) + "/claude",
	start:   startClaude(prompt),
}

// claudeAfterClear is Claude Code for a person who types /clear before the prompt.
func claudeAfterClear() client {
	c := claude
	c.start = startClaude("/clear", prompt)
	return c
}

func startClaude(typed ...string) func(*project, string) launch {
	return func(p *project, modelURL string) launch {
		l := launch{
			args: []string{"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--include-hook-events",
				"--permission-mode", "acceptEdits", "--allowedTools", "Bash,Write,Agent"},
			env: []string{"ANTHROPIC_BASE_URL=" + modelURL, "ANTHROPIC_API_KEY=" + madeUpKey, "CLAUDE_CODE_TMPDIR=" + p.tmp},
		}
		for _, line := range typed {
			l.stdin += fmt.Sprintf(`{"type": "user", "message": {"role": "user", "content": %q}}`+"\n", line)
		}
		return l
	}
}

var codex = client{
	host:    "codex",
	npm:     "@openai/codex@0.169.0",
	program: ".bin/codex",
	start: func(p *project, modelURL string) launch {
		p.write(filepath.Join(p.home, ".codex/config.toml"), fmt.Sprintf(`model = "gpt-5.5"
model_provider = "scripted"
sandbox_mode = "danger-full-access"

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[projects.%q]
trust_level = "trusted"
`, modelURL, p.dir))
		return launch{args: []string{"exec", "--dangerously-bypass-hook-trust", prompt}, env: []string{"SCRIPTED_KEY=" + madeUpKey}}
	},
}

var gemini = client{
	host:    "gemini",
	npm:     "@google/gemini-cli@0.61.0",
	program: ".bin/gemini",
	start: func(p *project, modelURL string) launch {
		p.write(filepath.Join(p.home, ".gemini/settings.json"),
			`{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}}`)
		return launch{
			args: []string{"-m", "gemini-2.5-pro", "--yolo", "-p", prompt},
			env:  []string{"GOOGLE_GEMINI_BASE_URL=" + modelURL, "GEMINI_API_KEY=" + madeUpKey, "GEMINI_CLI_TRUST_WORKSPACE=true"},
		}
	},
}

var copilot = client{
	host:    "copilot",
	npm:     "@github/copilot@1.0.102",
	program: ".bin/copilot",
	start: func(p *project, modelURL string) launch {
		return launch{
			args: []string{"-p", prompt, "--add-dir", p.bin},
			env: []string{"COPILOT_PROVIDER_BASE_URL=" + modelURL + "/v1", "COPILOT_PROVIDER_API_KEY=" + madeUpKey,
				"COPILOT_MODEL=claude-sonnet-4.5", "COPILOT_OFFLINE=true", "COPILOT_ALLOW_ALL=true"},
		}
	},
}

var qwen = client{
	host:    "qwen",
	npm:     "@qwen-code/qwen-code@0.24.4",
	program: ".bin/qwen",
	start: func(p *project, modelURL string) launch {
		p.write(filepath.Join(p.home, ".qwen/settings.json"), `{
			"security": {"auth": {"selectedType": "openai"}},
			"privacy": {"usageStatisticsEnabled": false},
			"memory": {"enableManagedAutoMemory": false}}`)
		return launch{
			args: []string{"--yolo", "-p", prompt},
			env:  []string{"OPENAI_BASE_URL=" + modelURL + "/qwen", "OPENAI_API_KEY=" + madeUpKey, "OPENAI_MODEL=scripted"},
		}
	},
}

var pi = client{
	host:    "pi",
	npm:     "@mariozechner/pi-coding-agent@0.73.1",
	program: ".bin/pi",
	start: func(p *project, modelURL string) launch {
		p.write(filepath.Join(p.home, ".pi/agent/models.json"), fmt.Sprintf(`{"providers": {"scripted": {
			"baseUrl": "%s/pi", "api": "openai-completions", "apiKey": %q, "models": [{"id": "scripted"}]}}}`,
			modelURL, madeUpKey))
		return launch{args: []string{"--provider", "scripted", "--model", "scripted", "-p", prompt}, env: []string{"PI_OFFLINE=1"}}
	},
}

var openCode = client{
	host:    "opencode",
	npm:     "opencode-ai@1.19.5",
	program: "opencode-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) + "/bin/opencode",
	start: func(p *project, modelURL string) launch {
		p.write(filepath.Join(p.home, ".config/opencode/opencode.json"), fmt.Sprintf(`{
			"model": "scripted/scripted", "permission": "allow", "autoupdate": false, "share": "disabled",
			"provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "models": {"scripted": {}},
				"options": {"baseURL": "%s/opencode", "apiKey": %q}}}}`, modelURL, madeUpKey))
		return launch{
			args: []string{"run", prompt},
			// It tries to install its plugin library, which pawl's plugin does not need.
			env: []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "npm_config_offline=true", "PWD=" + p.dir},
		}
	},
}

// continuingClients can have a turn sent back. `opencode run` cannot, as it exits when a turn ends.
var continuingClients = []client{claude, codex, gemini, copilot, qwen, pi}

var allClients = append(slices.Clip(continuingClients), openCode)

func (c client) folder(cache string) string { return filepath.Join(cache, path.Base(c.npm)) }

func (c client) executable() string {
	if filepath.IsAbs(c.program) {
		return c.program
	}
	return filepath.Join(c.folder(os.Getenv(clientsVariable)), "node_modules", c.program)
}

// install fetches the client unless the cache has it. Its folder appears whole or not at all.
func (c client) install(cache string) error {
	folder := c.folder(cache)
	if _, err := os.Stat(folder); err == nil {
		return nil
	}
	partial := folder + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	npm := exec.Command("npm", "install", "--prefix", partial, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", c.npm)
	if err := runAloud(npm); err != nil {
		return err
	}
	// npm skips an optional package that fails to download, and the native programs are in those.
	if _, err := os.Stat(filepath.Join(partial, "node_modules", c.program)); err != nil {
		return err
	}
	return os.Rename(partial, folder)
}
