package report

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"pawl/internal/git"
	"pawl/internal/parallel"
	"pawl/internal/project"
)

// lastStretch is how far before the latest activity a report on the default branch reaches. It
// counts from there and not from now, so that Friday night's work can be read on Monday.
const lastStretch = 24 * time.Hour

// Scope picks the work that a report is about. With Since or Session set, that is all the work in
// the repository that they match. Otherwise it is the present branch: all of its work since it
// left the default branch or, on the default branch itself, the last day of work.
type Scope struct {
	Since time.Time `json:"since,omitzero"`
	// Session is the start of a session's id.
	Session string `json:"session,omitempty"`

	// Branch is the branch that is reported on. [Gather] fills it in, and the fields below.
	Branch string `json:"branch,omitempty"`
	// Parent is the default branch, if Branch is another one.
	Parent string `json:"parent,omitempty"`
	// Base is the commit that files and commits count from. It is "" for all of the history.
	Base string `json:"base,omitempty"`

	byBranch bool
	// related lists the other branches whose work counts from Since on: the workers' branches,
	// and the parent, where work often begins before it has a branch of its own.
	related []string
}

func branchOf(p *project.Project) string {
	if p.Tree == nil {
		return ""
	}
	return p.Tree.Branch()
}

// resolve works out which stretch of the branch is meant, unless the person named one.
func (s *Scope) resolve(
	ctx context.Context, p *project.Project, board *parallel.Board, lastActivity time.Time,
) {
	if s.byBranch = s.Since.IsZero() && s.Session == ""; !s.byBranch {
		return
	}
	s.Branch = branchOf(p)
	s.related = []string{s.Branch, ""} // Older records name no branch.
	if board != nil && board.Branch == s.Branch {
		for _, worker := range board.Workers {
			// A merged worker's branch is gone, and most likely had the usual name.
			s.related = append(s.related, worker.Branch, parallel.BranchOf(worker.ID))
		}
	}
	if lastActivity.IsZero() {
		lastActivity = time.Now()
	}
	s.Since = lastActivity.Add(-lastStretch)
	if s.Branch == "" {
		return
	}
	parent, refs := defaultBranch(ctx, p.Tree)
	if parent == "" || parent == s.Branch {
		return
	}
	base, err := p.Tree.Run(ctx, append([]string{"merge-base", "HEAD"}, refs...)...)
	if err != nil {
		return // The branch has no commit yet, or shares none with the default branch.
	}
	s.Parent, s.Base, s.related = parent, base, append(s.related, parent)
	committed, _ := p.Tree.Run(ctx, "log", "-1", "--format=%ct", base)
	if seconds, err := strconv.ParseInt(committed, 10, 64); err == nil && seconds > s.Since.Unix() {
		s.Since = time.Unix(seconds, 0)
	}
}

// defaultBranch returns the branch that work is merged into, with its local and remote refs. It is
// the one that origin names, or else the first of the usual names that exists.
func defaultBranch(ctx context.Context, tree *git.Tree) (name string, refs []string) {
	const remote = "refs/remotes/origin/"
	named, _ := tree.Run(ctx, "symbolic-ref", "--quiet", remote+"HEAD")
	for _, name := range []string{strings.TrimPrefix(named, remote), "main", "master", "trunk"} {
		if name == "" {
			continue
		}
		found, _ := tree.Run(ctx,
			"for-each-ref", "--format=%(refname)", git.BranchRef(name), remote+name)
		if found != "" {
			return name, strings.Fields(found)
		}
	}
	return "", nil
}

// covers reports whether something that happened at a time, on a branch and in a session is part
// of the work. A branch or a session that is not known is "".
func (s *Scope) covers(at time.Time, branch, session string) bool {
	if !s.byBranch {
		return !at.Before(s.Since) && strings.HasPrefix(session, s.Session)
	}
	if s.Parent != "" && branch == s.Branch {
		return true
	}
	return !at.Before(s.Since) && slices.Contains(s.related, branch)
}
