package installed

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/generated"
)

// This file deals with what neither a snapshot nor an installer accounts for: ignored
// build output, and sources outside the work tree. File times show whether it is still as
// it was when the turn began.

// leftOutFile, in the private folder, lists the build output that Link could not supply.
const leftOutFile = "left-out"

// LeftOut returns the work tree's folders of build output, such as dist, that [Link] could
// not give the copy and that the run there did not make. While there are any, a test may
// have failed in the copy only for the lack of them.
func LeftOut(copyDir string) []string {
	list, _ := readText(filepath.Join(copyDir, privateFolder, leftOutFile))
	return slices.DeleteFunc(strings.Split(list, "\n"), func(rel string) bool {
		return has(copyDir, rel)
	})
}

func (l *linker) saveLeftOut() error {
	if len(l.leftOut) == 0 {
		return nil
	}
	list := strings.Join(l.leftOut, "\n")
	return writeFile(filepath.Join(l.copy, privateFolder, leftOutFile), []byte(list))
}

// supplyOutput copies an entry that the snapshot lacks, if the turn did not make or change it.
func (l *linker) supplyOutput(rel string) error {
	original, path := filepath.Join(l.root, rel), filepath.Join(l.copy, rel)
	if l.Since.IsZero() || !l.isMovableOutput(original) {
		switch filepath.Base(rel) {
		case "dist", "build", "out", "bin", "lib", "gen", "generated":
			l.leftOut = append(l.leftOut, filepath.ToSlash(rel))
		}
		return nil
	}
	if !fspath.IsLink(original) {
		// The files keep their times, so a build tool finds every source newer.
		return l.clone(original, path, duplicateAll)
	}
	destination, err := destinationOf(original, original)
	if err != nil {
		return err
	}
	return l.linkTo(destination, path)
}

// Bounds on one ignored file or folder that is copied, and on a neighbour that is searched.
const (
	maxOutputBytes = 256 << 20
	maxEntries     = 20_000
)

// isMovableOutput reports whether an entry that the snapshot lacks, such as dist, is as
// it was at the start, and can work from another folder. One that names the work tree,
// as CMake's build folder does, would build the work tree's sources.
func (l *linker) isMovableOutput(top string) bool {
	name := filepath.Base(top)
	isCache := generated.KindOf(name) == generated.Cache && filepath.Ext(name) != ".egg-info"
	isTool := name == ".git" || name == ".claude" || name == ".tox" || name == ".nox"
	if isCache || isTool || has(top, "CACHEDIR.TAG") || has(top, "conda-meta") {
		return false
	}
	var size int64
	var files []string
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err = cmp.Or(err, l.ctx.Err()); err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		size += info.Size()
		files = append(files, path)
		isNew := info.ModTime().After(l.Since) || !isLink(entry) && changedAfter(path, l.Since)
		if isNew || size > maxOutputBytes || len(files) > maxEntries {
			return ErrUnsupported
		}
		return nil
	})
	return err == nil && !slices.ContainsFunc(files, l.mentionsRoot)
}

// counterpart returns what the copy is to use in place of an absolute path: the same
// place in the copy, or the path itself if it lies outside the work tree and is unchanged.
func (l *linker) counterpart(path string) (string, error) {
	for _, spelling := range []string{path, fspath.Resolve(path)} {
		if rel, ok := fspath.Within(l.root, spelling); ok {
			return filepath.Join(l.copy, rel), nil
		}
	}
	return path, l.checkNeighbour(fspath.Resolve(path))
}

// checkNeighbour makes sure that the turn did not edit sources outside the work tree that
// the project uses. No snapshot holds them, so a run in the copy would see the edit.
func (l *linker) checkNeighbour(top string) error {
	if l.Since.IsZero() || l.checked[top] || !fspath.Exists(top) {
		return nil
	}
	l.checked[top] = true
	seen := 0
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err = cmp.Or(err, l.ctx.Err()); err != nil {
			return err
		}
		kind := generated.KindOf(entry.Name())
		isTools := kind == generated.Dependencies || kind == generated.Cache
		if entry.IsDir() && path != top && (isTools || entry.Name() == ".git") {
			return fs.SkipDir
		}
		if seen++; seen > maxEntries || path == l.root {
			return fmt.Errorf("a project that uses all of %s %w", top, ErrUnsupported)
		}
		if (entry.IsDir() || entry.Type().IsRegular()) && changedAfter(path, l.Since) {
			return l.changedError(path)
		}
		return nil
	})
}
