package digest

import (
	"slices"
	"strconv"
	"strings"
)

const maxSteps = 100

// launcher reads what make, package managers and shells say about the commands they start.
type launcher struct {
	steps      []step // that make reported as failed, without those that only relay a nested make's failure
	absent     string // a line saying that the test runner is not installed
	last       string // the latest line that is not a launcher's
	codeHidden bool   // pnpm has replaced the script's exit code by 1
}

// step is a failed command of a make recipe.
type step struct {
	depth  int
	code   int    // 0 after a signal
	signal string // as make describes it
}

// read reports whether the line is a launcher's own.
func (l *launcher) read(line string) bool {
	if depth, message, ok := makeMessage(line); ok {
		l.readMake(depth, message, line)
		return true
	}
	if saysAbsent(line) {
		l.absent = line
	}
	if containsAny(line, "ELIFECYCLE", "Local package.json exists, but node_modules missing") {
		l.codeHidden = true
		return true
	}
	if hasAnyPrefix(line, "npm error", "npm ERR!", "npm notice", "npm warn", "error Command failed with", "info Visit ",
		"error: script ", "error: Recipe `", "error: recipe `", "operable program or batch file") {
		return true
	}
	l.last = line
	return false
}

// makeMessage splits "make[2]: message".
func makeMessage(line string) (depth int, message string, ok bool) {
	if !hasAnyPrefix(line, "make", "gmake", "mingw32-make") {
		return 0, "", false
	}
	program, message, ok := strings.Cut(line, ": ")
	program, level, _ := strings.Cut(program, "[")
	depth, _ = number(level)
	return depth, message, ok && strings.HasSuffix(strings.TrimSuffix(program, ".exe"), "make")
}

// readMake reads "*** [Makefile:2: test] Error 127" or "... Killed", in any language.
func (l *launcher) readMake(depth int, message, line string) {
	if message == "*** No rule to make target 'test'.  Stop." && len(l.steps) == 0 && l.last == "" {
		l.absent = line // the rule was in a conditional that does not hold
	}
	end := strings.LastIndex(message, "] ")
	if !strings.HasPrefix(message, "*** [") || end < 0 || strings.Contains(message, "Deleting file") {
		return
	}
	failed := step{depth: depth}
	outcome := message[end+len("] "):]
	if code, err := strconv.Atoi(outcome[strings.LastIndexByte(outcome, ' ')+1:]); err == nil {
		failed.code = code
	} else {
		failed.signal = outcome
	}
	relays := failed.code == makeFailed && slices.ContainsFunc(l.steps, func(s step) bool { return s.depth > depth })
	if !relays && len(l.steps) < maxSteps {
		l.steps = append(l.steps, failed)
	}
}

// otherStepFailed reports whether make saw more go wrong than one runner with failing tests.
func (l *launcher) otherStepFailed() bool {
	const testsFailed, cargoTestsFailed = 1, 101
	return len(l.steps) > 1 || len(l.steps) == 1 && l.steps[0].code != testsFailed && l.steps[0].code != cargoTestsFailed
}

// saysAbsent recognises the launchers that report a missing runner by an exit code of their own.
func saysAbsent(line string) bool {
	return hasAnyPrefix(line, "error: Failed to spawn: ", "Command not found: ", "bundler: command not found: ",
		"npm error npx canceled due to missing packages", "npm ERR! npx canceled due to missing packages",
		"error: toolchain '", "error: rustup could not choose a version", "Run `bundle install` to install missing gems") ||
		strings.HasSuffix(line, ": No module named pytest") || strings.Contains(line, "Network access disabled by the environment")
}

// saysNotFound recognises a shell's complaint about a command.
func saysNotFound(line string) bool {
	return strings.HasSuffix(line, ": not found") || strings.HasSuffix(line, ": command not found")
}
