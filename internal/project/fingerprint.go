package project

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pawl/internal/git"
	"pawl/internal/glob"
	"pawl/internal/store"
)

// keptSums is how many commits' sums a work tree keeps before it starts afresh.
const keptSums = 64

// Fingerprint names the content of the paths that the patterns from the
// settings match, or of all paths if there are none. A commit does not change it.
func (c *Content) Fingerprint(ctx context.Context, paths glob.Set) (string, error) {
	scope := strings.Join(paths, "\x00")
	if known, ok := c.fingerprints[scope]; ok {
		return known, nil
	}
	lens := func(file, id string) string {
		if len(paths) > 0 && !c.Covers(paths, file) {
			return ""
		}
		return c.lens(file, id)
	}
	head, err := c.headSum(ctx, scope, lens)
	if err != nil {
		return "", err
	}
	c.fingerprints[scope] = c.Snapshot.Fingerprint(head, lens)
	return c.fingerprints[scope], nil
}

// headSum lists HEAD's files only once for each way of looking at them.
func (c *Content) headSum(ctx context.Context, scope string, lens git.Lens) (git.Sum, error) {
	view := []string{c.Snapshot.Head, c.base, fmt.Sprintf("%q %q", scope, c.ignore)}
	for _, file := range slices.Sorted(maps.Keys(c.artefacts)) {
		if f, listed := c.Snapshot.Files[file]; !listed || f.Base != "" { // it may have been committed
			view = append(view, file, fmt.Sprint(c.artefacts[file]))
		}
	}
	key, cache := store.Name(view...), c.project.TreePath("sums.json")
	sums, _ := store.Cached[map[string]git.Sum](cache)
	if sum, ok := sums[key]; ok {
		return sum, nil
	}
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	sum, err := c.project.Tree.CommitSum(ctx, c.Snapshot.Head, lens)
	if err == nil {
		if sums == nil || len(sums) >= keptSums {
			sums = map[string]git.Sum{}
		}
		sums[key] = sum
		_ = store.Cache(cache, sums) // only saves listing again
	}
	return sum, err
}
