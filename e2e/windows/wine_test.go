//go:build e2e && linux

// Package windows runs the Windows binary under Wine, with Windows' own Node and npm as the tests'
// runner. Programs in the folders beside this one stand in for the coding agent and for git.
package windows

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pawl/e2e/windows/relay"
)

// wine is one Windows machine. Drive C holds programs and homes, and drive D holds projects, since
// a file cannot be renamed or linked from one drive to another.
type wine struct {
	root string
	// node is the Linux path of the folder with node.exe.
	node string
}

var machine wine

const (
	programs   = `C:\Program Files\pawl`
	nodeFolder = `C:\nodejs`
	gitCalls   = `C:\git-calls`
)

func TestMain(m *testing.M) {
	if err := runStories(m); err != nil {
		fmt.Fprintln(os.Stderr, "e2e/windows:", err)
		os.Exit(1)
	}
}

func runStories(m *testing.M) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	machine.node = filepath.Join(cache, "pawl-dev", "node-windows")
	if _, err := os.Stat(filepath.Join(machine.node, "node.exe")); err != nil {
		return fmt.Errorf("%w\nTo install what these tests need, run: sh .ci/wine", err)
	}
	if machine.root, err = os.MkdirTemp("", "pawl-wine-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(machine.root) }()
	// This ends the processes of this machine's own prefix, and no others.
	defer func() { _ = machine.command("wineserver", "--kill").Run() }()
	if err := machine.install(); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go machine.serveGit(ctx)
	m.Run()
	return nil
}

// command runs one of Wine's programs, without random addresses. Debian's Wine has no preloader, so
// once in a while a process's heap would lie where Windows has a fixed page, and it would not start.
func (w wine) command(argv ...string) *exec.Cmd {
	cmd := exec.Command("setarch", append([]string{"--addr-no-randomize"}, argv...)...)
	cmd.Dir = w.root
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.root, "TMPDIR=" + w.root, "LANG=C.UTF-8",
		"WINEPREFIX=" + filepath.Join(w.root, "prefix"), "WINEDEBUG=-all",
		"WINEDLLOVERRIDES=mshtml=;mscoree=;winemenubuilder.exe=", // These would offer downloads.
	}
	return cmd
}

// drives maps each drive to its folder on Linux.
func (w wine) drives() map[string]string {
	return map[string]string{"C:": w.root + "/prefix/drive_c", "D:": w.root + "/d"}
}

// onLinux returns the file that a Windows path names, or any other text unchanged.
func (w wine) onLinux(path string) string {
	for drive, folder := range w.drives() {
		if len(path) > 2 && strings.EqualFold(path[:2], drive) && strings.ContainsAny(path[2:3], `\/`) {
			return folder + strings.ReplaceAll(path[2:], `\`, "/")
		}
	}
	return path
}

func (w wine) install() error {
	err := cmp.Or(os.Mkdir(filepath.Join(w.root, "prefix"), 0o700), os.Mkdir(w.onLinux(`D:\`), 0o755))
	if err != nil {
		return err
	}
	build := exec.Command("go", "build", "-trimpath", "-o", w.onLinux(programs+`\`),
		"pawl/cmd/pawl", "./agent", "./git")
	build.Env = append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
	// The library must lie a little above ntdll, for the reason given in its source.
	library := exec.Command("x86_64-w64-mingw32-gcc", "-shared", "testdata/bcryptprimitives.c",
		"-Wl,--image-base=0x180000000,--disable-dynamicbase", "-ladvapi32",
		"-o", w.onLinux(`C:\windows\system32\bcryptprimitives.dll`))
	build.Stderr, library.Stderr = os.Stderr, os.Stderr
	for _, step := range []*exec.Cmd{
		w.command("wineserver", "--persistent=60"), w.command("wine", "winecfg", "-v", "win10"),
		library, build,
	} {
		if err := step.Run(); err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
	}
	devices := filepath.Join(w.root, "prefix", "dosdevices")
	return cmp.Or(
		os.Symlink(w.onLinux(`D:\`), filepath.Join(devices, "d:")),
		os.Symlink(w.node, w.onLinux(nodeFolder)),
		os.Mkdir(w.onLinux(gitCalls), 0o700))
}

// run has agent.exe run a call.
func (w wine) run(call relay.Call) (reply relay.Reply, err error) {
	input, err := json.Marshal(call)
	if err != nil {
		return reply, err
	}
	var stdout, stderr bytes.Buffer
	cmd := w.command("wine", programs+`\agent.exe`)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
	cmd.WaitDelay = time.Second // A program that the call left running may hold the pipes.
	if err := cmd.Run(); json.Unmarshal(stdout.Bytes(), &reply) != nil {
		return reply, fmt.Errorf("agent.exe: %w: %s", err, &stderr)
	}
	return reply, nil
}
