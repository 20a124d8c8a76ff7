package runner

import (
	"path/filepath"
	"regexp"
	"strings"

	"pawl/internal/scan"
	"pawl/internal/testreport"
)

const phpunitSettings = "phpunit.xml phpunit.xml.dist phpunit.dist.xml"

// phpunitTool is PHPUnit. A test's name is "Class::method", with its data set after it.
func phpunitTool() *tool {
	return &tool{
		name: "phpunit", kind: Test, languages: []string{"PHP"},
		syntax: &language{
			name: "PHP", extensions: ".php", manifests: "composer.json composer.lock", programs: "php",
			comment: "//", quotes: `"'`,
			skips:      []string{"markTestSkipped(", "markTestIncomplete(", ")->skip()", ")->only()"},
			tests:      []string{"function test", "^it(", "^test("},
			attributes: []string{"#[Test]"},
		},
		detect: detectPHPUnit,
		definition: func(name string) definitionReader {
			return definitionIf(scan.OneOf(name, phpunitSettings), configDefinition)
		},
		commands: []string{"phpunit", "simple-phpunit"},
		options: grammar{
			harmless: "--colors -v --verbose --no-coverage --do-not-cache-result --log-junit=",
			bails:    "--stop-on-failure --stop-on-error --stop-on-defect",
			filters:  "--filter= --group= --exclude-group= --testsuite=",
			settings: "-c= --configuration= --bootstrap= -d= --order-by=",
		},
		newFormat: func(out *testreport.Collector, _ call) testreport.Format {
			return &phpunitText{failureList: failureList{out: out, suite: "phpunit"}}
		},
		install: installComposer, narrow: narrowPHPUnit,
	}
}

func detectPHPUnit(f folder) []project {
	if !f.has(strings.Fields(phpunitSettings)...) {
		return nil
	}
	return detected(f.wrapperOr("phpunit", "vendor/bin/phpunit"))
}

// narrowPHPUnit runs each test with all of its data sets.
func narrowPHPUnit(j *job) bool {
	j.dropOptions("--filter")
	methods := j.eachTest(func(test testreport.Case) string {
		method, _, _ := strings.Cut(test.ID.Title(), testreport.NameSeparator)
		return regexp.QuoteMeta(method)
	})
	j.add("--filter", "/^("+strings.Join(methods, "|")+`)\b/`)
	return j.allFrom("phpunit") && !strings.Contains(strings.Join(methods, ""), "/")
}

// phpunitText reads PHPUnit's default output: progress, a list for each kind of defect, and counts.
type phpunitText struct {
	failureList
	running bool
	// ranAll says that the progress got to its end, which alone shows that no failure stopped it.
	ranAll bool
	// inFailures says that the list being read is one of failures or errors.
	inFailures bool
}

func (p *phpunitText) Read(line string) bool {
	title, numbered := cutNumbered(line)
	switch {
	case strings.Contains(line, "PHPUnit ") && strings.Contains(line, " by Sebastian Bergmann"):
		p.running, p.ranAll, p.inFailures, p.summed = true, false, false, false
	case p.summed:
		return line == "" || strings.HasPrefix(line, "Generating code coverage report")
	case !p.running:
		return false
	case scan.HasPrefix(line, "There was 1 ", "There were ") && strings.HasSuffix(line, ":"):
		p.End()
		p.inFailures = scan.HasSuffix(line, " failure:", " failures:", " error:", " errors:")
	case scan.HasPrefix(line, "Tests: ", "OK (", "No tests executed!"):
		p.readCounts(line)
	case line == "--", scan.OneOf(line, "FAILURES! ERRORS! WARNINGS!"),
		strings.HasPrefix(line, "OK, but "):
		p.End()
		p.inFailures = false
	case p.inFailures && numbered && scan.Contains(title, "::", `\`, "Test", ".phpt"):
		p.open(phpunitName(title))
		if p.current.Name == "" {
			p.current.Message.Add("in " + title)
		}
	case p.current != nil:
		p.readMessage(line)
	case strings.HasSuffix(line, " (100%)"):
		p.ranAll = true
	default:
		if line != "" && strings.Trim(line, ".FESIRWDN") == "" {
			p.out.Begin()
		}
		return line == ""
	}
	return true
}

func (p *phpunitText) readCounts(line string) {
	failed := countAfter(line, ", Failures: ") + countAfter(line, ", Errors: ")
	stopped := ""
	if failed > 0 && !p.ranAll {
		stopped = "phpunit stopped at a failure"
	}
	p.sum(countAfter(line, "Tests: ")+countAfter(line, "OK ("), failed, stopped)
}

// phpunitName takes the values out of `Cart::testRows with data set #1 (2)`, or out of
// `Cart::testRows#1 with data (2)` as later versions have it. It is "" for a whole class.
func phpunitName(title string) string {
	end := strings.IndexAny(title, " #@")
	switch {
	case !strings.Contains(title, "::"),
		scan.Contains(title, "::setUpBeforeClass", "::tearDownAfterClass"):
		return ""
	case end < 0:
		return title
	}
	set, _, _ := strings.Cut(strings.TrimPrefix(title[end:], " with data set "), " with data (")
	if at := strings.Index(set, `" (`); at > 0 {
		set = set[:at]
	} else if strings.HasPrefix(set, "#") {
		set, _, _ = strings.Cut(set, " ")
	}
	// A number after "#" at the end of a name would be taken for that of a namesake.
	return title[:end] + testreport.NameSeparator + "data set " + strings.Trim(set, `#@"`)
}

func (p *phpunitText) readMessage(line string) {
	file, at, rest := scan.Place(line)
	if at == 0 || rest != "" || !filepath.IsAbs(file) {
		p.current.Message.Add(line)
		return
	}
	p.addFrame(file, at)
}
