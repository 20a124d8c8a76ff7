package cli

import (
	"pawl/internal/host"
	"pawl/internal/parallel"
	"pawl/internal/project"
)

// shown is a result that can word itself for people.
type shown interface{ Text() string }

// onRun does one thing to the repository's parallel run, and prints the result.
func onRun[T shown](a *app, do func(*parallel.Run) (T, error)) error {
	p, err := project.Here()
	if err != nil {
		return err
	}
	run, err := parallel.Open(p)
	if err != nil {
		return err
	}
	result, err := do(run)
	if err != nil {
		return err
	}
	return a.print(result, result.Text())
}

// steerRun is onRun for the orchestrator's commands, whose session is the one to hold from then on.
func steerRun[T shown](a *app, do func(*parallel.Run) (T, error)) error {
	return onRun(a, func(run *parallel.Run) (T, error) {
		result, err := do(run)
		if err == nil {
			run.Steer(host.ShellSession())
		}
		return result, err
	})
}
