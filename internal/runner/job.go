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
