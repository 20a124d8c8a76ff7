package installed

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pawl/internal/fspath"
)

// localPathPattern returns the expression that finds, as its one group, each path of a
// local package in the manifest of that name. It returns "" for any other file.
func localPathPattern(name string) string {
	switch name {
	case "go.mod", "go.work":
		return `(?m)(?:=>|^\s*use|^)[ \t]*("(?:\.\.|/|\w:)[^"\n]*"|(?:\.\.|/[^/\s]|\w:)\S*)`
	case "Cargo.toml":
		return `\bpath\s*=\s*("[^"\n]+"|'[^'\n]+')`
	case "Gemfile", "mix.exs":
		return `\bpath(?::|\s*=>)?\s*("[^"\n#]+"|'[^'\n]+')`
	}
	return ""
}

// redirectManifest makes absolute each path by which a manifest leaves the work tree,
// since from the copy a relative one leads nowhere.
func (l *linker) redirectManifest(rel string) error {
	pattern := localPathPattern(filepath.Base(rel))
	if pattern == "" {
		return nil
	}
	folder := filepath.Dir(filepath.Join(l.root, rel))
	return editFile(filepath.Join(l.copy, rel), func(content string) (string, error) {
		found := regexp.MustCompile(pattern).FindAllStringSubmatchIndex(content, -1)
		for _, match := range slices.Backward(found) {
			start, end := match[2], match[3]
			path := strings.Trim(content[start:end], `"'`)
			if !filepath.IsAbs(path) {
				if _, inside := fspath.Within(".", filepath.Join(filepath.Dir(rel), path)); inside {
					continue
				}
				path = filepath.Join(folder, path)
			}
			counterpart, err := l.counterpart(path)
			if err != nil {
				return "", err
			}
			content = content[:start] + strconv.Quote(counterpart) + content[end:]
		}
		return content, nil
	})
}

// checkGoWorkspace refuses a go.work outside the work tree, which names the work tree's
// modules and not the copy's.
func (l *linker) checkGoWorkspace() error {
	file := l.env.get("GOWORK")
	if !l.hasGo || file == "off" {
		return nil
	}
	for _, folder := range append([]string{l.dir}, foldersAbove(l.dir)...) {
		if file == "" && has(folder, "go.work") {
			file = filepath.Join(folder, "go.work")
		}
	}
	if file != "" && !fspath.Holds(l.root, fspath.Resolve(file)) {
		return fmt.Errorf("a module of the workspace %s %w", file, ErrUnsupported)
	}
	return nil
}

// linkCargo gives the copy a target folder of its own, whatever the environment or
// cargo's configuration says. Cargo goes by file times, so after a build into a shared
// folder the work tree's own next run would test the old code.
func (l *linker) linkCargo() error {
	if len(l.cargoWorkspaces) == 0 {
		return nil
	}
	workspace := l.cargoWorkspaces[0]
	for _, rel := range l.cargoWorkspaces {
		if fspath.Holds(filepath.Join(l.root, rel), l.dir) {
			workspace = rel
		}
	}
	built := l.env.get("CARGO_TARGET_DIR")
	if !filepath.IsAbs(built) || fspath.Holds(l.copy, built) {
		built = filepath.Join(l.root, workspace, "target")
	}
	target := filepath.Join(l.copy, workspace, "target")
	if err := os.RemoveAll(target); err != nil { // it may be a link to a shared folder
		return err
	}
	l.env.set("CARGO_TARGET_DIR", target)
	l.env.set("CARGO_BUILD_BUILD_DIR", target)

	fetched := fetchedCrates(filepath.Join(l.copy, workspace, "Cargo.lock"))
	err := l.reuseCrates(filepath.Join(built, "debug"), filepath.Join(target, "debug"), fetched)
	if err != nil {
		return os.RemoveAll(target) // cargo builds them again
	}
	return nil
}

// fetchedCrates returns the names of the crates that come only from a registry or git.
func fetchedCrates(lockFile string) map[string]bool {
	var lock struct {
		Package []struct{ Name, Source string }
	}
	content, _ := os.ReadFile(lockFile)
	_ = toml.Unmarshal(content, &lock) // without it, nothing is reused
	fetched := map[string]bool{}
	for _, crate := range lock.Package {
		soFar, seen := fetched[crate.Name]
		fetched[crate.Name] = crate.Source != "" && (soFar || !seen)
	}
	return fetched
}

// reuseCrates clones what cargo built of fetched crates, which takes most of a first
// build's time, and nothing that it built of the project's own. Cargo names each thing
// that it builds NAME-HASH, where the hash covers the crate's version and features.
func (l *linker) reuseCrates(from, to string, fetched map[string]bool) error {
	split := func(name string) (crate, hash string) {
		stem, _, _ := strings.Cut(name, ".")
		at := strings.LastIndexByte(stem, '-')
		return stem[:max(at, 0)], stem[at+1:]
	}
	reusable := map[string]bool{}
	for _, fingerprint := range matches(from, ".fingerprint/*") {
		crate, hash := split(filepath.Base(fingerprint))
		reusable[hash] = fetched[crate]
	}
	// These hold the same code whenever they were built.
	atAnyTime := *l
	atAnyTime.Options = Options{}
	return atAnyTime.clone(from, to, func(rel string, _ fs.DirEntry) treatment {
		folder, below, _ := strings.Cut(rel, "/")
		name, _, _ := strings.Cut(below, "/")
		_, hash := split(name)
		switch {
		case !slices.Contains([]string{".", ".fingerprint", "build", "deps"}, folder):
			return omit
		case below != "" && !reusable[hash]:
			return omit
		case filepath.Ext(rel) == ".rlib" || filepath.Ext(rel) == ".rmeta":
			return share
		}
		return duplicate
	})
}

// IsManifest reports whether a file says which packages are to be installed: a package
// manager's manifest or lock file. It goes by the file's name.
func IsManifest(path string) bool {
	name := filepath.Base(path)
	switch name {
	case "package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "bun.lock",
		"bun.lockb", "pnpm-lock.yaml", "pnpm-workspace.yaml", "deno.json", "deno.lock",
		"pyproject.toml", "setup.py", "setup.cfg", "uv.lock", "poetry.lock", "pdm.lock",
		"Pipfile", "Pipfile.lock", "go.mod", "go.sum", "go.work", "Cargo.toml", "Cargo.lock",
		"Gemfile", "Gemfile.lock", "composer.json", "composer.lock", "mix.exs", "mix.lock":
		return true
	}
	return strings.HasPrefix(name, "requirements") && filepath.Ext(name) == ".txt"
}
