package installed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pawl/internal/fspath"
)

// ErrChanged is in Link's error when something that the run needs is newer than the copy.
var ErrChanged = errors.New("changed during the turn")

// ErrUnsupported is in Link's error when the checkout has a layout that cannot be moved.
var ErrUnsupported = errors.New("cannot be used from another folder")

// privateFolder, at the top of the copy, holds what Link adds for its own purposes.
const privateFolder = ".pawl-installed"

// Options says more of the run that a copy is being prepared for.
type Options struct {
	// Since is when the checkout had the copy's content. It is zero for a commit, which
	// then runs with the packages as they are now, and without ignored build output.
	Since time.Time
	// Env holds the changes to pawl's own environment that a run in root has, in the form
	// of proc.Command.Env.
	Env []string
}

// Link makes root's packages and unchanged build output usable in copyDir, a laid-out
// snapshot of root, for a command that would run in dir. With the returned changes to the
// environment, which include opts.Env, a run there sees the copy's code and never root's,
// and writes to none of root's folders. An error says why that cannot be made sure.
//
// Link goes by what the checkout holds and not by the command, since make can wrap
// anything. It is quickest when both folders are on one disk. After the run, ask [Escaped]
// and [LeftOut].
func Link(ctx context.Context, root, dir, copyDir string, opts Options) ([]string, error) {
	l := &linker{
		Options: opts,
		ctx:     ctx,
		root:    fspath.Resolve(root),
		dir:     fspath.Resolve(dir),
		copy:    fspath.Resolve(copyDir),
		env:     newEnvironment(opts.Env),
		checked: map[string]bool{},
	}
	if fspath.Holds(l.root, l.copy) {
		return nil, fmt.Errorf("a work tree that holds pawl's own folder %w", ErrUnsupported)
	}
	l.findSpellings()
	steps := []func() error{
		func() error { return l.checkMarks(findMarks(l.root, l.dir)) },
		func() error { return l.linkFolder(".") },
		l.linkInheritedModules,
		l.checkGoWorkspace,
		l.relocateEnvironment,
		l.linkPython,
		l.linkCargo,
		l.configureCMake,
		l.saveLeftOut,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return l.env.changes, nil
}

// linker is one call of Link. Its paths are absolute and free of links.
type linker struct {
	Options
	ctx             context.Context
	root, dir, copy string
	env             *environment
	// spellings holds root, and other paths that lead to it.
	spellings []string
	// checked holds the paths outside root that are known to be unchanged.
	checked map[string]bool
	// cargoWorkspaces holds the folders with a Cargo.lock, relative to root.
	cargoWorkspaces  []string
	hasPython, hasGo bool
	// leftOut holds the folders of build output that the copy lacks, relative to root.
	leftOut []string
	copied  int64
}

func (l *linker) checkMarks(m *marks) error {
	if path := m.changedSince(l.Since); path != "" && !l.Since.IsZero() {
		return l.changedError(path)
	}
	return nil
}

func (l *linker) changedError(path string) error {
	return fmt.Errorf("%s %w", shown(l.root, path), ErrChanged)
}

// findSpellings notes the path by which the user's shell reached root, too.
func (l *linker) findSpellings() {
	l.spellings = []string{l.root}
	shell := l.env.get("PWD")
	// On macOS, /tmp and /var lead into /private.
	candidates := append(foldersAbove(shell), shell, strings.TrimPrefix(l.root, "/private"))
	for _, path := range candidates {
		if filepath.IsAbs(path) && path != l.root && fspath.Resolve(path) == l.root {
			l.spellings = append(l.spellings, path)
		}
	}
}

func (l *linker) relocate(text string) string {
	for _, spelling := range l.spellings {
		text = Relocate(spelling, l.copy, text)
	}
	return text
}

func (l *linker) mentionsRoot(path string) bool {
	content, ok := readText(path)
	return ok && l.relocate(content) != content
}

// linkFolder redirects what one of the copy's folders holds, and adds what it lacks.
func (l *linker) linkFolder(rel string) error {
	entries, err := os.ReadDir(filepath.Join(l.copy, rel))
	if err = cmp.Or(err, l.ctx.Err()); err != nil {
		return err
	}
	laidOut := map[string]bool{}
	for _, entry := range entries {
		laidOut[entry.Name()] = true
		if err := l.redirect(filepath.Join(rel, entry.Name()), entry); err != nil {
			return err
		}
	}
	originals, _ := os.ReadDir(filepath.Join(l.root, rel)) // the turn may have removed it
	for _, entry := range originals {
		if laidOut[entry.Name()] {
			continue
		}
		if err := l.supply(filepath.Join(rel, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// redirect keeps one entry of the copy from leading back to the work tree.
func (l *linker) redirect(rel string, entry fs.DirEntry) error {
	original, path := filepath.Join(l.root, rel), filepath.Join(l.copy, rel)
	if entry.Type().IsRegular() {
		return l.redirectFile(rel)
	}
	// A snapshot can hold a link to an installation, or the small files of a virtualenv.
	if isLink(entry) && l.installerOf(original) != nil || isVirtualenv(original) {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
		return l.supply(rel)
	}
	if !isLink(entry) {
		return l.linkFolder(rel)
	}
	destination, err := destinationOf(path, original)
	if err != nil {
		return err
	}
	written, _ := os.Readlink(path)
	if filepath.IsLocal(filepath.Join(filepath.Dir(rel), written)) && !filepath.IsAbs(written) {
		return nil // it stays within the copy
	}
	return cmp.Or(os.Remove(path), l.linkTo(destination, path))
}

func (l *linker) redirectFile(rel string) error {
	name, path := filepath.Base(rel), filepath.Join(l.copy, rel)
	switch {
	case filepath.Ext(name) == ".py":
		l.hasPython = true
	case name == "go.mod":
		l.hasGo = true
	case name == "Cargo.lock":
		l.cargoWorkspaces = append(l.cargoWorkspaces, filepath.Dir(rel))
	case name == "Cargo.toml" && len(l.cargoWorkspaces) == 0:
		l.cargoWorkspaces = append(l.cargoWorkspaces, filepath.Dir(rel))
	case name == plugAndPlayFile:
		return checkPlugAndPlay(path)
	}
	if err := l.redirectManifest(rel); err != nil {
		return err
	}
	return l.relocateFile(path)
}

// supply adds an entry of the work tree that the copy lacks, if it was there at the start.
func (l *linker) supply(rel string) error {
	original, path := filepath.Join(l.root, rel), filepath.Join(l.copy, rel)
	if install := l.installerOf(original); install != nil {
		return install(original, path)
	}
	return l.supplyOutput(rel)
}

// installerOf returns the function that clones an installation, or nil if path is none.
func (l *linker) installerOf(path string) func(from, to string) error {
	with := func(treat rule) func(from, to string) error {
		return func(from, to string) error { return l.clone(from, to, treat) }
	}
	name, parent := filepath.Base(path), filepath.Dir(path)
	switch {
	case name == "node_modules":
		return l.cloneNodeModules
	case name == plugAndPlayFile:
		return l.clonePlugAndPlay
	case isVirtualenv(path):
		return l.cloneVirtualenv
	case has(path, "composer/installed.json"):
		return with(composerRule)
	case name == "vendor" && has(path, "bundle"), name == "bundle" && has(parent, "../Gemfile"),
		name == ".yarn", filepath.Base(parent) == ".yarn" && isYarnStore(name):
		return with(shareArchivesAndSources)
	case name == "deps" && has(parent, "mix.exs"):
		return with(duplicateAll) // packages with C or Erlang in them are built in place
	}
	return nil
}

// composerRule gives the copy an autoloader of its own, which Composer rewrites in place.
func composerRule(rel string, _ fs.DirEntry) treatment {
	if strings.Count(rel, "/") <= 1 {
		return rewrite
	}
	return share
}

// shareArchivesAndSources duplicates only the state files at the top of a folder.
func shareArchivesAndSources(rel string, _ fs.DirEntry) treatment {
	if strings.Contains(rel, "/") || filepath.Ext(rel) == ".zip" {
		return share
	}
	return duplicate
}
