package digest

import (
	"slices"
	"strings"
)

// goTest reads go test, with or without -v. A test's scope is its package, which is named last.
type goTest struct {
	*findings
	failed  queue
	running map[string]*draft // what -v has shown of tests that have no verdict yet
	current *draft            // the test whose lines follow
	closed  bool              // the package's binary printed its own verdict, so it ran to the end
}

func (g *goTest) read(line string) bool {
	indent, body := unindent(line)
	switch {
	case hasAnyPrefix(line, "=== RUN", "=== CONT", "=== NAME", "=== PAUSE"):
		g.current = g.test(line[strings.LastIndexByte(line, ' ')+1:])
	case strings.HasPrefix(body, "--- FAIL: "):
		name := withoutDuration(body[len("--- FAIL: "):])
		g.current = g.failed.add(name)
		if logged := g.running[name]; logged != nil {
			*g.current = *logged
		}
	case hasAnyPrefix(body, "--- PASS: ", "--- SKIP: "):
		delete(g.running, withoutDuration(body[len("--- PASS: "):]))
		g.current = nil
	case line == "FAIL" || line == "PASS":
		g.closed, g.current = true, nil
		if len(g.failed) > 0 {
			g.unexplained = "" // the tests printed it
		}
		return len(g.failed) > 0 || len(g.finished) > 0
	case hasAnyPrefix(line, "FAIL\t", "ok  \t", "?   \t"):
		return g.endPackage(line)
	case g.current != nil && (indent >= 4 || strings.HasPrefix(g.current.name, "Example") && !isGoCrash(line)):
		g.log(body)
	default:
		if len(g.running) == 0 { // without -v, a test's lines come in one piece
			g.current = nil
		}
		return false
	}
	return true
}

func (g *goTest) test(name string) *draft {
	if g.running == nil || len(g.running) > maxFailures {
		g.running = map[string]*draft{}
	}
	if g.running[name] == nil {
		g.running[name] = &draft{name: name}
	}
	return g.running[name]
}

func (g *goTest) log(body string) {
	if file, line, rest := place(body); g.current.line == 0 && strings.HasSuffix(file, ".go") {
		g.current.locate(file, line)
		body = strings.TrimLeft(rest, ": ")
	}
	if !hasAnyPrefix(body, "\tError Trace:", "\tTest: ") { // testify repeats the place and the name
		g.current.message.add(strings.TrimSpace(body))
	}
}

// endPackage reads a package's verdict. One that no failed test explains is left to be shown.
func (g *goTest) endPackage(line string) (explained bool) {
	verdict, rest, _ := strings.Cut(line, "\t")
	pkg, _, _ := strings.Cut(strings.ReplaceAll(rest, "\t", " "), " ")
	explained = verdict != "FAIL" || len(g.failed) > 0
	switch {
	case strings.HasSuffix(line, " failed]"):
		g.doubt("the build failed")
	case verdict == "FAIL":
		g.finish(pkg, explained && g.closed, pkg+" failed outside its tests or stopped early")
		g.record(pkg)
	default:
		g.finish(pkg, true, "")
	}
	*g = goTest{findings: g.findings}
	return explained
}

// record leaves out a test that only failed through its subtests.
func (g *goTest) record(pkg string) {
	for _, test := range g.failed {
		isSubtest := func(other *draft) bool { return strings.HasPrefix(other.name, test.name+"/") }
		if !test.message.empty() || !slices.ContainsFunc(g.failed, isSubtest) {
			g.fail(pkg, test)
		}
	}
}

func (g *goTest) end() {
	if len(g.failed) > 0 {
		if !g.closed { // a test binary run by itself names no package
			g.doubt("go test stopped early")
		}
		g.record("go")
	}
}

// goPanic reads a Go crash: its message, and the first frame that is not the runtime's.
type goPanic struct {
	*findings
	crash    *draft
	inStack  bool
	function string // of the frame whose file comes next
}

func isGoCrash(line string) bool {
	return hasAnyPrefix(line, "panic: ", "fatal error: ")
}

func (g *goPanic) read(line string) bool {
	switch {
	case g.crash == nil && !isGoCrash(line):
		return false
	case g.crash == nil:
		g.crash = &draft{}
		g.crash.message.add(line)
	case line == "" || strings.HasPrefix(line, "goroutine "):
		g.inStack = g.inStack || line != ""
	case !g.inStack && hasAnyPrefix(line, "\t", "[signal ", "runtime stack:"):
		g.crash.message.add(strings.Replace(line, "\t", "  ", 2))
	case line[0] == '\t':
		if file, at, _ := place(line[1:]); !hasAnyPrefix(g.function, "runtime.", "testing.", "panic(", "created by ") {
			if file = g.relative(file); !strings.HasPrefix(file, "/") && !strings.HasSuffix(file, "_testmain.go") {
				g.crash.locate(file, at)
			}
		}
	case strings.HasSuffix(line, ")") && !strings.HasPrefix(line, "--- ") || hasAnyPrefix(line, "created by ", "..."):
		g.function, g.inStack = line, true
	default:
		g.end()
		return false
	}
	return true
}

func (g *goPanic) end() {
	if g.crash != nil {
		g.broke("a test crashed", g.crash)
	}
	*g = goPanic{findings: g.findings}
}
