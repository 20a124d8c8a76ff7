package parallel

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/generated"
	"pawl/internal/git"
	"pawl/internal/installed"
	"pawl/internal/proc"
	"pawl/internal/redact"
	"pawl/internal/store"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

// maxSetupOutput is how much of a failed setup's output is shown.
const maxSetupOutput = 3000

// setupHistory is what pawl saw of the setups in one worktree. It lies beside the
// worktree's git files, and so outlasts the worker's stay there.
type setupHistory struct {
	// Base is the commit of the plan's branch that the last successful setup had.
	Base string `json:"base"`
	// Found lists the untracked entries that were there before the first setup.
	Found []string `json:"found"`
	// Made gives the signature of each entry that setup made, as it left it.
	Made map[string]string `json:"made"`
}

func setupHistoryPath(tree *git.Tree) string { return filepath.Join(tree.GitDir, "pawl-setup") }

// setUp runs the plan's setup in a worker's worktree, if it has not run there yet or the
// plan's branch has since brought a change to what it reads. It records what is untracked
// because of setup, or was there from the start, so that the audit does not blame the worker.
func (r *Run) setUp(ctx context.Context, s *state, w *worker, tree *git.Tree) error {
	setup := s.Plan.Setup
	base, err := tree.Run(ctx, "merge-base", git.BranchRef(s.Branch), "HEAD")
	if err != nil {
		return err
	}
	history, historyErr := store.Cached[setupHistory](setupHistoryPath(tree))
	if w.Used && w.Setup == setup && len(setupInputs(ctx, tree, setup, history.Base, base)) == 0 {
		return nil
	}
	var own []string
	if w.Used {
		if own, err = untrackedEntries(ctx, tree, "--exclude-standard"); err != nil {
			return err
		}
	}
	before, err := untrackedEntries(ctx, tree)
	if err != nil {
		return err
	}
	if historyErr != nil {
		history.Found = before
	}
	// What an earlier setup made, and nobody has changed, is still setup's.
	before = slices.DeleteFunc(slices.Clone(before), func(entry string) bool {
		made, ok := history.Made[entry]
		return ok && made == signature(tree, entry)
	})
	failure := runSetup(ctx, tree, setup)
	if failure == nil {
		history.Base = base
	}
	if err := history.save(ctx, tree, before); err != nil {
		return err
	}
	left, err := untrackedEntries(ctx, tree, "--exclude-standard")
	if err != nil {
		return err
	}
	left = slices.DeleteFunc(left, func(entry string) bool { return slices.Contains(own, entry) })
	_, err = r.updateWorker(w.ID, func(_ *state, w *worker) {
		w.Installed = union(w.Installed, left)
		if failure == nil {
			w.Setup = setup
		}
	})
	if err == nil && failure != nil {
		return s.retry(w.ID, "Setup failed in the worktree of %s. Mend the cause first.", w.ID).
			with(failure.Error())
	}
	return err
}

// save takes every untracked entry but the others for setup's, and stores the history.
func (h *setupHistory) save(ctx context.Context, tree *git.Tree, others []string) error {
	entries, err := untrackedEntries(ctx, tree)
	if err != nil {
		return err
	}
	h.Made = map[string]string{}
	for _, entry := range entries {
		if !slices.Contains(others, entry) {
			h.Made[entry] = signature(tree, entry)
		}
	}
	return store.Cache(setupHistoryPath(tree), h)
}

// signature changes when a file at or below an entry does, packages and caches aside.
func signature(tree *git.Tree, entry string) string {
	isTools := func(folder string) bool {
		kind := generated.KindOf(path.Base(folder))
		return kind == generated.Dependencies || kind == generated.Cache
	}
	var seen []string
	err := walkFiles(tree, entry, isTools, func(file string, info fs.FileInfo) {
		seen = append(seen, fmt.Sprint(file, " ", info.Size(), info.ModTime().UnixNano()))
	})
	return store.Name(append(seen, fmt.Sprint(err))...)
}

// runSetup runs a setup command, which may be empty. Its error holds the output.
func runSetup(ctx context.Context, tree *git.Tree, setup string) error {
	if setup == "" {
		return nil
	}
	output := testreport.NewReader(tree.Root)
	result := proc.Run(ctx, proc.Command{Line: setup, Dir: tree.Root, Output: output})
	if result.Code == 0 {
		return nil
	}
	return errors.New(redact.String(fmt.Sprintf("`%s` ended with exit %d.\n%s",
		text.Line(setup), result.Code, output.Report().Digest(maxSetupOutput))))
}

// setupInputs lists the files that differ between two commits and that setup may read:
// manifests, lockfiles, and any that its command names.
func setupInputs(ctx context.Context, tree *git.Tree, setup, from, to string) []string {
	if from == "" || from == to {
		return nil
	}
	changed, _ := tree.Differing(ctx, from, to) // If git fails, there is no finding.
	return slices.DeleteFunc(changed, func(file string) bool {
		return !installed.IsManifest(file) && !strings.Contains(setup, file)
	})
}

// setupReminder says so if a merge has left the person's checkout in need of setup. pawl
// does not run it there, since the command was approved for fresh worktrees.
func setupReminder(ctx context.Context, checkout *git.Tree, setup, merge string) []string {
	inputs := setupInputs(ctx, checkout, setup, merge+"^", merge)
	if len(inputs) == 0 {
		return nil
	}
	said := "The merge changed " + text.List(inputs, 5) + ", so your own checkout needs "
	if setup == "" {
		return []string{said + "its dependencies installed again."}
	}
	return []string{said + "setup again:\n" + redact.String(setup)}
}
