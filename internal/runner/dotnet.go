package runner

import (
	"path"
	"slices"
	"strings"

	"pawl/internal/scan"
	"pawl/internal/testreport"
)

// dotnetTool is "dotnet test" with VSTest. A test's name is the one that its framework displays.
func dotnetTool() *tool {
	return &tool{
		name: "dotnet", kind: Test, languages: []string{".NET"},
		syntax: &language{
			name: ".NET", extensions: ".cs .fs .vb", comment: "//", quotes: `"`,
			skips: []string{
				"(Skip = ", "(Skip=", `, Skip = "`, "[Ignore", ", Ignore(", ", Ignore]", "[Explicit",
				"Assert.Ignore(", "Assert.Skip(", "Assert.Inconclusive(",
			},
			attributes: []string{"[Fact", "[Theory", "[Test]", "[TestCase", "[TestMethod"},
		},
		detect:   detectDotnet,
		commands: []string{"dotnet test"},
		options: grammar{
			harmless: "--nologo -v= --verbosity= -l= --logger= --results-directory= --no-restore",
			filters:  "--filter=",
			settings: "-c= --configuration= -f= --framework= -s= --settings= --collect= --no-build",
		},
		newFormat: func(out *testreport.Collector, _ call) testreport.Format {
			return &dotnetText{failureList: failureList{out: out, suite: "dotnet"}}
		},
		report: func(j *job) { j.env = append(j.env, "DOTNET_CLI_UI_LANGUAGE=en") },
		narrow: narrowDotnet,
	}
}

func detectDotnet(f folder) []project {
	solutions := f.withExtension(".sln", ".slnx")
	candidates := slices.Concat(solutions, f.withExtension(".csproj", ".fsproj", ".vbproj"))
	if len(candidates) == 0 {
		return nil
	}
	argv := []string{"dotnet", "test"}
	if len(candidates) > 1 { // dotnet refuses to choose
		argv = append(argv, "./"+candidates[0])
	}
	found := detected(argv...)
	if len(solutions) > 0 {
		var members []string
		for line := range strings.Lines(f.read(solutions[0])) {
			for _, value := range quotedStrings(line) {
				if strings.HasSuffix(value, "proj") {
					members = append(members, path.Dir(cleanPath(value)))
				}
			}
		}
		found[0].member = func(rel string) bool { return slices.Contains(members, rel) }
	}
	return found
}

// narrowDotnet finds tests by a part of their full names, which is all that NUnit and MSTest
// display. A test with a display name of its own cannot be found.
func narrowDotnet(j *job) bool {
	ok := j.allFrom("dotnet") && !j.args.has("--filter")
	j.add("--filter", strings.Join(j.eachTest(func(test testreport.Case) string {
		method, _, _ := strings.Cut(test.ID.Title(), "(")
		method = strings.TrimSpace(method)
		ok = ok && isQualifiedName(method)
		return "FullyQualifiedName~" + method
	}), "|"))
	return ok
}

// dotnetText reads VSTest's console logger. The projects of a solution run at once, so their
// failures and counts are added up to the end of the output.
type dotnetText struct {
	failureList
	// started and ended count the test assemblies.
	started, ended int
	total, failed  int
	aborted        bool
	// section is the heading within a failure whose lines are being read.
	section string
}

func (d *dotnetText) Read(line string) bool {
	indent, body := scan.Unindent(line)
	switch {
	case strings.HasPrefix(line, "Test run for "):
		d.started++
	case d.started == 0:
		return false
	case indent == 2 && strings.HasPrefix(body, "Failed "):
		name := body[len("Failed "):]
		if at := strings.LastIndex(name, " ["); at > 0 && scan.HasSuffix(name, "s]", " m]") {
			name = name[:at]
		}
		d.open(name)
		d.section = ""
	case scan.HasPrefix(line, "Failed!  - ", "Passed!  - ", "Skipped! - "):
		d.failed += countAfter(line, "Failed:")
		d.endAssembly(countAfter(line, "Total:"))
	case strings.HasPrefix(line, "Total tests: "): // at a higher verbosity
		d.endAssembly(countAfter(line, "Total tests:"))
	case d.current == nil && indent > 0 && strings.HasPrefix(body, "Failed: "):
		d.failed += countAfter(line, "Failed:")
	case strings.HasPrefix(line, "No test matches the given testcase filter"),
		strings.HasPrefix(line, "No test is available in"):
		d.endAssembly(0)
	case scan.HasPrefix(line, "Test Run Aborted", "The active test run was aborted"):
		d.aborted = true
		return false
	case indent == 2 && scan.HasPrefix(body, "Passed ", "Skipped "),
		scan.HasPrefix(line, "[xUnit.net ", "Test Run Failed"):
		d.failureList.End()
	case d.current != nil:
		d.readMessage(indent, body)
	default:
		return line == "" ||
			scan.HasPrefix(body, "Passed: ", "Skipped: ", "Total time: ", "Results File: ")
	}
	return true
}

func (d *dotnetText) endAssembly(total int) {
	d.failureList.End()
	d.ended, d.total = d.ended+1, d.total+total
	d.out.Explained()
}

func (d *dotnetText) readMessage(indent int, body string) {
	_, place, inFile := strings.Cut(body, ") in ")
	switch {
	case indent == 2 && scan.HasSuffix(body, "Error Message:", "Stack Trace:", " Messages:"):
		d.section = body
	case d.section == "Error Message:":
		d.current.Message.Add(body)
	case d.section == "Stack Trace:" && inFile:
		file, _, _ := strings.Cut(place, ":line ")
		d.addFrame(file, countAfter(place, ":line "))
	}
}

func (d *dotnetText) End() {
	d.failureList.End()
	if d.ended == 0 {
		return
	}
	summary := testreport.Summary{Suite: d.suite, Total: d.total}
	if d.aborted || d.ended < d.started {
		summary.Stopped = "a test project did not run to its end"
	}
	if d.named < d.failed {
		summary.Incomplete = "dotnet's output does not name every failure"
	}
	d.out.Count(summary)
	d.out.Unlisted()
}
