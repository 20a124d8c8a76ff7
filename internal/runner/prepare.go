package runner

import (
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"pawl/internal/proc"
	"pawl/internal/testreport"
)

// maxLine returns the longest line that a narrowed run may need. cmd.exe takes little more than
// 8,000 characters, and Linux 128 KiB in one argument, which a launcher may have to quote again.
func maxLine() int { return bySystem(60000, 8000) }

// Request says which part of a suite to run, and how. The zero value is the command as the project
// wrote it.
type Request struct {
	// Tests limits the run to these tests, after the steps that come before their runner. Where the
	// runner cannot be told as finely, their close relatives run too. One that is gone is left out.
	Tests []testreport.Case
	// Units limits the tests to these units, in this order where the runner allows. Steps that run
	// no tests all run.
	Units []string
	// Only limits some of the Units to the top-level tests and classes that it names, under Python.
	Only map[string][]string
	// Skip leaves the top-level tests that it names out of some of the Units, under go test. A name
	// that is left out of one unit is left out of the others that run with it.
	Skip map[string][]string
	// KeepGoing undoes the project's own -x or --bail, and pnpm -r's stop at the first failure.
	KeepGoing bool
	// FailFast stops at the first failure, where the runner can be told to.
	FailFast bool
	// NoCoverage spares a whole run the measuring of coverage, where that surely cannot fail it.
	NoCoverage bool
	// NoReport leaves the runner's way of reporting as it is. See [CodeReportRefused].
	NoReport bool
	// Env holds the changes to pawl's environment that the run gets besides [Invocation.Env].
	Env []string
}

// IsNarrowed reports whether the request leaves out any tests.
func (req Request) IsNarrowed() bool { return len(req.Tests)+len(req.Units) > 0 }

// Invocation is a run that is ready to start. Write the command's merged output to it.
type Invocation struct {
	// Line is for the shell, in the suite's folder.
	Line string
	// Env holds NAME=value changes to apply after those of [Request.Env].
	Env []string

	plan   *plan
	dir    string
	reader *testreport.Reader
	// launcher reads what make and package managers say about the commands that they start.
	launcher launcher
	jobs     []*job
	// packages gives the folder for each name that a heading may have.
	packages map[string]string
	// asked holds the words by which a runner would complain of being asked for its report.
	asked []string
}

// Prepare returns what to run for a request, or false if the suite cannot be narrowed that way.
// scratch is an empty folder outside the project that lasts until [Invocation.Finish] has returned.
func (s Suite) Prepare(req Request, scratch string) (inv *Invocation, ok bool) {
	if s.Kind == Types || s.Kind == Lint {
		return s.prepareChecker(req.Units, scratch)
	}
	narrowed := req.IsNarrowed()
	if s.goesByJUnit() {
		return s.watchJUnit(), !narrowed
	}
	p := planning{keepGoing: req.KeepGoing && !narrowed}.plan(s.Dir, s.Command)
	inv = s.newInvocation(s.Dir, p)
	if narrowed {
		if inv.jobs, ok = s.narrow(p, req, scratch); !ok {
			return nil, false
		}
	} else {
		inv.jobs = wholeJobs(p, req, scratch)
	}
	for _, j := range inv.jobs {
		j.limitFailures(req)
	}
	if req.NoCoverage && !narrowed && len(inv.jobs) == 1 && len(p.testCalls()) == 1 {
		if j := inv.jobs[0]; j.step != nil && j.tool.spareCoverage != nil {
			j.tool.spareCoverage(j, s.Command+"\n"+s.Recipe)
		}
	}
	// Two calls of a tool would write to one report, or read one variable in two ways.
	if len(inv.jobs) == 1 && !req.NoReport && (narrowed || len(p.testCalls()) == 1) {
		inv.askForReport(inv.jobs[0])
	}
	inv.Line = inv.spell(s.Command, req, narrowed)
	if narrowed && len(inv.Line) > maxLine() {
		return nil, false
	}
	return inv, true
}

// Watch returns an invocation that only reads a run of the suite's command, which the caller starts
// as it is, so that nothing about it can be changed.
func (s Suite) Watch() *Invocation {
	inv := s.newInvocation(s.Dir, s.plan())
	inv.Line = s.Command
	return inv
}

func (s Suite) newInvocation(dir string, p *plan) *Invocation {
	var sources []testreport.Source
	calls, byJUnit := p.testCalls(), s.goesByJUnit()
	for _, t := range tools() {
		if t.newFormat == nil || byJUnit { // a test must not have two names
			continue
		}
		own := call{dir: dir}
		if at := slices.IndexFunc(calls, func(c call) bool { return c.tool.name == t.name }); at >= 0 {
			own = calls[at]
		}
		sources = append(sources,
			testreport.Source{Runner: t.name, New: func(out *testreport.Collector) testreport.Format {
				return t.newFormat(out, own)
			}})
	}
	inv := &Invocation{plan: p, dir: dir, reader: testreport.NewReader(dir, sources...)}
	inv.reader.Launcher = inv.readLauncher
	if n := len(p.steps); n > 0 && p.steps[n-1].runsTests() {
		inv.reader.RunnerIsLast = !p.steps[n-1].calls[0].judgesCoverage()
	}
	if len(calls) > 0 && !slices.ContainsFunc(calls, func(c call) bool {
		return c.dir != calls[0].dir
	}) {
		inv.reader.Folder = relativePath(dir, calls[0].dir)
	}
	return inv
}

// readLauncher also follows a run from package to package, by the heading before each script.
func (inv *Invocation) readLauncher(line string) (own, noise bool) {
	if heading, ok := strings.CutPrefix(line, "> "); ok {
		if inv.packages == nil {
			inv.packages = map[string]string{}
			for _, c := range inv.plan.testCalls() {
				folder := relativePath(inv.dir, c.dir)
				inv.packages[readManifest(c.dir).Name], inv.packages[stepHeading+folder] = folder, folder
			}
		}
		name := heading
		version := strings.IndexByte(heading[1:], '@')
		if version >= 0 && !strings.HasPrefix(heading, stepHeading) {
			name = heading[:version+1]
		}
		if folder, found := inv.packages[name]; found {
			inv.reader.Folder = folder
		}
	}
	return inv.launcher.read(line)
}

// Write reads the command's output. It never fails.
func (inv *Invocation) Write(p []byte) (int, error) { return inv.reader.Write(p) }

// LogTo sends the output on to w as a person would see it: without escapes, and as text where the
// runner was asked to print events.
func (inv *Invocation) LogTo(w io.Writer) { inv.reader.Log = w }

func (inv *Invocation) askForReport(j *job) {
	if j.tool.report == nil || j.scratch == "" {
		return
	}
	inv.reader.Folder = relativePath(inv.dir, j.dir)
	before := len(j.added)
	j.tool.report(j)
	inv.asked = []string{j.scratch, "--test-reporter"}
	for _, added := range j.added[before:] {
		if name, _, _ := strings.Cut(added.text, "="); strings.HasPrefix(name, "--") {
			inv.asked = append(inv.asked, name)
		}
	}
	if j.events != nil {
		inv.reader.Events = j.events(inv.reader)
	}
}

// spell gives the line that runs the jobs. It is the project's own command, with arguments added,
// unless a call in it had to be rewritten: then the steps are spelled out.
func (inv *Invocation) spell(command string, req Request, narrowed bool) string {
	rewritten := inv.plan.keptGoing
	for _, j := range inv.jobs {
		inv.Env = append(inv.Env, j.env...)
		rewritten = rewritten || j.rewritten || len(j.added) > 0 && j.step.extend == nil
	}
	if !rewritten {
		for _, j := range inv.jobs {
			if len(j.added) > 0 {
				return j.step.extend(spell(j.added))
			}
		}
		return command
	}
	if len(inv.jobs) == 1 {
		inv.Env = append(inv.Env, inv.jobs[0].scriptVariables()...)
	}
	var lines []string
	for i := range inv.plan.steps {
		s := &inv.plan.steps[i]
		at := slices.IndexFunc(inv.jobs, func(j *job) bool { return j.step == s })
		switch {
		case at >= 0:
			lines = append(lines, inv.spellJob(inv.jobs[at], req))
		case s.onlyPrints(), narrowed && s.runsTests():
		default:
			lines = append(lines, s.wrap(s.source))
		}
		if len(req.Tests) > 0 && at == len(inv.jobs)-1 {
			break
		}
	}
	if inv.outlastsFailures(req) {
		return "failed=; " + inSequence(lines) + ` && test -z "$failed"`
	}
	return inSequence(lines)
}

// The lines that tell apart the packages of a run which pawl spells out.
const (
	stepHeading = "tests in "
	stepFailed  = "> failed"
)

// outlastsFailures reports whether the line must go on to the next job when one fails.
func (inv *Invocation) outlastsFailures(req Request) bool {
	return len(inv.jobs) > 1 && len(req.Tests)+len(req.Units) > 0 && !req.FailFast &&
		runtime.GOOS != "windows"
}

func (inv *Invocation) spellJob(j *job, req Request) string {
	line := j.step.wrap(j.line())
	if variables := j.scriptVariables(); len(variables) > 0 && len(inv.jobs) > 1 && j.scratch != "" &&
		runtime.GOOS != "windows" {
		line = "(export " + proc.QuoteAll(variables) + "; " + line + ")"
	}
	if !inv.outlastsFailures(req) {
		return line
	}
	heading := proc.Quote("> " + stepHeading + relativePath(inv.dir, j.dir))
	return "{ echo " + heading + "; (" + line + ") || { failed=1; echo " + proc.Quote(stepFailed) +
		"; }; }"
}

// relativePath spells an absolute path from dir, with forward slashes.
func relativePath(dir, path string) string {
	rel, err := filepath.Rel(dir, path)
	if err != nil {
		rel = path
	}
	return filepath.ToSlash(rel)
}
