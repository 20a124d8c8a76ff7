package install

import (
	"runtime"
	"strings"

	"pawl/internal/host"
	"pawl/internal/proc"
)

// OnPath is the program to install where the PATH is to find it.
const OnPath = "pawl"

const (
	notInstalled = "pawl is not installed, so its checks are off. To get it, run make install in a clone of its repository."
	movedAway    = "pawl is no longer where pawl init found it, so its checks are off. Run pawl doctor."
)

// launcher is the command that a host runs for one event. It exits 0 where
// the program is missing: any other code makes Gemini loop and Copilot refuse every tool.
type launcher struct {
	// hostFlag is the value of --host, or "" for Claude Code.
	hostFlag string
	kind     host.Kind
	program  string
	// whenMissing is the reply to give in the program's place.
	whenMissing string
}

// newLauncher's reply for a missing program is a pass, which at the start of a session tells the user.
func newLauncher(h *host.Host, kind host.Kind, program string) launcher {
	message := ""
	if kind == host.SessionStart && program == OnPath {
		message = notInstalled
	} else if kind == host.SessionStart {
		message = movedAway
	}
	reply := h.Message(kind, message)
	l := launcher{kind: kind, program: program, whenMissing: strings.TrimSpace(string(reply.Stdout))}
	if h != host.Claude {
		l.hostFlag = h.Name
	}
	return l
}

const onWindows = runtime.GOOS == "windows"

// command is the launcher for the shell that the host uses on this system.
func (l launcher) command() string {
	if onWindows && l.hostFlag != "" {
		return l.powerShell()
	}
	if onWindows {
		l.program = strings.ReplaceAll(l.program, `\`, "/")
	}
	return l.posix()
}

// posix is one compound command, so that a host may pipe or redirect into it.
func (l launcher) posix() string {
	word := proc.QuotePOSIX(l.program)
	test := "[ -x " + word + " ]"
	if l.program == OnPath {
		test = "command -v " + word + " >/dev/null"
	}
	run := "exec " + word + " hook"
	if l.hostFlag != "" {
		run = word + " hook --host " + l.hostFlag + " || true" // not even a crash may read as a block
	}
	otherwise := ""
	if l.whenMissing != "" {
		otherwise = "echo " + proc.QuotePOSIX(l.whenMissing)
		if l.kind == host.SessionStart && l.hostFlag == "" { // it fires again after each compaction
			otherwise = `read -r event; case $event in *'"compact"'*) ;; *) ` + otherwise + ";; esac"
		}
		otherwise = "else " + otherwise + "; "
	}
	return "if " + test + "; then " + run + "; " + otherwise + "fi"
}

func (l launcher) powerShell() string {
	word := quotePowerShell(l.program)
	test := "Test-Path -LiteralPath " + word
	if l.program == OnPath {
		test = "Get-Command " + word + " -ErrorAction Ignore"
	}
	command := "if (" + test + ") { & " + word + " hook --host " + l.hostFlag + " }"
	if l.whenMissing != "" {
		command += " else { " + quotePowerShell(l.whenMissing) + " }"
	}
	return command + "; exit 0"
}

// PowerShell takes typographic single quotes for plain ones.
const powerShellQuotes = "'‘’‚‛"

func quotePowerShell(s string) string {
	for _, quote := range powerShellQuotes {
		s = strings.ReplaceAll(s, string(quote), string(quote)+string(quote))
	}
	return "'" + s + "'"
}
