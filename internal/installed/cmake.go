package installed

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/proc"
	"pawl/internal/scan"
)

// A CMake build folder names its sources by their absolute paths, in files of every kind. So it
// is never copied: the copy gets the same settings, and is configured anew.

const cmakeCache = "CMakeCache.txt"

// toolchainSettings are the entries of a cache that say what builds the project, and not how.
const toolchainSettings = "CMAKE_GENERATOR CMAKE_GENERATOR_PLATFORM CMAKE_GENERATOR_TOOLSET " +
	"CMAKE_MAKE_PROGRAM CMAKE_TOOLCHAIN_FILE CMAKE_PREFIX_PATH CMAKE_BUILD_TYPE " +
	"CMAKE_C_COMPILER CMAKE_CXX_COMPILER"

// configureCMake gives the copy a build folder for each one of the project in the run's folder.
func (l *linker) configureCMake() error {
	if !has(l.dir, "CMakeLists.txt") || !fspath.Holds(l.root, l.dir) {
		return nil
	}
	for _, pattern := range []string{"*", "*/*", "out/build/*"} {
		caches, _ := fs.Glob(os.DirFS(l.dir), pattern+"/"+cmakeCache) // the pattern is well formed
		for _, cache := range caches {
			if err := l.configureBuild(filepath.Join(l.dir, filepath.Dir(cache))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *linker) configureBuild(original string) error {
	settings, home := l.cmakeSettings(filepath.Join(original, cmakeCache))
	if fspath.Resolve(home) != l.dir || fspath.IsLink(original) {
		return nil
	}
	build := l.relocate(original)
	if err := os.RemoveAll(build); err != nil { // A snapshot may hold some of its files.
		return err
	}
	// What FetchContent has downloaded is used again, so that the copy needs no network.
	downloads, _ := fs.Glob(os.DirFS(original), "_deps/*-src")
	for _, rel := range downloads {
		name := strings.ToUpper(strings.TrimSuffix(filepath.Base(rel), "-src"))
		to := filepath.Join(build, rel)
		settings = append(settings, "FETCHCONTENT_SOURCE_DIR_"+name+":PATH="+filepath.ToSlash(to))
		if err := l.clone(filepath.Join(original, rel), to, duplicateAll); err != nil {
			return err
		}
	}
	cache := strings.Join(settings, "\n") + "\n"
	if err := writeFile(filepath.Join(build, cmakeCache), []byte(cache)); err != nil {
		return err
	}
	source := l.relocate(l.dir)
	ended := proc.Run(l.ctx, proc.Command{
		Argv: []string{"cmake", "-S", source, "-B", build}, Dir: source, Env: l.env.changes,
	})
	if ended.Err != nil || ended.Code != 0 {
		// The check may not use this folder. If it does, it fails for the lack of it.
		rel, _ := fspath.Within(l.root, original)
		l.leftOut = append(l.leftOut, rel)
		return cmp.Or(l.ctx.Err(), os.RemoveAll(build))
	}
	return nil
}

// cmakeSettings returns the entries of a cache as the copy is to have them, and the folder of its
// sources. A cache that the turn changed may hold the turn's own options, which are then left out.
func (l *linker) cmakeSettings(cache string) (settings []string, home string) {
	content, _ := readText(cache)
	changed := !l.Since.IsZero() && changedAfter(cache, l.Since)
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		name, rest, _ := strings.Cut(line, ":")
		kind, value, isEntry := strings.Cut(rest, "=")
		isChoice := !slices.Contains([]string{"INTERNAL", "STATIC"}, kind) && !changed
		switch {
		case !isEntry || scan.HasPrefix(line, "#", "//"):
		case name == "CMAKE_HOME_DIRECTORY":
			home = value
		case isChoice || scan.OneOf(name, toolchainSettings):
			settings = append(settings, l.relocate(line))
		}
	}
	return settings, home
}
