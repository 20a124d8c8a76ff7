package runner

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"pawl/internal/scan"
	"pawl/internal/testreport"
)

const ruby = "Ruby"

func gemfiles() []string { return []string{"Gemfile", "gems.rb"} }

// rspecTool is RSpec. A test's name is its file and its full description.
func rspecTool() *tool {
	return &tool{
		name: "rspec", kind: Test, languages: []string{ruby},
		syntax: &language{
			name: ruby, extensions: ".rb", manifests: "Gemfile Gemfile.lock", programs: "ruby rake",
			comment: "#", quotes: `"'`,
			skips: []string{
				"^xit ", "^xit(", "^xdescribe ", "^xcontext ", "^xspecify ", "^fit ", "^fdescribe ",
				"^fcontext ", `^skip "`, "^skip '", "^skip(", "^skip if ", "^skip unless ", "^skip$",
				`^pending "`, "^pending '", "^pending(", "^pending$", ", skip: ", ", :skip",
				", focus: true", ", :focus",
			},
			tests: []string{"^it ", "^xit ", "^test ", "def test_"},
		},
		detect: detectRSpec,
		definition: func(name string) definitionReader {
			return definitionIf(name == ".rspec", configDefinition)
		},
		commands: []string{"rspec"},
		options: grammar{
			harmless: "--no-fail-fast -f= --format= -c --color --no-color --force-color " +
				"-b --backtrace -p? --profile?",
			bails: "--fail-fast",
			filters: "-e= --example= -E= --example-matches= -t= --tag= --exclude-pattern= " +
				"--only-failures -n --next-failure",
			settings: "-I= -r= --require= -O= --options= --order= --seed= -o= --out= -P= --pattern= " +
				"--default-path= -w --warnings",
		},
		newFormat: func(out *testreport.Collector, _ call) testreport.Format {
			return &rspecText{failureList: failureList{out: out, suite: "rspec"}}
		},
		install: installGems, narrow: narrowRSpec, keepGoing: []string{"--no-fail-fast"},
		stopsSilently: func(dir string, args arguments) bool {
			configured := settingsMention(dir, "--fail-fast", ".rspec") && !args.has("--no-fail-fast")
			return configured || args.hasRole(roleBail)
		},
	}
}

func detectRSpec(f folder) []project {
	bundled := f.has(gemfiles()...)
	switch {
	case bundled && (f.has(".rspec") || f.holds("spec/spec_helper.rb") ||
		f.holds("spec") && strings.Contains(f.text(gemfiles()...), "rspec")):
		return detected("bundle", "exec", "rspec")
	case f.has(".rspec"):
		return detected("rspec")
	}
	return nil
}

// installGems is a [tool.install] for a project whose bundle is not complete.
func installGems(f folder, r testreport.Report, _ bool) string {
	lacked := r.Output.Last("Run `bundle install`", "with `bundle install`", "Bundler::GemNotFound")
	if lacked != "" && r.Runner == "" && f.has(gemfiles()...) {
		return "bundle install"
	}
	return ""
}

// narrowRSpec goes by descriptions, since lines differ in an older copy. An example that RSpec
// describes only once it has run is found by its file alone.
func narrowRSpec(j *job) bool {
	if !j.allFrom("rspec") || !j.allHaveUnits() || !j.dropOperands() {
		return false
	}
	j.dropOptions("-e", "--example", "-E", "--example-matches")
	descriptions := j.eachTest(func(test testreport.Case) string {
		_, description, _ := strings.Cut(test.ID.Title(), testreport.NameSeparator)
		return description
	})
	switch {
	case j.scratch == "":
		j.add(asOperands(j.eachTest(func(test testreport.Case) string {
			if test.File != test.Unit {
				return j.unitOf(test)
			}
			return j.unitOf(test) + ":" + strconv.Itoa(test.Line)
		}))...)
		return true
	case !scan.Contains(strings.Join(descriptions, " "), "is expected ", "should ", "example at ",
		"#<"):
		for _, description := range descriptions {
			j.add("--example=" + description)
		}
	}
	j.add(asOperands(j.units)...)
	return true
}

// rspecText reads the end of RSpec's progress and documentation formats: each failure, the counts,
// and then a command for each failure, which is the first to tell its file.
type rspecText struct {
	failureList
	inFailures bool
	// described holds the failures that the commands have yet to name, in order.
	described []*testreport.Entry
	// timed says that the line before the counts has been read, and counts holds them.
	timed  bool
	counts string
}

func (r *rspecText) Read(line string) bool {
	indent, body := scan.Unindent(line)
	title, numbered := cutNumbered(body)
	switch {
	case line == "Failures:":
		r.End()
		r.inFailures = true
	case strings.HasPrefix(line, "An error occurred ") &&
		scan.Contains(line, "while loading", " hook"):
		r.End()
		r.open("")
		r.current.Message.Add(line)
	case strings.HasPrefix(line, "Finished in ") && strings.Contains(line, "(files took "):
		r.endBlock()
		r.inFailures, r.timed = false, true
	case r.timed && isCounts(line, " example", " failure"):
		if r.counts != "" { // of an earlier run, whose failures have all been named
			r.count()
		}
		r.timed, r.counts = false, line
		r.out.Explained()
	case r.counts != "" && strings.HasPrefix(line, "rspec "):
		r.readCommand(line[len("rspec "):])
	case r.counts != "":
		return line == "Failed examples:" || isRubyEpilogue(line)
	case r.inFailures && indent == 2 && numbered:
		r.endBlock()
		r.current = &testreport.Entry{Name: title}
	case r.current == nil:
		r.inFailures = r.inFailures && line == "" // other tools print that heading too
		return r.inFailures
	case strings.HasPrefix(body, "# "):
		if file, at, _ := scan.Place(body[len("# "):]); at > 0 {
			r.addFrame(file, at)
		}
	default:
		r.current.Message.Add(scan.Dedent(line, len("  1) ")))
	}
	return true
}

func (r *rspecText) endBlock() {
	if r.current != nil && r.current.Name != "" {
		if len(r.described) < testreport.MaxFailures {
			r.described = append(r.described, r.current)
		}
		r.current = nil
	}
	r.failureList.End()
}

// objectAddress matches what Ruby shows of an object's identity, which differs in each run.
var objectAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`:0x[0-9a-f]+`)
})

// readCommand reads "./spec/shop_spec.rb:9 # Cart raises" or "'./spec/shop_spec.rb[1:6]' # ...".
func (r *rspecText) readCommand(command string) {
	where, description, _ := strings.Cut(command, " # ")
	where = strings.Trim(where, `'"`)
	e := &testreport.Entry{}
	if len(r.described) > 0 {
		e, r.described = r.described[0], r.described[1:]
	}
	if at := strings.LastIndexByte(where, '['); at > 0 && strings.HasSuffix(where, "]") {
		e.Unit = where[:at]
	} else if file, line, _ := scan.Place(where); line > 0 {
		e.Unit, e.File, e.Line = file, file, line
	}
	description = objectAddress().ReplaceAllString(description, "")
	e.Name = r.out.Relative(e.Unit) + testreport.NameSeparator + description
	r.out.Add(r.suite, e)
	r.named++
}

func (r *rspecText) count() {
	summary := testreport.Summary{Suite: r.suite, Total: scan.Tally(r.counts, "example")}
	if r.named < scan.Tally(r.counts, "failure") ||
		strings.Contains(r.counts, "outside of examples") {
		summary.Incomplete = "rspec's output does not name every failure"
	}
	r.out.Count(summary)
	r.out.Unlisted()
	r.counts, r.named = "", 0
}

func (r *rspecText) End() {
	r.endBlock()
	if r.counts != "" {
		r.count()
	}
	r.described = nil
}
