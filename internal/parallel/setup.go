package parallel

import (
	"context"
	"slices"

	"pawl/internal/digest"
	"pawl/internal/git"
	"pawl/internal/proc"
	"pawl/internal/redact"
	"pawl/internal/text"
)

const maxSetupOutput = 3000

// setUp runs the plan's setup, and records what is untracked because of it or
// was there from the start, so that the audit does not blame the worker.
func (r *Run) setUp(ctx context.Context, tree *git.Tree, w *worker, setup string) error {
	untracked := func() ([]string, error) {
		return tree.List(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
	}
	var own []string
	if w.Used {
		var err error
		if own, err = untracked(); err != nil {
			return err
		}
	}
	var result proc.Result
	output := digest.New(tree.Root)
	if setup != "" {
		result = proc.Run(ctx, proc.Command{Line: setup, Dir: tree.Root, Output: output})
	}
	left, err := untracked()
	if err != nil {
		return err
	}
	_, err = r.updateWorker(w.ID, func(_ *state, w *worker) {
		w.Installed = append(w.Installed, slices.DeleteFunc(left, func(path string) bool { return slices.Contains(own, path) })...)
		if result.Code == 0 {
			w.Setup = setup
		}
	})
	if err == nil && result.Code != 0 {
		return refuse("worker start "+w.ID, "Setup failed in the worktree of %s: `%s` ended with exit %d. Fix the cause and try again.",
			w.ID, text.Line(redact.String(setup)), result.Code).with(redact.String(output.Result().Text(maxSetupOutput)))
	}
	return err
}
