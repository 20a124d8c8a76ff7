package installed

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// DropStaleBytecode removes what Python has compiled of the given files just before they changed.
// Python goes by a source's size and its time in whole seconds, so it would not notice a quick edit
// that keeps the size, such as "==" to "!=". The files are relative to root.
func DropStaleBytecode(root string, files []string) {
	for _, file := range files {
		dir, name := filepath.Split(filepath.Join(root, file))
		module, isPython := strings.CutSuffix(name, ".py")
		if !isPython {
			continue
		}
		source, err := os.Stat(dir + name)
		compiled, _ := os.ReadDir(dir + "__pycache__")
		for _, entry := range compiled {
			if err != nil || !strings.HasPrefix(entry.Name(), module+".") {
				continue
			}
			if info, err := entry.Info(); err == nil && isJustBefore(info.ModTime(), source.ModTime()) {
				_ = os.Remove(filepath.Join(dir, "__pycache__", entry.Name())) // It is only a cache.
			}
		}
	}
}

func isJustBefore(a, b time.Time) bool { return !a.After(b) && b.Sub(a) < time.Second }
