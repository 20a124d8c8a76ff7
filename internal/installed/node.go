package installed

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// plugAndPlayFile is the map of packages that Yarn writes in place of node_modules.
const plugAndPlayFile = ".pnp.cjs"

// addNodeModules adds the list that npm, pnpm or Yarn keeps of what it installed, or
// failing that the packages themselves. The folder's own time moves with every cache in it.
func (m *marks) addNodeModules(folder string) {
	lists := []string{".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"}
	if slices.ContainsFunc(lists, func(name string) bool { return has(folder, name) }) {
		m.add(folder, lists...)
		return
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		// A link leads to a workspace's sources, or to packages that a list above covers.
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			m.add(folder, entry.Name())
		}
	}
}

// inheritedModules returns the node_modules above root that a checkout without its own
// uses, as a worktree inside the main checkout does. It returns "" if there is none.
func inheritedModules(root string) string {
	if !has(root, "package.json") || has(root, "node_modules") {
		return ""
	}
	for _, folder := range foldersAbove(root) {
		if has(folder, "node_modules") {
			return filepath.Join(folder, "node_modules")
		}
	}
	return ""
}

func (l *linker) linkInheritedModules() error {
	if modules := inheritedModules(l.root); modules != "" && !has(l.copy, "node_modules") {
		return l.cloneNodeModules(modules, filepath.Join(l.copy, "node_modules"))
	}
	return nil
}

func (l *linker) cloneNodeModules(from, to string) error {
	var m marks
	m.addNodeModules(from)
	if err := l.checkMarks(&m); err != nil {
		return err
	}
	// pnpm installs a local folder as hard links, so an edit in the work tree shows in it.
	for _, folder := range matches(from, ".pnpm/*file+*") {
		if name := filepath.Base(folder); !strings.Contains(name, ".tgz") {
			return fmt.Errorf("the package %s, which pnpm injected, %w", name, ErrUnsupported)
		}
	}
	// Otherwise pnpm finds that the project has moved, and installs it again.
	l.env.set("pnpm_config_verify_deps_before_run", "false")
	return l.clone(from, to, nodeModulesRule)
}

func nodeModulesRule(rel string, entry fs.DirEntry) treatment {
	parent, name := path.Base(path.Dir(rel)), path.Base(rel)
	holdPackages := []string{".bin", ".pnpm", ".store", ".bun", ".deno", ".prisma"}
	isHidden := rel != "." && name[0] == '.' && (parent == "." || parent == "node_modules")
	switch {
	case parent == ".bin": // pnpm's launchers set NODE_PATH to absolute paths
		return rewrite
	case strings.Contains(rel, ".prisma/"): // a test script may generate the client again
		return duplicate
	case rel == ".pnpm/lock.yaml", isHidden && !entry.IsDir():
		return duplicate
	case isHidden && !slices.Contains(holdPackages, name):
		return omit // a cache, such as .cache or .vite
	}
	return share
}

func isYarnStore(name string) bool { return name == "cache" || name == "unplugged" }

func (l *linker) clonePlugAndPlay(from, to string) error {
	if err := checkPlugAndPlay(from); err != nil {
		return err
	}
	return l.clone(from, to, duplicateAll)
}

// checkPlugAndPlay refuses a map that reaches packages by climbing out of the project.
func checkPlugAndPlay(file string) error {
	content, err := os.ReadFile(file)
	if bytes.Contains(content, []byte(`"packageLocation": "../`)) {
		return fmt.Errorf("a Plug'n'Play install from Yarn's global cache %w", ErrUnsupported)
	}
	return err
}
