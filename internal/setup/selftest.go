package setup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/host"
	"pawl/internal/host/install"
	"pawl/internal/ownership"
	"pawl/internal/project"
	"pawl/internal/store"
	"pawl/internal/text"
	"pawl/internal/workflow"
)

const trialTimeout = 20 * time.Second

// trial is a scratch project in which one gate must object.
type trial struct {
	gate, does string
	// settings are laid over the user's own, so they spell out all that the gate depends on.
	settings string
	sample   install.Sample
	prepare  func(ctx context.Context, dir string) error
	// word is in the gate's reason, and tells it from another gate's.
	word string
}

func trials(h *host.Host) []trial {
	const noTests = `"stopGate": {"enabled": false}`
	list := []trial{{
		gate: "test gate", does: "sends a failing turn back", word: "exit 3",
		settings: `"stopGate": {"enabled": true, "command": "exit 3", "checks": [], "ignore": [],
			"maxBlocks": 3, "timeoutMs": 10000, "onlyWhenDirty": false}`,
	}, {
		gate: "workflow gate", does: "keeps unfinished work going", word: "needs-human",
		settings: noTests,
		prepare: func(ctx context.Context, dir string) error {
			brief := workflow.Brief{Goal: "Test pawl", Graph: "quick"}
			_, _, err := workflow.Init(ctx, project.Find(dir, ""), "", brief, false)
			return err
		},
	}}
	if transcript := h.SampleTranscript(2000); transcript != nil {
		list = append(list, trial{
			gate: "handoff reminder", does: "speaks up in a full context", word: "handoff",
			settings: noTests + `, "handoff": {"contextBudget": {"warnAtTokens": 1000}}`,
			prepare:  writing(transcriptName, string(transcript)),
		})
	}
	return append(list, trial{
		gate: "ownership guard", does: "denies a write outside the boundary", word: "theirs.txt",
		sample: install.Sample{Write: "theirs.txt"},
		prepare: writing(ownership.ManifestPath,
			`{"workstreamId": "self-test", "write": ["mine/**"]}`),
	}, trial{
		gate: "command guard", does: "denies git push --force", word: "force",
		settings: `"commandGuard": {"enabled": true, "allow": []}`,
		sample:   install.Sample{Command: "git push --force"}, // only ever text for the guard
	})
}

const transcriptName = "transcript.jsonl"

func writing(name, content string) func(context.Context, string) error {
	return func(_ context.Context, dir string) error {
		return store.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
	}
}

// tryGates runs the installed commands as their host would, once for each gate.
func (in installation) tryGates(ctx context.Context) (findings []Finding) {
	for _, t := range trials(in.Site.Host) {
		own := reliable(install.OfKind(in.hooks, t.sample.Kind()))
		if len(own) == 0 {
			continue // faultAt says so.
		}
		finding := Finding{Level: OK, Text: "The " + t.gate + " " + t.does + "."}
		if err := t.run(ctx, in.Site, in.Site.Argv(ctx, own[0])); err != nil {
			finding = Finding{Fail, fmt.Sprintf("The %s did not fire: %v", t.gate, err), in.fix}
		}
		findings = append(findings, finding)
	}
	return findings
}

func (t trial) run(ctx context.Context, site install.Site, argv []string) error {
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	dir, err := os.MkdirTemp("", "pawl-self-test-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }() // The system clears its temp folder in time.
	t.sample.Session, t.sample.Dir = filepath.Base(dir), fspath.Resolve(dir)
	// Under Codex the hook's own folder is where the session began, and its turn is recorded there.
	defer project.Find(site.Project, "").ForgetSession(t.sample.Session)
	t.sample.Transcript = filepath.Join(dir, transcriptName)
	if err := t.makeProject(ctx, dir); err != nil {
		return fmt.Errorf("cannot make a scratch repository: %w", err)
	}

	payload, err := t.sample.Payload(site.Host)
	if err != nil {
		return err
	}
	var stdout, stderr bytes.Buffer
	// The command may look for pawl in the project. The payload leads pawl to the scratch folder.
	hook := scratchCommand(ctx, site.Project, argv...)
	hook.Stdin, hook.Stdout, hook.Stderr = bytes.NewReader(payload), &stdout, &stderr
	if err := hook.Run(); hook.ProcessState == nil {
		return err
	}
	reply := host.Reply{Stdout: stdout.Bytes(), Code: hook.ProcessState.ExitCode()}
	said := strings.TrimSpace(stdout.String() + stderr.String())
	switch {
	case ctx.Err() != nil:
		return errors.New("the hook gave no answer in " + text.Duration(trialTimeout))
	case install.Objects(reply) && strings.Contains(said, t.word):
		return nil
	case said == "":
		said = "nothing"
	}
	return fmt.Errorf("the hook exited %d and said %s", reply.Code, text.Clip(said, 200))
}

func (t trial) makeProject(ctx context.Context, dir string) error {
	if isInstalled("git") {
		gitInit := scratchCommand(ctx, dir, "git", "init", "--quiet", "--template=")
		if said, err := gitInit.CombinedOutput(); err != nil {
			return fmt.Errorf("git init: %s", cmp.Or(text.Line(string(said)), err.Error()))
		}
	}
	err := writing(".claude/pawl.json", "{"+t.settings+"}")(ctx, dir)
	if err != nil || t.prepare == nil {
		return err
	}
	return t.prepare(ctx, dir)
}

// scratchCommand runs in dir, without the variables that would point git or pawl at another project
// or switch a gate off.
func scratchCommand(ctx context.Context, dir string, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "ASTERWEAVE_") ||
			slices.Contains(install.ProjectVariables(), name)
	})
	return cmd
}
