package check

import (
	"context"
	"slices"
	"strings"

	"pawl/internal/project"
	"pawl/internal/scan"
	"pawl/internal/snapshot"
	"pawl/internal/turn"
)

// WithoutIdleExamples drops the detected checks of nested examples, benchmarks and fuzzers that
// nobody is working on. CI seldom runs them, so they often fail for want of a tool.
func WithoutIdleExamples(ctx context.Context, p *project.Project, checks []Check) []Check {
	if p.Tree == nil || len(Configured(p)) > 0 {
		return checks
	}
	const names = "example examples _examples demo demos playground bench benches benchmark " +
		"benchmarks fuzz"
	own := relative(p, p.Dir)
	isExample := func(name string) bool { return scan.OneOf(name, names) }
	byStop := func(r *Run) bool { return r.By == ByStop }
	kept := slices.DeleteFunc(slices.Clone(checks), func(c Check) bool {
		below := strings.Split(strings.TrimPrefix(c.Dir+"/", own+"/"), "/")
		if !slices.ContainsFunc(below, isExample) ||
			slices.ContainsFunc(loadRuns(runsFolder(p, c.key)), byStop) {
			return false
		}
		changed, err := p.Tree.List(ctx, "status", "-z", "--", c.Dir)
		return err == nil && len(changed) == 0
	})
	if !HasTests(kept) {
		return checks
	}
	return kept
}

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
