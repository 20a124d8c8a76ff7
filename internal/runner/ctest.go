package runner

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/proc"
	"pawl/internal/scan"
	"pawl/internal/testreport"
)

// defaultBuildFolder is where a project that is not yet configured is expected to be built.
const defaultBuildFolder = "build"

// ctestTool is CMake's runner. A test's name is the one given to add_test.
func ctestTool() *tool {
	return &tool{
		name: "ctest", kind: Test, languages: []string{"C"},
		syntax: &language{
			name: "C", extensions: ".c .cc .cpp .cxx .h .hpp", manifests: "CMakeLists.txt", native: true,
			comment: "//", quotes: `"`,
			skips: []string{"DISABLED_", "GTEST_SKIP(", "^SKIP("},
			tests: []string{"^TEST(", "^TEST_F(", "^TEST_CASE("},
		},
		detect: detectCTest, install: configureCMake,
		commands: []string{"ctest"},
		options: grammar{
			harmless: "--output-on-failure --progress -j= --parallel= --output-junit= -O= --output-log=",
			bails:    "--stop-on-failure",
			filters: "-R= --tests-regex= -E= --exclude-regex= -L= --label-regex= -LE= --label-exclude= " +
				"-I= --tests-information= --rerun-failed",
			settings: "--test-dir= -C= --build-config= --preset= --timeout= --repeat= --schedule-random",
		},
		newFormat: func(out *testreport.Collector, _ call) testreport.Format {
			return &ctestText{out: out}
		},
		report: func(j *job) { j.env = append(j.env, "CTEST_OUTPUT_ON_FAILURE=1") },
		narrow: narrowCTest,
	}
}

func detectCTest(f folder) []project {
	lists := strings.ToLower(f.text("CMakeLists.txt"))
	if lists == "" {
		return nil
	}
	dir, cache := configuredBuild(f)
	if dir == "" {
		isTop := strings.Contains(lists, "cmake_minimum_required")
		hasTests := scan.Contains(withoutLayout(lists), "enable_testing(", "include(ctest)")
		if !isTop || !hasTests || f.holds(defaultBuildFolder+"/CMakeCache.txt") ||
			hasOtherSuite(f, "ctest") {
			return nil
		}
		dir = defaultBuildFolder
	}
	build := []string{"cmake", "--build", dir}
	test := []string{"ctest", "--test-dir", dir, "--output-on-failure"}
	// Visual Studio and Xcode keep several configurations in one folder, and CTest takes no default.
	kinds := cacheValue(cache, "CMAKE_CONFIGURATION_TYPES")
	if kinds != "" && cacheValue(cache, "CMAKE_BUILD_TYPE") == "" {
		kind, _, _ := strings.Cut(kinds, ";")
		build, test = append(build, "--config", kind), append(test, "-C", kind)
	}
	line := proc.QuoteAll(test)
	// Before 3.20, CTest ignores --test-dir, finds no tests, and passes.
	minor, _ := strconv.Atoi(cacheValue(cache, "CMAKE_CACHE_MINOR_VERSION"))
	if cacheValue(cache, "CMAKE_CACHE_MAJOR_VERSION") == "3" && minor < 20 {
		line = "cd " + proc.Quote(dir) + " && " + proc.QuoteAll(slices.Delete(test, 1, 3))
	}
	return []project{{
		command: proc.QuoteAll(build) + " && " + line, configured: cache != "",
		// A folder below is built as a part of this one, unless it has a build of its own.
		member: func(rel string) bool {
			own, _ := configuredBuild(folder{dir: call{dir: f.dir}.path(rel)})
			return own == ""
		},
	}}
}

// configuredBuild returns a folder in which f's project is configured with tests, and the text of
// its cache. One that was copied from another checkout would build that one's sources.
func configuredBuild(f folder) (dir, cache string) {
	const nested = "{build,_build,builds,out,out/build}/*"
	for _, pattern := range []string{defaultBuildFolder, "*", nested} {
		for _, file := range f.glob(pattern + "/CTestTestfile.cmake") {
			dir = path.Dir(file)
			cache = f.read(dir + "/CMakeCache.txt")
			home := cacheValue(cache, "CMAKE_HOME_DIRECTORY")
			if home != "" && fspath.Resolve(home) == fspath.Resolve(f.dir) {
				return asOperands([]string{dir})[0], cache
			}
		}
	}
	return "", ""
}

// cacheValue returns the value in the line "NAME:TYPE=value" of a CMakeCache.txt, or "".
func cacheValue(cache, name string) string {
	_, rest, _ := strings.Cut(cache, "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	_, value, _ := strings.Cut(line, "=")
	return value
}

// configureCMake is a [tool.install] for a project that has no build folder yet.
func configureCMake(f folder, r testreport.Report, _ bool) string {
	complaint := r.Output.Last(" is not a directory", "could not load cache",
		"not a CMake build directory")
	dir, _ := configuredBuild(f)
	if strings.HasPrefix(complaint, "Error: ") && dir == "" && f.has("CMakeLists.txt") {
		return "cmake -B " + defaultBuildFolder
	}
	return ""
}

// buildsForCTest recognises the step without which CTest would run the programs of before an edit.
func buildsForCTest(c call) bool {
	_, builds := beginsWith(c.words, "cmake --build")
	return builds
}

func narrowCTest(j *job) bool {
	j.dropOptions("-R", "--tests-regex", "-I", "--tests-information", "--rerun-failed")
	names := j.eachTest(func(test testreport.Case) string {
		return regexp.QuoteMeta(test.ID.Title())
	})
	j.add("-R", "^("+strings.Join(names, "|")+")$")
	return j.allFrom("ctest")
}

// ctestText reads CTest's output: a line as each test starts, and one as it ends, which a failed
// test's own output follows.
type ctestText struct {
	out *testreport.Collector
	// running holds the names of the tests that have started and not ended, by their numbers.
	running map[int]string
	// ended holds each test's latest result, since --repeat runs one several times.
	ended   map[int]*testreport.Entry
	planned int
	// current is the failed test whose output is being read.
	current *testreport.Entry
	summed  bool
}

func (c *ctestText) Read(line string) bool {
	_, body := scan.Unindent(line)
	switch {
	case strings.HasPrefix(line, "Test project "):
		c.End()
		*c = ctestText{out: c.out, running: map[int]string{}, ended: map[int]*testreport.Entry{}}
	case c.running == nil:
		return false
	case c.summed:
		return line == "" || strings.Contains(line, " sec*proc") ||
			scan.HasPrefix(line, "\t", "Total Test time", "The following tests ",
				"Errors while running CTest", "Output from these tests", `Use "--rerun-failed`,
				"Label Time Summary", "Subproject Time Summary")
	case c.readStart(body), c.readResult(body):
	case isCounts(line, "% tests passed", " out of "):
		summary := testreport.Summary{Suite: "ctest", Total: len(c.ended)}
		if len(c.ended) < c.planned {
			summary.Stopped = "ctest stopped at a failure"
		}
		c.End()
		c.out.Finish(summary)
		c.summed = true
	case c.current != nil && tellsOfPass(line):
	case c.current != nil:
		c.current.Message.Add(line)
	default:
		return len(c.running) > 0 || line == ""
	}
	return true
}

// tellsOfPass recognises the lines of Unity and GoogleTest that would crowd a failure out of the
// message of a program with many tests.
func tellsOfPass(line string) bool {
	return strings.HasSuffix(line, ":PASS") || scan.HasPrefix(line, "[ RUN ", "[       OK ]", "[-----")
}

// readStart reads "Start 2: name".
func (c *ctestText) readStart(body string) bool {
	rest, starts := strings.CutPrefix(body, "Start ")
	number, rest := scan.Number(strings.TrimSpace(rest))
	name, named := strings.CutPrefix(rest, ": ")
	if !starts || !named || number == 0 || len(c.ended)+len(c.running) > testreport.MaxCases {
		return false
	}
	c.out.Begin()
	c.running[number], c.current = name, nil
	return true
}

// readResult reads "2/6 Test #2: name .....***Failed    0.01 sec".
func (c *ctestText) readResult(body string) bool {
	head, rest, _ := strings.Cut(body, "#")
	number, rest := scan.Number(rest)
	name, started := c.running[number]
	if !started || !strings.HasSuffix(strings.TrimSpace(head), "Test") {
		return false
	}
	delete(c.running, number)
	c.planned = max(c.planned, countAfter(head, "/"))
	outcome := strings.TrimLeft(strings.TrimPrefix(rest, ": "+name), " .")
	e := &testreport.Entry{Name: name, Crashed: strings.Contains(outcome, "***Exception")}
	if timed, ok := strings.CutSuffix(outcome, " sec"); ok {
		at := strings.LastIndexByte(timed, ' ') + 1
		seconds, _ := strconv.ParseFloat(timed[at:], 64) // without a time, it is 0
		outcome, e.DurationMs = timed[:at], int64(seconds*1000)
	}
	c.ended[number], c.current = e, nil
	switch {
	case strings.HasPrefix(outcome, "Passed"):
		e.Status = testreport.Passed
	case scan.Contains(outcome, "***Skipped", "(Disabled)"):
		e.Status = testreport.Skipped
	default:
		c.current = e
		if outcome = strings.TrimSpace(strings.ReplaceAll(outcome, "***", " ")); outcome != "Failed" {
			e.Message.Add(outcome)
		}
	}
	return true
}

func (c *ctestText) End() {
	for _, number := range slices.Sorted(maps.Keys(c.ended)) {
		c.out.Add("ctest", c.ended[number])
	}
	for _, number := range slices.Sorted(maps.Keys(c.running)) {
		c.out.Running("ctest", c.running[number])
	}
	clear(c.ended)
	clear(c.running)
}
