package runner

import (
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"pawl/internal/scan"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

// goPackage gathers one package's results, from text or from events. A test's suite is its package.
type goPackage struct {
	out *testreport.Collector
	// running holds the tests that have no verdict yet, and ended the others in order.
	running map[string]*goTest
	ended   []*goTest
	// closed says that the package's binary printed its own verdict, so it ran to the end.
	closed bool
	// unbuilt says that go could not build or vet the package.
	unbuilt bool
	tookMs  int64
	crash   goCrash
	// printed is what the package wrote outside its tests.
	printed testreport.Excerpt
}

type goTest struct {
	testreport.Entry
	// printed is what it wrote without its testing.T, which matters only if it logged nothing.
	printed testreport.Excerpt
	paused  bool
}

func newGoPackage(out *testreport.Collector) *goPackage {
	return &goPackage{out: out, running: map[string]*goTest{}, crash: goCrash{out: out}}
}

func (p *goPackage) test(name string) *goTest {
	test := p.running[name]
	if test == nil {
		test = &goTest{Entry: testreport.Entry{Name: name}}
		if len(p.running) < testreport.MaxFailures {
			p.running[name] = test
		}
	}
	return test
}

func (p *goPackage) end(name string, status testreport.Status, ms int64) *goTest {
	test := p.test(name)
	delete(p.running, name)
	test.Status, test.DurationMs = status, ms
	if status != testreport.Failed {
		test.Message, test.printed = testreport.Excerpt{}, testreport.Excerpt{}
		test.File, test.Line = "", 0
	}
	if len(p.ended) <= testreport.MaxCases+testreport.MaxFailures {
		p.ended = append(p.ended, test)
	}
	return test
}

// log reads a line that the test wrote through its testing.T.
func (t *goTest) log(body string) {
	if file, line, rest := scan.Place(body); t.Line == 0 && strings.HasSuffix(file, ".go") {
		t.Locate(file, line)
		body = strings.TrimLeft(rest, ": ")
	}
	if !scan.HasPrefix(body, "\tError Trace:", "\tTest: ") { // testify repeats the place and the name
		t.Message.Add(strings.TrimSpace(body))
	}
}

// conclude records the package, given its verdict: "ok", "FAIL", or "" if it never gave one.
func (p *goPackage) conclude(pkg, dir, verdict string) {
	p.blameCrash()
	failures := p.record(pkg, dir)
	summary := testreport.Summary{Suite: pkg, TestingMs: p.tookMs}
	for _, name := range p.innermostRunning() {
		if !p.closed && p.crash.found == nil {
			p.out.Running(pkg, name)
		}
	}
	switch {
	case verdict == "":
		p.out.Begin()
		return
	case p.unbuilt:
		summary.Incomplete = testreport.BuildFailed
		p.out.Broken(summary.Incomplete, dir)
	case verdict == "FAIL" && !p.closed:
		summary.Stopped = pkg + " stopped early"
	case verdict == "FAIL" && failures == 0:
		summary.Incomplete = pkg + " failed outside its tests"
	}
	reason := summary.Stopped + summary.Incomplete
	if reason != "" && p.crash.found == nil && p.printed.Len() > 0 {
		p.out.Error(reason, &testreport.Entry{File: dir, Message: p.printed})
	}
	summary.Total = len(p.ended)
	p.out.Finish(summary)
}

// innermostRunning names the tests that have not ended, but for those that only wait for others.
func (p *goPackage) innermostRunning() []string {
	names := slices.Sorted(maps.Keys(p.running))
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		isSubtest := func(other string) bool { return strings.HasPrefix(other, name+"/") }
		return p.running[name].paused || slices.ContainsFunc(names, isSubtest)
	})
}

// blameCrash puts a panic or a data race on the test that it happened in, where that is known.
func (p *goPackage) blameCrash() {
	p.crash.end()
	crash := p.crash.found
	if crash == nil {
		return
	}
	p.out.Doubt(p.crash.reason)
	var test *goTest
	for _, ended := range slices.Backward(p.ended) {
		wasRace := strings.Contains(ended.Message.String(), "race detected during")
		isParent := test != nil && strings.HasPrefix(test.Name, ended.Name+"/")
		switch {
		case ended.Status != testreport.Failed || isParent:
		case wasRace:
			ended.Crashed, ended.Message, ended.Line = true, crash.Message, 0
			ended.Locate(crash.File, crash.Line)
			p.crash.blamed = true
		case p.crash.recovered && (test == nil || strings.HasPrefix(ended.Name, test.Name+"/")):
			test = ended
		}
	}
	if running := p.innermostRunning(); test == nil && len(running) == 1 && !p.closed {
		test = p.end(running[0], testreport.Failed, 0)
	}
	if test != nil {
		test.Crashed = true
		test.Message.Add(crash.Message.String())
		test.Locate(crash.File, crash.Line)
	} else if !p.crash.blamed {
		p.out.Error(p.crash.reason, crash)
	}
}

// record adds the tests, but for those that only failed through their subtests.
func (p *goPackage) record(pkg, dir string) (failures int) {
	failedBelow := map[string]bool{}
	for _, test := range p.ended {
		for name := test.Name; test.Status == testreport.Failed && strings.Contains(name, "/"); {
			name = name[:strings.LastIndexByte(name, '/')]
			failedBelow[name] = true
		}
	}
	p.ended = slices.DeleteFunc(p.ended, func(test *goTest) bool {
		return test.Status == testreport.Failed && test.Message.Len() == 0 && failedBelow[test.Name]
	})
	for _, test := range p.ended {
		if test.Status == testreport.Failed {
			failures++
		}
		if test.Message.Len() == 0 {
			test.Message = test.printed
		}
		if test.Unit = dir; test.File != "" && test.File == filepath.Base(test.File) {
			test.File = filepath.Join(dir, test.File)
		}
		p.out.Add(pkg, &test.Entry)
	}
	return failures
}

// goEvents reads the output of go test -json.
type goEvents struct {
	reader   *testreport.Reader
	out      *testreport.Collector
	modules  []goModule
	packages map[string]*goPackage
}

func newGoEvents(r *testreport.Reader, dir string) *goEvents {
	return &goEvents{
		reader: r, out: r.Collector("go"), modules: goModules(dir), packages: map[string]*goPackage{},
	}
}

type goEvent struct {
	Action, Package, Test, Output string
	Elapsed                       float64
}

func (g *goEvents) Read(line string) bool {
	var e goEvent
	if !strings.HasPrefix(line, `{"`) || json.Unmarshal([]byte(line), &e) != nil || e.Action == "" {
		return false
	}
	output := strings.TrimRight(e.Output, "\r\n")
	if e.Package == "" { // the compiler's
		if e.Action == "build-output" {
			g.reader.ReadLine(output)
		}
		return true
	}
	if g.packages[e.Package] == nil {
		g.packages[e.Package] = newGoPackage(g.out)
	}
	p := g.packages[e.Package]
	status := map[string]testreport.Status{"pass": testreport.Passed, "fail": testreport.Failed,
		"skip": testreport.Skipped}[e.Action]
	switch {
	case e.Action == "output":
		g.readOutput(p, e.Test, output)
	case e.Test == "" && status != "":
		verdict := "ok"
		if status == testreport.Failed {
			verdict = "FAIL"
		}
		p.tookMs = int64(e.Elapsed * 1000)
		p.conclude(e.Package, goFolder(g.modules, e.Package), verdict)
		delete(g.packages, e.Package)
	case status != "":
		p.end(e.Test, status, int64(e.Elapsed*1000))
	case e.Test != "":
		p.test(e.Test).paused = e.Action == "pause"
	}
	return true
}

func (g *goEvents) readOutput(p *goPackage, test, line string) {
	indent, body := scan.Unindent(line)
	isFrame := scan.HasPrefix(line, "=== ") ||
		test != "" && scan.HasPrefix(body, "--- FAIL: "+test, "--- PASS: "+test, "--- SKIP: "+test)
	if strings.HasPrefix(line, "signal: ") { // go's own word on how the binary ended
		g.reader.ReadLine(line)
		return
	}
	if log := g.reader.Log; log != nil && !scan.HasPrefix(body, "=== ", "--- PASS: ") {
		// A full disk under the log changes no verdict.
		_, _ = io.WriteString(log, text.Clean(line)+"\n")
	}
	switch {
	case isFrame || p.crash.read(line):
	case test != "" && indent >= 4:
		p.test(test).log(body)
	case test != "":
		p.test(test).printed.Add(line)
	case line == "FAIL" || line == "PASS":
		p.closed = true
	case strings.HasSuffix(line, " failed]"):
		p.unbuilt = true
	case !scan.HasPrefix(line, "FAIL\t", "ok  \t", "?   \t", "coverage: "):
		p.printed.Add(line)
	}
}

func (g *goEvents) End() {
	for _, name := range slices.Sorted(maps.Keys(g.packages)) {
		g.packages[name].conclude(name, goFolder(g.modules, name), "")
	}
}

// goText reads go test's text, with or without -v. A package is named only after its tests.
type goText struct {
	*goPackage
	modules func() []goModule
	current *goTest // the test whose lines follow
	// seen says that a package has ended, and failed that one has failed.
	seen, failed bool
	// verbose says that the package names each test as it begins.
	verbose bool
}

func newGoText(out *testreport.Collector, dir string) *goText {
	modules := sync.OnceValue(func() []goModule { return goModules(dir) })
	return &goText{goPackage: newGoPackage(out), modules: modules}
}

func (g *goText) Read(line string) bool {
	indent, body := scan.Unindent(line)
	verdict, name, _ := strings.Cut(strings.TrimPrefix(body, "--- "), ": ")
	name, ms := scan.CutDuration(name)
	switch {
	case g.crash.read(line):
		g.current = nil
	case scan.HasPrefix(line, "=== RUN", "=== CONT", "=== NAME", "=== PAUSE"):
		g.current = g.test(line[strings.LastIndexByte(line, ' ')+1:])
		g.current.paused = strings.HasPrefix(line, "=== PAUSE")
		g.verbose = true
	case g.verbose && g.current != nil && strings.HasPrefix(body, "--- ") && g.running[name] == nil:
		g.current.log(body) // another run's output, which the test has logged
	case strings.HasPrefix(body, "--- FAIL: "):
		g.current = g.end(name, testreport.Failed, ms)
	case scan.HasPrefix(body, "--- PASS: ", "--- SKIP: "):
		g.current = nil
		if verdict == "PASS" {
			g.end(name, testreport.Passed, ms)
		} else {
			g.end(name, testreport.Skipped, ms)
		}
	case line == "FAIL" || line == "PASS":
		return g.readClosing(line)
	case scan.HasPrefix(line, "FAIL\t", "ok  \t", "?   \t"):
		g.readVerdict(line)
	case g.current != nil && (indent >= 4 || strings.HasPrefix(g.current.Name, "Example")):
		g.current.log(body)
	default:
		if len(g.running) == 0 { // without -v, a test's lines come in one piece
			g.current = nil
		}
		return false
	}
	return true
}

// readClosing reads the word that ends a package's tests, or the whole run.
func (g *goText) readClosing(line string) bool {
	g.closed, g.current = true, nil
	if len(g.ended) > 0 {
		g.out.Explained()
	} else if line == "FAIL" && g.seen && !g.failed {
		g.out.Doubt("a package failed") // tail has cut off which
	}
	return len(g.ended) > 0 || g.seen
}

func (g *goText) readVerdict(line string) {
	verdict, rest, _ := strings.Cut(line, "\t")
	pkg, rest, _ := strings.Cut(strings.ReplaceAll(rest, "\t", " "), " ")
	written, _, _ := strings.Cut(rest, " ")
	took, _ := time.ParseDuration(written) // A cached result has none.
	g.tookMs = took.Milliseconds()
	g.unbuilt = strings.HasSuffix(line, " failed]")
	hadTests := verdict != "?   " && !strings.HasSuffix(line, "[no tests to run]")
	if hadTests && !g.verbose {
		g.out.Unlisted()
	}
	g.verbose = false
	g.conclude(pkg, goFolder(g.modules(), pkg), strings.TrimSpace(verdict))
	g.goPackage, g.current = newGoPackage(g.out), nil
	g.seen, g.failed = true, g.failed || verdict == "FAIL"
}

func (g *goText) End() {
	g.crash.end()
	switch {
	case len(g.ended)+len(g.running) == 0 && g.crash.found != nil: // a program that is no test
		g.out.Error(g.crash.reason, g.crash.found)
	case len(g.ended)+len(g.running) == 0:
	case g.closed: // a test binary that is run by itself names no package
		g.out.Unlisted()
		g.conclude("go", "", "ok")
	default:
		g.conclude("go", "", "")
	}
}

// goCrash reads a panic, a fatal error or a report of the race detector: its message, and the
// places in the project's own code.
type goCrash struct {
	out *testreport.Collector
	// found is the package's first crash, and reason says what kind it is.
	found  *testreport.Entry
	reason string
	// recovered says that the testing package caught the panic, and so named the test just before.
	recovered, blamed bool

	current       *testreport.Entry
	race, inStack bool
	// heading is the function whose file comes next, or the access whose stack is being read.
	heading string
}

func (g *goCrash) read(line string) bool {
	switch {
	case g.current != nil && g.race:
		return g.readRace(line)
	case g.current != nil:
		return g.readPanic(line)
	case line == "WARNING: DATA RACE":
		g.current, g.race = &testreport.Entry{}, true
		g.current.Message.Add("data race")
	case scan.HasPrefix(line, "panic: ", "fatal error: ", "SIGSEGV: ", "SIGABRT: ", "SIGBUS: "):
		g.current, g.race, g.inStack = &testreport.Entry{}, false, false
		g.recovered = g.recovered || strings.Contains(line, " [recovered")
		g.current.Message.Add(line)
	default:
		return line == "=================="
	}
	return true
}

func (g *goCrash) readPanic(line string) bool {
	switch {
	case line == "" || strings.HasPrefix(line, "goroutine "):
		g.inStack = g.inStack || line != ""
	case !g.inStack && scan.HasPrefix(line, "\t", "[signal ", "runtime stack:", "PC="):
		g.current.Message.Add(strings.Replace(line, "\t", "  ", 2))
	case line[0] == '\t':
		file, at, _ := scan.Place(line[1:])
		isRuntime := scan.HasPrefix(g.heading, "runtime.", "testing.", "panic(", "created by ")
		if !isRuntime && g.out.Within(file) && !strings.HasSuffix(file, "_testmain.go") {
			g.current.Locate(file, at)
		}
	case strings.HasSuffix(line, ")") && !strings.HasPrefix(line, "--- ") ||
		scan.HasPrefix(line, "created by ", "..."):
		g.heading, g.inStack = line, true
	default:
		g.end()
		return false
	}
	return true
}

func (g *goCrash) readRace(line string) bool {
	indent, body := scan.Unindent(line)
	switch {
	case line == "":
	case indent == 0 && !strings.HasSuffix(line, ":"):
		g.end()
		return strings.HasPrefix(line, "=====")
	case indent == 0:
		access, _, isAccess := strings.Cut(line, " at 0x")
		if g.heading = access; !isAccess { // where a goroutine was started
			g.heading = ""
		}
	case g.heading != "":
		if file, at, _ := scan.Place(body); at > 0 && g.out.Within(file) {
			g.current.Locate(file, at)
			g.current.Message.Add(g.heading + " in " + g.out.Relative(file) + ":" + strconv.Itoa(at))
			g.heading = ""
		}
	}
	return true
}

func (g *goCrash) end() {
	if g.current != nil && g.found == nil {
		g.found, g.reason = g.current, "a test crashed"
		if g.race {
			g.reason = "there is a data race"
		}
	}
	g.current = nil
}
