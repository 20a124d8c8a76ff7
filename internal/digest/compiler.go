package digest

import "strings"

// compilerContext is how many indented lines after an error are kept: the source and its markers.
const compilerContext = 5

// compiler reads the errors of go, rustc, tsc, gcc, clang, javac and C#, and of tools that copy them.
type compiler struct {
	*findings
	current *draft
	heading string // the line before, if it may begin an error of rustc's
}

func (c *compiler) read(line string) bool {
	indent, body := unindent(line)
	heading := c.heading
	c.heading = ""
	if where, ok := strings.CutPrefix(body, "--> "); ok && heading != "" {
		file, at, _ := place(where)
		c.begin(file, at, heading)
		return true
	}
	if _, afterNumber := number(line); c.current != nil && (indent > 0 || hasAnyPrefix(afterNumber, "\t", " |")) {
		if len(c.current.message.lines) <= compilerContext && body != "|" {
			c.current.message.add(line)
		}
		return true
	}
	c.end()
	if hasAnyPrefix(line, "error[", "error: ") {
		c.heading = line
	} else if file, at, message := diagnostic(body); at > 0 {
		c.begin(file, at, message)
		return true
	}
	return false
}

// diagnostic reads an error that is given on one line with its place.
func diagnostic(line string) (file string, at int, message string) {
	if !containsAny(line, "error", ".go:", "[ERROR] ") {
		return "", 0, ""
	}
	if before, after, ok := strings.Cut(line, "): error "); ok { // tsc and C#: file(line,column)
		if open := strings.LastIndexByte(before, '('); open > 0 {
			at, _ = number(before[open+1:])
			return before[:open], at, "error " + after
		}
	}
	if before, after, ok := strings.Cut(line, ".java:["); ok { // javac through Maven
		at, _ = number(after)
		_, message, _ = strings.Cut(after, "] ")
		return strings.TrimPrefix(before, "[ERROR] ") + ".java", at, message
	}
	line = strings.TrimPrefix(line, "vet: ")
	file, at, rest := place(line)
	// Go's errors carry no such word, but unlike its log lines they have a column.
	isGo := strings.HasSuffix(file, ".go") && strings.HasPrefix(rest, ": ") && strings.Count(line[len(file):len(line)-len(rest)], ":") == 2
	if isGo || strings.Contains(file, ".") && hasAnyPrefix(rest, ": error: ", ": fatal error: ", " - error ") {
		return file, at, strings.TrimLeft(rest, ":- ")
	}
	return "", 0, ""
}

func (c *compiler) begin(file string, at int, message string) {
	c.current = &draft{file: file, line: at}
	c.current.message.add(message)
}

func (c *compiler) end() {
	if c.current != nil {
		c.broke("the build failed", c.current)
		c.current = nil
	}
}
