package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// lab is the scratch folder of a whole run: the programs and the stages.
type lab struct {
	ctx            context.Context
	dir            string
	large, crowded *stage
}

// open builds pawl as it is released, and the empty program likewise.
func (l *lab) open() {
	// Not the temp folder, where the guards have less to check.
	cache, err := os.UserCacheDir()
	must(err)
	must(os.MkdirAll(cache, 0o700))
	l.dir, err = os.MkdirTemp(cache, "pawl-bench-")
	must(err)
	empty := filepath.Join(l.dir, "empty.go")
	must(os.WriteFile(empty, []byte("package main\n\nfunc main() {}\n"), 0o644))
	for name, source := range map[string]string{"pawl": "pawl/cmd/pawl", "empty": empty} {
		build := exec.CommandContext(l.ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", l.bin(name), source)
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		must(build.Run())
	}
}

func (l *lab) close() { _ = os.RemoveAll(l.dir) }

func (l *lab) bin(name string) string { return filepath.Join(l.dir, "bin", name) }

// scene is a kind of repository.
type scene int

const (
	// small has 100 files.
	small scene = iota
	// large has 100,000 files.
	large
	// crowded is small, with 100 workers at work and 1,000 locks granted.
	crowded
)

// stage is a committed repository, in a home of its own, whose tests fail while src/app.txt says BROKEN.
type stage struct {
	*lab
	home, root string
	env        []string
	edits      int
	// workers holds the worktrees of a crowded scene.
	workers []string
}

// stage gives a row its repository. Those that are slow to make are used again.
func (l *lab) stage(kind scene) *stage {
	switch kind {
	case large:
		if l.large == nil {
			l.large = l.newStage("large", 100_000)
		}
		l.large.clean()
		return l.large
	case crowded:
		if l.crowded == nil {
			s := l.newStage("crowded", 100)
			s.crowd(100, 1000)
			l.crowded = s
		}
		return l.crowded
	default:
		return l.newStage("small", 100)
	}
}

func (l *lab) newStage(name string, files int) *stage {
	home := filepath.Join(l.dir, name)
	s := &stage{lab: l, home: home, root: filepath.Join(home, "project")}
	s.env = []string{"HOME=" + home, "PATH=" + l.bin("") + string(os.PathListSeparator) + os.Getenv("PATH"),
		"GIT_CONFIG_NOSYSTEM=1", "CLAUDE_PROJECT_DIR=" + s.root, "CLAUDE_CODE_SESSION_ID=" + session}
	must(os.RemoveAll(home))
	s.write(s.beside(".gitconfig"), "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n")
	s.write(s.beside("runs"), "")
	s.write("Makefile", "test:\n\t@echo >> ~/runs\n\t@! grep BROKEN src/app.txt\n")
	s.write("src/app.txt", "fine\n")
	for n := range files {
		s.write(libraryFile(n), fmt.Sprintln("contents", n%100))
		// Git rereads any file that is as new as the index, which few real files are.
		must(os.Chtimes(s.path(libraryFile(n)), time.Time{}, time.Now().Add(-time.Hour)))
	}
	s.git("init", "-q")
	s.commit()
	return s
}

func libraryFile(n int) string { return fmt.Sprintf("lib/%d/%d/%d.txt", n/1000, n/25, n) }

// clean undoes all that a row did.
func (s *stage) clean() {
	s.git("checkout", "-q", ".")
	s.git("clean", "-qdfx")
	must(os.RemoveAll(s.path(".git/pawl")))
	s.letFilesAge()
	s.git("update-index", "-q", "--refresh")
}

// letFilesAge waits until git and pawl trust the dates of the files just written, as they would in real use.
func (*stage) letFilesAge() { time.Sleep(time.Second) }

// path makes a name absolute, from the project's root.
func (s *stage) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.root, name)
}

// beside names a file outside the repository.
func (s *stage) beside(name string) string { return filepath.Join(s.home, name) }

func (s *stage) write(name, content string) {
	must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	must(os.WriteFile(s.path(name), []byte(content), 0o644))
}

func (s *stage) read(name string) string {
	content, err := os.ReadFile(s.path(name))
	must(err)
	return string(content)
}

// edit gives src/app.txt content that it never had before.
func (s *stage) edit(text string) {
	s.edits++
	s.write("src/app.txt", fmt.Sprintln(text, s.edits))
}

func (s *stage) suiteRuns() int { return len(s.read(s.beside("runs"))) }

// setUp runs a program off the clock, in the folder and on the input of t. It must succeed.
func (s *stage) setUp(program string, t trial) string {
	code, output := s.spawn(append([]string{program}, t.args...), t, untimed)
	if code != 0 {
		must(fmt.Errorf("%s %s exited %d: %s", program, strings.Join(t.args, " "), code, output))
	}
	return output
}

func (s *stage) git(args ...string) { s.setUp("git", trial{args: args}) }

// do runs each trial's command off the clock, and gives the last one's output.
func (s *stage) do(trials ...trial) (output string) {
	for _, t := range trials {
		output = s.setUp(s.bin("pawl"), t)
	}
	return output
}

func (s *stage) commit() {
	s.git("add", "-A")
	s.git("commit", "-qm", "Step")
}

// rewinding has each round of t start from what the folders hold now.
func (s *stage) rewinding(t trial, folders ...string) trial {
	saved := make([]string, len(folders))
	for i, folder := range folders {
		saved[i] = filepath.Join(s.dir, "saved", fmt.Sprint(i))
		replaceFolder(saved[i], s.path(folder))
	}
	t.reset = func() {
		for i, folder := range folders {
			replaceFolder(s.path(folder), saved[i])
		}
	}
	return t
}

// rewindingState is rewinding for a trial that changes only pawl's own files.
func (s *stage) rewindingState(t trial) trial { return s.rewinding(t, ".git/pawl", ".claude") }

func replaceFolder(target, source string) {
	must(os.RemoveAll(target))
	if _, err := os.Stat(source); !errors.Is(err, fs.ErrNotExist) {
		must(os.CopyFS(target, os.DirFS(source)))
	}
}

// object is JSON that the benchmark only ever writes.
type object = map[string]any

func encode(value any) string {
	data, err := json.Marshal(value)
	must(err)
	return string(data) + "\n"
}
