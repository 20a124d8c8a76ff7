package host

import (
	"path"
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
	host    *Host
	kind    Kind
	program string
}

// forSystem is the command for the shell that the host uses on this system. Claude Code has Git Bash on Windows.
func (l launcher) forSystem(windows bool) string {
	if windows && l.host != &claude {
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
	if l.host != &claude {
		run = word + " hook --host " + l.host.Name + " || true" // not even a crash may read as a block
	}
	otherwise := ""
	if reply := l.replyWhenMissing(); reply != "" {
		otherwise = "echo " + proc.QuotePOSIX(reply)
		if l.kind == SessionStart && l.host == &claude { // it fires again after each compaction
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
	command := "if (" + test + ") { & " + word + " hook --host " + l.host.Name + " }"
	if reply := l.replyWhenMissing(); reply != "" {
		command += " else { " + quotePowerShell(reply) + " }"
	}
	return command + "; exit 0"
}

// replyWhenMissing is a pass, which at the start of a session says that the program is missing.
func (l launcher) replyWhenMissing() string {
	var v Verdict
	if l.kind == SessionStart && l.program == OnPath {
		v = Notice("", notInstalled)
	} else if l.kind == SessionStart {
		v = Notice("", movedAway)
	}
	return strings.TrimSpace(string(l.host.Reply(Event{Kind: l.kind, name: l.host.settings.events[l.kind]}, v).Stdout))
}

// PowerShell takes typographic single quotes for plain ones.
const powerShellQuotes = "'‘’‚‛"

func quotePowerShell(s string) string {
	for _, quote := range powerShellQuotes {
		s = strings.ReplaceAll(s, string(quote), string(quote)+string(quote))
	}
	return "'" + s + "'"
}

// readLauncher returns the program and --host value of a command that does
// nothing but run `PROGRAM hook`: a launcher, or one that a person typed.
func readLauncher(command string) (program, hostName string) {
	unquote := unquotePOSIX
	switch {
	case (strings.HasPrefix(command, "if (Get-Command ") || strings.HasPrefix(command, "if (Test-Path ")) && strings.HasSuffix(command, "}; exit 0"):
		command, unquote = between(command, ") { & ", " }"), unquotePowerShell
	case (strings.HasPrefix(command, "if command -v ") || strings.HasPrefix(command, "if [ -x ")) && strings.HasSuffix(command, "; fi"):
		command = strings.TrimSuffix(between(command, "; then ", "; fi"), " || true")
	}
	at := strings.LastIndex(command, " hook")
	if at < 0 {
		return "", ""
	}
	flags := strings.Fields(strings.ReplaceAll(command[at:], "=", " "))
	if len(flags) == 3 && flags[1] == "--host" {
		flags, hostName = flags[:1], flags[2]
	}
	if len(flags) != 1 || flags[0] != "hook" {
		return "", ""
	}
	return unquote(strings.TrimPrefix(command[:at], "exec ")), hostName
}

// between returns the branch of a launcher that runs the program: from opening to its else or its end.
func between(command, opening, closing string) string {
	_, branch, _ := strings.Cut(command, opening)
	branch = strings.TrimSuffix(strings.TrimSuffix(branch, "; exit 0"), closing)
	hook := max(strings.LastIndex(branch, " hook"), 0)
	for _, otherwise := range []string{"; else ", " } else "} {
		if at := strings.Index(branch[hook:], otherwise); at >= 0 {
			return branch[:hook+at]
		}
	}
	return branch
}

// unquotePOSIX reads one shell word, and returns "" for anything more.
func unquotePOSIX(word string) string {
	inner := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(word, "'"), "'"), `'\''`, "'")
	if "'"+strings.ReplaceAll(inner, "'", `'\''`)+"'" == word {
		return inner
	}
	if inner = strings.Trim(word, `"`); `"`+inner+`"` == word && !strings.Contains(inner, `"`) {
		return inner
	}
	if strings.ContainsAny(word, " \t\n;&|<>()`") {
		return ""
	}
	return word
}

func unquotePowerShell(word string) string {
	word = strings.TrimSuffix(strings.TrimPrefix(word, "'"), "'")
	for _, quote := range powerShellQuotes {
		word = strings.ReplaceAll(word, string(quote)+string(quote), string(quote))
	}
	return word
}

// isPawl goes by the program's name, which may carry a version or .exe, or by its being this very binary.
func isPawl(program string) bool {
	name := strings.ToLower(path.Base(strings.ReplaceAll(program, `\`, "/")))
	rest, found := strings.CutPrefix(name, "pawl")
	rest = strings.TrimLeft(strings.TrimSuffix(rest, ".exe"), "-_.v")
	return found && (rest == "" || '0' <= rest[0] && rest[0] <= '9') || program != "" && program == proc.Executable()
}
