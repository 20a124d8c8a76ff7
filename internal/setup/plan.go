// Package setup installs pawl's hooks and skills, removes them again, and finds out whether they work.
package setup

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"

	"pawl/internal/fspath"
	"pawl/internal/host"
	"pawl/internal/jsonedit"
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
func Install(sites []host.Site) (Plan, error) { return makePlan(sites, true) }

// Uninstall plans to take them out again.
func Uninstall(sites []host.Site) (Plan, error) { return makePlan(sites, false) }

func makePlan(sites []host.Site, install bool) (Plan, error) {
	var plan Plan
	for _, site := range sites {
		change, err := planHooks(site, install)
		if err != nil {
			return nil, fmt.Errorf("%s: %w\nNothing was changed. Mend the file and try again", site.File(), err)
		}
		plan = append(plan, change)
	}
	after := slices.DeleteFunc(Installed(sites[0].Project, sites[0].Home), func(s host.Site) bool { return slices.Contains(sites, s) })
	if install {
		after = append(after, sites...)
	}
	for _, site := range sites {
		for _, change := range planSkills(site, after, install) {
			if !slices.ContainsFunc(plan, func(c Change) bool { return samePlace(c.Path, change.Path) }) {
				plan = append(plan, change)
			}
		}
	}
	if sites[0].Scope != host.User {
		plan = append(plan, planExclude(sites[0].Project, sites[0].Home, after)...)
	}
	return plan, nil
}

// Installed lists the sites that hold hooks of pawl's for a project.
func Installed(project, home string) (sites []host.Site) {
	for _, h := range host.All() {
		for _, site := range h.Sites(project, home) {
			if _, doc, err := readSettings(site); err == nil && len(h.OwnHooks(doc)) > 0 {
				sites = append(sites, site)
			}
		}
	}
	return sites
}

// readSettings reads a site's file. A missing one has nil bytes and an empty document.
func readSettings(site host.Site) ([]byte, *jsonedit.Document, error) {
	data, err := os.ReadFile(site.File())
	if err != nil && !store.Missing(err) {
		return nil, nil, errors.Unwrap(err) // the caller names the file
	}
	doc, err := jsonedit.Parse(data)
	return data, doc, err
}

func planHooks(site host.Site, install bool) (Change, error) {
	file := site.File()
	before, doc, err := readSettings(site)
	if err != nil {
		return Change{}, err
	}
	installed := len(site.Host.OwnHooks(doc)) > 0
	if !install {
		if !installed {
			return Change{Path: file, Action: Unchanged}, nil
		}
		after, err := withoutHooks(site, doc)
		change := changeOf(file, before, restore(file, after), site.Base())
		change.remember = func() error { return discardReceipt(file) }
		return change, err
	}

	program := host.OnPath
	if site.Scope != host.Project {
		program = proc.Executable()
	}
	if err := site.Host.Install(doc, program); err != nil {
		return Change{}, err
	}
	change := changeOf(file, before, doc.Bytes(), site.Base())
	if !installed {
		var undone []byte
		undone, err = withoutHooks(site, doc)
		change.remember = func() error { return keepReceipt(file, before, undone) }
	}
	return change, err
}

// withoutHooks returns a file without pawl's entries, or nil if they are all it holds.
func withoutHooks(site host.Site, doc *jsonedit.Document) ([]byte, error) {
	if err := site.Host.Uninstall(doc); err != nil {
		return nil, err
	}
	if doc.Blank() && !fspath.IsLink(site.File()) {
		return nil, nil
	}
	return doc.Bytes(), nil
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
	return slices.ContainsFunc(p, func(c Change) bool { return c.Action != Unchanged && c.Action != Kept })
}
