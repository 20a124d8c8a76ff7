package detect

import (
	"path/filepath"
	"slices"
	"strings"
)

func goProject(f folder) *project {
	modules := workspaceModules(f.text("go.work"))
	if f.has("go.mod") && !slices.Contains(modules, ".") {
		modules = []string{"."}
	}
	if len(modules) == 0 {
		return nil
	}
	// "./..." stops at the edge of a module, so each is named.
	argv := []string{"go", "test"}
	for _, module := range modules {
		argv = append(argv, "./"+strings.TrimPrefix(module+"/...", "./"))
	}
	return &project{kind: Go, argv: argv, member: func(rel string) bool { return slices.Contains(modules, rel) }}
}

// workspaceModules returns the folders inside the workspace that a go.work file uses.
func workspaceModules(text string) []string {
	var modules []string
	inBlock := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(withoutComment(line, "//"))
		if rest, ok := strings.CutPrefix(line, "use"); ok && !inBlock {
			line, inBlock = strings.CutPrefix(strings.TrimSpace(rest), "(")
		} else if !inBlock {
			continue
		}
		line, closed := strings.CutSuffix(line, ")")
		inBlock = inBlock && !closed
		if module := strings.Trim(line, "\"` \t"); filepath.IsLocal(module) {
			modules = append(modules, cleanPath(module))
		}
	}
	slices.Sort(modules)
	return slices.Compact(modules)
}
