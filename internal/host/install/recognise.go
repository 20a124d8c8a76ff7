package install

import (
	"path"
	"regexp"
	"strings"
	"unicode"

	"pawl/internal/host"
	"pawl/internal/proc"
)

// pawlCommand returns the program and the --host value of a command that is pawl's own, and
// otherwise nothing. init replaces such a command and doctor runs it, so one that does anything
// more is the user's.
func pawlCommand(command string) (program, hostFlag string) {
	if !strings.Contains(command, " hook") {
		return "", ""
	}
	hostFlag = hostFlagIn(command)
	program = launchedProgram(command, hostFlag)
	name := strings.ToLower(path.Base(strings.ReplaceAll(program, `\`, "/")))
	if program != "" && (strings.Contains(name, "pawl") || proc.IsPawl(program)) {
		return program, hostFlag
	}
	if program = typedProgram(command, hostFlag); program != "" && proc.IsPawl(program) {
		return program, hostFlag
	}
	return "", ""
}

// launchedProgram returns the program of the launcher that writes this very command, or "". The
// reply's wording is taken from the command, since another release may have chosen it.
func launchedProgram(command, hostFlag string) string {
	if strings.HasPrefix(command, "if (") {
		return earlierWindowsProgram(command)
	}
	l := launcher{program: OnPath, hostFlag: hostFlag}
	if _, rest, found := strings.Cut(command, "if [ -x "); found {
		word, _, _ := strings.Cut(rest, " ]; then ")
		l.program = unquotePOSIX(word)
	} else if strings.Contains(command, npmScopes) {
		l.program = FromNPM
	}
	from, to := strings.LastIndex(command, `'{"`), strings.LastIndex(command, `}'`)
	if 0 <= from && from < to {
		// It is quoted again below, so a quote in it fails the comparison.
		l.whenMissing = command[from+1 : to+1]
	}
	for _, l.kind = range []host.Kind{host.Other, host.SessionStart} { // These differ in form.
		if command == l.posix() || command == l.portable() {
			return l.program
		}
	}
	return ""
}

// earlierWindowsProgram reads the launcher for PowerShell alone that the first release wrote.
func earlierWindowsProgram(command string) string {
	const quoted = `'((?:[^']|'')*)'`
	match := regexp.MustCompile(`^if \((?:Get-Command 'pawl' -ErrorAction Ignore|` +
		`Test-Path -LiteralPath ` + quoted + `)\) \{ & ` + quoted + ` hook --host \w+ \}` +
		`(?: else \{ ` + quoted + ` \})?; exit 0$`).FindStringSubmatch(command)
	if match == nil {
		return ""
	}
	return strings.ReplaceAll(match[2], "''", "'")
}

// typedProgram reads `PROGRAM hook [--host HOST]`, as a person would put it in the settings.
func typedProgram(command, hostFlag string) string {
	at := strings.LastIndex(command, " hook")
	switch strings.Join(strings.Fields(command[at:]), " ") {
	case "hook", "hook --host " + hostFlag, "hook --host=" + hostFlag:
		return unquotePOSIX(strings.TrimPrefix(command[:at], "exec "))
	}
	return ""
}

// hostFlagIn returns the name that follows a command's last "hook --host".
func hostFlagIn(command string) string {
	rest := command[strings.LastIndex(command, " hook")+len(" hook"):]
	value, found := strings.CutPrefix(strings.TrimLeft(rest, " "), "--host")
	if !found {
		return ""
	}
	value = strings.TrimLeft(value, " =")
	return strings.TrimSuffix(value, strings.TrimLeftFunc(value, unicode.IsLetter))
}

// unquotePOSIX reads one shell word that runs nothing, and returns "" for anything more.
func unquotePOSIX(word string) string {
	inner := strings.TrimSuffix(strings.TrimPrefix(word, "'"), "'")
	inner = strings.ReplaceAll(inner, `'\''`, "'")
	if "'"+strings.ReplaceAll(inner, "'", `'\''`)+"'" == word {
		return inner
	}
	inner = strings.Trim(word, `"`)
	runsNothing := !strings.ContainsAny(inner, "\"`") && !strings.Contains(inner, "$(")
	if `"`+inner+`"` == word && runsNothing {
		return inner
	}
	if strings.ContainsAny(word, " \t\n;&|<>()`") {
		return ""
	}
	return word
}
