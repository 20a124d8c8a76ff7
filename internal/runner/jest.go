package runner

import (
	"strings"

	"pawl/internal/scan"
	"pawl/internal/testreport"
)

func jestTool() *tool {
	return &tool{
		name: "jest", kind: Test, languages: []string{javaScript},
		commands: []string{"jest", "react-scripts test"},
		options: grammar{
			harmless: "--watchAll=false --verbose --silent --ci --colors --color --no-color " +
				"--no-colors -i --runInBand -w= --maxWorkers= --no-cache --noStackTrace --expand -e " +
				"--no-watchman --useStderr --logHeapUsage",
			bails:   "-b --bail",
			filters: "-t= --testNamePattern=",
			settings: "-c= --config= --rootDir= --env= --testEnvironment= --testTimeout= --coverage " +
				"--collectCoverage --coverageThreshold= --coverageDirectory= --coverageProvider= " +
				"--collectCoverageFrom= --forceExit --detectOpenHandles --passWithNoTests --watchAll " +
				"--runTestsByPath --reporters+ --projects+ --roots+ --selectProjects+ --ignoreProjects+ " +
				"--testPathIgnorePatterns+ --testMatch+ --coverageReporters+ --testPathPattern+ " +
				"--testPathPatterns+ --setupFilesAfterEnv+ --setupFiles+ --testRegex+ --shard=",
		},
		definition: func(name string) definitionReader {
			return definitionIf(strings.HasPrefix(name, "jest.config."), configDefinition)
		},
		newFormat: func(out *testreport.Collector, c call) testreport.Format {
			return &jestText{out: out, expected: c.tool != nil}
		},
		report: reportJest, narrow: narrowJest,
		stopsEarly: func(c call) bool {
			return settingsMention(c.dir, "bail", "jest.config.", "package.json")
		},
		keepGoing: []string{"--bail=0"}, failFast: []string{"--bail=1"},
		judgesCoverage: func(c call) bool {
			return c.arguments().has("--coverageThreshold") ||
				settingsMention(c.dir, "coverageThreshold", "jest.config.", "package.json")
		},
	}
}

func reportJest(j *job) {
	if !j.args.has("--json") {
		j.addReporter("--reporters", "jest.cjs", func(e jsEvent, file string) string {
			return strings.TrimSpace(e.Project + " " + nameInFile(e, file))
		})
	}
}

func narrowJest(j *job) bool {
	choosesFiles := j.args.has("--testPathPattern", "--testPathPatterns", "--shard", "--onlyChanged",
		"-o",
		"--changedSince", "--findRelatedTests")
	if choosesFiles || !j.allHaveUnits() || !j.dropOperands() {
		return false
	}
	measured := j.judgesCoverage() || j.args.has("--coverage", "--collectCoverage")
	j.dropOptions("--coverage", "--collectCoverage", "--runTestsByPath")
	if j.scratch != "" || len(j.args) > 0 { // the option also ends a list such as that of --projects
		j.add("--runTestsByPath")
	}
	j.add(asOperands(j.units)...)
	if len(j.tests) > 0 {
		j.drop(roleFilter)
		j.add("-t", fullNamePattern(j.tests))
	}
	if measured || j.scratch != "" { // Settings that pawl has not read may ask for it too.
		j.add("--coverage=false")
	}
	if j.scratch != "" && !j.args.has("--passWithNoTests") {
		j.add("--passWithNoTests")
	}
	return true
}

// jestText reads jest's default reporter.
type jestText struct {
	out *testreport.Collector
	// expected says that the command is known to run jest. Other tools print PASS and FAIL too.
	expected bool
	file     string // of the failing suite being reported, after its project's name if it has one
	current  *jsMessage
	listed   int
	summary  testreport.Summary
	// counted says that the count of files was seen, and closing that the count of tests was.
	counted, closing bool
	recap            bool // in the part of a long report that repeats the failures
}

func (j *jestText) Read(line string) bool {
	indent, body := scan.Unindent(line)
	if j.current != nil && (line == "" || indent > 2) {
		j.current.read(scan.Dedent(line, 4))
		return true
	}
	j.End()
	switch {
	case indent <= 1 && scan.HasPrefix(body, "FAIL ", "PASS "):
		if j.expected {
			j.out.Begin()
		}
		j.file = ""
		if file, failed := strings.CutPrefix(body, "FAIL "); failed {
			j.file, _ = scan.CutDuration(strings.TrimSpace(file))
		}
		return j.expected && j.file == ""
	case strings.HasPrefix(line, "  ● ") && j.file != "":
		file := j.file[strings.LastIndexByte(j.file, ' ')+1:]
		j.current = &jsMessage{
			out: j.out, entry: &testreport.Entry{Name: line[len("  ● "):], File: file, Unit: file},
		}
	case strings.HasPrefix(body, "●  process.exit called with "):
		j.out.Begin()
		return false
	case line == "Summary of all failing tests":
		j.recap = true
	case strings.HasPrefix(line, "Jest: ") && strings.Contains(line, "threshold"):
		j.out.Doubt("coverage is too low")
		return false
	case strings.HasPrefix(line, "Test Suites: "):
		j.counted = true
		if strings.Contains(line, " of ") && !strings.Contains(line, "skipped") {
			j.summary.Stopped = "jest stopped early"
		} else if scan.Tally(line, "failed") > 0 && j.listed == 0 {
			j.summary.Incomplete = failedOutsideTests
		}
	case strings.HasPrefix(line, "Tests:  ") && strings.HasSuffix(line, " total"):
		j.finish(line)
	default:
		return j.closing && scan.HasPrefix(line, "Snapshots:", "Time:", "Ran all test suites",
			"Force exiting Jest", "Seed:")
	}
	return true
}

func (j *jestText) finish(counts string) {
	j.summary.Suite, j.summary.Total = "jest", scan.Tally(counts, "total")
	if !j.counted || j.listed < scan.Tally(counts, "failed") {
		j.summary.Incomplete = "jest's output does not name every failure"
	}
	j.out.Finish(j.summary)
	*j = jestText{out: j.out, expected: j.expected, closing: true}
}

// End records the failure being read.
func (j *jestText) End() {
	if j.current == nil {
		return
	}
	test := j.current.entry
	j.current = nil
	switch {
	case j.recap || test.Name == "Console":
	case test.Name == "Test suite failed to run":
		j.summary.Incomplete = failedOutsideTests
		j.out.Error("a test file could not be loaded", test)
	default:
		j.listed++
		file := strings.TrimSuffix(j.file, test.Unit) + j.out.Relative(test.Unit)
		test.Name = nameInFile(jsEvent{Path: strings.Split(test.Name, " › ")}, file)
		j.out.Add("jest", test)
	}
}
