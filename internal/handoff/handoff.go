// Package handoff carries work to the next conversation: it stores an agent's
// notes with the facts that pawl knows, judges whether they still hold, and
// says when it is time to write them.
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
	"pawl/internal/git"
	"pawl/internal/jsonfile"
	"pawl/internal/project"
	"pawl/internal/redact"
	"pawl/internal/text"
	"pawl/internal/workflow"
)

// The most bytes in a handoff's notes and in a task's name.
const (
	maxNotes = 256 << 10
	maxTask  = 512
)

// Handoff is an agent's notes, and how things stood when it wrote them.
type Handoff struct {
	Task      string    `json:"task"`
	WrittenAt time.Time `json:"writtenAt"`
	Branch    string    `json:"branch"`
	Head      string    `json:"head"`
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
	// Snapshot is nil without git.
	Snapshot *git.Snapshot `json:"snapshot,omitzero"`
}

// Write stores notes under a task, or under the branch if task is "", and returns the file's path.
func Write(ctx context.Context, p *project.Project, task string, notes io.Reader) (Handoff, string, error) {
	if len(task) > maxTask {
		return Handoff{}, "", fmt.Errorf("the task's name is over the limit of %d bytes", maxTask)
	}
	r := record{Dir: p.Dir, Handoff: Handoff{Task: taskName(p, task), Branch: branch(p), LastCheck: lastCheck(p)}}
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
		return "", fmt.Errorf("the notes are over the limit of %d KB: keep what the next step needs", maxNotes>>10)
	}
	notes := text.Clean(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(jsonfile.Text(data))))
	if strings.TrimSpace(notes) == "" {
		return "", errors.New("there are no notes on standard input")
	}
	return redact.String(notes), nil
}

func (r *record) noteContent(ctx context.Context, p *project.Project) error {
	content, err := p.Content(ctx)
	if errors.Is(err, project.ErrNoGit) {
		r.Fingerprint = p.Stamp()
		return nil
	} else if err != nil {
		return err
	}
	r.Snapshot, r.Head = &content.Snapshot, content.Snapshot.Head
	if r.Changed, err = changedSince(ctx, content, git.Snapshot{Head: r.Head}); err != nil {
		return err
	}
	r.Fingerprint, err = content.Fingerprint(ctx, nil)
	return err
}

func changedSince(ctx context.Context, content *project.Content, old git.Snapshot) ([]string, error) {
	changes, err := content.Since(ctx, old)
	return git.Paths(changes), err
}

func branch(p *project.Project) string {
	if p.Tree == nil {
		return ""
	}
	return p.Tree.Branch()
}

// taskName is fit to print, so that the name in a message finds the task again.
func taskName(p *project.Project, task string) string {
	return text.Line(redact.String(cmp.Or(strings.TrimSpace(task), branch(p), "default")))
}

func lastCheck(p *project.Project) string {
	last, found := check.Latest(p)
	if !found {
		return ""
	}
	return fmt.Sprintf("%s: %s at %s", last.Subject, last.Kind, last.Time.Format("2006-01-02 15:04 MST"))
}
