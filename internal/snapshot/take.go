package snapshot

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"pawl/internal/generated"
	"pawl/internal/git"
	"pawl/internal/store"
)

const (
	// maxHidden is how many files with a hiding flag are followed. Under core.ignoreStat every
	// file has one.
	maxHidden = 500
	// maxGenerated is how many untracked files a generated folder can have and still be listed
	// file by file. A fuller one, such as a node_modules that is not ignored, is one entry.
	maxGenerated = 1000
	// maxWithoutGit is how many files and folders are looked at outside git.
	maxWithoutGit = 50_000
)

// latest is what one Take leaves for the next in the same work tree.
type latest struct {
	Ref Ref `json:"ref"`
	// Hidden lists the files that git status overlooks, as of the index with the mark Index.
	Index  string       `json:"index"`
	Hidden []hiddenFile `json:"hidden"`
}

type hiddenFile struct {
	Path   []byte      `json:"path"` // A name need not be text.
	Staged git.Version `json:"staged"`
}

// Take records what the work tree holds now, and keeps the bytes that git has no copy of. If
// nothing has changed since the last time, that costs one git status and writes nothing.
// The error matches [git.ErrUnusable] where there is no git to ask.
func (s *Store) Take(ctx context.Context) (*Snapshot, error) {
	if s.Tree == nil {
		return nil, git.ErrUnusable
	}
	latestPath := filepath.Join(s.Dir, "latest-"+store.Name(s.Root))
	before, _ := store.Cached[latest](latestPath)
	now, err := s.findHidden(ctx, before)
	if err != nil {
		return nil, err
	}
	head, listed, err := s.list(ctx, now.Hidden)
	if err != nil {
		return nil, err
	}
	earlier, _ := s.OpenRef(before.Ref) // Without it every listed file is read again.
	files := s.newReader(head, earlier)
	err = listed.each(func(e entry) error { return files.add(ctx, e) })
	if err := cmp.Or(err, files.flush(ctx)); err != nil {
		return nil, err
	}
	snap, err := s.assemble(ctx, &Snapshot{Head: head}, files.out, earlier)
	if err != nil {
		return nil, err
	}
	if now.Ref = snap.ref; now.Ref != before.Ref || now.Index != before.Index {
		_ = store.Cache(latestPath, now) // It only saves work.
	}
	s.Kept.Trim(files.keptBytes + s.Kept.backUp(ctx, s.Tree, head))
	return snap, nil
}

// findHidden asks git for the hidden files only if the index has changed.
func (s *Store) findHidden(ctx context.Context, before latest) (latest, error) {
	var now latest
	if info, err := os.Stat(filepath.Join(s.Tree.GitDir, "index")); err == nil {
		now.Index = markOf(info)
	}
	if now.Index == before.Index {
		return before, nil
	}
	err := s.Tree.EachHidden(ctx, func(path string, staged git.Version) {
		if len(now.Hidden) < maxHidden {
			now.Hidden = append(now.Hidden, hiddenFile{[]byte(path), staged})
		}
	})
	return now, err
}

// skips adds to [Store.Skip] what pawl itself writes, should that lie in the work tree.
func (s *Store) skips(path string) bool {
	return s.Skip != nil && s.Skip(path) ||
		strings.Contains(path, "pawl/kept") && strings.HasPrefix(s.abs(path), s.Kept.Dir)
}

// list returns HEAD, and an entry for each path that may differ from it. The entries hold only
// what git has said so far.
func (s *Store) list(ctx context.Context, hidden []hiddenFile) (string, *sorter, error) {
	overlooked := map[string]git.Version{}
	for _, file := range hidden {
		overlooked[string(file.Path)] = file.Staged
	}
	listed := &sorter{out: s.newWriter()}
	ignored := ignoredFiles{store: s, out: listed, unlisted: map[string]bool{}}
	untracked := generatedFolder{store: s, out: listed}
	head, err := s.Tree.EachChange(ctx, func(change git.Status) {
		file := File{Version: change.Current, Untracked: change.Untracked}
		if _, ok := overlooked[change.Path]; ok {
			file.Version = git.NewVersion(change.Current.Mode(), "") // The index is no guide.
			delete(overlooked, change.Path)
		}
		ignored.watch(change)
		switch {
		case s.skips(change.Path):
		case change.Ignored || isLeftover(change.Path):
			ignored.add(change.Path)
		case change.Untracked:
			untracked.add(entry{path: change.Path, File: file})
		default:
			listed.add(entry{path: change.Path, base: change.Committed, File: file})
		}
	})
	if err != nil {
		return "", nil, err
	}
	for path, staged := range overlooked {
		file := File{Version: git.NewVersion(staged.Mode(), "")}
		listed.add(entry{path: path, base: staged, File: file})
	}
	ignored.finish()
	untracked.finish()
	return head, listed, nil
}

// generatedFolder takes the untracked files, which git lists in order. It holds back those of
// a generated folder until it is clear whether they are few enough to be listed one by one.
type generatedFolder struct {
	store *Store
	out   *sorter

	path  string
	held  []entry
	marks sum
}

func (g *generatedFolder) add(e entry) {
	folder, _ := generated.Above(e.path)
	if folder != g.path {
		g.finish()
		g.path = folder
	}
	if folder == "" {
		g.out.add(e)
		return
	}
	if len(g.held) <= maxGenerated {
		g.held = append(g.held, e)
	}
	if info, err := os.Lstat(g.store.abs(e.path)); err == nil {
		g.marks.replace(e.path, "", git.Version(markOf(info)))
	}
}

func (g *generatedFolder) finish() {
	if len(g.held) > maxGenerated {
		whole := File{Untracked: true, Unknown: true}
		whole.Version = git.NewVersion(git.ModeFolder, unread+g.marks.String())
		g.held = []entry{{path: g.path + "/", File: whole}}
	}
	for _, e := range g.held {
		g.out.add(e)
	}
	g.held, g.marks = nil, sum{}
}

// TakeWithoutGit stands in for [Store.Take] where git is unusable. It goes by the files' names,
// sizes and times, leaves out hidden folders, dependencies and caches, and keeps no bytes.
func (s *Store) TakeWithoutGit(ctx context.Context) (*Snapshot, error) {
	listed, seen := sorter{out: s.newWriter()}, 0
	err := fs.WalkDir(os.DirFS(s.Root), ".", func(path string, item fs.DirEntry, _ error) error {
		if seen++; item == nil || seen > maxWithoutGit {
			return fs.SkipAll
		}
		if item.IsDir() && path != "." && (item.Name()[0] == '.' || isDisposable(item.Name())) {
			return fs.SkipDir
		}
		if info, err := item.Info(); err == nil && isContent(info) && !s.skips(path) {
			listed.add(entry{path: path, File: describeUnread(info)})
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return s.assemble(ctx, &Snapshot{NoGit: true}, listed.sorted(), nil)
}

// isDisposable reports whether a folder's name alone shows that a tool made it.
func isDisposable(name string) bool {
	kind := generated.KindOf(name)
	return kind == generated.Dependencies || kind == generated.Cache
}
