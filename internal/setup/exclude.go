package setup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/host"
)

const (
	excludeOpening = "# Added by pawl init --local\n"
	excludeClosing = "# End of pawl's lines\n"
)

// planExclude keeps a local install, which holds this machine's paths, out of git.
// Its lines go first in info/exclude, so that taking them out gives the file back.
func planExclude(project string, installed []host.Site) Plan {
	tree := git.Find(project)
	if tree == nil {
		return nil
	}
	file := filepath.Join(tree.CommonDir, "info", "exclude")
	before, _ := os.ReadFile(file) // git takes an unreadable one for empty too
	text := string(before)
	if head, rest, found := strings.Cut(text, excludeOpening); found {
		if _, tail, found := strings.Cut(rest, excludeClosing); found {
			text = head + tail
		}
	}
	if paths := localFiles(installed); len(paths) > 0 {
		lines := excludeOpening
		for _, path := range paths {
			relative, _ := fspath.Within(tree.Root, path)
			lines += "/" + relative + "\n"
		}
		text = lines + excludeClosing + text
	}
	if text == string(before) {
		return nil
	}
	return Plan{changeOf(file, before, []byte(text), tree.CommonDir)}
}

// localFiles lists what only a local install has put in the project.
func localFiles(installed []host.Site) (paths []string) {
	for _, site := range installed {
		if site.Scope != host.Local {
			continue
		}
		paths = append(paths, site.File())
		if slices.ContainsFunc(installed, func(s host.Site) bool { return s.Scope == host.Project && s.Host == site.Host }) {
			continue
		}
		for _, change := range planSkills(site, installed, true) {
			if change.Action != Kept {
				paths = append(paths, change.Path)
			}
		}
	}
	return paths
}
