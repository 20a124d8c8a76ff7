package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/host"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/snapshot"
	"pawl/internal/text"
	"pawl/internal/undo"
)

// maxUndoLines is how many files of one kind an undo names for people. JSON has them all.
const maxUndoLines = 40

func undoCommand(a *app) *cobra.Command {
	var request undo.Request
	var list, dryRun, empty bool
	cmd := &cobra.Command{
		Use:   "undo [POINT]",
		Short: "Put back the files that the last turn changed",
		Long: `Puts back the files that the last turn changed, however it wrote them: contents,
modes and links, and small ignored files such as .env. Run again, it goes a turn
further back. Given a POINT from --list, it goes back to before that turn.

A file that has changed again since is left, and named. HEAD, the index and the
branches never move. It exits 1 if it left any file.`,
		Example: `  pawl undo --dry-run      # see what the last turn changed
  pawl undo                # put it all back
  pawl undo --path .env    # or just one file
  pawl undo --redo         # take the undo back`,
		Args: cobra.MaximumNArgs(1),
		RunE: withProject(func(cmd *cobra.Command, p *project.Project, args []string) error {
			if len(args) > 0 && (list || empty || request.Redo) {
				return usagef("--list, --empty and --redo take no POINT")
			}
			request.Point, request.Session = strings.Join(args, ""), host.ShellSession()
			for i, path := range request.Paths {
				var err error
				if request.Paths[i], err = filepath.Abs(path); err != nil || path == "" {
					return usagef("--path needs a file or a folder")
				}
			}
			switch {
			case list:
				points := undo.Points(cmd.Context(), p)
				return a.print(points, a.pointLines(points))
			case empty:
				return a.emptyKept(p)
			}
			return a.undo(cmd.Context(), p, request, dryRun)
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&list, "list", false, "show the points to go back to")
	flags.StringArrayVar(&request.Paths, "path", nil, "only this file or folder; can be repeated")
	flags.BoolVar(&request.Lost, "lost", false, "only the older files that the turn destroyed")
	flags.BoolVar(&dryRun, "dry-run", false, "only say what would be put back")
	flags.BoolVar(&request.Redo, "redo", false, "take back the last undo")
	flags.BoolVar(&request.Force, "force", false, "also put back files that have changed since")
	flags.BoolVar(&empty, "empty", false, "delete the copies that pawl keeps, for all projects")
	cmd.MarkFlagsMutuallyExclusive("list", "empty", "redo", "lost")
	for _, flag := range []string{"path", "dry-run", "force"} {
		cmd.MarkFlagsMutuallyExclusive("list", "empty", flag)
	}
	cmd.MarkFlagsMutuallyExclusive("path", "lost")
	return cmd
}

func (a *app) undo(
	ctx context.Context, p *project.Project, request undo.Request, dryRun bool,
) error {
	run := undo.Run
	if dryRun {
		run = undo.Prepare
	}
	plan, err := run(ctx, p, request)
	if errors.Is(err, undo.ErrNothing) || errors.Is(err, undo.ErrNoPoint) {
		if p.Tree == nil {
			err = fmt.Errorf("%w (outside git, only files that the guard saved can be)", err)
		}
		return fmt.Errorf("%w. To see what can be: %s undo --list", err, proc.Self())
	} else if plan == nil {
		return err
	}
	reply := struct {
		*undo.Plan `json:",inline"`
		DryRun     bool `json:"dryRun"`
	}{plan, dryRun}
	if printErr := a.print(reply, undoText(plan, request, dryRun)); printErr != nil {
		return printErr
	}
	if err != nil {
		return fmt.Errorf("the undo could not be recorded, so run it again to finish it: %w", err)
	}
	if len(plan.Left) > 0 && !dryRun {
		return exitError(exitFailed)
	}
	return nil
}

func undoText(plan *undo.Plan, request undo.Request, dryRun bool) string {
	lines := []string{undoHeadline(plan, request, dryRun)}
	add := func(verb string, items []string) {
		if more := len(items) - maxUndoLines; more > 0 {
			items = append(slices.Clone(items[:maxUndoLines]), fmt.Sprintf("and %d more", more))
		}
		for _, item := range items {
			lines = append(lines, inset+padded(verb, 10)+text.Line(item))
		}
	}
	var left []string
	for _, l := range plan.Left {
		left = append(left, l.Path+": "+whyLeft(l))
	}
	if dryRun {
		add("restore", plan.Restored)
		add("remove", plan.Removed)
		add("leave", left)
	} else {
		add("restored", plan.Restored)
		add("removed", plan.Removed)
		add("left", left)
	}
	return strings.Join(append(lines, undoNotes(plan, request, dryRun)...), "\n")
}

func undoHeadline(plan *undo.Plan, request undo.Request, dryRun bool) string {
	what := "Back to before turn " + plan.Point
	if request.Redo {
		what = "Back to before the last undo"
	} else if strings.Contains(plan.Point, ".") {
		what = "Back to what was saved as " + plan.Point
	}
	if plan.Label != "" {
		what += " (" + text.Line(plan.Label) + ")"
	}
	switch {
	case len(plan.Restored)+len(plan.Removed)+len(plan.Left) == 0:
		return what + ": no file needs changing."
	case dryRun:
		return what + ", as a dry run:"
	}
	return what + ":"
}

func whyLeft(l undo.Left) string {
	switch l.Reason {
	case undo.ChangedSince:
		return "it has changed again since"
	case undo.WrittenByOther:
		return "another session wrote it too"
	case undo.OnlyCopy:
		return "it seems to have been moved here, and may be the only copy"
	case undo.NotKept:
		return "pawl has no copy of what was there"
	case undo.CannotSave:
		return "what is there now is too much to save first"
	case undo.NotAFile:
		return "it is a repository or a whole folder that pawl does not keep"
	}
	return l.Error
}

// undoNotes says what else the person should know, and what they can do next.
func undoNotes(plan *undo.Plan, request undo.Request, dryRun bool) (notes []string) {
	if plan.Unfinished {
		notes = append(notes, "No stop was seen for the turn, so later edits may be among these.")
	}
	if plan.HeadMoved {
		notes = append(notes, "The turn made commits or moved HEAD. Those stay, so the files that "+
			"are put back show as uncommitted changes. "+headWas(plan.HeadWas))
	}
	again := proc.Self() + " undo " + plan.Point
	if request.Redo {
		again = proc.Self() + " undo --redo"
	}
	if request.Lost {
		again += " --lost"
	}
	for _, path := range request.Paths {
		again += " --path " + text.Line(proc.Quote(path))
	}
	has := func(reasons ...undo.Reason) bool {
		return slices.ContainsFunc(plan.Left, func(l undo.Left) bool {
			return slices.Contains(reasons, l.Reason)
		})
	}
	switch {
	case has(undo.Failed):
		notes = append(notes, "Once the cause is mended, to finish: "+again)
	case has(undo.ChangedSince, undo.WrittenByOther):
		notes = append(notes, "To put back the changed files too: "+again+" --force")
	}
	if !dryRun && !request.Redo && len(plan.Restored)+len(plan.Removed) > 0 {
		notes = append(notes, "To take this back: "+proc.Self()+" undo --redo")
	}
	return notes
}

func headWas(commit string) string {
	if commit == "" {
		return "There was no commit before."
	}
	return "HEAD was " + commit[:min(len(commit), 12)] + "."
}

func (a *app) pointLines(points []undo.Point) string {
	if len(points) == 0 {
		return "No turn has changed a file here yet."
	}
	var lines []string
	for _, point := range points {
		about := text.Ago(point.At)
		switch {
		case point.Saved:
			about += ", saved before"
		case point.Undone:
			about += ", undone"
		case point.Open:
			about += ", not ended"
		}
		if point.Label != "" {
			about += ": " + text.Line(point.Label)
		}
		lines = append(lines, a.paint(bold, padded(point.Name, 6))+about,
			padded("", 6)+a.paint(faint, text.List(point.Files, 3)))
	}
	return strings.Join(append(lines, "To go back to before one: "+proc.Self()+" undo POINT"), "\n")
}

// keptCopies is how much pawl keeps for undo, for all of the user's projects.
type keptCopies struct {
	Enabled    bool   `json:"enabled"`
	Folder     string `json:"folder"`
	Bytes      int64  `json:"bytes"`
	LimitBytes int64  `json:"limitBytes"`
}

func keptCopiesOf(p *project.Project) keptCopies {
	kept := p.Snapshots().Kept
	return keptCopies{!kept.Off, kept.Dir, kept.Size(), snapshot.KeptBytes}
}

func (k keptCopies) String() string {
	size := text.Size(k.Bytes) + " kept for undo"
	if !k.Enabled {
		return size + ", which is off (undo.enabled)"
	}
	return size + ", of at most " + text.Size(k.LimitBytes)
}

func (a *app) emptyKept(p *project.Project) error {
	was := keptCopiesOf(p)
	if err := errors.Join(p.Snapshots().Kept.Empty(), undo.Forget(p)); err != nil {
		return err
	}
	return a.print(keptCopiesOf(p), fmt.Sprintf("Deleted %s of copies from %s.",
		text.Size(was.Bytes), text.Line(was.Folder)))
}
