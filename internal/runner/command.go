package runner

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pawl/internal/proc"
	"pawl/internal/scan"
)

// word is one word of a command line. Package shell evaluates lines; here they are rewritten, so
// each word keeps its spelling, with its wildcards and variables.
type word struct {
	text   string // without quotes
	source string // as written
	// dynamic marks a word with a variable or a substitution, whose text is not known.
	dynamic bool
}

func literal(text string) word { return word{text: text, source: proc.Quote(text)} }

func literals(texts []string) []word {
	words := make([]word, len(texts))
	for i, text := range texts {
		// Quote would put a whole "--name=value" in quotes for its equals sign.
		name, value, _ := strings.Cut(text, "=")
		words[i] = literal(text)
		if strings.HasPrefix(name, "-") && value != "" && proc.Quote(name) == name {
			words[i].source = name + "=" + proc.Quote(value)
		}
	}
	return words
}

func texts(words []word) []string {
	all := make([]string, len(words))
	for i, w := range words {
		all[i] = w.text
	}
	return all
}

// spell joins words into a line.
func spell(words ...[]word) string {
	var sources []string
	for _, w := range slices.Concat(words...) {
		sources = append(sources, w.source)
	}
	return strings.Join(sources, " ")
}

// parseLine returns the statements of a line, and whether all of it could be read.
func parseLine(line string) ([]*syntax.Stmt, bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, false
	}
	return file.Stmts, true
}

// splitWords splits text that is written as a shell's words, such as a list of options.
func splitWords(text string) []word {
	var words []word
	for w, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if err != nil {
			break
		}
		words = append(words, readWord(text, w))
	}
	return words
}

func sourceOf(line string, node syntax.Node) string {
	return line[node.Pos().Offset():node.End().Offset()]
}

func readWord(line string, w *syntax.Word) word {
	read := word{source: sourceOf(line, w)}
	var add func(parts []syntax.WordPart, escapable string)
	add = func(parts []syntax.WordPart, escapable string) {
		for _, part := range parts {
			switch part := part.(type) {
			case *syntax.Lit:
				read.text += unescape(part.Value, escapable)
			case *syntax.SglQuoted:
				read.text += part.Value
			case *syntax.DblQuoted:
				add(part.Parts, "\"$`\\")
			default:
				read.text += sourceOf(line, part)
				read.dynamic = true
			}
		}
	}
	add(w.Parts, "")
	return read
}

// unescape drops the backslash before the escapable characters, or before any if none are given.
// For cmd.exe a backslash is part of a path.
func unescape(text, escapable string) string {
	if runtime.GOOS == "windows" {
		return text
	}
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) &&
			(escapable == "" || strings.IndexByte(escapable, text[i+1]) >= 0) {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

// call is one run of a program.
type call struct {
	dir string // absolute
	// launch holds what stands before the program: assignments, and launchers such as "uv run".
	launch []word
	// words are the program and its arguments. The first head of them name the tool.
	words []word
	head  int
	tool  *tool // nil for a program that pawl does not know
	// context holds the launch words and the exports of the scripts around the call.
	context []word
	// scripts names the package scripts that led to the call.
	scripts []string
	// builds marks a task runner's call for something that a recipe needs first.
	builds bool
	// hidden marks a call whose output goes into a pipe or a file, or whose exit code may be lost.
	hidden bool
}

func readCall(line string, expr *syntax.CallExpr, dir string) call {
	var words []word
	for _, assign := range expr.Assigns {
		source := sourceOf(line, assign)
		words = append(words, word{text: source, source: source})
	}
	for _, arg := range expr.Args {
		words = append(words, readWord(line, arg))
	}
	n := 0
	for n < len(words)-1 {
		skipped := launcherLength(dir, words[n:])
		if skipped == 0 || n+skipped >= len(words) {
			break
		}
		n += skipped
	}
	c := call{dir: dir, launch: words[:n:n], words: words[n:]}
	c.tool, c.head = toolFor(c.words)
	return c
}

func (c call) program() string { return programName(c.words[0].text) }

// arguments sorts what follows the tool's name into options and operands.
func (c call) arguments() arguments {
	if c.tool == nil {
		return grammar{}.read(c.words[min(1, len(c.words)):])
	}
	return c.tool.options.read(c.words[c.head:])
}

func (c call) runsTests() bool { return c.tool != nil && c.tool.kind == Test }

// judgesCoverage reports whether a runner's call may fail for low coverage when all its tests pass.
func (c call) judgesCoverage() bool {
	return c.launchedBy("c8 nyc") || c.tool.judgesCoverage != nil && c.tool.judgesCoverage(c)
}

// path resolves a file that the call names.
func (c call) path(file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(c.dir, file)
}

// launchedBy reports whether any of the programs stands before the call or a script around it.
func (c call) launchedBy(programs string) bool {
	return slices.ContainsFunc(slices.Concat(c.context, c.launch), func(w word) bool {
		return scan.OneOf(programName(w.text), programs)
	})
}

// isUtility reports whether the call is to a program that neither builds nor checks anything.
func (c call) isUtility() bool {
	const utilities = "echo printf true : cd pwd ls cat mkdir rm rimraf cp mv touch sleep date " +
		"clear set export unset exit [ test tee head tail grep sed awk sort dirname basename which " +
		"command"
	_, cleans := beginsWith(c.words, "go clean")
	return cleans || isAssignment(c.words[0].text) || scan.OneOf(c.words[0].text, utilities)
}

func isAssignment(text string) bool {
	name, _, found := strings.Cut(text, "=")
	return found && syntax.ValidName(name)
}

// launchers are the programs that run the rest of their arguments as a command, in the same folder.
func launchers() []string {
	return []string{
		"env", "cross-env", "time", "nice", "timeout", "gtimeout", "exec", "xvfb-run", "dotenv",
		"npx", "bunx", "bun x", "npm exec", "pnpm exec", "yarn exec", "c8", "nyc",
		"uv run", "poetry run", "pipenv run", "pdm run", "coverage run", "bundle exec",
	}
}

// launcherLength counts the words that only start the command after them, or returns 0.
func launcherLength(dir string, words []word) int {
	const valued = "-n -s -k -e -u -p -r --package --with --group --extra --python --signal " +
		"--kill-after --reporter --exclude --include --lines --branches --functions --statements " +
		"--source --rcfile"
	const elsewhere = "-C -c -w -ws --call --chdir --directory --project --workspace --workspaces " +
		"--filter"
	if isAssignment(words[0].text) {
		return 1
	}
	n := 0
	for _, launcher := range launchers() {
		if length, ok := beginsWith(words, launcher); ok {
			n = length
		}
	}
	if n == 0 {
		return max(pythonLaunchLength(words), nodeLaunchLength(words), managerLaunchLength(dir, words))
	}
	for ; n < len(words) && strings.HasPrefix(words[n].text, "-"); n++ {
		name, _, _ := strings.Cut(words[n].text, "=")
		if scan.OneOf(name, elsewhere) {
			return 0
		}
		if scan.OneOf(words[n].text, valued) {
			n++
		}
	}
	if strings.HasSuffix(words[0].text, "timeout") {
		n++ // the duration
	}
	return n
}

// withVariable spells a command that runs with a variable set, for this system's shell.
func withVariable(name, value, command string) string {
	return bySystem(name+"="+proc.Quote(value)+" ", `set "`+name+"="+value+`" && `) + command
}

// inFolder spells a line for the folder from that runs in the folder dir.
func inFolder(from, dir, line string) string {
	if dir == from {
		return line
	}
	return "cd " + proc.Quote(asOperands([]string{relativePath(from, dir)})[0]) + " && " + line
}

// inSequence joins lines so that each starts in the same folder, and only after the last one
// passed.
func inSequence(lines []string) string {
	if len(lines) == 1 {
		return lines[0]
	}
	joined := slices.Clone(lines)
	for i, line := range joined {
		// A line in braces is meant to share the shell.
		if scan.Contains(line, "cd ", "export ", ";", "||", "\n") && !strings.HasPrefix(line, "{ ") {
			joined[i] = bySystem("("+line+")", "cmd /d /c "+proc.Quote(line))
		}
	}
	return strings.Join(joined, " && ")
}
