package host

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/patch"
)

// Tool is one call of a tool. A call that pawl does not understand has only its ID and Name.
type Tool struct {
	// ID pairs a call's BeforeTool with its AfterTool, where the host gives one.
	ID string
	// Name is the host's own name for the tool.
	Name string

	// Command is a shell tool's text, and Dir is the absolute folder that it starts in.
	Command, Dir string
	PowerShell   bool
	// Background means that the agent asked for the command to go on after the call returns.
	Background bool

	// Writes holds the absolute path of each file that a file tool would change.
	Writes []string
	// Replaces means that the call overwrites or deletes a whole file, whatever it held before.
	Replaces bool
	// SQL is the text that a database tool would run.
	SQL string
	// DiscardsWorktree means that the call removes the worktree at the event's Cwd, with whatever
	// is uncommitted or unmerged there.
	DiscardsWorktree bool
	// ReadOnly marks one of the host's own tools that cannot change a file.
	ReadOnly bool

	// Output is what a command printed, as far as the host passes that on after the call.
	Output string
	// Ended means that the command ran in the foreground to its end, and that ExitCode is known.
	Ended    bool
	ExitCode int
	// Succeeded means that the command Ended with exit code 0.
	Succeeded bool
}

// toolReader says what a call of one host's tool would do, in the agent's folder cwd.
type toolReader func(name string, input jsontext.Value, cwd string) Tool

// shellCall is a command that starts in dir, which may be empty or relative to cwd.
func shellCall(command, cwd, dir string, powerShell bool) Tool {
	return Tool{Command: command, Dir: absolute(cwd, cmp.Or(dir, ".")), PowerShell: powerShell}
}

// editCall changes parts of files.
func editCall(cwd string, paths ...string) (t Tool) {
	for _, path := range paths {
		if path != "" {
			t.Writes = append(t.Writes, absolute(cwd, path))
		}
	}
	return t
}

// replaceCall overwrites or deletes whole files.
func replaceCall(cwd string, paths ...string) Tool {
	t := editCall(cwd, paths...)
	t.Replaces = true
	return t
}

// patchTool is the usual name of the tool that applies a patch in Codex's format.
const patchTool = "apply_patch"

// patchCall applies a patch. Hosts send it as a bare string or under one of several keys.
func patchCall(cwd string, input jsontext.Value) Tool {
	args := decodeObject[struct {
		Command   string `json:"command"`
		Input     string `json:"input"`
		Patch     string `json:"patch"`
		PatchText string `json:"patchText"`
	}](input)
	text := cmp.Or(args.Command, args.Input, args.Patch, args.PatchText, textOf(input))
	t := editCall(cwd, patch.Paths(text)...)
	// "Add File" overwrites a file that is already there.
	t.Replaces = strings.Contains(text, "*** Add File:") ||
		strings.Contains(text, "*** Delete File:")
	return t
}

// end records a command's exit code, as the host spells it. Text that is no number records nothing.
func (t *Tool) end(exitCode string) {
	code, err := strconv.Atoi(strings.TrimSpace(exitCode))
	if err == nil && !t.Background {
		t.Ended, t.ExitCode, t.Succeeded = true, code, code == 0
	}
}

// cutLastLine splits text before its last line that is not blank.
func cutLastLine(text string) (before, last string) {
	text = strings.TrimRight(text, " \r\n")
	at := strings.LastIndexByte(text, '\n') + 1
	return text[:at], text[at:]
}

const onWindows = runtime.GOOS == "windows"

// absolute reads a path as the hosts' file tools do: from dir, with ~ for the home folder.
func absolute(dir, path string) string {
	if onWindows {
		path = windowsPath(path, filepath.VolumeName(dir))
	}
	if len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1]) {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, path[2:])
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// windowsPath respells a rooted path for Windows: Cursor's /C:/x, Git Bash's /c/x, the long form
// \\?\C:\x, and \x, which lies on the current volume.
func windowsPath(path, volume string) string {
	path = strings.ReplaceAll(path, "/", `\`)
	if plain, isLong := strings.CutPrefix(path, `\\?\`); isLong && strings.Index(plain, ":") == 1 {
		return plain
	}
	if !strings.HasPrefix(path, `\`) || strings.HasPrefix(path, `\\`) {
		return path
	}
	first, rest, _ := strings.Cut(path[1:], `\`)
	drive := strings.ToUpper(strings.TrimSuffix(first, ":"))
	if len(drive) == 1 && "A" <= drive && drive <= "Z" {
		return drive + `:\` + rest
	}
	return volume + path
}
