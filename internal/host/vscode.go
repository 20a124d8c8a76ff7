package host

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
)

// VSCode is the agent in Visual Studio Code. It follows that editor's documentation, and has not
// been run against the client.
var VSCode = &Host{
	Name: "vscode", Title: "VS Code",
	events: &standardEvents, canAsk: true,
	read: readVSCode, reply: vscodeReply,
}

// vscodePayload has two of the standard fields in camel case, as the documentation spells them.
type vscodePayload struct {
	standardPayload
	CamelEvent   string `json:"hookEventName"`
	CamelSession string `json:"sessionId"`
}

func readVSCode(payload jsontext.Value) Event {
	p := decodeObject[vscodePayload](payload)
	p.Session = cmp.Or(p.Session, p.CamelSession)
	e := p.event(standardEvents.kind(cmp.Or(p.Event, p.CamelEvent)), vscodeTool)
	e.Uncapped = true
	if e.Tool.Dir != "" {
		e.Tool.Output = textOf(p.Response) // No exit code is documented.
	}
	return e
}

// vscodeAction is what one of VS Code's tools does.
type vscodeAction int

const (
	vscodeUnknown vscodeAction = iota
	vscodeRuns
	vscodeReplaces
	vscodeEdits
)

// vscodeActionOf knows the tools under both of the spellings that the documentation uses. No other
// host has a tool of these names.
func vscodeActionOf(name string) vscodeAction {
	switch name {
	case "run_in_terminal", "runInTerminal", "runTerminalCommand", "send_to_terminal":
		return vscodeRuns
	case "create_file", "createFile", "delete_file", "deleteFile":
		return vscodeReplaces
	case "replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file",
		"edit_notebook_file", "edit_files", "editFiles":
		return vscodeEdits
	}
	return vscodeUnknown
}

func vscodeTool(name string, input jsontext.Value, cwd string) Tool {
	args := decodeObject[struct {
		Command      string   `json:"command"`
		Background   bool     `json:"isBackground"`
		File         string   `json:"filePath"`
		Path         string   `json:"path"`
		Files        []string `json:"files"`
		Replacements []struct {
			File string `json:"filePath"`
		} `json:"replacements"`
	}](input)
	paths := append([]string{cmp.Or(args.File, args.Path)}, args.Files...)
	for _, replacement := range args.Replacements {
		paths = append(paths, replacement.File)
	}
	switch action := vscodeActionOf(name); {
	case action == vscodeRuns:
		t := shellCall(args.Command, cwd, "", onWindows)
		t.Background = args.Background
		return t
	case action == vscodeReplaces:
		return replaceCall(cwd, paths...)
	case action == vscodeEdits:
		return editCall(cwd, paths...)
	case name == patchTool:
		return patchCall(cwd, input)
	}
	return mcpCall(name, input, cwd)
}

// vscodeStopReply is how VS Code wants a Stop blocked. A SubagentStop takes the standard form.
type vscodeStopReply struct {
	SystemMessage string `json:"systemMessage,omitzero"`
	Specific      struct {
		Event    string `json:"hookEventName"`
		Decision string `json:"decision"`
		Reason   string `json:"reason"`
	} `json:"hookSpecificOutput"`
}

func vscodeReply(e Event, a answer) Reply {
	out := standardEvents.standard(e, a)
	if e.Kind != Stop || out.Decision == "" {
		return Reply{Stdout: line(out)}
	}
	stop := vscodeStopReply{SystemMessage: out.SystemMessage}
	stop.Specific.Event = standardEvents[Stop]
	stop.Specific.Decision, stop.Specific.Reason = out.Decision, out.Reason
	return Reply{Stdout: line(stop)}
}
