package install

import (
	"runtime"
	"strings"

	"pawl/internal/host"
	"pawl/internal/proc"
)

// OnPath is the program to install where the PATH is to find it.
const OnPath = "pawl"

const onWindows = runtime.GOOS == "windows"

// whyMissing is what the user is told, as a session starts, if the program is not there.
func whyMissing(program string) string {
	if program == FromNPM {
		return "pawl is not installed, so its checks are off. " +
			"If package.json lists it, run npm install."
	}
	if program == OnPath {
		return "pawl is not installed, so its checks are off. " +
			"To get it, run make install in a clone of its repository."
	}
	return "pawl is no longer where pawl init found it, so its checks are off. Run pawl doctor."
}

// launcher is the command that a host runs for one event. It exits 0 where the program is missing,
// since any other code makes Gemini loop and Copilot refuse every tool.
type launcher struct {
	// hostFlag is the value of --host, or "" for Claude Code, which alone hears pawl's exit code.
	hostFlag string
	kind     host.Kind
	program  string
	// whenMissing is the reply to give in the program's place.
	whenMissing string
}

func newLauncher(h *host.Host, kind host.Kind, program string) launcher {
	message := ""
	if kind == host.SessionStart {
		message = whyMissing(program)
	}
	reply := strings.TrimSpace(string(h.Message(kind, message).Stdout))
	l := launcher{kind: kind, program: program, whenMissing: reply}
	if h != host.Claude {
		l.hostFlag = h.Name
	}
	return l
}

// command is the launcher as init writes it. Only one that holds a path on a system without
// PowerShell can do with the plain form.
func (l launcher) command() string {
	switch {
	case l.program == OnPath, l.program == FromNPM:
		return l.portable()
	case onWindows:
		l.program = strings.ReplaceAll(l.program, `\`, "/")
		return l.portable()
	}
	return l.posix()
}

func (l launcher) arguments() string {
	if l.hostFlag == "" {
		return " hook"
	}
	return " hook --host " + l.hostFlag
}

// posix is the launcher for sh. It is one compound command, since Cursor appends the payload to it
// as a here-document. The statements in last end its branch for a missing program.
func (l launcher) posix(last ...string) string {
	word := proc.QuotePOSIX(l.program)
	search, test := "", "[ -x "+word+" ]"
	if l.program == FromNPM {
		search, word = l.searchInPOSIX(), `"$pawl"`
	}
	if l.program == OnPath || l.program == FromNPM {
		test = "command -v " + word + " >/dev/null"
	}
	run := "exec " + word + l.arguments()
	if l.hostFlag != "" {
		run = word + l.arguments() + " || true" // Not even a crash may read as a block.
	}
	if l.whenMissing != "" {
		say := "echo " + proc.QuotePOSIX(l.whenMissing)
		if l.kind == host.SessionStart && l.hostFlag == "" { // It fires after each compaction too.
			say = `read -r event; case $event in *'"compact"'*) ;; *) ` + say + ";; esac"
		}
		last = append([]string{say}, last...)
	}
	otherwise := ""
	if len(last) > 0 {
		otherwise = "else " + strings.Join(last, "; ") + "; "
	}
	return search + "if " + test + "; then " + run + "; " + otherwise + "fi"
}

// portable is the launcher for sh and PowerShell at once, for Windows PowerShell 5.1 too:
//
//	set payload -Description \''; POWERSHELL; <#'; if ...; else : \#>/dev/null; fi
//
// To sh, \' is a plain quote and the next one opens a string, so the PowerShell half is only an
// argument of the harmless "set". To PowerShell, the two quotes are an empty string, and the sh
// half lies in a <# comment #> behind an "exit". Neither shell starts a process to skip the
// other's.
//
// In PowerShell "set" is Set-Variable. It catches the payload where the host pipes it to the
// command's first statement, as Cursor does. The line ends with sh's own "fi", and not with a
// comment, which would swallow Cursor's here-document and have the payload run as commands.
func (l launcher) portable() string {
	opening := "set payload -Description "
	if l.hostFlag == host.Qwen.Name && (l.program == OnPath || l.program == FromNPM) {
		// Qwen Code uses cmd.exe, which knows no single quotes, and ignores all that follows "rem".
		opening += "cmd' 2>nul & "
		if l.program == FromNPM {
			opening += l.runInCmd()
		}
		opening += OnPath + l.arguments() + " & exit 0 & rem '"
	}
	return opening + `\''; ` + l.powerShell() + `; <#'; ` + l.posix(`: \#>/dev/null`)
}

// powerShell is the half of a portable launcher that PowerShell runs. It holds no single quote.
func (l launcher) powerShell() string {
	test, run := "Get-Command "+OnPath+" -ErrorAction Ignore", OnPath+l.arguments()
	search := ""
	if l.program == FromNPM {
		search, test, run = l.searchInPowerShell(), "$pawl", "& $pawl"+l.arguments()
	} else if l.program != OnPath {
		word := quotePowerShell(l.program)
		test, run = "Test-Path -LiteralPath "+word, "& "+word+l.arguments()
	}
	found := "if ($payload) { $payload | " + run + " } else { " + run + " }"
	if l.hostFlag == "" {
		found += "; exit $LASTEXITCODE"
	}
	otherwise := ""
	if l.whenMissing != "" {
		otherwise = " else { " + quotePowerShell(l.whenMissing) + " }"
	}
	return search + "if (" + test + ") { " + found + " }" + otherwise + "; exit 0"
}

// quotePowerShell puts text in double quotes, among which PowerShell counts the typographic ones.
func quotePowerShell(text string) string {
	escape := strings.NewReplacer("`", "``", "$", "`$", `"`, "`\"",
		"“", "`“", "”", "`”", "„", "`„", "'", "$([char]39)")
	return `"` + escape.Replace(text) + `"`
}
