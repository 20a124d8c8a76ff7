package host

import (
	"strings"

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
	kind     Kind
	program  string
	// whenMissing is the reply to give in the program's place.
	whenMissing string
}

// newLauncher's reply for a missing program is a pass, which at the start of a session tells the user.
func newLauncher(h *Host, kind Kind, program string) launcher {
	var v Verdict
	if kind == SessionStart && program == OnPath {
		v = Tell("", "not-installed", notInstalled)
	} else if kind == SessionStart {
		v = Tell("", "moved-away", movedAway)
	}
	reply := h.Reply(Event{Kind: kind, name: h.EventName(kind)}, v)
	l := launcher{kind: kind, program: program, whenMissing: strings.TrimSpace(string(reply.Stdout))}
	if h != &claude {
		l.hostFlag = h.Name
	}
	return l
}

// forSystem is the command for the shell that the host uses on this system. Claude Code has Git Bash on Windows.
func (l launcher) forSystem(windows bool) string {
	if windows && l.hostFlag != "" {
		return l.powerShell()
	}
	if windows {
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
		if l.kind == SessionStart && l.hostFlag == "" { // it fires again after each compaction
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
