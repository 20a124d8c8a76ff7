package runner

import (
	"strings"

	"pawl/internal/scan"
	"pawl/internal/testreport"
)

// A mocha test's name has no file, since mocha's text gives none.
func mochaTool() *tool {
	return &tool{
		name: "mocha", kind: Test, languages: []string{javaScript},
		commands: []string{"mocha", "_mocha", "ts-mocha"},
		options: grammar{
			harmless: "-R= --reporter= -c --color --colors -C --no-color --no-colors --full-trace " +
				"--inline-diffs --diff --no-diff -s= --slow= -O= --reporter-option= --reporter-options=",
			bails:   "-b --bail",
			filters: "-g= --grep= -f= --fgrep= -i --invert",
			settings: "-r= --require= -t= --timeout= -u= --ui= --config= --package= --file= --ignore= " +
				"--exclude= --extension= --spec= --retries= -j= --jobs= -n= --node-option= --import= " +
				"--loader= --global= --recursive --exit --check-leaks --forbid-only --forbid-pending -p " +
				"--parallel -S --sort -A --async-only",
		},
		definition: func(name string) definitionReader {
			return definitionIf(scan.HasPrefix(name, ".mocharc.", "ava.config."), configDefinition)
		},
		newFormat: func(out *testreport.Collector, c call) testreport.Format {
			return &mochaText{out: out, expected: c.tool != nil}
		},
		report: reportMocha, narrow: narrowMocha,
		stopsEarly: func(c call) bool {
			return settingsMention(c.dir, "bail", ".mocharc.", "package.json")
		},
		keepGoing: []string{"--no-bail"}, failFast: []string{"--bail"},
	}
}

func reportMocha(j *job) {
	if !j.canAdd() || j.args.has("--") {
		return
	}
	reporter := j.installReporter("mocha.cjs", jsEventReader{name: func(e jsEvent, _ string) string {
		return strings.Join(e.Path, testreport.NameSeparator)
	}})
	if reporter != "" {
		// The last one given counts. It is one word, as settings may take a second for a test file.
		j.add("--reporter=" + reporter)
	}
}

// narrowMocha leaves the files to load as they are: see keepOnlyUnits in the reporter.
func narrowMocha(j *job) bool {
	if len(j.tests) > 0 {
		j.units = nil // some of the tests may have none
		j.drop(roleFilter)
		j.add("--grep=" + fullNamePattern(j.tests))
		return !j.args.has("--") && !settingsMention(j.dir, "grep", ".mocharc.")
	}
	inWorkers := j.args.has("-p", "--parallel") ||
		settingsMention(j.dir, "parallel", ".mocharc.", "package.json")
	return j.sole && !inWorkers && !j.args.has("--")
}

// mochaText reads mocha's spec and dot reporters: a tree of results, counts, and then each failure.
type mochaText struct {
	out *testreport.Collector
	// expected says that the command is known to run mocha. Only then is the tree read, as it has
	// nothing to know it by.
	expected bool
	groups   []string
	// early names the failures in the tree, which stand if the run is cut off before its counts.
	early []string

	counted                bool
	total, failing, listed int
	titles                 []string // of the failure whose heading is being read
	current                *jsMessage
	broken                 bool
}

func (m *mochaText) Read(line string) bool {
	indent, body := scan.Unindent(line)
	n, rest := scan.Number(body)
	isCount := indent == 2 && rest != body
	switch {
	case isCount && strings.HasPrefix(rest, " passing ("):
		m.finish()
		*m = mochaText{out: m.out, expected: m.expected, counted: true, total: n}
	case !m.counted:
		return m.expected && m.readTree(indent, body)
	case isCount && rest == " pending":
		m.total += n
	case isCount && rest == " failing":
		m.total, m.failing = m.total+n, n
	case isCount && n == m.listed+1 && strings.HasPrefix(rest, ") "):
		m.record()
		m.listed++
		m.readTitle(rest[len(") "):])
	case line == "":
	case m.titles != nil && m.current == nil:
		m.readTitle(body)
	case m.current != nil && (indent > 2 || !m.current.inStack):
		// Only a message's first line is indented.
		m.current.read(scan.Dedent(line, 6))
	default:
		m.finish()
		return false
	}
	return true
}

func (m *mochaText) readTree(indent int, body string) bool {
	depth := indent/2 - 1
	if indent%2 != 0 || depth < 0 || depth > min(len(m.groups), maxGroups) {
		return false
	}
	n, rest := scan.Number(body)
	switch title, failed := strings.CutPrefix(rest, ") "); {
	case scan.HasPrefix(body, "✔ ", "✓ ", "√ ", "- "):
		m.out.Begin()
	case failed && n == len(m.early)+1 && n <= testreport.MaxFailures:
		m.early = append(m.early,
			strings.Join(append(m.groups[:depth:depth], title), testreport.NameSeparator))
	default:
		m.groups = append(m.groups[:depth], body)
		return false // or else it is something that a test printed
	}
	return true
}

// readTitle reads a line of a failure's heading. The last ends in a colon.
func (m *mochaText) readTitle(line string) {
	title, last := strings.CutSuffix(line, ":")
	m.titles = append(m.titles, title)
	if last || len(m.titles) > maxGroups {
		name := strings.Join(m.titles, testreport.NameSeparator)
		m.current = &jsMessage{out: m.out, entry: &testreport.Entry{Name: name}}
	}
}

func (m *mochaText) record() {
	switch {
	case m.current == nil:
	case scan.Contains(m.titles[len(m.titles)-1], `" hook`, "Uncaught error outside test suite"):
		m.broken = true
		m.current.entry.Message.Add("in " + m.current.entry.Name)
		m.out.Error(failedOutsideTests, m.current.entry)
	default:
		m.out.Add("mocha", m.current.entry)
	}
	m.titles, m.current = nil, nil
}

func (m *mochaText) End() {
	for _, name := range m.early {
		m.out.Add("mocha", &testreport.Entry{Name: name})
	}
	m.finish()
}

func (m *mochaText) finish() {
	if m.counted {
		m.record()
		summary := testreport.Summary{Suite: "mocha", Total: m.total}
		if m.broken || m.listed < m.failing {
			summary.Incomplete = "mocha's output does not name every failure"
		}
		m.out.Finish(summary)
		*m = mochaText{out: m.out, expected: m.expected}
	}
}
