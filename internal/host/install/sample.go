package install

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"pawl/internal/host"
)

// Sample is an event for a self-test: a stop, or a call that runs Command or writes Write.
type Sample struct {
	Session, Dir, Transcript string
	Command, Write           string
}

// Kind is the kind of event that the sample stands for.
func (s Sample) Kind() host.Kind {
	if s.Command == "" && s.Write == "" {
		return host.Stop
	}
	return host.BeforeTool
}

// Payload puts a sample in a host's terms. Its tool input has every host's key for the path.
func (s Sample) Payload(h *host.Host) ([]byte, error) {
	type input struct {
		Command   string `json:"command,omitzero"`
		Path      string `json:"path,omitzero"`
		SnakePath string `json:"file_path,omitzero"`
		CamelPath string `json:"filePath,omitzero"`
		Patch     string `json:"patch,omitzero"`
	}
	payload := struct {
		Event      string `json:"hook_event_name"`
		Session    string `json:"session_id"`
		Cwd        string `json:"cwd"`
		Transcript string `json:"transcript_path"`
		Tool       string `json:"tool_name,omitzero"`
		Input      input  `json:"tool_input,omitzero"`
	}{Event: h.EventName(s.Kind()), Session: s.Session, Cwd: s.Dir, Transcript: s.Transcript}
	tools := formatOf(h).tools
	if s.Command != "" {
		payload.Tool, payload.Input = tools.shell[0].name, input{Command: s.Command}
	}
	if s.Write != "" {
		patch := "*** Begin Patch\n*** Add File: " + s.Write + "\n+\n*** End Patch\n"
		payload.Tool = tools.write[0].name
		payload.Input = input{Path: s.Write, SnakePath: s.Write, CamelPath: s.Write, Patch: patch}
	}
	return json.Marshal(payload)
}

// Objects reports whether a hook's reply holds the agent back, in any host's dialect.
func Objects(r host.Reply) bool {
	signs := []string{
		`":"deny"`, `"decision":"block"`, `"followup_message":`, `"additionalContext":`,
	}
	for _, sign := range signs {
		if r.Code == 0 && bytes.Contains(r.Stdout, []byte(sign)) {
			return true
		}
	}
	return r.Code == 2 && bytes.HasPrefix(r.Stdout, []byte("{"))
}

// ProjectVariables names the variables by which hosts tell a hook where they were started.
func ProjectVariables() []string {
	return []string{
		"CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "COPILOT_PROJECT_DIR", "CURSOR_PROJECT_DIR",
		"QWEN_PROJECT_DIR",
	}
}

// Argv runs one of the site's hooks as its host would on this system. Where none of the host's
// shells works, it runs the hook's program by itself.
func (s Site) Argv(ctx context.Context, hook Hook) []string {
	h := hook.handler
	if h.Args != nil {
		return append([]string{h.Command}, h.Args...)
	}
	for _, shell := range s.shells(h) {
		command := hook.Command
		if slices.Contains(shell, "-Command") {
			command = cmp.Or(h.PowerShell, command)
		}
		probe := exec.CommandContext(ctx, shell[0], append(shell[1:], "exit 7")...)
		_ = probe.Run() // A shell that cannot start has the exit code -1.
		if probe.ProcessState.ExitCode() == 7 {
			return append(shell, command)
		}
	}
	return []string{cmp.Or(s.Locate(hook.Program), hook.Program), "hook", "--host", s.Host.Name}
}

// shells lists the shells that the host would try for a handler, each with its arguments.
func (s Site) shells(h handler) (shells [][]string) {
	if !onWindows && h.Shell != "powershell" {
		return [][]string{{"/bin/sh", "-c"}} // The hosts do not look for it on the PATH.
	}
	if s.Host == host.Claude && h.Shell != "powershell" {
		// Git for Windows puts Git\cmd on the PATH, and keeps its Bash in Git\bin.
		git, _ := exec.LookPath("git")
		besideGit := filepath.Join(filepath.Dir(git), "..", "bin", "bash.exe")
		bash := cmp.Or(os.Getenv("CLAUDE_CODE_GIT_BASH_PATH"), besideGit)
		shells = append(shells, []string{bash, "-c"}, []string{"sh", "-c"})
	}
	for _, name := range []string{"pwsh", "powershell"} {
		shells = append(shells, []string{name, "-NoProfile", "-NonInteractive", "-Command"})
	}
	return shells
}
