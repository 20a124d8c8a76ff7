package runner

import (
	"slices"
	"strings"

	"pawl/internal/scan"
	"pawl/internal/testreport"
)

func vitestTool() *tool {
	return &tool{
		name: "vitest", kind: Test, languages: []string{javaScript},
		commands: []string{"vitest run", "vitest"},
		accepts: func(args []word) bool {
			return len(args) == 0 || !scan.OneOf(args[0].text, "bench list init related watch dev")
		},
		options: grammar{
			harmless: "--watch=false --run --no-watch --silent --reporter= --color --no-color " +
				"--hideSkippedTests --maxWorkers= --minWorkers= --no-file-parallelism --no-cache " +
				"--logHeapUsage",
			bails:   "--bail=",
			filters: "-t= --testNamePattern=",
			settings: "-c= --config= -r= --root= --dir= --project= --environment= --mode= --pool= " +
				"--exclude= --shard= --retry= --testTimeout= --globals --dom --coverage --typecheck " +
				"--passWithNoTests --watch --workspace=",
		},
		definition: func(name string) definitionReader {
			if strings.HasPrefix(name, "vite.config.") {
				return viteDefinition
			}
			return definitionIf(scan.HasPrefix(name, "vitest.config.", "vitest.workspace."),
				configDefinition)
		},
		newFormat: func(out *testreport.Collector, _ call) testreport.Format {
			return &vitestText{out: out}
		},
		report: reportVitest, narrow: narrowVitest,
		stopsEarly: func(c call) bool {
			return settingsMention(c.dir, "bail", "vitest.config.", "vite.config.")
		},
		keepGoing: []string{"--bail=0"}, failFast: []string{"--bail=1"},
		judgesCoverage: func(c call) bool {
			return settingsMention(c.dir, "thresholds", "vitest.config.", "vite.config.") ||
				strings.Contains(spell(c.words), "--coverage.thresholds")
		},
	}
}

func viteDefinition(name, text string) string {
	_, settings, _ := strings.Cut(configDefinition(name, text), "test:{")
	return settings[:max(0, indexOutside(settings, "}"))]
}

func reportVitest(j *job) {
	j.addReporter("--reporter", "vitest.mjs", func(e jsEvent, file string) string {
		if e.Project != "" {
			file = "|" + e.Project + "| " + file
		}
		return nameInFile(e, file)
	})
}

func narrowVitest(j *job) bool {
	if j.args.has("--shard", "--changed", "-r", "--root") || !j.allHaveUnits() || !j.dropOperands() {
		return false
	}
	measures := func(arg argument) bool { return strings.HasPrefix(arg.name, "--coverage") }
	measured := slices.ContainsFunc(j.args, measures) || j.judgesCoverage()
	j.args = slices.DeleteFunc(j.args, measures)
	// Files go first, where no option can take one for its value. A person's vitest would watch.
	j.words = slices.Concat(j.words[:1], literals(append([]string{"run"}, asOperands(j.units)...)))
	j.head = len(j.words)
	if len(j.tests) > 0 {
		j.drop(roleFilter)
		// Old versions begin with a blank.
		j.add("-t", strings.Replace(fullNamePattern(j.tests), "^", "^ ?", 1))
	}
	if measured || j.scratch != "" { // Settings that pawl has not read may ask for it too.
		j.add("--coverage.enabled=false")
	}
	if j.scratch != "" && !j.args.has("--passWithNoTests") {
		j.add("--passWithNoTests")
	}
	return true
}

// vitestText reads the closing part of vitest's default reporter, where a rule sets off each error.
type vitestText struct {
	out      *testreport.Collector
	inErrors bool
	names    []string // of the tests that share the error being read
	current  *jsMessage
	listed   int
	summary  testreport.Summary
	// counted says that the count of files was seen, and closing that the count of tests was.
	counted, closing bool
}

func (v *vitestText) Read(line string) bool {
	_, body := scan.Unindent(line)
	switch {
	case strings.HasPrefix(line, " RUN  v"):
		v.out.Begin()
	case strings.HasPrefix(line, "⎯"):
		v.End()
		v.inErrors = true
		if scan.Contains(line, " Unhandled Rejection ", " Uncaught Exception ", " Unhandled Error ",
			" Startup Error ") {
			v.current = &jsMessage{out: v.out, entry: &testreport.Entry{}}
		}
	case strings.HasPrefix(line, " Test Files  "):
		v.End()
		v.inErrors, v.counted = false, true
		if scan.Tally(line, "failed") > 0 && v.listed == 0 {
			v.summary.Incomplete = failedOutsideTests
		}
	case strings.HasPrefix(line, "      Tests  "):
		v.finish(line)
	case v.closing && strings.HasPrefix(body, "Errors  "):
		v.out.Doubt(failedOutsideTests)
	case !v.inErrors:
		return v.closing && scan.HasPrefix(body, "Start at ", "Duration ", "Type Errors  no errors")
	case strings.HasPrefix(line, " FAIL "):
		v.begin(strings.TrimSpace(body[len("FAIL "):]))
	case v.current == nil:
		return line == ""
	case strings.HasPrefix(body, "❯ "):
		v.current.read("at " + body[strings.LastIndexByte(body, ' ')+1:])
	default:
		v.current.read(line)
	}
	return true
}

func (v *vitestText) begin(name string) {
	if v.current != nil && v.current.entry.Message.Len() > 0 {
		v.End()
	}
	if len(v.names) <= testreport.MaxFailures {
		v.names = append(v.names, name)
	}
	_, file, _ := splitVitestName(name)
	v.current = &jsMessage{out: v.out, entry: &testreport.Entry{File: file}}
}

// splitVitestName takes apart "|project| file > group > title", or "file [ file ]" for a whole
// file.
func splitVitestName(name string) (project, file, rest string) {
	if end := strings.Index(name, "| "); end > 0 && name[0] == '|' {
		project, name = name[:end+len("| ")], name[end+len("| "):]
	}
	file, _, _ = strings.Cut(name, testreport.NameSeparator)
	file, _, _ = strings.Cut(file, " [ ")
	return project, file, name[len(file):]
}

func (v *vitestText) finish(counts string) {
	_, total, _ := strings.Cut(counts, "(")
	v.summary.Suite = "vitest"
	v.summary.Total, _ = scan.Number(total)
	if scan.Tally(counts, "failed", "passed", "skipped", "todo", "expected") < v.summary.Total {
		v.summary.Stopped = "vitest stopped early"
	}
	if !v.counted || v.listed < scan.Tally(counts, "failed") {
		v.summary.Incomplete = "vitest's output does not name every failure"
	}
	v.out.Finish(v.summary)
	*v = vitestText{out: v.out, closing: true}
}

// End records the error being read, for each test that has it.
func (v *vitestText) End() {
	if v.current != nil && len(v.names) == 0 {
		v.summary.Incomplete = failedOutsideTests
		v.out.Error("an error was thrown outside the tests", v.current.entry)
	}
	for _, name := range v.names {
		test := *v.current.entry
		project, file, rest := splitVitestName(name)
		test.Name, test.File, test.Unit = project+v.out.Relative(file)+rest, file, file
		if strings.HasPrefix(rest, " [ ") {
			v.summary.Incomplete = failedOutsideTests
			v.out.Error("a test file could not be loaded", &test)
		} else {
			v.listed++
			v.out.Add("vitest", &test)
		}
	}
	v.names, v.current = nil, nil
}
