package runner

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"pawl/internal/fspath"
	"pawl/internal/proc"
	"pawl/internal/testreport"
)

// maxLine is the longest line that a narrowed run may need; cmd.exe takes little more.
const maxLine = 8000

// Request says which part of a suite to run, and how. The zero value is the command as the project
// wrote it.
type Request struct {
	// Tests limits the run to these tests, after the steps that come before their runner. Where the
	// runner cannot be told as finely, their close relatives run too. One that is gone is left out.
	Tests []testreport.Case
	// Units limits the tests to these units, in this order where the runner allows. Steps that run
	// no tests all run.
	Units []string
	// KeepGoing undoes the project's own -x or --bail, and pnpm -r's stop at the first failure.
	KeepGoing bool
	// FailFast stops at the first failure, where the runner can be told to.
	FailFast bool
	// Env holds the changes to pawl's environment that the run gets besides [Invocation.Env].
	Env []string
}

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
}

// job is one call of a test tool, being adapted to a request. A tool's functions change its
// arguments through the methods, and may set env, events and collect.
type job struct {
	call
	// step is the call's own. It is nil for a call deep in a recipe, which only variables reach.
	step *step
	args arguments
	// tests and units are what to run. Units are relative to the call's folder, and hold the tests.
	tests []testreport.Case
	units []string
	// scratch is a folder for reports. It is empty when the line is for a person to type.
	scratch string
	given   []string // the request's variables
	root    string   // the suite's folder

	added []word
	// last holds the words that must end the line, such as those after "--".
	last      []word
	rewritten bool
	// env holds NAME=value changes for the run.
	env []string
	// events makes the reader's Events, for a runner that will print them in place of text.
	events func(*testreport.Reader) testreport.Format
	// collect reads the runner's report files once the run has ended. See [testreport.Reader.Replace].
	collect func(out *testreport.Collector)
}

// canAdd reports whether arguments can reach the call while the command stays the project's own.
func (j *job) canAdd() bool { return j.step != nil && (j.rewritten || j.step.extend != nil) }

// add appends arguments. Unless the job is being narrowed, ask canAdd first.
func (j *job) add(args ...string) { j.added = append(j.added, literals(args)...) }

// drop removes the arguments that have any of the roles.
func (j *job) drop(roles ...role) {
	j.args, j.rewritten = j.args.without(roles...), true
}

// dropOptions removes the options that have any of the names.
func (j *job) dropOptions(names ...string) {
	j.args = slices.DeleteFunc(j.args, func(arg argument) bool { return slices.Contains(names, arg.name) })
	j.rewritten = true
}

// dropOperands removes the files and patterns that the project's command names, to make way for the
// units. It fails if they cannot be told from options' values, or if a unit lies outside them all.
func (j *job) dropOperands() bool {
	operands := j.args.operands()
	for _, unit := range j.units {
		holds := func(operand string) bool { return namesUnit(operand, unit) }
		if len(operands) > 0 && !slices.ContainsFunc(operands, holds) {
			return false
		}
	}
	j.drop(roleOperand)
	return !j.args.hasRole(roleUnclear) && !j.args.has("--")
}

// namesUnit reports whether an operand is the unit, a folder above it or a pattern for it.
func namesUnit(operand, unit string) bool {
	operand = cleanPath(strings.TrimSuffix(operand, "..."))
	return operand == "." || doublestar.MatchUnvalidated(operand, unit) ||
		doublestar.MatchUnvalidated(operand+"/**", unit)
}

// appendVariable adds words to a variable that holds options, such as NODE_OPTIONS.
func (j *job) appendVariable(name, options string) {
	j.env = append(j.env, name+"="+strings.TrimSpace(j.variable(name)+" "+options))
}

// variable returns the value that the run would get without the job's changes.
func (j *job) variable(name string) string {
	value := os.Getenv(name)
	for _, change := range j.given {
		if changed, newValue, _ := strings.Cut(change, "="); changed == name {
			value = newValue
		}
	}
	return value
}

// unitOf returns a test's unit as the call's folder sees it.
func (j *job) unitOf(test testreport.Case) string {
	return relativePath(j.dir, filepath.Join(j.root, test.Unit))
}

// line spells the call as it is now.
func (j *job) line() string {
	return spell(j.launch, j.words[:j.head], j.args.words(), j.added, j.last)
}

// Prepare returns what to run for a request, or false if the suite cannot be narrowed that way.
// scratch is an empty folder outside the project that lasts until [Invocation.Finish] has returned.
func (s Suite) Prepare(req Request, scratch string) (inv *Invocation, ok bool) {
	narrowed := len(req.Tests) > 0 || len(req.Units) > 0
	p := planning{keepGoing: req.KeepGoing && !narrowed}.plan(s.Dir, s.Command)
	inv = newInvocation(s.Dir, p)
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
	// Two calls of a tool would write to one report, or read one variable in two ways.
	if len(inv.jobs) == 1 && (narrowed || len(p.testCalls()) == 1) {
		inv.askForReport(inv.jobs[0])
	}
	inv.Line = inv.spell(s.Command, req, narrowed)
	if narrowed && len(inv.Line) > maxLine {
		return nil, false
	}
	return inv, true
}

// Watch returns an invocation that only reads a run of the suite's command, which the caller starts
// as it is, so that nothing about it can be changed.
func (s Suite) Watch() *Invocation {
	inv := newInvocation(s.Dir, s.plan())
	inv.Line = s.Command
	return inv
}

func newInvocation(dir string, p *plan) *Invocation {
	var sources []testreport.Source
	calls := p.testCalls()
	for _, t := range tools() {
		if t.newFormat == nil {
			continue
		}
		own := call{dir: dir}
		if at := slices.IndexFunc(calls, func(c call) bool { return c.tool.name == t.name }); at >= 0 {
			own = calls[at]
		}
		sources = append(sources, testreport.Source{Runner: t.name, New: func(out *testreport.Collector) testreport.Format {
			return t.newFormat(out, own)
		}})
	}
	inv := &Invocation{plan: p, dir: dir, reader: testreport.NewReader(dir, sources...)}
	inv.reader.Launcher = inv.readLauncher
	if len(calls) > 0 && !slices.ContainsFunc(calls, func(c call) bool { return c.dir != calls[0].dir }) {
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
		if version := strings.IndexByte(heading[1:], '@'); version >= 0 && !strings.HasPrefix(heading, stepHeading) {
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

// wholeJobs returns a job for each call that runs tests where pawl can see them.
func wholeJobs(p *plan, req Request, scratch string) []*job {
	var jobs []*job
	for i, s := range p.steps {
		for n, c := range s.calls {
			if !c.runsTests() || c.hidden {
				continue
			}
			j := &job{call: c, args: c.arguments(), scratch: scratch, given: req.Env}
			if n == 0 {
				j.step = &p.steps[i]
			}
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// narrow returns a job for each step that holds any of the tests or units asked for.
func (s Suite) narrow(p *plan, req Request, scratch string) ([]*job, bool) {
	jobs := wholeJobs(p, req, scratch)
	isDeep := func(j *job) bool { return j.step == nil }
	if len(jobs) != len(p.testCalls()) || slices.ContainsFunc(jobs, isDeep) {
		return nil, false
	}
	wanted := slices.Clone(req.Tests)
	for _, unit := range req.Units {
		wanted = append(wanted, testreport.Case{Unit: unit})
	}
	for _, test := range wanted {
		path := filepath.Join(s.Dir, test.Unit)
		j := jobFor(jobs, path)
		if j == nil {
			return nil, false
		}
		if !fspath.Exists(path) {
			continue
		}
		j.root = s.Dir
		if unit := j.unitOf(test); test.Unit != "" && !slices.Contains(j.units, unit) {
			j.units = append(j.units, unit)
		}
		if test.ID.Name != "" {
			j.tests = append(j.tests, test)
		}
	}
	jobs = slices.DeleteFunc(jobs, func(j *job) bool { return len(j.units)+len(j.tests) == 0 })
	for _, j := range jobs {
		j.rewritten = true
		j.launch = withoutCoverage(j.launch)
		// Coverage that is measured around a script would be judged on a part of the tests.
		if j.tool.narrow == nil || j.launchedBy("c8 nyc") || !j.tool.narrow(j) {
			return nil, false
		}
	}
	return jobs, len(jobs) > 0
}

// jobFor returns the job that runs in the folder nearest above a path, or nil if two do.
func jobFor(jobs []*job, path string) *job {
	if len(jobs) == 1 {
		return jobs[0]
	}
	var nearest *job
	tied := false
	for _, j := range jobs {
		if fspath.Holds(j.dir, path) && (nearest == nil || len(j.dir) >= len(nearest.dir)) {
			nearest, tied = j, nearest != nil && nearest.dir == j.dir
		}
	}
	if tied {
		return nil
	}
	return nearest
}

// withoutCoverage drops c8 or nyc and their options from the words before a program.
func withoutCoverage(launch []word) []word {
	for at, w := range launch {
		if name := programName(w.text); name == "c8" || name == "nyc" {
			end := min(len(launch), at+launcherLength("", launch[at:]))
			return slices.Concat(launch[:at], launch[end:])
		}
	}
	return launch
}

func (j *job) limitFailures(req Request) {
	options := j.tool.keepGoing
	if req.FailFast {
		options = j.tool.failFast
	}
	if j.step == nil || !req.KeepGoing && !req.FailFast {
		return
	}
	if j.args.hasRole(roleBail) {
		j.drop(roleBail)
	}
	if j.canAdd() && !j.args.has("--") && !j.args.has(options...) {
		j.add(options...)
	}
}

func (inv *Invocation) askForReport(j *job) {
	if j.tool.report == nil || j.scratch == "" {
		return
	}
	inv.reader.Folder = relativePath(inv.dir, j.dir)
	j.tool.report(j)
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
		rewritten = rewritten || j.rewritten
	}
	if !rewritten {
		for _, j := range inv.jobs {
			if len(j.added) > 0 {
				return j.step.extend(spell(j.added))
			}
		}
		return command
	}
	var lines []string
	for i := range inv.plan.steps {
		s := &inv.plan.steps[i]
		at := slices.IndexFunc(inv.jobs, func(j *job) bool { return j.step == s })
		switch {
		case at >= 0:
			lines = append(lines, inv.spellJob(inv.jobs[at], req))
		case !s.onlyPrints() && !(narrowed && s.runsTests()):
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
	return len(inv.jobs) > 1 && len(req.Tests)+len(req.Units) > 0 && !req.FailFast && runtime.GOOS != "windows"
}

func (inv *Invocation) spellJob(j *job, req Request) string {
	line := j.step.wrap(j.line())
	if !inv.outlastsFailures(req) {
		return line
	}
	heading := proc.Quote("> " + stepHeading + relativePath(inv.dir, j.dir))
	return "{ echo " + heading + "; (" + line + ") || { failed=1; echo " + proc.Quote(stepFailed) + "; }; }"
}

// relativePath spells an absolute path from dir, with forward slashes.
func relativePath(dir, path string) string {
	rel, err := filepath.Rel(dir, path)
	if err != nil {
		rel = path
	}
	return filepath.ToSlash(rel)
}
