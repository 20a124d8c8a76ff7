// Package handoff carries work to the next conversation.
//
// A [Handoff] is an agent's notes, stored with the facts that pawl knew when they were written.
// [Resume] sets one against the project as it is now, and gives a [Verdict] on how far it can still
// be relied on. A [Reminder] says when the context is so full that it is time to write one, and
// a [Conversation] tells which session a new one has taken over from.
package handoff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"pawl/internal/check"
	"pawl/internal/host"
	"pawl/internal/jsonfile"
	"pawl/internal/project"
	"pawl/internal/redact"
	"pawl/internal/text"
	"pawl/internal/workflow"
)

// A handoff's notes have at most maxNotes bytes, and a task's name at most maxTask.
const (
	maxNotes = 256 << 10
	maxTask  = 512
)

// Handoff is an agent's notes, and how things stood when it wrote them.
type Handoff struct {
	Task      string    `json:"task"`
	WrittenAt time.Time `json:"writtenAt"`
	// Session is the session that wrote it, if the host told the command.
	Session string `json:"session,omitzero"`
	Branch  string `json:"branch"`
	Head    string `json:"head"`
	// Changed lists the files that differed from Head.
	Changed     []string `json:"changed"`
	Workflow    string   `json:"workflow"`
	LastCheck   string   `json:"lastCheck"`
	Fingerprint string   `json:"fingerprint"`
	Notes       string   `json:"notes"`
}

// record is a handoff as it is stored.
type record struct {
	Handoff
	// Dir is the project that it was written in.
	Dir string `json:"dir"`
	// KnownBranches lists the branches that already held Head. Any other that holds it later was
	// made since, as by `git switch -c`, to go on with this work.
	KnownBranches []string `json:"knownBranches,omitzero"`
	// V1Snapshot is the snapshot as the first release packed it. Later ones store only its id.
	V1Snapshot string `json:"snapshot,omitzero"`
}

// Write stores notes under a task, or under the branch if task is "", and returns the file's path.
func Write(
	ctx context.Context, p *project.Project, task string, notes io.Reader,
) (Handoff, string, error) {
	if len(task) > maxTask {
		return Handoff{}, "", fmt.Errorf("the task's name is over the limit of %d bytes", maxTask)
	}
	r := record{Dir: p.Dir, Handoff: Handoff{
		Task: taskName(p, task), Session: host.ShellSession(),
		Branch: branch(p), LastCheck: lastCheck(p),
	}}
	var err error
	if r.Notes, err = readNotes(notes); err != nil {
		return Handoff{}, "", err
	}
	if s, err := workflow.Load(p); err == nil && s.Unfinished() {
		r.Workflow = redact.String(s.Summary())
	}
	if err := r.noteContent(ctx, p); err != nil {
		return Handoff{}, "", err
	}
	if r.Head != "" {
		// Without the list, the handoff is offered on any branch that holds its commit.
		branches, _ := p.Tree.Run(ctx,
			"for-each-ref", "--contains", r.Head, "--format=%(refname:lstrip=2)", "refs/heads")
		r.KnownBranches = strings.Fields(branches)
	}
	r.WrittenAt = time.Now().UTC()
	path, err := save(ctx, p, &r)
	return r.Handoff, path, err
}

func readNotes(in io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxNotes+1))
	if err != nil {
		return "", fmt.Errorf("reading the notes: %w", err)
	}
	if len(data) > maxNotes {
		return "", fmt.Errorf(
			"the notes are over the limit of %d KB: keep what the next step needs", maxNotes>>10)
	}
	newlines := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	notes := text.Clean(newlines.Replace(string(jsonfile.Text(data))))
	if strings.TrimSpace(notes) == "" {
		return "", errors.New("there are no notes on standard input")
	}
	return redact.String(notes), nil
}

func branch(p *project.Project) string {
	if p.Tree == nil {
		return ""
	}
	return p.Tree.Branch()
}

// taskName returns the name that a task is stored under. It is fit to print, so that a name
// copied from a message finds the task again.
func taskName(p *project.Project, task string) string {
	return text.Line(redact.String(cmp.Or(strings.TrimSpace(task), branch(p), "default")))
}

func lastCheck(p *project.Project) string {
	last, found := check.Latest(p)
	if !found {
		return ""
	}
	at := last.Time.Format("2006-01-02 15:04 MST")
	return fmt.Sprintf("%s: %s at %s", last.Subject, last.Kind, at)
}
