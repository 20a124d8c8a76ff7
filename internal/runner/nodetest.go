package runner

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pawl/internal/scan"
	"pawl/internal/testreport"
)

const nodeSuite = "node"

// nodeTool is node:test, as "node --test" runs it.
func nodeTool() *tool {
	return &tool{
		name: nodeSuite, kind: Test, languages: []string{javaScript},
		commands: []string{"node", "tsx"},
		accepts:  func(args []word) bool { return slices.Contains(texts(args), "--test") },
		options: grammar{
			harmless: "--test-reporter= --test-reporter-destination= --test-concurrency= --no-warnings",
			filters:  "--test-name-pattern= --test-skip-pattern=",
			settings: "--test --test-only --test-force-exit --test-timeout= --test-shard= -r= " +
				"--require= --import= --loader= --experimental-loader= -C= --conditions= --env-file= " +
				"--enable-source-maps --expose-gc --experimental-test-coverage " +
				"--experimental-strip-types --experimental-transform-types --experimental-vm-modules " +
				"--experimental-test-module-mocks --experimental-test-snapshots",
		},
		newFormat: newNodeText, report: reportNode, narrow: narrowNode,
		judgesCoverage: func(c call) bool {
			return strings.Contains(spell(c.words), "--test-coverage-")
		},
	}
}

// nodeLaunchLength counts the words before the tool in "node --flag node_modules/.bin/jest".
func nodeLaunchLength(words []word) int {
	at := slices.IndexFunc(words[1:], func(w word) bool { return !strings.HasPrefix(w.text, "-") }) +
		1
	if programName(words[0].text) == "node" && strings.Contains(words[at].text, "node_modules") {
		return at
	}
	return 0
}

// reportNode names the reporter in NODE_OPTIONS, since node takes no options after its files, and
// since that reaches it through any script or recipe.
func reportNode(j *job) {
	given := j.variable("NODE_OPTIONS")
	if strings.Contains(given, "--test-reporter") {
		return
	}
	reader := jsEventReader{name: nameInFile}
	if len(j.tests) == 0 && !j.args.hasRole(roleFilter) && !j.args.has("--test-only") {
		reader.emptyFile = declaresTests
	}
	reporter := j.installReporter("node.cjs", reader)
	if reporter == "" {
		return
	}
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(reporter), "/"),
	}
	options := "--test-reporter=" + address.String() + " --test-reporter-destination=stdout"
	// With several reporters, each needs a destination.
	if !j.args.has("--test-reporter") {
		options += " --test-reporter=spec"
	}
	if !j.args.has("--test-reporter-destination") {
		options += " --test-reporter-destination=stdout"
	}
	j.appendVariable("NODE_OPTIONS", options)
	j.env = append(j.env, "PAWL_NODE_OPTIONS="+given)
}

// declaresTests reports whether a file plainly declares tests. If node reports none for it, the
// file exited before they ran, and node takes that for a pass.
func declaresTests(out *testreport.Collector, file string) bool {
	source := folder{}.read(out.Absolute(file))
	declares := scan.Contains("\n"+source, "\ntest(", "\nit(", "\ndescribe(", "\nsuite(",
		"\nawait test(", "node:test')(", `node:test")(`)
	if declares = declares && strings.Contains(source, "node:test"); declares {
		out.Doubt(out.Relative(file) + " exited before its tests ran")
	}
	return declares
}

func narrowNode(j *job) bool {
	// All that node finds by itself has "test" in its path, but it runs any file that it is given.
	isUnfound := func(unit string) bool { return !strings.Contains(unit, "test") }
	if len(j.args.operands()) == 0 && slices.ContainsFunc(j.units, isUnfound) {
		return false
	}
	if j.args.has("--test-shard") || !j.allHaveUnits() || !j.dropOperands() {
		return false
	}
	j.args = slices.DeleteFunc(j.args, func(arg argument) bool {
		return strings.Contains(arg.name, "-test-coverage")
	})
	var patterns []string
	for _, test := range j.tests {
		// A pattern is tried on each title by itself, and a subtest runs only if its parent does.
		// A group that matched would run all of its tests.
		source := folder{}.read(j.path(j.unitOf(test)))
		for _, title := range writtenTitles(titlesOf(test), source) {
			if !scan.Contains(source, quotedCalls(title, "describe", "suite")...) {
				patterns = append(patterns, regexp.QuoteMeta(title))
			}
		}
		if test.ID.Name == test.Unit { // a file with no tests of its own
			patterns = append(patterns, ".*")
		}
	}
	if len(j.tests) > 0 && len(patterns) == 0 { // a group itself failed
		patterns = []string{".*"}
	}
	if len(patterns) > 0 {
		j.drop(roleFilter)
		j.add("--test-name-pattern=" + anyOf(patterns))
	}
	j.add(asOperands(j.units)...)
	return true
}

// writtenTitles joins again the parts of a title that holds the separator, going by the file.
func writtenTitles(parts []string, source string) []string {
	var titles []string
	for _, part := range parts {
		n := len(titles) - 1
		if n >= 0 && strings.Contains(source, titles[n]+testreport.NameSeparator+part) {
			titles[n] += testreport.NameSeparator + part
		} else {
			titles = append(titles, part)
		}
	}
	return titles
}

// quotedCalls spells the start of a call of each function with a title, in each kind of quote.
func quotedCalls(title string, functions ...string) []string {
	var calls []string
	for _, function := range functions {
		for _, quote := range []string{`"`, "'", "`"} {
			calls = append(calls, function+"("+quote+title+quote)
		}
	}
	return calls
}

// nodeText reads node:test's two reporters. Without a terminal, node prints TAP up to version 22.
// The TAP of other tools is read here too, as nothing at its start tells them apart.
type nodeText struct {
	out  *testreport.Collector
	tap  testreport.TAP
	spec nodeSpec
	// filtered says that the run may rightly have found no tests in a file.
	filtered bool

	listed, total, failed, cancelled int
	counted, broken, quit            bool
	foreign                          bool // some of the TAP was not node's
}

func newNodeText(out *testreport.Collector, c call) testreport.Format {
	n := &nodeText{out: out, filtered: c.tool == nil || c.arguments().hasRole(roleFilter)}
	n.tap = testreport.TAP{Point: n.point, Comment: n.tapCount}
	n.spec.text = n
	return n
}

func (n *nodeText) Read(line string) bool {
	comment, isComment := strings.CutPrefix(line, "# ")
	// The counts may be all that tail has left of the TAP.
	return n.spec.read(line) || n.tap.Read(line) || isComment && n.tapCount(comment)
}

func (n *nodeText) point(p *testreport.TAPPoint) {
	test := p.Entry()
	if p.Field("duration_ms") == "" {
		n.foreignPoint(test)
		return
	}
	test.File, test.Line, _ = scan.Place(p.Field("location"))
	test.Message = testreport.Excerpt{}
	test.Message.Add(p.Field("error"))
	for frame := range strings.SplitSeq(p.Field("stack"), "\n") {
		if file, at := scan.Frame(frame); at > 0 && n.out.Relative(file) == n.out.Relative(test.File) {
			test.Line = at
			break
		}
	}
	switch {
	case test.Status != testreport.Failed: // TAP gives no file for these, so they cannot be named
		n.passed(test.Name)
	case p.Field("failureType") == "subtestsFailed":
		n.listed++
	case p.Field("exitCode") != "":
		if p.Printed.Len() > 0 {
			test.Message = testreport.Excerpt{}
			(&jsMessage{out: n.out, entry: test}).readAll(p.Printed.String())
		}
		n.fileFailed(test)
	default:
		n.fail(test)
	}
}

func (n *nodeText) foreignPoint(test *testreport.Entry) {
	n.foreign = true
	if test.Status == testreport.Failed {
		n.out.Doubt("this runner's test names may not be unique")
		n.out.Add("tap", test)
	}
}

func (n *nodeText) passed(name string) {
	isFile := scan.HasSuffix(name, ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")
	n.quit = n.quit || isFile && !n.filtered && declaresTests(n.out, name)
}

func (n *nodeText) fail(test *testreport.Entry) {
	n.listed++
	test.Name, test.Unit = n.out.Relative(test.File)+testreport.NameSeparator+test.Name, test.File
	n.out.Add(nodeSuite, test)
}

func (n *nodeText) fileFailed(file *testreport.Entry) {
	n.listed++
	n.broken, file.Line = true, 0
	n.out.Error("a test file failed outside its tests", file)
}

func (n *nodeText) tapCount(comment string) bool {
	word, isCount := n.count(comment)
	if word == "duration_ms" {
		n.tap.Stop()
		n.finish()
	}
	return isCount
}

// count reads one of the closing lines, such as "fail 2". The last is "duration_ms".
func (n *nodeText) count(line string) (word string, ok bool) {
	word, value, _ := strings.Cut(line, " ")
	number, rest := scan.Number(strings.TrimSpace(value))
	if rest == strings.TrimSpace(value) ||
		!scan.OneOf(word, "tests suites pass fail cancelled skipped todo duration_ms") {
		return "", false
	}
	switch word {
	case "tests":
		n.total = number
	case "fail":
		n.failed, n.counted = number, true
	case "cancelled":
		n.cancelled = number
	}
	return word, true
}

func (n *nodeText) finish() {
	summary := testreport.Summary{Suite: nodeSuite, Total: n.total}
	if !n.counted || n.broken || n.cancelled > 0 || n.listed < n.failed {
		summary.Incomplete = "some tests were cancelled or not reported"
	}
	n.out.Finish(summary)
	if n.quit {
		n.out.Begin()
	}
	n.listed, n.total, n.failed, n.cancelled = 0, 0, 0, 0
	n.counted, n.broken, n.foreign = false, false, false
}

func (n *nodeText) End() {
	n.spec.end()
	n.tap.End()
	if n.foreign {
		n.out.Unlisted()
		n.out.Count(testreport.Summary{Suite: "tap", Total: n.tap.Seen})
	}
}

// nodeSpec reads the spec reporter: a tree that shows each test's groups, the counts, and then the
// failures again with their files.
type nodeSpec struct {
	text   *nodeText
	groups []string
	// paths holds the full names of the failures in the tree that the list has not given yet.
	paths           []string
	counted, inList bool
	current         *jsMessage
	declared        int // the line that declares the current test
}

func (s *nodeSpec) read(line string) bool {
	if s.inList {
		if s.readEntry(line) {
			return true
		}
		s.end()
	}
	indent, body := scan.Unindent(line)
	depth := min(indent/2, len(s.groups), maxGroups)
	mark, title, _ := strings.Cut(body, " ")
	title, _ = scan.CutDuration(title)
	switch {
	case line == "✖ failing tests:":
		s.inList = true
	case mark == "▶":
		s.groups = append(s.groups[:depth], title)
	case mark == "✖" && len(s.paths) < testreport.MaxFailures:
		s.paths = append(s.paths,
			strings.Join(append(s.groups[:depth:depth], title), testreport.NameSeparator))
		return false // other tools print these marks too
	case mark == "✔" && strings.HasSuffix(line, "ms)"):
		s.text.passed(title)
		return false
	case mark == "ℹ" && indent == 0:
		word, isCount := s.text.count(title)
		s.counted = s.counted || word == "duration_ms"
		if s.counted && s.text.failed+s.text.cancelled == 0 {
			s.end()
		}
		return isCount
	default:
		return false
	}
	return true
}

func (s *nodeSpec) readEntry(line string) bool {
	indent, _ := scan.Unindent(line)
	switch {
	case strings.HasPrefix(line, "test at "):
		s.record()
		s.current = &jsMessage{out: s.text.out, entry: &testreport.Entry{}}
		s.current.entry.File, s.declared, _ = scan.Place(line[len("test at "):])
	case s.current == nil || line == "":
		return line == ""
	case scan.HasPrefix(line, "✖ ", "⚠ "):
		s.current.entry.Name, _ = scan.CutDuration(line[len("✖ "):])
	case indent == 0:
		return false
	default:
		s.current.read(scan.Dedent(line, 2))
	}
	return true
}

func (s *nodeSpec) record() {
	if s.current == nil {
		return
	}
	test, out := s.current.entry, s.text.out
	s.current = nil
	test.Locate(test.File, s.declared)
	leadsHere := func(path string) bool {
		return strings.HasSuffix(testreport.NameSeparator+path, testreport.NameSeparator+test.Name)
	}
	if at := slices.IndexFunc(s.paths, leadsHere); at >= 0 {
		test.Name = s.paths[at]
		s.paths = slices.Delete(s.paths, at, at+1)
	}
	switch {
	case strings.Contains(test.Name, "ms) # "): // a test marked to do
	case out.Relative(test.Name) == out.Relative(test.File):
		s.text.fileFailed(test)
	default:
		s.text.fail(test)
	}
}

func (s *nodeSpec) end() {
	s.record()
	if s.counted {
		// The list leaves out a test that only failed through its subtests, but the count has it.
		if s.inList {
			s.text.listed += len(s.paths)
		}
		s.text.finish()
	}
	*s = nodeSpec{text: s.text}
}
