package runner

import (
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/proc"
	"pawl/internal/scan"
)

const (
	// makeFailed is make's exit code whenever a recipe fails.
	makeFailed = 2
	// signalBase is what a shell adds to the number of the signal that ended a command.
	signalBase = 128
	maxExits   = 100
)

// exit is how one command ended.
type exit struct {
	code int
	// signal is a launcher's name for the signal that ended it, where that gives no code.
	signal string
	depth  int // of the make that reported it
}

// crashed reports whether the program brought the signal on itself.
func (e exit) crashed() bool {
	// Windows ends a crashed program with a status such as 0xC0000005, or 0xC0000409 after abort.
	const windowsError, windowsInterrupt = 0xC0000000, 0xC000013A
	status := uint32(e.code)
	if runtime.GOOS == "windows" && status&0xFFFF0000 == windowsError && status != windowsInterrupt {
		return true
	}
	// make describes signals in the user's language.
	return scan.Contains(strings.ToLower(e.signal), "segv", "segment", "bus", "fpe", "floating",
		"sigill", "illegal",
		"abrt", "abort", "core", "speicher", "abgebrochen", "gleitkomma", "abandon", "flottant",
		"annullato",
		"сегмент", "аварий", "段错误", "中止", "セグメン") || crashName(e.code-signalBase) != ""
}

// crashName names the signals that tell of a fault in the program, and no others.
func crashName(number int) string {
	bus := 7
	if runtime.GOOS == "darwin" {
		bus = 10
	}
	switch number {
	case 4:
		return "SIGILL, illegal instruction"
	case 6:
		return "SIGABRT, aborted"
	case bus:
		return "SIGBUS, bus error"
	case 8:
		return "SIGFPE, arithmetic error"
	case 11:
		return "SIGSEGV, segmentation fault"
	}
	return ""
}

// killed reports whether a signal ended the command. Ask crashed first.
func (e exit) killed() bool { return e.signal != "" || proc.SignalCode(e.code) }

func (e exit) describe() string {
	if name := e.signal + crashName(e.code-signalBase); name != "" {
		return name
	}
	return "exit " + strconv.Itoa(e.code)
}

// launcher reads what make, just and package managers say about the commands that they start.
type launcher struct {
	// reported holds the failed commands, but not a make that only relays another's failure.
	reported []exit
	// absent is a line which says that the runner is not installed.
	absent string
	// codeHidden says that pnpm has replaced its script's exit code by 1.
	codeHidden bool
	// failedPackages counts those whose scripts failed, in a run over several.
	failedPackages int
	// inFooter says that the lines are a launcher's account of a failure.
	inFooter bool
	// last is the latest line that is not a launcher's. cmd.exe's complaints take two.
	last, beforeLast string
}

// hidesCodes reports whether the exit code cannot tell of a missing program. cmd.exe's never does.
func (l *launcher) hidesCodes() bool { return l.codeHidden || runtime.GOOS == "windows" }

// exits returns how the commands that failed ended, given the exit code of the whole. Launchers
// exit with codes of their own, but print those of the commands that they ran.
func (l *launcher) exits(code int) []exit {
	signalled := slices.ContainsFunc(l.reported, exit.killed)
	if len(l.reported) > 0 && (code == makeFailed || l.codeHidden || signalled) {
		return slices.Clone(l.reported)
	}
	return []exit{{code: code}}
}

// read is a [testreport.Reader.Launcher].
func (l *launcher) read(line string) (own, noise bool) {
	if depth, message, ok := makeMessage(line); ok {
		l.readMake(depth, message, line)
		return true, scan.Contains(message, "warning: ", "Entering directory", "Leaving directory")
	}
	if _, at, rest := scan.Place(line); at > 0 && isMakeWarning(line, rest) {
		return true, true
	}
	if saysAbsent(line) {
		l.absent = line
	}
	noise = scan.HasPrefix(line, "npm notice", "npm warn", "npm WARN", "info Visit ", "Done in ")
	own = l.readFailure(line) || noise || isScriptHeading(line)
	// go and cargo say so too when a signal ends a test binary.
	if own && !isScriptHeading(line) ||
		scan.HasPrefix(line, "signal: ", "  process didn't exit successfully: ") {
		l.readSignal(line)
	}
	if !own {
		l.beforeLast, l.last = l.last, line
	}
	return own, noise
}

// isScriptHeading recognises what a package manager prints before a script's own output.
func isScriptHeading(line string) bool {
	return scan.HasPrefix(line, "> ", "$ ", "yarn run v", "yarn exec v", "Scope: ")
}

// readFailure reports whether the line is part of a package manager's or just's account of a
// failure.
func (l *launcher) readFailure(line string) bool {
	task, relayed, _ := strings.Cut(line, ": ")
	switch {
	case line == stepFailed, scan.HasPrefix(line, "npm error location ", "npm ERR!   at location: "),
		strings.Contains(task, "test") &&
			(relayed == "Failed" || strings.HasPrefix(relayed, "ERROR: command finished")):
		l.failedPackages++
	case scan.Contains(line, "ELIFECYCLE", "ERR_PNPM_RECURSIVE",
		"Local package.json exists, but node_modules"):
		l.codeHidden, l.inFooter = true, true
	case line == "error Command failed.", strings.HasPrefix(line, " Tasks: "):
		// Yarn's and Turborepo's.
		l.inFooter = true
	case l.inFooter && strings.HasPrefix(line, "Summary: "): // pnpm's
		l.failedPackages = scan.Tally(line, "fail")
	case l.inFooter && scan.HasPrefix(strings.TrimSpace(line), "Exit code: ", "Command: ",
		"Arguments: ",
		"Directory: ", "Output:", "Cached: ", "Time: ", "Failed: ", "ERROR"):
	default:
		namesPackage := filepath.IsAbs(line) && strings.HasSuffix(line, ":")
		return namesPackage || isTaskRunnerMessage(line) || strings.HasPrefix(relayed, "command (") &&
			strings.Contains(relayed, " exited (") ||
			scan.HasPrefix(line, "npm error", "npm ERR!", "error Command failed", "Command failed with ",
				"Exit status ",
				"error: script ", `error: "`, "error: Recipe `", "error: recipe `")
	}
	return true
}

// isTaskRunnerMessage recognises what Task, mise and Composer say of a command that they run.
func isTaskRunnerMessage(line string) bool {
	return scan.HasPrefix(line, "task: ", "[test] $ ", "[test] ERROR ", "mise ERROR ",
		"Finished in ") ||
		strings.HasPrefix(line, "Script ") &&
			scan.Contains(line, " event returned with ", " was called via ")
}

// isMakeWarning recognises "Makefile:3: warning: ...", which may quote a whole variable.
func isMakeWarning(line, afterPlace string) bool {
	file, _, _ := strings.Cut(line, ":")
	return strings.HasPrefix(afterPlace, ": warning: ") && scan.HasSuffix(file, "akefile", ".mk")
}

// readSignal finds `signal "SIGSEGV"`, "by signal 11", "(signal: 9, " or "signal: killed" in a
// line.
func (l *launcher) readSignal(line string) {
	at := strings.LastIndex(line, "signal")
	if at < 0 {
		return
	}
	rest := strings.Trim(line[at+len("signal"):], `: ".`)
	name, _, _ := strings.Cut(rest, " ")
	if number, _ := scan.Number(name); number > 0 {
		l.report(exit{code: signalBase + number})
	} else if strings.HasPrefix(name, "SIG") {
		l.report(exit{signal: name})
	} else if at == 0 {
		l.report(exit{signal: rest})
	}
}

func (l *launcher) report(e exit) {
	if len(l.reported) < maxExits {
		l.reported = append(l.reported, e)
	}
}

// makeMessage splits "make[2]: message".
func makeMessage(line string) (depth int, message string, ok bool) {
	program, message, ok := strings.Cut(line, ": ")
	program, level, _ := strings.Cut(program, "[")
	depth, _ = scan.Number(level)
	return depth, message, ok && scan.OneOf(programName(program), "make gmake mingw32-make")
}

// readMake reads "*** [Makefile:2: test] Error 127" or "... Killed", in any language.
func (l *launcher) readMake(depth int, message, line string) {
	if message == "*** No rule to make target 'test'.  Stop." && len(l.reported) == 0 &&
		l.last == "" {
		l.absent = line // the rule was in a conditional that does not hold
	}
	end := strings.LastIndex(message, "] ")
	if !strings.HasPrefix(message, "*** [") || end < 0 || strings.Contains(message, "Deleting file") {
		return
	}
	failed := exit{depth: depth}
	outcome := message[end+len("] "):]
	if code, err := strconv.Atoi(outcome[strings.LastIndexByte(outcome, ' ')+1:]); err == nil {
		failed.code = code
	} else {
		failed.signal = outcome
	}
	isDeeper := func(e exit) bool { return e.depth > depth }
	if failed.code != makeFailed || !slices.ContainsFunc(l.reported, isDeeper) {
		l.report(failed)
	}
}

// otherStepFailed reports whether make saw more go wrong than one runner with failing tests.
func (l *launcher) otherStepFailed() bool {
	const maxTestsFailed = 101 // cargo's code; mocha's is the number of failures
	return len(l.reported) > 1 ||
		len(l.reported) == 1 && (l.reported[0].killed() || l.reported[0].code > maxTestsFailed)
}

// saysAbsent recognises the launchers that report a missing runner by an exit code of their own.
// None of them translates its messages.
func saysAbsent(line string) bool {
	return scan.HasPrefix(line, "error: Failed to spawn: ", "Command not found: ",
		"bundler: command not found: ",
		"npm error npx canceled due to missing packages",
		"npm ERR! npx canceled due to missing packages",
		"error: toolchain '", "error: rustup could not choose a version", "error: no such command: ",
		"Run `bundle install` to install missing gems", "ImportError: Couldn't import Django") ||
		strings.HasPrefix(line, "task: Failed to run task ") &&
			strings.HasSuffix(line, ": exit status 127") ||
		strings.HasPrefix(line, "mise ERROR ") && strings.Contains(line, " not trusted") ||
		strings.HasSuffix(line, ": No module named pytest") ||
		strings.Contains(line, "Network access disabled by the environment")
}
