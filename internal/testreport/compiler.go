package testreport

import (
	"strings"

	"pawl/internal/scan"
)

// compilerContext is how many indented lines after an error are kept: the source and its markers.
const compilerContext = 5

// compiler reads the errors of go, rustc, tsc, gcc, clang, javac and C#, and of tools that copy
// their forms.
type compiler struct {
	out     *Collector
	current *Entry
	heading string // the line before, if it may begin an error of rustc's
}

func newCompiler(out *Collector) Format { return &compiler{out: out} }

func (c *compiler) Read(line string) bool {
	indent, body := scan.Unindent(line)
	heading := c.heading
	c.heading = ""
	if where, ok := strings.CutPrefix(body, "--> "); ok && heading != "" {
		file, at, _ := scan.Place(where)
		c.begin(file, at, heading)
		return true
	}
	_, afterNumber := scan.Number(line)
	if c.current != nil && (indent > 0 || scan.HasPrefix(afterNumber, "\t", " |")) {
		if c.current.Message.Len() <= compilerContext && body != "|" {
			c.current.Message.Add(line)
		}
		return true
	}
	c.End()
	if scan.HasPrefix(line, "error[", "error: ") {
		c.heading = line
	} else if file, at, message := oneLineError(body); at > 0 {
		c.begin(file, at, message)
		return true
	}
	return false
}

// oneLineError reads an error that is given on one line with its place.
func oneLineError(line string) (file string, at int, message string) {
	if before, after, ok := strings.Cut(line, "): error "); ok { // tsc and C#: file(line,column)
		if open := strings.LastIndexByte(before, '('); open > 0 {
			at, _ = scan.Number(before[open+1:])
			return before[:open], at, "error " + after
		}
	}
	if before, after, ok := strings.Cut(line, ".java:["); ok && strings.HasPrefix(line, "[ERROR] ") {
		at, _ = scan.Number(after) // javac through Maven
		_, message, _ = strings.Cut(after, "] ")
		return strings.TrimPrefix(before, "[ERROR] ") + ".java", at, message
	}
	line = strings.TrimPrefix(line, "vet: ")
	file, at, rest := scan.Place(line)
	// Go's errors do not say "error", but unlike its log lines they have a column.
	hasColumn := strings.Count(line[len(file):len(line)-len(rest)], ":") == 2
	isGo := strings.HasSuffix(file, ".go") && strings.HasPrefix(rest, ": ") && hasColumn
	saysError := scan.HasPrefix(rest, ": error: ", ": fatal error: ", " - error ")
	if isGo || saysError && strings.Contains(file, ".") {
		return file, at, strings.TrimLeft(rest, ":- ")
	}
	return "", 0, ""
}

func (c *compiler) begin(file string, at int, message string) {
	c.current = &Entry{File: file, Line: at, Code: errorCode(message)}
	c.current.Message.Add(message)
}

// errorCode finds the code in "error TS2304: ..." or "error[E0425]: ...".
func errorCode(message string) string {
	head, _, _ := strings.Cut(message, ":")
	code, found := strings.CutPrefix(head, "error")
	code = strings.Trim(code, " []")
	if !found || strings.Contains(code, " ") {
		return ""
	}
	return code
}

// BuildFailed is the reason for doubt that a compiler's error gives.
const BuildFailed = "the build failed"

func (c *compiler) End() {
	if c.current != nil {
		c.out.Error(BuildFailed, c.current)
		c.current = nil
	}
}
