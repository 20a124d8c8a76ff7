package host

import (
	"bytes"
	"fmt"
)

// Sample is an event for a self-test: a stop, or a call that runs Command or writes Write.
type Sample struct {
	Session, Dir, Transcript string
	Command, Write           string
}

// Kind is the kind of event that the sample stands for.
func (s Sample) Kind() Kind {
	if s.Command == "" && s.Write == "" {
		return Stop
	}
	return BeforeTool
}

// Payload puts a sample in the host's terms.
func (h *Host) Payload(s Sample) []byte {
	type input struct {
		Command string `json:"command,omitzero"`
		Path    string `json:"file_path,omitzero"`
		Patch   string `json:"patch,omitzero"`
	}
	p := struct {
		Event      string `json:"hook_event_name"`
		Session    string `json:"session_id"`
		Cwd        string `json:"cwd"`
		Transcript string `json:"transcript_path"`
		Tool       string `json:"tool_name,omitzero"`
		Input      input  `json:"tool_input,omitzero"`
	}{Event: h.EventName(s.Kind()), Session: s.Session, Cwd: s.Dir, Transcript: s.Transcript}
	if s.Command != "" {
		p.Tool, p.Input = h.settings.shellTools[0], input{Command: s.Command}
	} else if s.Write != "" {
		p.Tool = h.settings.writeTools[0]
		p.Input = input{Path: s.Write, Patch: "*** Begin Patch\n*** Add File: " + s.Write + "\n+\n*** End Patch\n"}
	}
	return line(p)
}

// SampleTranscript is a transcript that records a context of this size, or nil where the host's record none.
func (h *Host) SampleTranscript(tokens int) []byte {
	if h.transcript.sample == "" {
		return nil
	}
	return fmt.Appendf(nil, h.transcript.sample+"\n", tokens)
}

// Objects reports whether a hook's reply holds the agent back, in any host's dialect.
func (r Reply) Objects() bool {
	for _, sign := range []string{`":"deny"`, `"decision":"block"`, `"followup_message":`, `"additionalContext":`} {
		if r.Code == 0 && bytes.Contains(r.Stdout, []byte(sign)) {
			return true
		}
	}
	return r.Code == 2 && bytes.HasPrefix(r.Stdout, []byte("{"))
}

// ProjectVariables names the variables by which hosts tell a hook where they were started.
func ProjectVariables() []string {
	return []string{"CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "COPILOT_PROJECT_DIR", "CURSOR_PROJECT_DIR"}
}
