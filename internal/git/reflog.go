package git

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"pawl/internal/scan"
)

// MoveKind says how HEAD came to a commit.
type MoveKind int

const (
	// Committed is any move that made the commit, or that cannot be shown not to have.
	Committed MoveKind = iota
	// CheckedOut is a switch to another branch or commit.
	CheckedOut
	// Reset is a git reset.
	Reset
	// Pulled is a fast-forward to what another repository had.
	Pulled
)

// Move is one change of HEAD from one commit to another.
type Move struct {
	Kind MoveKind
	To   string
}

func (t *Tree) reflog() string { return filepath.Join(t.GitDir, "logs", "HEAD") }

// ReflogSize marks how far HEAD's reflog goes, for [Tree.MovesSince].
func (t *Tree) ReflogSize() int64 {
	info, err := os.Stat(t.reflog())
	if err != nil {
		return 0
	}
	return info.Size()
}

// MovesSince lists how HEAD has moved since its reflog had the given size. It finds nothing where
// the reflog is not kept as a file.
func (t *Tree) MovesSince(reflogSize int64) (moves []Move) {
	f, err := os.Open(t.reflog())
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	for lines := bufio.NewScanner(io.NewSectionReader(f, reflogSize, 1<<24)); lines.Scan(); {
		header, message, _ := strings.Cut(lines.Text(), "\t")
		if ids := strings.Fields(header); len(ids) > 1 && ids[0] != ids[1] {
			moves = append(moves, Move{Kind: kindOfMove(message), To: ids[1]})
		}
	}
	return moves
}

func kindOfMove(message string) MoveKind {
	fromRemote := scan.HasPrefix(message,
		"pull", "merge origin/", "merge upstream/", "merge FETCH_HEAD", "merge @{u")
	switch {
	case strings.HasPrefix(message, "checkout:"):
		return CheckedOut
	case strings.HasPrefix(message, "reset:"):
		return Reset
	case fromRemote && strings.HasSuffix(message, ": Fast-forward"):
		return Pulled
	}
	return Committed
}

// CommittedBy reports whether a commit was made no later than a time.
func (t *Tree) CommittedBy(ctx context.Context, commit string, when time.Time) bool {
	out, _ := t.Run(ctx, "log", "-1", "--no-show-signature", "--format=%ct", commit, "--")
	seconds, err := strconv.ParseInt(out, 10, 64)
	return err == nil && seconds <= when.Unix()
}

// BranchesWith names the local branches that hold a commit.
func (t *Tree) BranchesWith(ctx context.Context, commit string) []string {
	out, _ := t.Run(ctx, "for-each-ref", "--format=%(refname:short)",
		"--contains", commit, "refs/heads")
	return strings.Fields(out)
}
