package shell

import (
	"slices"
	"strings"
)

// Removal is one thing that a command deletes.
type Removal struct {
	Target Word
	// Recursive means that a folder goes with all that it holds.
	Recursive bool
}

// Removals lists what the command would delete.
func (c Command) Removals() []Removal {
	switch c.Name {
	case "rm", "grm":
		o := Read(c.Args, "r|R|recursive help version", Abbreviated)
		if !o.Has("help", "version") {
			return removals(o.Operands, o.Has("recursive"))
		}
	case "rimraf":
		return removals(Read(c.Args, "", 0).Operands, true)
	case "unlink":
		return removals(Read(c.Args, "", 0).Operands, false)
	case "shred":
		o := Read(c.Args, "n|iterations= s|size= random-source=", Abbreviated)
		return removals(o.Operands, false)
	case "find", "gfind":
		s := readFind(c)
		var found []Word
		for i, test := range s.tests {
			if test.name == "-delete" {
				found = append(found, s.results(i))
			}
		}
		return removals(found, false)
	case "remove-item":
		return c.removedItems()
	}
	return nil
}

func removals(targets []Word, recursive bool) []Removal {
	all := make([]Removal, 0, len(targets))
	for _, target := range targets {
		if target.Text != "" {
			all = append(all, Removal{target, recursive})
		}
	}
	return all
}

// removedItems reads Remove-Item, under whose aliases cmd's rd /s and del /s and a Unix rm -rf
// arrive too.
func (c Command) removedItems() []Removal {
	o := Read(c.Args, "rf|fr|recurse "+itemParameters, Cmdlet)
	if o.Has("whatif") {
		return nil
	}
	recursive := o.Has("recurse")
	targets := slices.DeleteFunc(append(o.Values("path"), o.Operands...), func(word Word) bool {
		switches := strings.ToLower(strings.ReplaceAll(word.Text, "//", "/"))
		isSwitch := OneOf(switches, "/s /q /f /s/q /q/s /f/q /f/s/q")
		recursive = recursive || isSwitch && strings.Contains(switches, "s")
		return isSwitch
	})
	if len(targets) == 0 {
		targets = c.stdin.items("\n")
	} else if len(targets) == 1 && o.Has("filter", "include") {
		targets = []Word{c.childItems()}
	}
	return removals(targets, recursive)
}
