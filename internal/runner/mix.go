package runner

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"pawl/internal/fspath"
	"pawl/internal/scan"
	"pawl/internal/testreport"
)

// mixTool is ExUnit, as Mix starts it. A test's name is its module and its description.
func mixTool() *tool {
	return &tool{
		name: "mix", kind: Test, languages: []string{"Elixir"},
		syntax: &language{
			name: "Elixir", extensions: ".ex .exs", manifests: "mix.lock", comment: "#", quotes: `"`,
			skips: []string{"tag :skip", "tag skip:", "@moduletag :skip", "@moduletag skip:",
				"@describetag :skip"},
			tests: []string{"^test "},
		},
		detect:   detectMix,
		commands: []string{"mix test"},
		options: grammar{
			harmless: "--color --no-color --max-cases=",
			bails:    "--max-failures=",
			filters:  "--only= --exclude= --include= --failed --stale --partitions=",
			settings: "--seed= --timeout= --formatter= --slowest= --trace --cover --warnings-as-errors",
		},
		newFormat: func(out *testreport.Collector, _ call) testreport.Format {
			return &exunitText{failureList: failureList{out: out, suite: "exunit"}}
		},
		narrow: narrowMix,
		install: func(_ folder, r testreport.Report, _ bool) string {
			if r.Runner == "" && r.Output.Last(`run "mix deps.get"`) != "" {
				return "mix deps.get"
			}
			return ""
		},
		foundNoTests: func(code int, r testreport.Report) bool {
			return code == 1 && r.Output.Last("but no test was executed") != ""
		},
	}
}

func detectMix(f folder) []project {
	if !f.has("mix.exs") {
		return nil
	}
	found := detected("mix", "test")
	_, umbrella, _ := strings.Cut(f.read("mix.exs"), "apps_path:")
	if values := quotedStrings(umbrella); len(values) > 0 {
		found[0].member = func(rel string) bool { return path.Dir(rel) == cleanPath(values[0]) }
	}
	return found
}

// narrowMix goes by names, since lines differ in an older copy. A doctest's name holds a number
// that each new one shifts, so its whole file runs.
func narrowMix(j *job) bool {
	if !j.allFrom("exunit") || j.args.has("--cover", "--failed", "--stale") {
		return false
	}
	hasFiles := j.allHaveUnits()
	if hasFiles && j.dropOperands() {
		j.add(asOperands(j.units)...)
	} else if hasFiles {
		return false
	}
	names := j.eachTest(func(test testreport.Case) string {
		_, name, _ := strings.Cut(test.ID.Title(), testreport.NameSeparator)
		return name
	})
	isOtherKind := func(name string) bool { return scan.HasPrefix(name, "doctest ", "property ") }
	if slices.ContainsFunc(names, isOtherKind) {
		return hasFiles
	}
	j.dropOptions("--only", "--include")
	for _, name := range names {
		j.add("--only", "test:test "+name)
	}
	return true
}

// exunitText reads ExUnit's formatter, which describes each failure as it happens.
type exunitText struct {
	failureList
	// timed says that the line before the counts has been read.
	timed   bool
	stopped string
	inStack bool
}

// exunitIndent is that of a failure's lines. Its number is set to the right, to end before them.
const exunitIndent = 5

func (x *exunitText) Read(line string) bool {
	indent, body := scan.Unindent(line)
	title, numbered := cutNumbered(body)
	numbered = numbered && indent < exunitIndent
	switch {
	case numbered && scan.HasPrefix(title, "test ", "doctest ", "property ") && isModuleLast(title):
		x.open(exunitName(title))
		x.inStack = false
	case numbered && strings.Contains(title, ": failure on setup_all callback"):
		x.open("")
		x.current.Message.Add(title)
		x.inStack = false
	case x.current != nil && (line == "" || indent >= exunitIndent):
		x.readMessage(scan.Dedent(line, exunitIndent), body)
	case strings.HasPrefix(line, "--max-failures reached"):
		x.stopped = "mix test stopped at its limit of failures"
	case strings.HasPrefix(line, "Finished in ") && strings.Contains(line, " seconds") &&
		!strings.Contains(line, "files took"):
		x.End()
		x.timed = true
	case x.timed && isCounts(line, " failure") && !strings.Contains(line, " example"):
		x.sum(scan.Tally(line, "test", "doctest", "propert"), scan.Tally(line, "failure"), x.stopped)
		x.timed, x.stopped = false, ""
	default:
		x.End()
		return x.summed && scan.HasPrefix(line, "Randomized with seed", "==> ")
	}
	return true
}

// isModuleLast reports whether a title ends in a module's name in brackets.
func isModuleLast(title string) bool {
	at := strings.LastIndex(title, " (")
	module, closed := strings.CutSuffix(title[at+1:], ")")
	return at > 0 && closed && len(module) > 1 && unicode.IsUpper(rune(module[1])) &&
		!strings.Contains(module, " ")
}

// exunitName reads "test adds (ShopTest)" or "doctest Shop.fee/0 (1) (ShopTest)".
func exunitName(title string) string {
	at := strings.LastIndex(title, " (")
	name, module := strings.TrimPrefix(title[:at], "test "), strings.Trim(title[at:], " ()")
	if number := strings.LastIndex(name, " ("); number > 0 && strings.HasPrefix(title, "doctest ") {
		name = name[:number]
	}
	return module + testreport.NameSeparator + name
}

func (x *exunitText) readMessage(line, body string) {
	file, at, rest := scan.Place(body)
	switch {
	case at > 0 && rest == "" && x.current.Line == 0:
		// In an umbrella, the path starts from an application's folder, which is not told.
		if x.current.Locate(file, at); fspath.Exists(x.out.Absolute(file)) {
			x.current.Unit = file
		}
	case body == "stacktrace:":
		x.inStack = true
	case !x.inStack:
		x.current.Message.Add(line)
	}
}
