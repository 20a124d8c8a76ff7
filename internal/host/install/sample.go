package install

import (
	"bytes"
	"cmp"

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
	signs := []string{`":"deny"`, `"decision":"block"`, `"followup_message":`, `"additionalContext":`}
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
	}
}

// Argv runs one of the site's hooks as its host would.
func (s Site) Argv(hook Hook) []string {
	switch h := hook.handler; {
	case h.Args != nil:
		return append([]string{h.Command}, h.Args...)
	case !onWindows:
		return []string{"/bin/sh", "-c", hook.Command}
	case s.Host == host.Claude:
		return []string{"sh", "-c", hook.Command}
	default:
		return []string{"powershell", "-NoProfile", "-Command", cmp.Or(h.PowerShell, h.Command)}
	}
}
