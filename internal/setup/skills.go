package setup

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/host/install"
	"pawl/internal/proc"
	"pawl/plugin"
)

// skillFile is a skill or an agent, and where a site keeps it.
type skillFile struct{ path, text string }

func skillFiles(site install.Site) (files []skillFile) {
	// Embedded files always read.
	_ = fs.WalkDir(plugin.Files, ".", func(name string, _ fs.DirEntry, _ error) error {
		data, _ := plugin.Files.ReadFile(name)
		kind, rest, _ := strings.Cut(name, "/")
		switch {
		case data == nil:
		case kind == "skills":
			files = append(files, skillFile{filepath.Join(site.Skills(), rest), string(data)})
		case kind == "agents" && site.Agents() != "":
			path := filepath.Join(site.Agents(), "pawl-"+rest)
			files = append(files, skillFile{path, string(data)})
		}
		return nil
	})
	return files
}

// planSkills writes or removes a site's skills. Sites may share a folder, so it needs all those
// that will be installed.
func planSkills(site install.Site, installed []install.Site, adding bool) (plan Plan) {
	signature := install.Signature{Open: "<!--", Close: "-->"}
	for _, file := range skillFiles(site) {
		readers := readersOf(file, installed)
		command := proc.Self()
		isCommitted := func(s install.Site) bool { return s.Scope == install.Project }
		if slices.ContainsFunc(readers, isCommitted) {
			command = install.OnPath
			if site.IsDependency() {
				command = install.ThroughNPX
			}
		}
		before, _ := os.ReadFile(file.path) // One that is there but unreadable is not pawl's.
		switch {
		case !adding && len(readers) > 0:
		case fspath.Exists(file.path) && !signature.Holds(string(before)):
			plan = append(plan, Change{Path: file.path, Action: Kept})
		case adding:
			after := signature.Sign(spellOut(file.text, command))
			if install.WithLF(string(before)) == after {
				after = string(before)
			}
			plan = append(plan, changeOf(file.path, before, []byte(after), site.Base()))
		case before != nil:
			plan = append(plan, changeOf(file.path, before, nil, site.Base()))
		}
	}
	return plan
}

func readersOf(file skillFile, sites []install.Site) []install.Site {
	return slices.DeleteFunc(slices.Clone(sites), func(site install.Site) bool {
		isFile := func(f skillFile) bool { return samePlace(f.path, file.path) }
		return !slices.ContainsFunc(skillFiles(site), isFile)
	})
}

// samePlace sees through links: people point .claude/skills at .agents/skills.
func samePlace(a, b string) bool { return fspath.Resolve(a) == fspath.Resolve(b) }

// spellOut puts command for pawl wherever the text shows it as a command: in code, not in prose.
func spellOut(text, command string) string {
	subcommand := regexp.MustCompile("(?m)(^[ \t]*|`|[|&] |Bash\\()pawl " +
		"(workflow|handoff|plan|worker|lock|audit|check|status|log|explain|doctor|report|undo)\\b")
	return subcommand.ReplaceAllString(text, "${1}"+strings.ReplaceAll(command, "$", "$$")+" ${2}")
}
