package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// baseline names the program that a row is timed beside.
type baseline string

const (
	// emptyGo is the least that any hook written in Go can cost.
	emptyGo baseline = "empty Go program"
	// emptyNode is the least that a hook or command written for Node can cost.
	emptyNode baseline = "`node -e ''`"
	// gitStatus is the least that it costs to learn what changed.
	gitStatus baseline = "`git status`"
)

const fewestRounds, mostRounds = 5, 201

// trial is one pawl process and the answer that it must give.
type trial struct {
	args  []string
	stdin string
	// dir is where it runs, if not in the project's root.
	dir string
	// code is its exit code, and says is part of its output. If says is empty, so must the output be.
	code int
	says string
	// suiteRuns is how many times it runs the project's tests.
	suiteRuns int
	// reset, if set, puts things back before each round, off the clock.
	reset func()
}

// result holds medians, with times in milliseconds.
type result struct {
	ours, theirs, ratio float64
	memory              string
}

// measure alternates the trial with its baseline, so that both meet the same load.
func (s *stage) measure(t trial, against baseline, budget time.Duration) result {
	var r result
	// The traced run also warms the caches.
	s.perform(t, func(cmd *exec.Cmd) (code int) {
		code, r.memory = runWatchingMemory(cmd)
		return code
	})
	var ours, theirs, ratios []float64
	for began := time.Now(); len(ours) < fewestRounds || len(ours) < mostRounds && time.Since(began) < budget; {
		var a, b float64
		s.perform(t, timed(&a))
		if code, output := s.spawn(s.baselineCommand(against), t, timed(&b)); code != 0 {
			must(fmt.Errorf("%s exited %d: %s", against, code, output))
		}
		ours, theirs, ratios = append(ours, a), append(theirs, b), append(ratios, a/b)
	}
	r.ours, r.theirs, r.ratio = median(ours), median(theirs), median(ratios)
	return r
}

func (s *stage) baselineCommand(b baseline) []string {
	switch b {
	case emptyNode:
		return []string{"node", "-e", ""}
	case gitStatus:
		return []string{"git", "--no-optional-locks", "status", "--porcelain", "-uall"}
	default:
		return []string{s.bin("empty")}
	}
}

// runner runs a command to its end and gives the exit code.
type runner func(*exec.Cmd) int

func untimed(cmd *exec.Cmd) int {
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(err)
	}
	return cmd.ProcessState.ExitCode()
}

func timed(milliseconds *float64) runner {
	return func(cmd *exec.Cmd) int {
		began := time.Now()
		code := untimed(cmd)
		*milliseconds = time.Since(began).Seconds() * 1000
		return code
	}
}

// perform runs a trial once. A wrong answer fails the row: it would time the wrong work.
func (s *stage) perform(t trial, run runner) {
	if t.reset != nil {
		t.reset()
	}
	before := s.suiteRuns()
	code, output := s.spawn(append([]string{s.bin("pawl")}, t.args...), t, run)
	if code != t.code || !strings.Contains(output, t.says) || t.says == "" && output != "" {
		must(fmt.Errorf("want exit %d and %q, got exit %d and %.600q", t.code, t.says, code, output))
	}
	if runs := s.suiteRuns() - before; runs != t.suiteRuns {
		must(fmt.Errorf("the tests ran %d times, want %d", runs, t.suiteRuns))
	}
}

// spawn gives the process files, not pipes, so that no copying is on the clock.
func (s *stage) spawn(argv []string, t trial, run runner) (code int, output string) {
	stdin, stdout := s.scratchFile("stdin", t.stdin), s.scratchFile("stdout", "")
	defer func() { must(errors.Join(stdin.Close(), stdout.Close())) }()
	cmd := exec.CommandContext(s.ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = s.path(t.dir), s.env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stdout
	code = run(cmd)
	printed, err := os.ReadFile(stdout.Name())
	must(err)
	return code, string(printed)
}

func (s *stage) scratchFile(name, content string) *os.File {
	file, err := os.Create(s.beside(name))
	must(err)
	_, err = io.WriteString(file, content)
	must(err)
	_, err = file.Seek(0, io.SeekStart)
	must(err)
	return file
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}
