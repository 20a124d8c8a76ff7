// Package parallel runs a plan: workstreams that workers build side by side, each in a
// worktree of its own, with locks on shared code and checked merges.
//
// A [Run] has a method for each command. The orchestrator calls [Run.Set] and the person
// [Run.Approve]. A worker begins with [Run.Start] or [Run.Claim], asks for shared code
// with [Run.Request], and ends with [Run.Complete]. [Run.Merge] then lands its branch.
// Every answer, and every [Refusal], ends with the next [Step] for its reader.
//
// The whole run is one record under git's common directory, where every worktree sees it.
// It is changed under a lock that is held only briefly; slow work, such as setup and the
// checks, holds just the lock of the one worker. Any command may be killed and run again.
package parallel

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"

	"pawl/internal/glob"
	"pawl/internal/jsonfile"
	"pawl/internal/redact"
	"pawl/internal/text"
)

// These limit the size of a plan.
const (
	maxWorkstreams = 1000
	maxPatterns    = 10_000
	maxIDLength    = 64
)

// unset stands for a maxWorkers that the plan leaves to the settings.
const unset = math.MinInt

// Plan is what the orchestrator writes and the person approves.
type Plan struct {
	Goal        string       `json:"goal"`
	MaxWorkers  int          `json:"maxWorkers,omitzero"`
	Setup       string       `json:"setup,omitzero"`
	Shared      glob.Set     `json:"shared,omitempty"`
	Workstreams []Workstream `json:"workstreams"`
}

// Workstream is one worker's share of a plan.
type Workstream struct {
	ID     string   `json:"id"`
	Module string   `json:"module,omitzero"`
	Write  glob.Set `json:"write"`
	// Locks lists the shared paths that the workstream holds from its start.
	Locks     glob.Set `json:"locks,omitempty"`
	DependsOn []string `json:"dependsOn,omitempty"`
	Tasks     []string `json:"tasks,omitempty"`
}

// ReadPlan reads a plan as a person saved it, and checks each of its parts alone.
func ReadPlan(r io.Reader) (*Plan, error) {
	data, err := io.ReadAll(io.LimitReader(r, jsonfile.MaxSize+1))
	if err != nil {
		return nil, err
	}
	plan := Plan{MaxWorkers: unset}
	problems, err := jsonfile.Decode(data, &plan)
	if err != nil {
		return nil, err
	}
	// Leaving out a misspelt "dependsOn" or "shared" would run another plan than was meant.
	if len(problems) > 0 {
		return nil, errors.New(problems[0].String())
	}
	return &plan, plan.checkParts()
}

func (p *Plan) checkParts() error {
	switch {
	case strings.TrimSpace(p.Goal) == "":
		return errors.New(`"goal" is missing`)
	case p.MaxWorkers < 1 && p.MaxWorkers != unset:
		return errors.New(`"maxWorkers" must be 1 or more`)
	case redact.String(p.Setup) != p.Setup:
		// The command must be stored as it is to run, so it cannot be masked as prose is.
		return fmt.Errorf(`"setup" holds a secret, and a plan is stored under .git. Read it from `+
			`a variable, as ${NAME}, or from a file: %s`, text.Line(redact.String(p.Setup)))
	case len(p.Workstreams) == 0:
		return errors.New(`"workstreams" is missing or empty`)
	case len(p.Workstreams) > maxWorkstreams:
		return fmt.Errorf("a plan may have at most %d workstreams", maxWorkstreams)
	}
	if err := checkPatterns(p.Shared); err != nil {
		return fmt.Errorf(`"shared": %w`, err)
	}
	patterns, seen := len(p.Shared.Forms()), map[string]bool{}
	for i, w := range p.Workstreams {
		if err := checkID(w.ID); err != nil {
			return fmt.Errorf("workstream %d: %w", i+1, err)
		}
		// Ids name branches and folders, which some systems compare without case.
		if seen[strings.ToLower(w.ID)] {
			return fmt.Errorf("two workstreams have the id %s", w.ID)
		}
		seen[strings.ToLower(w.ID)] = true
		if len(w.Write) == 0 {
			return fmt.Errorf(`workstream %s: "write" is missing or empty`, w.ID)
		}
		if err := checkPatterns(slices.Concat(w.Write, w.Locks)); err != nil {
			return fmt.Errorf("workstream %s: %w", w.ID, err)
		}
		for _, path := range w.Locks {
			if !p.Shared.Covers(path) {
				return fmt.Errorf(`workstream %s: the lock %q is not within "shared"`, w.ID, path)
			}
		}
		if patterns += len(w.Write.Forms()) + len(w.Locks.Forms()); patterns > maxPatterns {
			return fmt.Errorf("a plan may have at most %d patterns, counting each alternative in "+
				"braces", maxPatterns)
		}
	}
	return nil
}

// redact masks the secrets in a plan's prose, which is stored and shown to every worker.
func (p *Plan) redact() {
	p.Goal = redact.String(p.Goal)
	for _, w := range p.Workstreams {
		for i, task := range w.Tasks {
			w.Tasks[i] = redact.String(task)
		}
	}
}

// checkID accepts only what is safe as it stands in a path, a branch name and a shell command.
func checkID(id string) error {
	if id == "" {
		return errors.New(`"id" is missing`)
	}
	safe := len(id) <= maxIDLength && !strings.Contains(id, "..") &&
		!strings.HasSuffix(id, ".") && !strings.HasSuffix(id, ".lock")
	for i, c := range id {
		plain := unicode.IsLetter(c) || unicode.IsDigit(c)
		safe = safe && (plain || i > 0 && strings.ContainsRune("-_.", c))
	}
	if !safe {
		return fmt.Errorf(`the id %q cannot name a branch: `+
			`use up to %d letters and digits, with "-", "_" or "." between them`,
			text.Clip(id, 2*maxIDLength), maxIDLength)
	}
	return nil
}

func checkPatterns(patterns glob.Set) error {
	for _, pattern := range patterns {
		err := glob.Validate(pattern)
		if err == nil && strings.ContainsFunc(pattern, unicode.IsControl) {
			err = errors.New(`it holds a control character (write "/" between folders)`)
		}
		if err == nil && isAbsolute(strings.ReplaceAll(strings.TrimSpace(pattern), `\`, "/")) {
			err = errors.New("it must be relative to the top of the work tree")
		}
		if err != nil {
			return fmt.Errorf("the pattern %q cannot be used: %w", text.Clip(pattern, 100), err)
		}
	}
	return nil
}

func isAbsolute(pattern string) bool {
	first, _, _ := strings.Cut(pattern, "/")
	return first == "" || first == "~" || len(first) == 2 && first[1] == ':'
}

// workstream returns the workstream with that id, or nil. A nil plan has none.
func (p *Plan) workstream(id string) *Workstream {
	if p == nil || p.index(id) < 0 {
		return nil
	}
	return &p.Workstreams[p.index(id)]
}

// index returns the place of a workstream in the plan, or -1.
func (p *Plan) index(id string) int {
	return slices.IndexFunc(p.Workstreams, func(w Workstream) bool { return w.ID == id })
}
