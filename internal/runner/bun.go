package runner

import (
	"slices"
	"strings"

	"pawl/internal/scan"
	"pawl/internal/testreport"
)

// bunTool is bun's own test runner. "bun run test" is a script, which npmTool follows.
func bunTool() *tool {
	return &tool{
		name: "bun", kind: Test, languages: []string{javaScript},
		detect:   detectBun,
		commands: []string{"bun test"},
		options: grammar{
			harmless: "--reporter= --reporter-outfile= --only-failures --dots",
			bails:    "--bail",
			filters:  "-t= --test-name-pattern=",
			settings: "--timeout= --preload= --rerun-each= --coverage --coverage-reporter= " +
				"--coverage-dir= --todo --only",
		},
		newFormat: func(out *testreport.Collector, _ call) testreport.Format {
			return &bunText{out: out}
		},
		// bun leaves out the tests that pass if it finds that an agent runs it.
		report:   func(j *job) { j.env = append(j.env, "AGENT=0") },
		narrow:   narrowBun,
		failFast: []string{"--bail"},
		judgesCoverage: func(c call) bool {
			return settingsMention(c.dir, "coverageThreshold", "bunfig.toml")
		},
	}
}

// detectBun finds tests that are written for bun in a package with no test script.
func detectBun(f folder) []project {
	if !f.has("bun.lock", "bun.lockb", "bunfig.toml") || readManifest(f.dir).script("test") != "" {
		return nil
	}
	isForBun := func(file string) bool { return strings.Contains(f.read(file), "bun:test") }
	if !slices.ContainsFunc(f.glob("{,src/,src/*/,test/,tests/}*.{test,spec}.{js,ts,tsx}"),
		isForBun) {
		return nil
	}
	return detected("bun", "test")
}

func narrowBun(j *job) bool {
	if j.judgesCoverage() || !j.allHaveUnits() || !j.dropOperands() {
		return false
	}
	for _, unit := range j.units {
		j.add("./" + unit) // without the dot it is a filter
	}
	if len(j.tests) > 0 {
		j.drop(roleFilter)
		// Old versions begin with a blank.
		j.add("-t", strings.Replace(fullNamePattern(j.tests), "^", "^ ?", 1))
	}
	return true
}

// bunText reads bun's report: under each file's name, a test's error and then its result.
type bunText struct {
	out   *testreport.Collector
	begun bool
	file  string
	// current is the error being read, and stray says that it was thrown outside the tests.
	current *jsMessage
	stray   bool
	// recap says that the results are being repeated, after the last file.
	recap          bool
	listed, failed int
	summary        testreport.Summary
}

func (b *bunText) Read(line string) bool {
	if strings.HasPrefix(line, "bun test v") {
		*b = bunText{out: b.out, begun: true}
		b.out.Begin()
		return true
	}
	mark, title, _ := strings.Cut(line, " ")
	count, counted := scan.Number(strings.TrimSpace(line))
	switch {
	case strings.HasPrefix(line, "Ran ") && strings.Contains(line, " across "):
		b.summary.Total, _ = scan.Number(title)
		b.finish()
	case counted == " fail":
		b.failed = count
	case strings.HasPrefix(line, "Bailed out after "):
		b.out.Finish(testreport.Summary{Stopped: "bun stopped early"})
	case !b.begun:
		return false
	case scan.OneOf(mark, "(pass) (fail) (skip) (todo)"):
		b.result(mark, title)
	case scan.HasSuffix(line, ".js:", ".jsx:", ".ts:", ".tsx:", ".mjs:", ".cjs:", ".mts:") &&
		line[0] != ' ':
		b.file = strings.TrimPrefix(strings.TrimSuffix(line, ":"), "::group::")
	case scan.HasSuffix(counted, " tests failed:", " tests skipped:", " tests todo:"):
		b.recap = true
	case line == "# Unhandled error between tests":
		b.stray, b.current = true, nil
	case b.stray && strings.HasPrefix(line, "-----") && b.current != nil:
		b.listed++
		b.summary.Incomplete = failedOutsideTests
		b.out.Error(failedOutsideTests, b.current.entry)
		b.stray, b.current = false, nil
	case b.current != nil:
		b.current.read(line)
	case strings.HasPrefix(line, "error: ") || strings.HasSuffix(mark, "Error:"):
		b.current = &jsMessage{out: b.out, entry: &testreport.Entry{File: b.file}}
		b.current.read(strings.TrimPrefix(line, "error: "))
	default:
		return scan.HasPrefix(counted, " |", " pass", " skip", " todo", " expect()", " filtered out",
			" error") ||
			strings.TrimSpace(line) == "^"
	}
	return true
}

func (b *bunText) result(mark, title string) {
	test := &testreport.Entry{File: b.file, Status: testreport.Skipped}
	switch {
	case b.recap:
		return
	case mark == "(pass)":
		test.Status = testreport.Passed
	case mark == "(fail)":
		b.listed++
		if b.current != nil {
			test = b.current.entry
		}
		test.Status = testreport.Failed
	}
	b.current = nil
	title, test.DurationMs = scan.CutDuration(title)
	test.Name, test.Unit = b.out.Relative(b.file)+testreport.NameSeparator+title, b.file
	b.out.Add("bun", test)
}

func (b *bunText) finish() {
	if b.listed < b.failed {
		b.summary.Incomplete = "bun's output does not name every failure"
	}
	b.summary.Suite = "bun"
	b.out.Finish(b.summary)
	*b = bunText{out: b.out}
}

func (b *bunText) End() {
	if b.begun && b.file != "" {
		b.out.Running("bun", b.out.Relative(b.file))
	}
}
