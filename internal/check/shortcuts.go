package check

import (
	"context"
	"maps"
	"path"
	"slices"

	"pawl/internal/git"
	"pawl/internal/project"
	"pawl/internal/shortcut"
	"pawl/internal/text"
)

// Shortcuts names the changes that could make the checks pass without fixing anything.
func (b *Baseline) Shortcuts(ctx context.Context, p *project.Project, changes []git.Change, checks []Check) []string {
	var edits []shortcut.Edit
	committed := map[string][]int{} // the edits that begin at each version which git has
	for _, change := range changes {
		if len(edits) == maxWatched || !shortcut.Watched(change.Path) {
			continue
		}
		edit := shortcut.Edit{Path: change.Path, BeforeID: change.From, AfterID: change.To}
		if change.To != "" {
			edit.After = summarize(p, change.Path)
		}
		if summary, ok := b.Watched[change.Path]; ok {
			edit.Before = summary
		} else if change.From != "" {
			edit.Before = edit.After // unless git has it, nothing is known to have changed in it
			committed[change.From] = append(committed[change.From], len(edits))
		}
		edits = append(edits, edit)
	}
	p.Tree.EachBlob(ctx, slices.Collect(maps.Keys(committed)), maxWatchedSize, func(id, content string) {
		for _, i := range committed[id] {
			edits[i].Before = shortcut.Summarize(edits[i].Path, []byte(content))
		}
	})
	found := shortcut.Find(edits)
	if scripts := editedScripts(changes, checks); len(scripts) > 0 {
		found = append(found, "edited "+text.List(scripts, 5)+", which the test command runs")
	}
	return found
}

// editedScripts returns the edited shell scripts that a check's command or recipe names.
func editedScripts(changes []git.Change, checks []Check) (scripts []string) {
	named := map[string]bool{}
	for _, c := range checks {
		for _, script := range shortcut.Scripts(c.Command + "\n" + c.recipe) {
			named[path.Join(c.Dir, script)] = true
		}
	}
	for _, change := range changes {
		if named[change.Path] && change.From != "" && !change.ModeOnly() {
			scripts = append(scripts, change.Path)
		}
	}
	return scripts
}
