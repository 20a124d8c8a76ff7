package runner

// The agent's way of starting a runner can let an edit pass that the check's own command refuses.
// Few edits are of that kind, so its run still counts after any other.

import (
	"path"
	"slices"
	"strings"

	"pawl/internal/scan"
)

// Overlooks reports whether an edit of a file, which is relative to the root, may pass in one run
// and fail in another. The content of a file that is not there is empty.
type Overlooks func(file string, content func() (before, after string)) bool

// leniencyOf returns what the calls that were seen may overlook, or nil if they are as strict as ours.
func leniencyOf(own, seen *plan) Overlooks {
	asModule := func(c call) bool {
		return c.tool.name == "pytest" && slices.Contains(texts(c.launch), "-m")
	}
	for _, c := range seen.testCalls() {
		switch {
		case asModule(c) && !slices.ContainsFunc(own.testCalls(), asModule):
			return needsFolderOnPath(openFolder(c.dir))
		case c.tool.name == "vitest":
			return addsFocus
		}
	}
	return nil
}

// needsFolderOnPath finds the edits that may lean on "python -m", which lets code import from the
// folder that it runs in.
func needsFolderOnPath(f folder) Overlooks {
	return func(file string, content func() (before, after string)) bool {
		if path.Ext(file) != ".py" {
			return scan.OneOf(path.Ext(file), ".toml .ini .cfg")
		}
		before, after := content()
		if scan.OneOf(path.Base(file), "conftest.py __init__.py") && (before == "" || after == "") {
			return true // They decide which folders pytest puts on the path.
		}
		known := importedPackages(before)
		return slices.ContainsFunc(importedPackages(after), func(name string) bool {
			return !slices.Contains(known, name) && (f.holds(name) || f.holds(name+".py"))
		})
	}
}

// importedPackages returns the first name in each import statement of a Python file.
func importedPackages(source string) (names []string) {
	for line := range strings.Lines(source) {
		words := strings.FieldsFunc(line, func(r rune) bool { return r <= ' ' || r == ',' })
		if len(words) < 2 || !scan.OneOf(words[0], "import from") {
			continue
		}
		if words[0] == "from" {
			words = words[:2]
		}
		for _, module := range words[1:] {
			if name, _, _ := strings.Cut(module, "."); name != "" {
				names = append(names, name)
			}
		}
	}
	return names
}

// addsFocus finds a new it.only, which vitest refuses where CI is set, as it is for a check.
func addsFocus(file string, content func() (before, after string)) bool {
	if !NamedAsTest(file) {
		return false
	}
	before, after := content()
	return strings.Count(after, ".only") > strings.Count(before, ".only")
}
