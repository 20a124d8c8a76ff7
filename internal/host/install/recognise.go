package install

import (
	"path"
	"strings"
	"unicode"

	"pawl/internal/host"
	"pawl/internal/proc"
)

// pawlCommand returns the program and --host value of a command that is pawl's
// own, and else nothing. init replaces such a command and doctor runs it, so
// one that does anything more is the user's.
func pawlCommand(command string) (program, hostFlag string) {
	if l, ok := readLauncher(command); ok && (strings.Contains(programName(l.program), "pawl") || proc.IsPawl(l.program)) {
		return l.program, l.hostFlag
	}
	if program, hostFlag = readTyped(command); proc.IsPawl(program) {
		return program, hostFlag
	}
	return "", ""
}

// readLauncher finds the launcher that writes this very command. Its reply's
// wording is taken from the command, since another release may have chosen it.
func readLauncher(command string) (launcher, bool) {
	l := launcher{program: OnPath, hostFlag: hostFlagIn(command)}
	if rest, found := strings.CutPrefix(command, "if [ -x "); found {
		word, _, _ := strings.Cut(rest, " ]; then ")
		l.program = unquotePOSIX(word)
	} else if rest, found := strings.CutPrefix(command, "if (Test-Path -LiteralPath "); found {
		word, _, _ := strings.Cut(rest, ") { & ")
		l.program = unquotePowerShell(word)
	}
	if from, to := strings.LastIndex(command, `'{"`), strings.LastIndex(command, `}'`); 0 <= from && from < to {
		l.whenMissing = command[from+1 : to+1] // quoted again below, so a quote in it fails the comparison
	}
	for _, l.kind = range []host.Kind{host.Other, host.SessionStart} { // the only kind with a form of its own
		if command == l.posix() || command == l.powerShell() {
			return l, true
		}
	}
	return launcher{}, false
}

// readTyped reads `PROGRAM hook [--host HOST]`, as a person would put it in the settings.
func readTyped(command string) (program, hostFlag string) {
	at := strings.LastIndex(command, " hook")
	if at < 0 {
		return "", ""
	}
	hostFlag = hostFlagIn(command[at:])
	switch strings.Join(strings.Fields(command[at:]), " ") {
	case "hook", "hook --host " + hostFlag, "hook --host=" + hostFlag:
		return unquotePOSIX(strings.TrimPrefix(command[:at], "exec ")), hostFlag
	}
	return "", ""
}

// hostFlagIn returns the name that follows a command's last --host.
func hostFlagIn(command string) string {
	at := strings.LastIndex(command, " --host")
	if at < 0 {
		return ""
	}
	value := strings.TrimLeft(command[at+len(" --host"):], " =")
	return strings.TrimSuffix(value, strings.TrimLeftFunc(value, unicode.IsLetter))
}

// unquotePOSIX reads one shell word that runs nothing, and returns "" for anything more.
func unquotePOSIX(word string) string {
	inner := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(word, "'"), "'"), `'\''`, "'")
	if "'"+strings.ReplaceAll(inner, "'", `'\''`)+"'" == word {
		return inner
	}
	if inner = strings.Trim(word, `"`); `"`+inner+`"` == word && !strings.ContainsAny(inner, "\"`") && !strings.Contains(inner, "$(") {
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

func programName(program string) string {
	return strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(program, `\`, "/"))), ".exe")
}
