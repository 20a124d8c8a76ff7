package shortcut

import (
	"context"
	"path"
	"slices"

	"pawl/internal/snapshot"
	"pawl/internal/text"
)

// The search for shortcuts reads at most this many files, and none larger than this.
const (
	maxFiles    = 300
	maxFileSize = 1 << 20
)

// Turn is the work of one turn in one work tree.
type Turn struct {
	Start, Now *snapshot.Snapshot
	Changes    []snapshot.Change
	// Commands are those of the checks that the changes call for.
	Commands []Command
}

// Command is what a check runs, with its recipe, and its folder relative to the root.
type Command struct{ Dir, Text string }

// Shortcuts describes the turn's shortcuts, a clause for each kind.
func (t Turn) Shortcuts(ctx context.Context) []string {
	var edits []Edit
	for _, change := range t.Changes {
		if len(edits) == maxFiles || !Watched(change.Path) {
			continue
		}
		after, _ := read(ctx, t.Now, change.Path, change.To)
		before, known := read(ctx, t.Start, change.Path, change.From)
		if !known { // Nothing can be shown to have changed in it.
			before = after
		}
		edits = append(edits, Edit{
			Path: change.Path, BeforeID: string(change.From.Version), AfterID: string(change.To.Version),
			Before: Summarize(change.Path, before), After: Summarize(change.Path, after),
		})
	}
	found := Find(edits)
	if scripts := t.editedScripts(); len(scripts) > 0 {
		found = append(found, "edited "+text.List(scripts, mostNamed)+", which the test command runs")
	}
	return found
}

// read returns a file's content, which is empty where there is no file, and whether it is known.
func read(
	ctx context.Context, s *snapshot.Snapshot, path string, file snapshot.File,
) ([]byte, bool) {
	if !file.IsRegular() || file.Size > maxFileSize {
		return nil, !file.Exists()
	}
	content, err := s.Read(ctx, path, file)
	return content, err == nil && len(content) <= maxFileSize
}

// editedScripts returns the edited shell scripts that a check's command or recipe names.
func (t Turn) editedScripts() (edited []string) {
	var named []string
	for _, command := range t.Commands {
		for _, script := range Scripts(command.Text) {
			named = append(named, path.Join(command.Dir, script))
		}
	}
	for _, change := range t.Changes {
		if slices.Contains(named, change.Path) && change.From.Exists() && !change.ModeOnly() {
			edited = append(edited, change.Path)
		}
	}
	return edited
}
