package ownership

import (
	"fmt"
	"path/filepath"
	"strings"

	"pawl/internal/proc"
	"pawl/internal/text"
)

// maxShownPath keeps an absurd path from pushing the way out off the end of a message.
const maxShownPath = 500

const denialStart = "WRITE DENIED: worker "

// Why gives the ruling's reason as a sentence.
func (r Ruling) Why() string {
	switch r.Reason {
	case Foreign:
		return "Path is owned by another workstream."
	case SharedCode:
		return "Shared code needs a Shared Change Request."
	case Stash:
		return "All worktrees share the stash, so another worker's changes could land here."
	case Protected:
		return "No boundary includes the manifest or git's own files."
	case OutsideTree:
		return "Path is outside this workstream's approved write boundary: " +
			"it is not in the worker's worktree."
	case OtherWorktree:
		return "Path is outside this workstream's approved write boundary: " +
			"it is in another of the repository's work trees."
	default:
		return "Path is outside this workstream's approved write boundary."
	}
}

// Denial tells the agent why a write was refused, and what to do instead.
func (b *Boundary) Denial(r Ruling) string {
	path := shownPath(r.Path)
	lines := []string{denialStart + b.Name() + " may not write " + path + ". " + r.Why()}
	if r.Owner != "" {
		lines[0] += " Its owner is " + text.Line(r.Owner) + "."
	}
	switch {
	case r.Reason == Stash:
		lines = append(lines, "To set work aside, commit it:", "  git add -A && git commit -m WIP")
	case b.Plan == nil:
		lines = append(lines, b.paths(),
			"The boundary is set in "+text.Line(filepath.Join(b.Root, ManifestPath))+
				". Only the orchestrator or the person changes it: tell them what you need.")
	case b.Plan.Dropped:
		lines = append(lines, "This workstream was dropped from the plan. Stop and report. See:",
			"  "+proc.Self()+" plan status")
	case r.Requested:
		lines = append(lines, "Your `"+proc.Self()+" lock request` for it is not decided yet. "+
			"Go on with your other tasks. When none is left:", "  "+proc.Self()+" lock wait")
	case r.Reason == SharedCode:
		lines = append(lines,
			"Ask the orchestrator for a lock, and go on with your other tasks meanwhile:",
			"  "+proc.Self()+" lock request --path "+proc.Quote(path)+` --reason "..."`)
	case r.Reason == Foreign || r.Reason == Unowned:
		pawl := proc.Self()
		lines = append(lines, b.paths(),
			"To undo a change already made there, run `"+pawl+" audit --revert`. "+
				"If your tasks cannot be done without this path, commit and hand them back:",
			"  "+pawl+" worker complete "+b.Worker+` ownership-conflict --summary "..."`)
	default:
		lines = append(lines, b.paths(), "Write below "+text.Line(b.Root)+" instead.")
	}
	return strings.Join(lines, "\n")
}

// OutdatedGrant tells a lock's holder that its copy of a file is behind the plan's branch.
func (b *Boundary) OutdatedGrant(path string) string {
	return fmt.Sprintf("Worker %s holds the lock on %s, which has changed on %s since its base. "+
		"To avoid a conflict, commit and run: git merge %s",
		b.Name(), shownPath(path), text.Line(b.Plan.Branch), proc.Quote(text.Line(b.Plan.Branch)))
}

// UnclaimedDenial tells the worker agent that it has no boundary yet.
func UnclaimedDenial(path string) string {
	return fmt.Sprintf("WRITE DENIED: a worker may write nothing, %s included, until it has "+
		"claimed the workstream named in its prompt. "+
		"Run this by itself:\n  %s worker claim ID", shownPath(path), proc.Self())
}

// IsolationDenial tells a subagent with a worktree of its own where to write instead.
func IsolationDenial(path, instead string) string {
	return fmt.Sprintf("WRITE DENIED: %s is in the main checkout, and this subagent has a "+
		"worktree of its own. Make the change in:\n  %s", shownPath(path), shownPath(instead))
}

func shownPath(path string) string { return text.Line(text.Clip(path, maxShownPath)) }

// DeniedWorker returns the planned worker that a logged denial is about, or "".
func DeniedWorker(denial string) string {
	rest, isDenial := strings.CutPrefix(denial, denialStart)
	if id, _, _ := strings.Cut(rest, " "); isDenial {
		return id
	}
	return ""
}

// Name is the worker's name, safe to show.
func (b *Boundary) Name() string { return text.Line(text.Clip(b.Worker, 100)) }

func (b *Boundary) paths() string {
	if len(b.Write) == 0 {
		return "This worker owns no paths."
	}
	return "This worker owns " + text.Clip(text.List(b.Write, 6), 600) + "."
}
