package check

import (
	"context"
	"slices"
	"strings"

	"pawl/internal/project"
	"pawl/internal/snapshot"
	"pawl/internal/turn"
)

// WithoutStrangers drops the detected checks of nested projects that git does not track, unless an
// agent has itself written one of their files. An archive that was unpacked to be read must not
// have its Makefile run.
func WithoutStrangers(
	ctx context.Context, p *project.Project, now *snapshot.Snapshot, checks []Check,
) []Check {
	own := relative(p, p.Dir)
	isNested := func(c Check) bool { return c.Dir != "." && c.Dir != own }
	if now == nil || !slices.ContainsFunc(checks, isNested) || len(Configured(p)) > 0 {
		return checks
	}
	writes := turn.Writes(p)
	return slices.DeleteFunc(checks, func(c Check) bool {
		isInside := func(w turn.Write) bool { return strings.HasPrefix(w.Path, c.Dir+"/") }
		if !isNested(c) || slices.ContainsFunc(writes, isInside) {
			return false
		}
		tracked, err := p.Tree.List(ctx, "ls-files", "-z", "--", c.Dir)
		return err == nil && len(tracked) == 0
	})
}
