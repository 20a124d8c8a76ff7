package git

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Git's file modes.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeSymlink    = "120000"
	ModeSubmodule  = "160000"
	ModeFolder     = "040000"
	modeNone       = "000000"
)

// Version names one version of a file by its mode and its object, as in "100644 e69de29…".
// The empty Version is no file.
type Version string

// NewVersion joins a mode and an object.
func NewVersion(mode, object string) Version {
	if mode == modeNone {
		return ""
	}
	return Version(mode + " " + object)
}

// Mode returns one of git's file modes, or "" for no file.
func (v Version) Mode() string {
	mode, _, _ := strings.Cut(string(v), " ")
	return mode
}

// Object returns the id of the content alone.
func (v Version) Object() string {
	_, object, _ := strings.Cut(string(v), " ")
	return object
}

// HashText returns the object that git would make of text, in a repository that has the given
// commit. The length of the commit's id tells which hash the repository uses.
func HashText(text, commit string) string {
	digest := sha1.New()
	if len(commit) == 2*sha256.Size {
		digest = sha256.New()
	}
	_, _ = fmt.Fprintf(digest, "blob %d\x00%s", len(text), text)
	return hex.EncodeToString(digest.Sum(nil))
}

// HashFiles returns the object that git would make of each file, after its filters and rules
// for line ends, and stores none of them. A file that git cannot read gets "".
func (t *Tree) HashFiles(ctx context.Context, paths []string) ([]string, error) {
	var objects []string
	for len(objects) < len(paths) {
		var request strings.Builder
		for _, path := range paths[len(objects):] {
			request.WriteString(quote(path) + "\n")
		}
		out, err := t.RunInput(ctx, request.String(), "hash-object", "--stdin-paths")
		if ctx.Err() != nil {
			return nil, err
		}
		objects = append(objects, strings.Fields(out)...)
		if len(objects) < len(paths) { // Git stopped at this one, so the rest go round again.
			objects = append(objects, "")
		}
	}
	return objects, nil
}

// quote spells a path in the C style that git reads.
func quote(path string) string {
	escapes := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	return `"` + escapes.Replace(path) + `"`
}

// Objects reads a repository's commits and files, and writes nothing to it.
type Objects struct {
	Tree *Tree
	// Backups are folders that [Tree.BackUp] filled. They are read where the repository
	// itself no longer has an object.
	Backups []string
}

// command makes sure that git fetches nothing. Git LFS is pointed at a server that does not
// exist, so a file that it has not downloaded stays a pointer.
func (o Objects) command(args ...string) command {
	c := command{args: args, env: []string{"GIT_NO_LAZY_FETCH=1"}, config: []string{
		"lfs.url=file:///no-download", "lfs.standalonetransferagent=",
		"lfs.skipdownloaderrors=true",
	}}
	if len(o.Backups) > 0 {
		folders := make([]string, len(o.Backups))
		for i, folder := range o.Backups {
			folders[i] = quote(folder)
		}
		list := strings.Join(folders, string(filepath.ListSeparator))
		c.env = append(c.env, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+list)
	}
	return c
}

// EachFile visits a commit's files in the order of their paths: all of them, or those at or
// below the given paths. The commit "" has none.
func (o Objects) EachFile(
	ctx context.Context, commit string, visit func(path string, v Version), paths ...string,
) error {
	if commit == "" {
		return nil
	}
	list := o.command(append([]string{"ls-tree", "-r", "-z", commit, "--"}, paths...)...)
	return o.Tree.eachRecord(ctx, list, func(record string) {
		header, path, _ := strings.Cut(record, "\t")
		f := strings.Fields(header)
		visit(path, NewVersion(f[0], f[2]))
	})
}

// EachDifference visits the files that differ between two commits, in the order of their paths.
// It starts no process if the two are the same.
func (o Objects) EachDifference(
	ctx context.Context, from, to string, visit func(path string, from, to Version),
) error {
	switch {
	case from == to:
		return nil
	case from == "":
		return o.EachFile(ctx, to, func(path string, v Version) { visit(path, "", v) })
	case to == "":
		return o.EachFile(ctx, from, func(path string, v Version) { visit(path, v, "") })
	}
	diff := o.command("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to)
	var f []string // Records come in pairs: the modes and objects, and then the path.
	return o.Tree.eachRecord(ctx, diff, func(record string) {
		if f == nil {
			f = strings.Fields(strings.TrimPrefix(record, ":"))
			return
		}
		visit(record, NewVersion(f[0], f[2]), NewVersion(f[1], f[3]))
		f = nil
	})
}

// Copy writes one version of a file as a checkout of it at that path would.
func (o Objects) Copy(ctx context.Context, w io.Writer, path string, v Version) error {
	c := o.command("cat-file", "--filters", "--path="+path, v.Object())
	if v.Mode() == ModeSymlink {
		c = o.command("cat-file", "blob", v.Object())
	}
	c.stdout = w
	return o.Tree.run(ctx, c)
}

// CheckOut writes a commit's files into an empty folder, through an index of its own. It
// follows the work tree's sparse checkout, and leaves submodules empty.
func (o Objects) CheckOut(ctx context.Context, commit, dir string) error {
	scratch, err := os.MkdirTemp("", "pawl-index-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	c := o.command("read-tree", "--reset", "-u", "--no-recurse-submodules", commit)
	c.dir = dir
	c.config = append(c.config,
		"core.splitIndex=false", "core.fsmonitor=", "index.sparse=false", "core.hooksPath="+scratch)
	c.env = append(c.env, "GIT_DIR="+o.Tree.GitDir, "GIT_WORK_TREE="+dir,
		"GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
	return o.Tree.run(ctx, c)
}

// BackUp copies into dir the objects of a commit that would be pruned if its last few commits
// were rewritten: those that no remote branch and no earlier commit has. It fails if the copy
// would be larger than limit.
func (t *Tree) BackUp(
	ctx context.Context, commit string, commits int, dir string, limit int64,
) error {
	const listLimit = 1 << 20
	var list strings.Builder
	err := t.run(ctx, command{
		args: []string{"rev-list", "--objects", "--ignore-missing", "--missing=allow-promisor",
			commit, "--not", "--remotes", fmt.Sprintf("%s~%d", commit, commits), "--"},
		stdout: &LimitedWriter{W: &list, Left: listLimit},
	})
	if err != nil || list.Len() == 0 {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, "pack"), 0o700); err != nil {
		return err
	}
	pack, err := os.Create(filepath.Join(dir, "pack", "pack-"+commit+".pack"))
	if err != nil {
		return err
	}
	err = t.run(ctx, command{
		args:   []string{"pack-objects", "--quiet", "--stdout", "--window=0"},
		stdin:  list.String(),
		stdout: &LimitedWriter{W: pack, Left: limit},
	})
	if err = cmp.Or(err, pack.Close()); err == nil {
		_, err = t.Run(ctx, "index-pack", pack.Name())
	}
	if err != nil {
		_ = os.Remove(pack.Name())
	}
	return err
}

// ErrTooLarge is what a [LimitedWriter] fails with.
var ErrTooLarge = errors.New("it is too large")

// LimitedWriter fails once more than Left bytes are written to it, which ends the git process
// that writes them. Left is negative from then on.
type LimitedWriter struct {
	W    io.Writer
	Left int64
}

func (w *LimitedWriter) Write(p []byte) (int, error) {
	if w.Left -= int64(len(p)); w.Left < 0 {
		return 0, ErrTooLarge
	}
	return w.W.Write(p)
}
