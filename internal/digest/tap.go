package digest

import (
	"slices"
	"strings"
)

const (
	nodeScope   = "node"
	nodeStopped = "some tests were cancelled or not reported"
	fileCrashed = "a test file failed outside its tests"
	nameJoiner  = " > "
	maxNesting  = 50
	tapIndent   = 4
)

// tap reads the Test Anything Protocol, which node:test prints when it has no terminal.
type tap struct {
	*findings
	suites  []string
	printed excerpt // the errors that a test file wrote since the last result
	current *tapFailure
	inYAML  bool
	listed  int
	broken  bool
	counts  nodeCounts
}

type tapFailure struct {
	draft
	indent  int    // of its YAML keys
	key     string // of the YAML value being read
	kind    string
	crashed bool
	placed  bool // a stack frame has given the line
}

func (t *tap) read(line string) bool {
	indent, body := unindent(line)
	if t.inYAML && (indent >= 2 || line == "") {
		if t.inYAML = body != "..."; t.inYAML && t.current != nil {
			t.field(indent, body)
		}
		return true
	}
	t.inYAML = false
	comment, isComment := strings.CutPrefix(body, "# ")
	switch {
	case body == "---" && indent >= 2 && (t.current != nil || t.suites != nil):
		t.inYAML = true
		return true
	case isComment && t.current != nil && t.current.key == "" && !isNodeCount(comment): // as bats explains a failure
		t.current.message.add(comment)
		return true
	}
	t.flush()
	switch {
	case strings.HasPrefix(comment, "Subtest: "):
		t.suites = append(t.suites[:min(indent/tapIndent, len(t.suites), maxNesting)], unescapeTAP(comment[len("Subtest: "):]))
	case strings.HasPrefix(body, "not ok "):
		t.begin(indent, body[len("not ok "):])
	case t.suites == nil:
		return false
	case isComment && isNodeCount(comment):
		t.count(comment)
	case isComment:
		if isErrorLine(comment) {
			t.printed.add(comment)
		}
	default:
		t.printed = excerpt{}
		return hasAnyPrefix(body, "ok ", "1..")
	}
	return true
}

func unescapeTAP(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, `\#`, "#"), `\\`, `\`)
}

func (t *tap) begin(indent int, result string) {
	if containsAny(strings.ToUpper(result), " # TODO", " # SKIP") {
		return
	}
	_, name := number(result)
	path := append(slices.Clone(t.suites[:min(indent/tapIndent, len(t.suites))]), unescapeTAP(strings.TrimLeft(name, " -")))
	t.current = &tapFailure{draft: draft{name: strings.Join(path, nameJoiner)}}
}

func (t *tap) field(indent int, body string) {
	test, value := t.current, body
	if test.key == "" || indent == test.indent {
		test.indent = indent
		test.key, value, _ = strings.Cut(body, ": ")
		if value = strings.Trim(value, `'"`); value == "|-" {
			return
		}
	}
	switch test.key {
	case "location":
		test.file, test.line, _ = place(value)
	case "failureType":
		test.kind = value
	case "exitCode":
		test.crashed = true
	case "error", "message":
		test.message.add(value)
	case "expected", "actual":
		if t.suites == nil { // node's message has them already
			test.message.add(body)
		}
	case "at":
		test.locate(stackFrame(value))
	case "stack":
		if file, at := stackFrame(value); at > 0 && !test.placed && t.relative(file) == t.relative(test.file) {
			test.line, test.placed = at, true
		}
	}
}

func (t *tap) flush() {
	test := t.current
	if test == nil {
		return
	}
	printed := t.printed
	t.current, t.printed = nil, excerpt{}
	t.listed++
	switch {
	case test.kind == "subtestsFailed":
	case test.crashed:
		if !printed.empty() {
			test.message = printed
		}
		test.line, t.broken = 0, true
		t.broke(fileCrashed, &test.draft)
	case t.suites == nil || test.file == "":
		t.doubt("this runner's test names may not be unique")
		t.fail("tap", &test.draft)
	default:
		test.name = t.relative(test.file) + nameJoiner + test.name
		t.fail(nodeScope, &test.draft)
	}
}

// isNodeCount recognises the closing lines of node:test's report, such as "fail 2".
func isNodeCount(comment string) bool {
	word, value, _ := strings.Cut(comment, " ")
	_, rest := number(value)
	return rest != value && slices.Contains([]string{"tests", "suites", "pass", "fail", "cancelled", "skipped", "todo", "duration_ms"}, word)
}

// nodeCounts gathers those lines.
type nodeCounts struct{ failed, cancelled int }

// add reports whether the line was the last of them.
func (c *nodeCounts) add(count string) (last bool) {
	word, value, _ := strings.Cut(count, " ")
	switch word {
	case "fail":
		c.failed, _ = number(value)
	case "cancelled":
		c.cancelled, _ = number(value)
	}
	return word == "duration_ms"
}

func (c *nodeCounts) accountFor(listed int) bool { return c.cancelled == 0 && listed >= c.failed }

func (t *tap) count(comment string) {
	if t.counts.add(comment) {
		t.finish(nodeScope, !t.broken && t.counts.accountFor(t.listed), nodeStopped)
		*t = tap{findings: t.findings}
	}
}

func (t *tap) end() {
	if t.flush(); t.listed > 0 {
		t.doubt(nodeStopped)
	}
}
