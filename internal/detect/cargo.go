package detect

import (
	"slices"
	"strings"
)

func cargoProject(f folder) *project {
	if !f.has("Cargo.toml") {
		return nil
	}
	// Left to itself cargo stops at the first failing target, so an accepted failure would hide new ones.
	p := &project{kind: Cargo, argv: []string{"cargo", "test", "--no-fail-fast"}}
	text := f.read("Cargo.toml")
	workspace, found := section(text, "workspace")
	if !found {
		return p
	}
	_, hasRootPackage := section(text, "package")
	if hasRootPackage && tomlList(workspace, "default-members") == nil {
		p.argv = slices.Insert(p.argv, 2, "--workspace") // or only the root package is tested
	}
	// A member that the workspace leaves out of its default run gets a check of its own.
	members := tomlList(workspace, "default-members")
	if members == nil {
		members = append(tomlList(workspace, "members"), pathDependencies(text)...)
	}
	excluded := tomlList(workspace, "exclude")
	p.member = func(rel string) bool { return listed(members, rel) && !listed(excluded, rel) }
	return p
}

// pathDependencies are members of a workspace without being listed.
func pathDependencies(manifest string) []string {
	var paths []string
	for _, rest := range strings.Split(strings.ReplaceAll(manifest, " ", ""), `path="`)[1:] {
		path, _, _ := strings.Cut(rest, `"`)
		paths = append(paths, path)
	}
	return paths
}
