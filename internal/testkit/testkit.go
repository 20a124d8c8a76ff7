// Package testkit gives tests an empty environment and real git repositories.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// GitConfig is the user's git configuration in a scratch HOME.
const GitConfig = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"

// Home empties the environment, but for PATH, and returns a scratch HOME. The
// test cannot be parallel.
func Home(t testing.TB) string {
	t.Helper()
	home := TempDir(t)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); name != "PATH" && name != "" {
			t.Setenv(name, "") // has the old value restored afterwards
			Must(t, os.Unsetenv(name))
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	Write(t, filepath.Join(home, ".gitconfig"), GitConfig)
	return home
}

// TempDir returns a scratch folder by its real path.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	return dir
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Write makes a file, and the folders it needs.
func Write(t testing.TB, path, content string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(t, os.WriteFile(path, []byte(content), 0o644))
}

// Repo is a work tree in a scratch HOME.
type Repo struct {
	Root string
	t    testing.TB
}

// NewRepo calls Home, and makes a repository there with one commit, of README.md.
func NewRepo(t testing.TB) *Repo {
	t.Helper()
	r := RepoAt(t, filepath.Join(Home(t), "my project"))
	r.Write("README.md", "hello\n")
	r.Git("init", "-q")
	r.Commit()
	return r
}

// RepoAt returns the work tree at root, which the test makes itself.
func RepoAt(t testing.TB, root string) *Repo { return &Repo{Root: root, t: t} }

// Path returns the absolute path of a file in the work tree.
func (r *Repo) Path(name string) string { return filepath.Join(r.Root, name) }

// Write makes or replaces a file in the work tree.
func (r *Repo) Write(name, content string) {
	r.t.Helper()
	Write(r.t, r.Path(name), content)
}

// Git runs git in the work tree and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "git", args...)
	cmd.Dir = r.Root
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Commit commits everything.
func (r *Repo) Commit() {
	r.t.Helper()
	r.Git("add", "-A")
	r.Git("commit", "-qm", "step", "--allow-empty")
}

// Worktree adds a linked worktree beside this one, on a new branch of that name.
func (r *Repo) Worktree(name string) *Repo {
	r.t.Helper()
	root := filepath.Join(filepath.Dir(r.Root), name)
	r.Git("worktree", "add", "-q", "-b", name, root)
	return RepoAt(r.t, root)
}

// Files returns all files and links below a folder, but for those of git, by their relative
// paths. Each value tells the kind of file, and then its content or its target.
func Files(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	Must(t, filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		name := filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator)))
		switch {
		case err != nil:
		case path != dir && info.Name() == ".git" && info.IsDir():
			return filepath.SkipDir
		case info.IsDir() || info.Name() == ".git":
		case info.Mode().IsRegular():
			var data []byte
			data, err = os.ReadFile(path)
			files[name] = (info.Mode() & 0o100).String() + " " + string(data)
		default:
			files[name], err = os.Readlink(path)
		}
		return err
	}))
	return files
}
