package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/journal"
	"pawl/internal/proc"
	"pawl/internal/scan"
)

// replay plays a clone's last commits, and then faults planted in it, to the test gate as turns.
// At each turn it also runs the whole suite, which gives the time to beat and the true verdict.
type replay struct {
	*lab
	clone, command  string
	commits, faults int
	seed            uint64

	turns int // how many have been played
	// limit is how long the suite may run before it counts as hanging.
	limit time.Duration
}

// outcome is what one turn cost and found, with the gate and with the whole suite.
type outcome struct {
	gate, suite           time.Duration
	blocked, failed, hung bool
}

func (r *replay) run() {
	defer r.prepare()()
	fmt.Println("| Turn | Gate | Suite | Gate's verdict | Suite's verdict | The gate's log |")
	fmt.Println("|---|--:|--:|---|---|---|")
	commits, faults := r.playCommits(), r.playFaults()
	wrong, missed := 0, 0
	for _, o := range commits {
		if o.blocked && !o.failed {
			wrong++
		}
	}
	for _, o := range faults {
		if !o.blocked {
			missed++
		}
	}
	fmt.Printf("\n%d commits: %s, %d blocked although the suite passed\n",
		len(commits), gain(commits), wrong)
	fmt.Printf("%d faults that the suite catches: %s, %d missed\n",
		len(faults), gain(faults), missed)
	if wrong+missed > 0 {
		must(errors.New("the gate and the suite disagreed"))
	}
}

// prepare makes sure that the clone holds nothing to lose, and gives pawl the command. It returns a
// function that puts the clone back.
func (r *replay) prepare() (restore func()) {
	var err error
	r.clone, err = filepath.Abs(r.clone)
	must(err)
	if r.command == "" {
		must(errors.New("-replay needs -command, such as -command 'pytest -q'"))
	}
	store := filepath.Join(r.git("rev-parse", "--path-format=absolute", "--git-common-dir"), "pawl")
	settings := r.settingsFile()
	if r.git("status", "--porcelain") != "" || fspath.Exists(store) || fspath.Exists(settings) {
		must(fmt.Errorf("%s has changes or pawl's files; replay a fresh clone", r.clone))
	}
	start := cmp.Or(r.git("branch", "--show-current"), r.git("rev-parse", "HEAD"))
	must(os.MkdirAll(filepath.Dir(settings), 0o755))
	r.configure(time.Hour / 2)
	return func() {
		r.git("checkout", "--quiet", "--force", start)
		must(errors.Join(os.Remove(settings), os.RemoveAll(store)))
	}
}

func (r *replay) settingsFile() string { return filepath.Join(r.clone, ".claude", "pawl.json") }

func (r *replay) configure(limit time.Duration) {
	const settings = `{"stopGate": {"command": %s, "timeoutMs": %d}}`
	data := fmt.Appendf(nil, settings, encode(r.command), limit.Milliseconds())
	must(os.WriteFile(r.settingsFile(), data, 0o644))
}

func (r *replay) playCommits() (outcomes []outcome) {
	count := fmt.Sprint("--max-count=", r.commits+1)
	commits := strings.Fields(r.git("rev-list", "--first-parent", "--reverse", count, "HEAD"))
	r.git("checkout", "--quiet", "--detach", commits[0])
	r.hook("SessionStart", `"source": "startup"`)
	r.checkAll()
	for _, commit := range commits[1:] {
		// The files change and HEAD stays, as when an agent edits them.
		edit := func() { r.git("read-tree", "--reset", "-u", commit) }
		outcomes = append(outcomes, r.turn(commit[:8], edit))
		r.git("reset", "--quiet", "--soft", commit)
	}
	return outcomes
}

// playFaults returns the outcomes of the faults that the suite caught.
func (r *replay) playFaults() (outcomes []outcome) {
	if r.runSuite(&outcome{}).failed {
		must(fmt.Errorf("%s fails at the last commit, so it cannot judge a fault", r.command))
	}
	r.configure(2 * r.limit) // Some faults hang, and each then costs the whole limit.
	r.checkAll()
	faults := r.possibleFaults()
	rand.New(rand.NewPCG(r.seed, 0)).Shuffle(len(faults), func(i, j int) {
		faults[i], faults[j] = faults[j], faults[i]
	})
	for _, f := range faults[:min(r.faults, len(faults))] {
		path := filepath.Join(r.clone, f.file)
		sound, err := os.ReadFile(path)
		must(err)
		lines := strings.Split(string(sound), "\n")
		lines[f.line] = strings.Replace(lines[f.line], f.old, f.new, 1)
		plant := func() { must(os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o644)) }
		if o := r.turn(fmt.Sprintf("%s:%d", f.file, f.line+1), plant); o.failed {
			outcomes = append(outcomes, o)
		}
		r.hook("UserPromptSubmit", `"prompt": "undo that"`)
		must(os.WriteFile(path, sound, 0o644))
		r.hook("Stop", `"stop_hook_active": false`)
	}
	return outcomes
}

// fault is a change to one line, which is counted from zero.
type fault struct {
	file, old, new string
	line           int
}

// possibleFaults lists the ways to turn one condition or result in the code under test around.
func (r *replay) possibleFaults() (faults []fault) {
	source := regexp.MustCompile(`\.(go|py|rs|rb|[cm]?[jt]sx?)$`)
	notUnderTest := regexp.MustCompile(`(?i)test|spec|example|bench|docs?/|\.d\.ts$`)
	decides := regexp.MustCompile(`^[\s}]*(else )?(if|elif|while|for|return)\b`)
	opposites := [][2]string{
		{" == ", " != "}, {" === ", " !== "}, {" < ", " >= "}, {" > ", " <= "}, {" && ", " || "},
		{" and ", " or "}, {" is None", " is not None"}, {" true", " false"}, {" True", " False"},
	}
	for file := range strings.SplitSeq(r.git("ls-files", "-z"), "\x00") {
		if !source.MatchString(file) || notUnderTest.MatchString(file) {
			continue
		}
		text, err := os.ReadFile(filepath.Join(r.clone, file))
		must(err)
		for n, line := range strings.Split(string(text), "\n") {
			for _, pair := range opposites {
				for i, old := range pair {
					if strings.Contains(line, old) && decides.MatchString(line) {
						faults = append(faults, fault{file, old, pair[1-i], n})
					}
				}
			}
		}
	}
	return faults
}

// turn makes an edit between a prompt and a stop. The gate and the suite take turns at going first,
// since the second finds the caches warm.
func (r *replay) turn(name string, edit func()) outcome {
	_, prompt := r.hook("UserPromptSubmit", `"prompt": "go on"`)
	edit()
	var o outcome
	if r.turns++; r.turns%2 == 0 {
		r.runSuite(&o)
	}
	o.blocked, o.gate = r.hook("Stop", `"stop_hook_active": false`)
	o.gate += prompt
	why := r.lastReason()
	if r.turns%2 == 1 {
		r.runSuite(&o)
	}
	if o.blocked {
		r.hook("Stop", `"stop_hook_active": true`)
	}
	words := map[bool][2]string{false: {"passed", "passed"}, true: {"blocked", "failed"}}
	fmt.Printf("| %s | %.2f s | %.2f s | %s | %s | %s |\n",
		name, o.gate.Seconds(), o.suite.Seconds(), words[o.blocked][0], words[o.failed][1], why)
	return o
}

// lastReason returns why the gate ran or spared the tests at its latest check.
func (r *replay) lastReason() string {
	out, err := r.pawl("", "log", "--json", "--kind", "passed,failed,spared,not-run", "--last", "1")
	must(err)
	var entries []journal.Entry
	if must(json.Unmarshal(out, &entries)); len(entries) == 0 {
		return ""
	}
	return strings.ReplaceAll(entries[0].Reason, "|", `\|`)
}

func (r *replay) runSuite(o *outcome) *outcome {
	ctx, cancel := context.WithTimeout(r.ctx, cmp.Or(r.limit, time.Hour))
	defer cancel()
	result := proc.Run(ctx, proc.Command{Line: r.command, Dir: r.clone, Env: []string{"CI=true"}})
	must(r.ctx.Err())
	o.suite, o.hung, o.failed = result.Took, result.TimedOut, result.Code != 0 || result.TimedOut
	if !o.failed {
		r.limit = max(r.limit, 10*time.Second+5*result.Took)
	}
	return o
}

// checkAll gives the gate a full run to build on, whether or not it passes.
func (r *replay) checkAll() { _, _ = r.pawl("", "check") }

// hook sends an event as Claude Code does, and reports whether pawl sent the agent back.
func (r *replay) hook(event, fields string) (blocked bool, took time.Duration) {
	const payload = `{"session_id": "replay", "cwd": %s, "hook_event_name": %q, %s}`
	began := time.Now()
	reply, err := r.pawl(fmt.Sprintf(payload, encode(r.clone), event, fields), "hook")
	var exit *exec.ExitError
	if errors.As(err, &exit) && exit.ExitCode() == 2 {
		return true, time.Since(began)
	}
	must(err)
	sendsBack := scan.Contains(string(reply), `"block"`, `"additionalContext"`)
	return sendsBack, time.Since(began)
}

func (r *replay) pawl(stdin string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(r.ctx, r.bin("pawl"), args...)
	cmd.Dir, cmd.Stdin = r.clone, strings.NewReader(stdin)
	cmd.Env = append(os.Environ(),
		"CI=true", "CLAUDE_PROJECT_DIR="+r.clone, "XDG_STATE_HOME="+r.dir)
	return cmd.Output()
}

// git outlives an interrupt, so that the clone is put back.
func (r *replay) git(args ...string) string {
	cmd := exec.CommandContext(context.WithoutCancel(r.ctx), "git", args...)
	cmd.Dir, cmd.Stderr = r.clone, os.Stderr
	out, err := cmd.Output()
	must(err)
	return strings.TrimSpace(string(out))
}

// gain compares the sums of the times. A suite that hung has no time to compare with.
func gain(outcomes []outcome) string {
	var gate, suite time.Duration
	for _, o := range outcomes {
		if !o.hung {
			gate, suite = gate+o.gate, suite+o.suite
		}
	}
	if gate == 0 {
		return "no times to compare"
	}
	return fmt.Sprintf("%.2f times less waiting", suite.Seconds()/gate.Seconds())
}
