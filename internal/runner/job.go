package runner

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"pawl/internal/fspath"
	"pawl/internal/testreport"
)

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
	// only holds [Request.Only], by those units.
	only map[string][]string
	// skip holds the names of [Request.Skip] for those units.
	skip []string
	// scratch is a folder for reports. It is empty when the line is for a person to type.
	scratch string
	given   []string // the request's variables
	root    string   // the suite's folder
	// sole says that a narrowed job will be asked for its report, as no other runs with it.
	sole bool

	added []word
	// last holds the words that must end the line, such as those after "--".
	last      []word
	rewritten bool
	// env holds NAME=value changes for the run.
	env []string
	// events makes the reader's Events, for a runner that will print them in place of text.
	events func(*testreport.Reader) testreport.Format
	// collect reads the runner's report files once the run has ended. See
	// [testreport.Reader.Replace].
	collect func(out *testreport.Collector)
}

// canAdd reports whether arguments can reach the call. They are handed through the project's own
// command where they can be. Otherwise its steps are spelled out, which is worth it only for
// unittest and a JavaScript package's own runner: no variable can ask those for a report.
func (j *job) canAdd() bool {
	return j.step != nil &&
		(j.rewritten || j.step.extend != nil || j.program() == "unittest" || isPackageProgram(j.dir, j.program()))
}

// add appends arguments. Unless the job is being narrowed, ask canAdd first.
func (j *job) add(args ...string) { j.added = append(j.added, literals(args)...) }

// drop removes the arguments that have any of the roles.
func (j *job) drop(roles ...role) {
	j.args, j.rewritten = j.args.without(roles...), true
}

// dropOptions removes the options that have any of the names.
func (j *job) dropOptions(names ...string) {
	j.args = slices.DeleteFunc(j.args, func(arg argument) bool {
		return slices.Contains(names, arg.name)
	})
	j.rewritten = true
}

// dropOperands removes the files and patterns that the project's command names, to make way for the
// units. It fails if they cannot be told from options' values, or if a unit lies outside them all.
func (j *job) dropOperands() bool {
	if slices.ContainsFunc(j.units, func(unit string) bool { return !j.names(unit) }) {
		return false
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

// wholeJobs returns a job for each call that runs tests where pawl can see them.
func wholeJobs(p *plan, req Request, scratch string) []*job {
	var jobs []*job
	for i, s := range p.steps {
		for n, c := range s.calls {
			if !c.runsTests() || c.hidden {
				continue
			}
			j := &job{
				call: c, args: c.arguments(), scratch: scratch, given: req.Env,
				only: map[string][]string{},
			}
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
		if !fspath.Exists(path) {
			continue
		}
		holding := jobsFor(jobs, path)
		if len(holding) == 0 || len(jobs) > 1 && test.Unit == "" {
			return nil, false
		}
		for _, j := range holding {
			j.root = s.Dir
			j.take(test)
			j.skip = append(j.skip, req.Skip[test.Unit]...)
			if names := req.Only[test.Unit]; len(names) > 0 {
				j.only[j.unitOf(test)] = names
			}
		}
	}
	jobs = slices.DeleteFunc(jobs, func(j *job) bool { return len(j.units)+len(j.tests) == 0 })
	for _, j := range jobs {
		j.rewritten, j.sole = true, len(jobs) == 1 && !req.NoReport
		if slices.Contains(j.units, ".") && len(j.tests) == 0 && !hasPackagesForUnits(j.tool.name) {
			j.units = nil // The unit is the call's own folder, so the call runs as it is.
			continue
		}
		j.launch = withoutCoverage(j.launch)
		// Coverage that is measured around a script would be judged on a part of the tests.
		if j.tool.narrow == nil || j.launchedBy("c8 nyc") || !j.tool.narrow(j) {
			return nil, false
		}
	}
	return jobs, len(jobs) > 0
}

// take adds a test to what the job runs, or just its unit if it has no name.
func (j *job) take(test testreport.Case) {
	if unit := j.unitOf(test); test.Unit != "" && !slices.Contains(j.units, unit) {
		j.units = append(j.units, unit)
	}
	if test.ID.Name != "" {
		j.tests = append(j.tests, test)
	}
}

// jobsFor returns the jobs that run the unit at a path, or none if that cannot be told.
func jobsFor(jobs []*job, path string) []*job {
	if len(jobs) == 1 {
		return jobs
	}
	// A folder in which calls run stands for those calls, unless it is a package to one of them.
	own := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return j.dir != path })
	isPackage := func(j *job) bool { return hasPackagesForUnits(j.tool.name) }
	if len(own) > 0 && !slices.ContainsFunc(own, isPackage) {
		return own
	}
	var holding []*job
	for _, j := range jobs {
		switch {
		case !fspath.Holds(j.dir, path) || !j.mayRun(path):
		case j.names(relativePath(j.dir, path)):
			holding = append(holding, j)
		case slices.ContainsFunc(j.args.operands(), j.isPattern):
			return nil
		}
	}
	// Two tools in one folder share out its files by settings that pawl does not read.
	differs := func(j *job) bool {
		return j.tool.name != holding[0].tool.name || j.dir != holding[0].dir
	}
	if slices.ContainsFunc(holding, differs) {
		return nil
	}
	return holding
}

// mayRun reports whether a path holds code in the tool's language, going by a file's name or by the
// files in a folder.
func (j *job) mayRun(path string) bool {
	all := languages()
	return slices.ContainsFunc(append(openFolder(path).files, path), func(file string) bool {
		l := all.owning(filepath.ToSlash(file))
		return l != nil && slices.Contains(j.tool.languages, l.name)
	})
}

// names reports whether the call's operands take in a unit. With none, it runs every unit.
func (j *job) names(unit string) bool {
	operands := j.args.operands()
	if j.tool.name == "go" {
		return j.namesGoPackage(operands, unit)
	}
	return len(operands) == 0 || slices.ContainsFunc(operands, func(operand string) bool {
		return namesUnit(operand, unit)
	})
}

// isPattern reports whether an operand is neither a path nor a glob, so the tool may match it
// anyhow.
func (j *job) isPattern(operand string) bool {
	return !strings.Contains(operand, "*") &&
		!fspath.Exists(j.path(strings.TrimSuffix(operand, "...")))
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
	if !req.FailFast && j.tool.stopsEarly != nil && !j.tool.stopsEarly(j.call) {
		return
	}
	if j.canAdd() && !j.args.has("--") && !j.args.has(options...) {
		j.add(options...)
	}
}
