package setup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/host/install"
)

const (
	excludeOpening = "# Added by pawl init --local\n"
	excludeClosing = "# End of pawl's lines\n"
)

// planExclude keeps a local install, which holds this machine's paths, out of git.
// Its lines go first in info/exclude, so that taking them out gives the file back.
func planExclude(project, home string, installed []install.Site) Plan {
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
	lines := excludeLines(tree.Root, installed)
	for _, other := range tree.Worktrees() { // they all share the file
		if lines == "" && other.Root != tree.Root {
			lines = excludeLines(other.Root, Installed(other.Root, home))
		}
	}
	if lines != "" {
		text = excludeOpening + lines + excludeClosing + text
	}
	switch text {
	case string(before):
		return nil
	case "":
		return Plan{changeOf(file, before, nil, tree.CommonDir)}
	}
	return Plan{changeOf(file, before, []byte(text), tree.CommonDir)}
}

func excludeLines(root string, installed []install.Site) (lines string) {
	for _, path := range localFiles(installed) {
		relative, _ := fspath.Within(root, path)
		lines += "/" + relative + "\n"
	}
	return lines
}

// localFiles lists what only a local install has put in the project.
func localFiles(installed []install.Site) (paths []string) {
	for _, site := range installed {
		if site.Scope != install.Local {
			continue
		}
		paths = append(paths, site.File())
		shared := site
		shared.Scope = install.Project
		if slices.Contains(installed, shared) {
			continue // The skills are then the team's too.
		}
		for _, change := range planSkills(site, installed, true) {
			if change.Action != Kept {
				paths = append(paths, change.Path)
			}
		}
	}
	return paths
}
