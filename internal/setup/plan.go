// Package setup installs pawl's hooks and skills, removes them again, and finds out whether they
// work.
//
// [Install] and [Uninstall] only make a [Plan], which lists each file's change and can be shown or
// applied. [Doctor] runs the installed commands against scratch projects, and reports what it saw.
// What a host's file must hold is known to package install.
package setup

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"pawl/internal/fspath"
	"pawl/internal/host"
	"pawl/internal/host/install"
	"pawl/internal/proc"
	"pawl/internal/store"
)

// Action is what a plan does to one file.
type Action string

// The actions. Kept marks a file of the user's own that stands where pawl's would.
const (
	Create    Action = "create"
	Update    Action = "update"
	Remove    Action = "remove"
	Unchanged Action = "unchanged"
	Kept      Action = "kept"
)

// Change is one file's part in a plan.
type Change struct {
	Path   string `json:"path"`
	Action Action `json:"action"`

	data []byte
	// base is the folder above which a removal leaves even empty folders alone.
	base string
	// remember brings the file's receipt up to date, once the change is made.
	remember func() error
}

// Plan is all that init or uninstall would change. Making one changes nothing,
// so a file that cannot be edited stops the whole command.
type Plan []Change

// Install plans to put pawl's hooks and skills in the sites.
func Install(sites []install.Site) (Plan, error) { return makePlan(sites, true) }

// Uninstall plans to take them out again.
func Uninstall(sites []install.Site) (Plan, error) { return makePlan(sites, false) }

func makePlan(sites []install.Site, adding bool) (Plan, error) {
	var plan Plan
	for _, site := range sites {
		change, err := planHooks(site, adding)
		if err != nil {
			const advice = "Nothing was changed. Mend the file and try again"
			return nil, fmt.Errorf("%s: %w\n%s", site.File(), err, advice)
		}
		plan = append(plan, change)
	}
	before := Installed(sites[0].Project, sites[0].Home)
	after := slices.DeleteFunc(before, func(s install.Site) bool { return slices.Contains(sites, s) })
	if adding {
		after = append(after, sites...)
	}
	for _, site := range sites {
		for _, change := range planSkills(site, after, adding) {
			planned := func(c Change) bool { return samePlace(c.Path, change.Path) }
			if !slices.ContainsFunc(plan, planned) {
				plan = append(plan, change)
			}
		}
	}
	if sites[0].Scope != install.User {
		plan = append(plan, planExclude(sites[0].Project, sites[0].Home, after)...)
	}
	return plan, nil
}

// Installed lists the sites that hold hooks of pawl's for a project.
func Installed(project, home string) (sites []install.Site) {
	for _, h := range host.All() {
		for _, site := range install.Sites(h, project, home) {
			if settings, err := site.Read(); err == nil && len(settings.Own()) > 0 {
				sites = append(sites, site)
			}
		}
	}
	return sites
}

func planHooks(site install.Site, adding bool) (Change, error) {
	settings, err := site.Read()
	if err != nil {
		return Change{}, err
	}
	if adding {
		return planAdding(settings)
	}
	file := site.File()
	if len(settings.Own()) == 0 {
		return Change{Path: file, Action: Unchanged}, nil
	}
	after, err := withoutHooks(site, settings.Data)
	change := changeOf(file, settings.Data, restore(file, after), site.Base())
	change.remember = func() error { return discardReceipt(file) }
	return change, err
}

func planAdding(settings *install.Settings) (Change, error) {
	site, program := settings.Site, settings.Committed()
	if site.Scope != install.Project {
		program = proc.Executable()
	}
	after, err := settings.With(program)
	if err != nil {
		return Change{}, err
	}
	change := changeOf(site.File(), settings.Data, after, site.Base())
	if len(settings.Own()) > 0 {
		return change, nil // The receipt of the first init still holds.
	}
	undone, err := withoutHooks(site, after)
	change.remember = func() error { return keepReceipt(site.File(), settings.Data, undone) }
	return change, err
}

// withoutHooks returns a site's file without pawl's entries, or nil if they are all that it holds.
func withoutHooks(site install.Site, data []byte) ([]byte, error) {
	settings, err := site.Parse(data)
	if err != nil {
		return nil, err
	}
	after, blank, err := settings.Without()
	if blank && !fspath.IsLink(site.File()) {
		return nil, err
	}
	return after, err
}

// changeOf turns one content into another. Nil is no file.
func changeOf(path string, before, after []byte, base string) Change {
	change := Change{Path: path, Action: Update, data: after, base: base}
	switch {
	case sameFile(before, after):
		change.Action = Unchanged
	case before == nil:
		change.Action = Create
	case after == nil:
		change.Action = Remove
	}
	return change
}

func sameFile(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// Changes reports whether the plan would alter any file.
func (p Plan) Changes() bool {
	return slices.ContainsFunc(p, func(c Change) bool {
		return c.Action != Unchanged && c.Action != Kept
	})
}

// Apply carries the plan out. Each file changes in one step.
func (p Plan) Apply() error {
	for _, change := range p {
		if err := change.apply(); err != nil {
			return fmt.Errorf("cannot %s %s: %w", change.Action, change.Path, err)
		}
		if change.remember != nil {
			_ = change.remember() // Without its receipt, uninstall still leaves the same settings.
		}
	}
	return nil
}

func (c Change) apply() error {
	switch c.Action {
	case Create:
		noteEmptyFolder(c.Path, c.base)
		return store.WriteFile(c.Path, c.data, 0o644)
	case Update:
		return store.WriteFile(c.Path, c.data, 0o644)
	case Remove:
		if err := os.Remove(c.Path); err != nil {
			return err
		}
		removeEmptyFolders(filepath.Dir(c.Path), c.base)
	case Unchanged, Kept:
	}
	return nil
}
