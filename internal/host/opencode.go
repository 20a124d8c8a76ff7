package host

import "github.com/go-json-experiment/json/jsontext"

// OpenCode has plugins in place of hooks, so its payloads come from the plugin that pawl installs,
// which also acts on the replies. It keeps its conversations in a database, and has no transcript.
var OpenCode = &Host{
	Name: "opencode", Title: "OpenCode",
	events: &scriptEvents, sources: []Source{Resume, Compact},
	read: readOpenCode, reply: scriptReply,
}

// openCodePayload gives a tool's result as text. The exit code is null for a command that was
// stopped.
type openCodePayload struct {
	standardPayload
	ExitCode jsontext.Value `json:"exit_code"`
}

func readOpenCode(payload jsontext.Value) Event {
	p := decodeObject[openCodePayload](payload)
	e := p.event(scriptEvents.kind(p.Event), openCodeTool)
	e.Uncapped = true
	if e.Kind == AfterTool && e.Tool.Dir != "" {
		e.Tool.Output = textOf(p.Response)
		e.Tool.end(string(p.ExitCode))
	}
	return e
}

func openCodeTool(name string, input jsontext.Value, cwd string) Tool {
	args := decodeObject[struct {
		Command string `json:"command"`
		Dir     string `json:"workdir"`
		File    string `json:"filePath"`
	}](input)
	switch name {
	case "bash":
		return shellCall(args.Command, cwd, args.Dir, onWindows)
	case "write":
		return replaceCall(cwd, args.File)
	case "edit", "multiedit":
		return editCall(cwd, args.File)
	case patchTool, "patch":
		return patchCall(cwd, input)
	}
	return mcpCall(name, input, cwd)
}
