package runner

import (
	"strings"
	"unicode"

	"pawl/internal/scan"
	"pawl/internal/testreport"
)

// minitestTool is Minitest, as Rake or Rails starts it. A test's name is "Class > method".
func minitestTool() *tool {
	return &tool{
		name: "minitest", kind: Test, languages: []string{ruby},
		detect: detectMinitest, install: installGems,
		commands: []string{"rake test", "rails test", "rails t"},
		options: grammar{
			harmless: "-v --verbose -b --backtrace -c --color --no-color -d --defer-output -p --pride",
			bails:    "-f --fail-fast",
			filters:  "-n= --name= --exclude=",
			settings: "-s= --seed= -e= --environment=",
		},
		newFormat: func(out *testreport.Collector, _ call) testreport.Format {
			return &minitestText{failureList: failureList{out: out, suite: "minitest"}}
		},
		narrow: narrowMinitest, stopsSilently: hasBail,
	}
}

func detectMinitest(f folder) []project {
	rakefile := f.text("Rakefile", "rakefile", "Rakefile.rb", "rakefile.rb")
	if rakefile == "" || len(f.glob("test/**/{*_test,test_*,spec_*,*_spec}.rb")) == 0 {
		return nil
	}
	var found []project
	switch {
	case f.holds("bin/rails") && f.holds("config/application.rb"):
		found = detected(append(strings.Fields(bySystem("", "ruby")), "bin/rails", "test")...)
	case !scan.Contains(rakefile, "TestTask", "task :test", "task test:", `task "test"`, "task(:test",
		"Hoe.spec"):
		return nil
	case f.has(gemfiles()...):
		found = detected("bundle", "exec", "rake", "test")
	default:
		found = detected("rake", "test")
	}
	found[0].configured = detectRSpec(f) != nil // neither of the two stands for the other
	return found
}

func narrowMinitest(j *job) bool {
	filter := "--name=/" + strings.Join(j.eachTest(minitestPattern), "|") + "/"
	if j.program() == "rails" {
		j.dropOptions("-n", "--name")
		j.add(filter)
		return j.allFrom("minitest")
	}
	// Rake puts this variable into a line for the shell. Its other operands are more tasks to run.
	j.add(`TESTOPTS="` + filter + `"`)
	return j.allFrom("minitest") && len(j.args.operands()) == 0
}

// minitestPattern matches a test's name, and any number that a spec puts before it. It has no
// blanks, which Rails would turn into underscores.
func minitestPattern(test testreport.Case) string {
	words := strings.FieldsFunc(test.ID.Title(), func(r rune) bool {
		return r > unicode.MaxASCII || !isWordByte(byte(r))
	})
	return strings.Join(words, ".*")
}

// minitestText reads Minitest's own reporter, and that of Rails, which describes each failure as it
// happens.
type minitestText struct {
	failureList
	running bool
	// heading is "Failure:", "Error:" or "Skipped:" while the next line is a test's name.
	heading string
}

func (m *minitestText) Read(line string) bool {
	_, body := scan.Unindent(line)
	heading := m.heading
	m.heading = ""
	if title, ok := cutNumbered(body); ok {
		body = title
	}
	switch {
	case line == "# Running:":
		m.out.Begin()
		m.running, m.summed = true, false
	case m.summed:
		return isRubyEpilogue(line)
	case !m.running:
		return false
	case isCounts(line, " runs, ", " assertions, "):
		m.sum(scan.Tally(line, "runs"), scan.Tally(line, "failures", "errors"), "")
	case scan.OneOf(body, "Failure: Error: Skipped:"):
		m.End()
		m.heading = body
	case scan.OneOf(heading, "Failure: Error:") && strings.Contains(line, "#") &&
		strings.HasSuffix(line, ":"):
		m.readName(strings.TrimSuffix(line, ":"))
	case m.current == nil:
		return line == ""
	case scan.HasPrefix(line, "rails test ", "bin/rails test ", "bin/test ", "Finished in "):
		m.End()
	default:
		m.readMessage(line, body)
	}
	return true
}

// readName reads "CartTest#test_total [test/shop_test.rb:6]". An error's name has no place.
func (m *minitestText) readName(title string) {
	var file string
	var line int
	if at := strings.LastIndex(title, " ["); at > 0 {
		if file, line, _ = scan.Place(title[at+len(" ["):]); line > 0 {
			title = title[:at]
		}
	}
	at := strings.LastIndex(title, "#test_")
	if at < 0 {
		at = strings.Index(title, "#")
	}
	class, method := title[:max(at, 0)], title[at+1:]
	// A spec's tests are numbered in their order, which each new test shifts.
	n, rest := scan.Number(strings.TrimPrefix(method, "test_"))
	if n > 0 && len(method)-len(rest) == len("test_0001") {
		method = strings.TrimPrefix(rest, "_")
	}
	m.open(class + testreport.NameSeparator + method)
	if line > 0 {
		m.addFrame(file, line)
	}
}

func (m *minitestText) readMessage(line, body string) {
	file, at, rest := scan.Place(body)
	isFrame := at > 0 && body != line && strings.HasPrefix(rest, ":in ")
	if isFrame {
		m.addFrame(file, at)
	} else {
		m.current.Message.Add(line)
	}
}

// isRubyEpilogue recognises what follows a summary and tells of no other failure. Rake's line of
// tasks counts only if the tests were its goal: otherwise they kept other tasks from running.
func isRubyEpilogue(line string) bool {
	_, at, rest := scan.Place(line)
	return at > 0 && strings.HasPrefix(rest, ":in ") ||
		line == "" || line == "Tasks: TOP => test" ||
		scan.HasPrefix(line, "You have skipped tests", "Command failed with status (1)",
			"rake aborted!", "(See full trace",
			"Randomized with seed", "Coverage report generated", "Line Coverage: ", "Branch Coverage: ",
			"Stopped processing SimpleCov")
}
