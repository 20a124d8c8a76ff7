package runner

import (
	"slices"
	"strings"
	"sync"

	"pawl/internal/scan"
	"pawl/internal/testreport"
)

// nextestNoTests is nextest's exit code when it finds nothing to run.
const nextestNoTests = 4

// nextestTool is cargo nextest, where a script, a recipe or the settings name it. A test's name is
// its binary's id and then its own, as in "shop::refunds adds".
func nextestTool() *tool {
	options := cargoOptions()
	options.bails = "--fail-fast --max-fail="
	options.harmless += " --status-level= --final-status-level= --hide-progress-bar"
	options.filters += " -E= --filterset= --filter-expr="
	options.settings += " -P= --retries= --run-ignored= --partition= --cargo-profile= --no-tests="
	return &tool{
		name: "nextest", kind: Test, languages: []string{"Rust"},
		commands: []string{"cargo nextest run", "cargo nextest r"},
		options:  options,
		newFormat: func(out *testreport.Collector, c call) testreport.Format {
			return &nextestText{out: out, crates: sync.OnceValue(func() []crate {
				return cratesTestedBy(c)
			})}
		},
		narrow:    narrowNextest,
		keepGoing: []string{"--no-fail-fast"},
		foundNoTests: func(code int, r testreport.Report) bool {
			return code == nextestNoTests && r.Total == 0
		},
	}
}

func narrowNextest(j *job) bool {
	unclear := j.args.has("--", "--manifest-path", "--partition") || j.args.hasRole(roleUnclear)
	if unclear || !j.allHaveUnits() || !j.selectCrates() {
		return false
	}
	var filters []string
	for _, test := range j.tests {
		binary, name, _ := strings.Cut(test.ID.Title(), " ")
		if strings.ContainsAny(name, `(),\ `) {
			return false
		}
		filters = append(filters, "(binary_id(="+binary+") & test(="+name+"))")
	}
	if len(filters) > 0 {
		j.dropOptions("-E", "--filterset", "--filter-expr")
		j.add("-E", strings.Join(filters, " | "))
	}
	return true
}

// nextestText reads a line for each test, as in "FAIL [0.1s] (2/3) shop adds", with a failure's
// output after it, and then the summary and the failures again.
type nextestText struct {
	rustTests
	out    *testreport.Collector
	crates func() []crate
	// begun says that a run is being read, and closing that its summary was.
	begun, closing bool
	tests          []*testreport.Entry
	// slow names those that nextest said were still running.
	slow    []string
	retried bool
}

func (n *nextestText) Read(line string) bool {
	_, body := scan.Unindent(line)
	status, rest, hasTime := strings.Cut(body, " [")
	_, name, _ := strings.Cut(rest, "s] ")
	if strings.HasPrefix(name, "(") { // the count of tests so far
		_, name, _ = strings.Cut(name, ") ")
	}
	isResult := hasTime && name != "" && status == strings.ToUpper(status)
	switch {
	case strings.HasPrefix(body, "Starting ") &&
		scan.Contains(body, " test across ", " tests across "):
		*n = nextestText{out: n.out, crates: n.crates, begun: true}
		n.out.Begin()
	case status == "Summary" && scan.Contains(name, " test run: ", " tests run: "):
		n.finish(name)
	case !n.begun:
		return n.closing && (isResult || line == "error: test run failed")
	case isResult:
		n.result(status, name)
	case scan.HasPrefix(body, "stdout ─", "stderr ─", "output ─", "─", "--- STD", "Cancel",
		"running 1 test"):
	default:
		n.readDetail(scan.Dedent(line, 4))
		return n.current != nil
	}
	return true
}

func (n *nextestText) result(status, name string) {
	n.record()
	n.slow = slices.DeleteFunc(n.slow, func(other string) bool { return other == name })
	test := &testreport.Entry{Name: name, Status: testreport.Failed}
	binary, _, _ := strings.Cut(name, " ")
	pkg, _, _ := strings.Cut(binary, "::")
	if at := slices.IndexFunc(n.crates(), func(c crate) bool { return c.name == pkg }); at >= 0 {
		test.Unit = n.crates()[at].dir
	}
	switch {
	case scan.HasSuffix(status, "SLOW", "START", "TERMINATING"):
		n.slow = append(n.slow, name)
		return
	case scan.HasPrefix(status, "RETRY", "DELAY", "SETUP"):
		return
	case scan.HasSuffix(status, "PASS", "LEAK") || strings.HasPrefix(status, "FLAKY"):
		test.Status = testreport.Passed
	case status == "SKIP":
		test.Status = testreport.Skipped
	}
	test.Crashed = scan.Contains(status, "SIG", "SEGV", "ABRT", "ABORT")
	n.rustTests = rustTests{current: test}
	// A test that is tried again has a result for each try, of which the last counts.
	n.retried = strings.HasPrefix(status, "TRY ")
}

func (n *nextestText) record() {
	if test := n.current; test != nil {
		n.tests = slices.DeleteFunc(n.tests, func(other *testreport.Entry) bool {
			return n.retried && other.Name == test.Name
		})
		if len(n.tests) <= testreport.MaxCases {
			n.tests = append(n.tests, test)
		}
	}
	n.current = nil
}

func (n *nextestText) finish(counts string) {
	failures := n.addTests()
	summary := testreport.Summary{Suite: "nextest"}
	var rest string
	if summary.Total, rest = scan.Number(counts); strings.HasPrefix(rest, "/") { // "2/5 tests run"
		summary.Stopped = "nextest stopped early"
	}
	if failures < scan.Tally(counts, "failed", "timed out", "exec failed") {
		summary.Incomplete = "nextest's output does not name every failure"
	}
	n.out.Finish(summary)
	*n = nextestText{out: n.out, crates: n.crates, closing: true}
}

func (n *nextestText) addTests() (failures int) {
	n.record()
	for _, test := range n.tests {
		if test.Status == testreport.Failed {
			failures++
		}
		n.out.Add("nextest", test)
	}
	return failures
}

func (n *nextestText) End() {
	n.addTests()
	for _, name := range n.slow {
		n.out.Running("nextest", name)
	}
}
