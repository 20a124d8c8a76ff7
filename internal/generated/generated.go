// Package generated is the one list of folders that a tool can make again:
// installed dependencies, caches and build output.
//
// The list goes by name alone, and a name is only a hint. A project may keep
// sources in "build" or "bin", so callers combine it with what git says: an
// ignored "build" is output, and a tracked one is not.
package generated

import (
	"path"
	"strings"
)

// Kind says what makes a folder.
type Kind int

const (
	// None is the kind of a folder that is not on the list.
	None Kind = iota
	// Dependencies is what a package manager installs, such as node_modules.
	Dependencies
	// Cache is what a tool keeps for itself, under a name that nobody gives to sources.
	Cache
	// Output is what a build or a test run writes, under a name that sources can have too.
	Output
)

// KindOf returns the kind of the folder with that name.
func KindOf(name string) Kind {
	switch name {
	case "node_modules", "bower_components", "jspm_packages", ".pnpm-store", ".yarn",
		"venv", ".venv", "site-packages", "__pypackages__", ".eggs", ".tox", ".nox", ".pixi",
		"vendor", "Pods", ".terraform":
		return Dependencies
	case "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".pytype",
		".cache", ".parcel-cache", ".turbo", ".nx", ".vite", ".swc", ".sass-cache", ".angular",
		".next", ".nuxt", ".svelte-kit", ".astro", ".docusaurus", ".expo", ".output",
		".gradle", ".dart_tool", ".stack-work", ".zig-cache", ".build", ".direnv",
		".nyc_output", "htmlcov", "playwright-report", "CMakeFiles", "DerivedData":
		return Cache
	case "build", "_build", "dist", "dist-newstyle", "out", "target", "bin", "obj", "zig-out",
		"coverage", "cover", "test-results", "storybook-static", "_site", "tmp", "temp", "cache":
		return Output
	}
	switch {
	case strings.HasSuffix(name, ".egg-info"), strings.HasPrefix(name, "cmake-build-"):
		return Cache
	case strings.HasPrefix(name, ".venv"):
		return Dependencies
	}
	return None
}

// IsFile reports whether a file's name marks it as something that a tool wrote: a compiled
// file, a log, or an editor's leftover.
func IsFile(name string) bool {
	switch path.Ext(name) {
	case ".o", ".obj", ".a", ".lib", ".so", ".dylib", ".dll", ".exe", ".pdb", ".class", ".pyc",
		".pyo", ".beam", ".tsbuildinfo", ".test", ".prof", ".log", ".pid", ".swp", ".swo", ".tmp",
		".DS_Store", ".coverage", ".eslintcache":
		return !strings.HasPrefix(name, ".env")
	}
	return strings.HasPrefix(name, "coverage.") || strings.HasPrefix(name, ".coverage.") ||
		name == "cover.out" || name == "lcov.info" || name == "junit.xml"
}

// IsFolder reports whether a folder of that name is on the list, of any kind.
func IsFolder(name string) bool { return KindOf(name) != None }

// Above returns the outermost generated folder that holds a path, and its kind.
// The path is relative and has forward slashes; end it with one to have its last
// name count too. For "web/node_modules/a/b.js" the folder is "web/node_modules".
func Above(path string) (folder string, kind Kind) {
	end := 0
	for part := range strings.SplitAfterSeq(path, "/") {
		end += len(part)
		name, isFolder := strings.CutSuffix(part, "/")
		if kind := KindOf(name); isFolder && kind != None {
			return path[:end-1], kind
		}
	}
	return "", None
}

// Holds reports whether a path lies in a generated folder. See [Above].
func Holds(path string) bool {
	_, kind := Above(path)
	return kind != None
}
