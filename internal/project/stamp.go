package project

import (
	"fmt"
	"hash/fnv"
	"io/fs"
	"path/filepath"
)

// maxStamped is how many entries Stamp looks at.
const maxStamped = 50_000

// Stamp stands in for Content where git cannot tell: it changes when a file's
// name, size or time does. It leaves out hidden folders and node_modules.
func (p *Project) Stamp() string {
	sum, seen := fnv.New128a(), 0
	_ = filepath.WalkDir(p.Dir, func(path string, entry fs.DirEntry, _ error) error {
		switch seen++; {
		case entry == nil || seen > maxStamped:
			return filepath.SkipAll
		case !entry.IsDir():
			if info, err := entry.Info(); err == nil {
				fmt.Fprintln(sum, path, info.Size(), info.ModTime().UnixNano())
			}
		case path != p.Dir && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return filepath.SkipDir
		}
		return nil
	})
	return fmt.Sprintf("%x", sum.Sum(nil))
}
