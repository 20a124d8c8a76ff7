package runner

import (
	"bufio"
	"embed"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/scan"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

// This file holds what jest, vitest, mocha and node:test share. Their own JSON reports are written
// only when a run ends, and node's has no files, so each is given a small reporter of pawl's. All
// four write the same events to one file, which also shows where a run hung.

const javaScript = "JavaScript"

// maxGroups is how deeply nested groups of tests are followed.
const maxGroups = 50

func javaScriptSyntax() *language {
	return &language{
		name:       javaScript,
		extensions: ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte",
		manifests:  "package.json package-lock.json pnpm-lock.yaml yarn.lock bun.lock tsconfig.json",
		programs:   "node tsx ts-node ava tap tape uvu jasmine karma playwright cypress",
		comment:    "//", quotes: "\"'`",
		skips: []string{
			"it.skip", "test.skip", "describe.skip", "suite.skip", "context.skip", "concurrent.skip",
			"serial.skip",
			"it.only", "test.only", "describe.only", "suite.only", "context.only", "concurrent.only",
			"serial.only",
			"it.fails", "test.fails", "it.failing", "test.failing", "test.fixme", "it.todo", "test.todo",
			"test.ignore", "it.ignore", "^xit(", "^xit.", "^xtest(", "^xtest.", "^xdescribe(",
			"^xdescribe.",
			"^fit(", "^fdescribe(", "t.skip(", "t.todo(", "ctx.skip(", "this.skip(",
		},
		tests: []string{"it(", "test(", "it.skip(", "test.skip("},
		snapshots: func(file string) []string {
			dir, name := filepath.Split(file)
			return []string{dir + "__snapshots__/" + name + ".snap", file + ".snapshot"}
		},
	}
}

//go:embed reporters
var reporters embed.FS

// installReporter puts one of pawl's reporters in the job's scratch folder, and has its events read
// when the run has ended. It returns the reporter's path, or "" if it could not be written.
func (j *job) installReporter(name string, reader jsEventReader) string {
	// Vite refuses to load a file outside the project, but leaves those in node_modules to Node.
	dir := filepath.Join(j.scratch, "node_modules", "pawl")
	run, err := json.Marshal(j.jsRun())
	err = errors.Join(err, os.RemoveAll(dir), os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "run.json"), run, 0o600))
	for _, file := range []string{"events.cjs", name} {
		source, _ := reporters.ReadFile("reporters/" + file) // it is built in
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, file), source, 0o600))
	}
	if err != nil {
		return ""
	}
	events := filepath.Join(dir, "events.jsonl")
	j.collect = func(out *testreport.Collector) {
		reader.out, reader.suite = out, j.tool.name
		reader.readFile(events)
	}
	return filepath.Join(dir, name)
}

// addReporter gives a runner that takes several reporters one of pawl's, beside its usual one.
func (j *job) addReporter(option, file string, name func(e jsEvent, file string) string) {
	if !j.canAdd() || j.args.has("--") {
		return
	}
	reporter := j.installReporter(file, jsEventReader{name: name})
	if reporter == "" {
		return
	}
	if !j.args.has(option) {
		j.add(option + "=default")
	}
	j.add(option + "=" + reporter)
}

// jsRun is what a reporter is told of the run.
type jsRun struct {
	// Added holds the arguments that pawl adds before those for the reporter.
	Added []string `json:"added"`
	// Units holds the absolute paths of the files whose tests are wanted, or none for all.
	Units []string `json:"units"`
}

func (j *job) jsRun() jsRun {
	run := jsRun{Added: texts(j.added)}
	for _, unit := range j.units {
		run.Units = append(run.Units, j.path(unit))
	}
	return run
}

// jsEvent is a line that one of pawl's reporters wrote.
type jsEvent struct {
	// Event is "begin" or "end" for the run. A file or a test has a "start", and is "idle" when it
	// is over. A test's result is a "case", or an "ended" that holds only until its file is "done".
	// An "error" is no single test's. A runner that gives a test the file which declares it, and not
	// the one which was run, says which files it has "found".
	Event   string `json:"event"`
	File    string `json:"file"`
	Project string `json:"project"`
	// Path holds the titles of a test's groups and then its own. It is empty for a file.
	Path    []string          `json:"path"`
	Status  testreport.Status `json:"status"`
	Message string            `json:"message"`
	Line    int               `json:"line"`
	Ms      float64           `json:"ms"`
	// Stopped says that some tests were not run, and Unreported that some vanished without a word.
	Stopped    bool `json:"stopped"`
	Unreported bool `json:"unreported"`
}

type jsEventReader struct {
	// name spells a test's name as the runner's text does, given its file relative to the suite.
	name func(e jsEvent, file string) string
	// emptyFile, if set, judges a file that passed with no tests.
	emptyFile func(out *testreport.Collector, file string) (quit bool)

	out   *testreport.Collector
	suite string
	// running holds what has started, and ended the results of files that are not done.
	running, ended []jsEvent
	total          int
	broken, quit   bool
	files          map[string]jsFileNews
}

// jsFileNews is a set of the things that a run has said about a file.
type jsFileNews uint8

const (
	wasFound jsFileNews = 1 << iota
	failedToLoad
	hadNoTests
	hadTests
)

func (r *jsEventReader) note(e jsEvent, news jsFileNews) {
	if r.files == nil {
		r.files = map[string]jsFileNews{}
	}
	r.files[r.out.Relative(e.File)] |= news
}

// mixesUpFiles reports whether some tests went by the name of a helper that declares them for others.
func (r *jsEventReader) mixesUpFiles() bool {
	all := slices.Collect(maps.Values(r.files))
	return slices.ContainsFunc(all, func(news jsFileNews) bool { return news&wasFound != 0 }) &&
		slices.ContainsFunc(all, func(news jsFileNews) bool {
			return news == wasFound || news == hadTests || news&(hadNoTests|hadTests) == hadNoTests|hadTests
		})
}

// nameInFile is "cart.test.js > cart > adds".
func nameInFile(e jsEvent, file string) string {
	return strings.Join(append([]string{file}, e.Path...), testreport.NameSeparator)
}

func (r *jsEventReader) readFile(path string) {
	file, err := os.Open(path)
	if err != nil {
		return // the reporter never ran, so the text stands
	}
	defer func() { _ = file.Close() }()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		var e jsEvent
		// A message that was cut may end in half a surrogate pair.
		if json.Unmarshal(lines.Bytes(), &e, jsontext.AllowInvalidUTF8(true)) == nil {
			r.read(e)
		}
	}
	for _, e := range r.ended {
		r.add(e)
	}
	for _, e := range r.running {
		holdsTest := func(other jsEvent) bool { return other.File == e.File && len(other.Path) > 0 }
		if len(e.Path) > 0 || !slices.ContainsFunc(r.running, holdsTest) {
			r.out.Running(r.suite, r.name(e, r.out.Relative(e.File)))
		}
	}
}

func (r *jsEventReader) read(e jsEvent) {
	sameFile := func(other jsEvent) bool { return other.File == e.File && other.Project == e.Project }
	if e.Event != "start" && e.Event != "begin" {
		r.running = slices.DeleteFunc(r.running, func(other jsEvent) bool {
			return sameFile(other) && (len(e.Path) == 0 || slices.Equal(other.Path, e.Path))
		})
	}
	switch e.Event {
	case "begin":
		r.out.Begin()
	case "found":
		r.note(e, wasFound)
	case "start":
		r.running = append(r.running, e)
	case "ended":
		r.ended = append(r.ended, e)
	case "done":
		r.ended = slices.DeleteFunc(r.ended, sameFile)
	case "case":
		r.add(e)
	case "error":
		r.broken = true
		r.note(e, failedToLoad)
		r.out.Error(failedOutsideTests, r.entry(e))
		r.out.Broken(failedOutsideTests, e.File)
	case "end":
		r.finish(e)
	}
}

const failedOutsideTests = "something failed outside the tests"

func (r *jsEventReader) add(e jsEvent) {
	if len(e.Path) == 0 && r.emptyFile != nil && r.emptyFile(r.out, e.File) {
		r.quit = true
		return
	}
	r.total++
	if len(e.Path) == 0 {
		r.note(e, hadNoTests)
	} else {
		r.note(e, hadTests)
	}
	r.out.Add(r.suite, r.entry(e))
}

func (r *jsEventReader) finish(e jsEvent) {
	summary := testreport.Summary{Suite: r.suite, Total: r.total}
	if e.Stopped {
		summary.Stopped = r.suite + " stopped early"
	}
	if r.broken {
		summary.Incomplete = failedOutsideTests
	}
	if r.mixesUpFiles() {
		r.out.Unlisted()
	}
	if r.quit || e.Unreported && !r.broken && !e.Stopped {
		r.out.Doubt("a test file exited before its tests had ended")
	} else {
		r.out.Finish(summary)
	}
	r.running, r.total = nil, 0
}

func (r *jsEventReader) entry(e jsEvent) *testreport.Entry {
	entry := &testreport.Entry{
		Name: r.name(e, r.out.Relative(e.File)), Status: e.Status, File: e.File, Unit: e.File,
		DurationMs: int64(e.Ms),
	}
	(&jsMessage{out: r.out, entry: entry}).readAll(e.Message)
	if entry.Line == 0 {
		entry.Line = e.Line
	}
	return entry
}

// jsMessage reads an error's text into an entry: its lines up to the source excerpt or the stack,
// and from the stack the line in the entry's file. Where it was thrown is added if that is
// elsewhere in the project.
type jsMessage struct {
	out     *testreport.Collector
	entry   *testreport.Entry
	inStack bool
	placed  bool // a frame in the project was seen
}

func (m *jsMessage) readAll(message string) {
	for line := range strings.SplitSeq(message, "\n") {
		m.read(line)
	}
}

func (m *jsMessage) read(line string) {
	body := strings.TrimSpace(text.Clean(line))
	_, afterNumber := scan.Number(strings.TrimLeft(body, "> "))
	frame, isFrame := strings.CutPrefix(body, "at ")
	file, at := scan.Frame(frame)
	switch {
	case isFrame && (at > 0 || scan.Contains(frame, "node:", "node_modules")):
		m.inStack = true
		m.readFrame(file, at)
	case strings.HasPrefix(afterNumber, " |"):
		m.inStack = true
	case m.entry.Message.Len() == 0 &&
		(strings.HasPrefix(body, "node:") || body == "throw err;" || body == "^"):
		// Node shows the line of its own source that threw an uncaught error.
	case m.inStack || strings.HasPrefix(body, "● Test suite failed to run"):
	case m.entry.Message.Len() == 0: // some reporters print an error's plain class, and some do not
		m.entry.Message.Add(strings.Replace(strings.TrimPrefix(body, "Error: "), " [ERR_ASSERTION]", "",
			1))
	default:
		m.entry.Message.Add(line)
	}
}

func (m *jsMessage) readFrame(file string, line int) {
	if line == 0 || !m.out.Within(file) {
		return
	}
	if m.entry.File == "" || m.out.Relative(file) == m.out.Relative(m.entry.File) {
		m.entry.Locate(file, line)
	} else if !m.placed {
		m.entry.Message.Add("thrown in " + m.out.Relative(file))
	}
	m.placed = true
}

// titlesOf returns the titles of a test's groups and its own, from a name that may begin with a
// file.
func titlesOf(test testreport.Case) []string {
	name := test.ID.Title()
	if _, rest, found := strings.Cut(name, test.Unit+testreport.NameSeparator); found &&
		test.Unit != "" {
		name = rest
	}
	return strings.Split(name, testreport.NameSeparator)
}

// fullNamePattern is a regular expression for the tests' titles joined to those of their groups.
// What stands between them is left open, as a title may itself hold the separator.
func fullNamePattern(tests []testreport.Case) string {
	var patterns []string
	for _, test := range tests {
		titles := titlesOf(test)
		for i, title := range titles {
			titles[i] = regexp.QuoteMeta(title)
		}
		patterns = append(patterns, strings.Join(titles, ".*"))
	}
	return anyOf(patterns)
}

// anyOf is a regular expression that matches a whole text if any of the patterns does.
func anyOf(patterns []string) string {
	patterns = slices.Compact(slices.Sorted(slices.Values(patterns)))
	if len(patterns) == 1 {
		return "^" + patterns[0] + "$"
	}
	return "^(" + strings.Join(patterns, "|") + ")$"
}

// asOperands spells units so that none can be taken for an option.
func asOperands(units []string) []string {
	operands := slices.Clone(units)
	for i, unit := range operands {
		if scan.HasPrefix(unit, "-", "@") {
			operands[i] = "./" + unit
		}
	}
	return operands
}

// allHaveUnits reports whether each of the job's tests is known by its file or package.
func (j *job) allHaveUnits() bool {
	return !slices.ContainsFunc(j.tests, func(test testreport.Case) bool { return test.Unit == "" })
}

// settingsMention reports whether any of a folder's files that begin with the prefixes has the
// word.
func settingsMention(dir, word string, prefixes ...string) bool {
	f := openFolder(dir)
	return slices.ContainsFunc(f.files, func(name string) bool {
		return scan.HasPrefix(name, prefixes...) && strings.Contains(f.read(name), word)
	})
}
