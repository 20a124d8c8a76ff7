//go:build e2e && linux

package windows

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/e2e/windows/relay"
)

// gitForWindows holds the settings in which Git for Windows differs from Linux's git by default.
var gitForWindows = []string{
	"-c", "core.autocrlf=true", "-c", "core.filemode=false", "-c", "core.symlinks=false",
	"-c", "core.ignorecase=true", "-c", "user.name=Dev", "-c", "user.email=dev@example.com",
}

// serveGit answers the calls of git.exe until ctx ends.
func (w wine) serveGit(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		calls, _ := filepath.Glob(filepath.Join(w.onLinux(gitCalls), "*.call"))
		for _, file := range calls {
			var call relay.Call
			if data, _ := os.ReadFile(file); json.Unmarshal(data, &call) != nil {
				continue // It is still being written.
			}
			if err := os.Remove(file); err != nil {
				log.Print(err)
				continue
			}
			go func() {
				data, err := json.Marshal(w.git(call))
				draft, reply := file+".draft", strings.TrimSuffix(file, ".call")+".reply"
				if err := cmp.Or(err, os.WriteFile(draft, data, 0o600), os.Rename(draft, reply)); err != nil {
					log.Print(err)
				}
			}()
		}
	}
}

// git runs Linux's git for a call from Windows, and translates the paths both ways.
func (w wine) git(call relay.Call) relay.Reply {
	here := relay.Call{
		Argv: append([]string{"git"}, gitForWindows...), Dir: w.onLinux(call.Dir),
		Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.root, "GIT_CONFIG_NOSYSTEM=1"},
	}
	for _, arg := range call.Argv[1:] {
		here.Argv = append(here.Argv, w.valueOnLinux(arg))
	}
	for _, variable := range call.Env {
		if strings.HasPrefix(variable, "GIT_") {
			here.Env = append(here.Env, w.valueOnLinux(variable))
		}
	}
	here.Stdin = call.Stdin
	if slices.Contains(call.Argv, "--stdin-paths") {
		lines := strings.Split(string(call.Stdin), "\n")
		for i, line := range lines {
			lines[i] = w.onLinux(line)
		}
		here.Stdin = []byte(strings.Join(lines, "\n"))
	}
	if slices.Contains(call.Argv, "worktree") {
		return w.withLinuxWorktrees(here)
	}
	reply := here.Run(nil)
	if slices.Contains(call.Argv, "rev-parse") {
		reply.Stdout = w.onWindows(reply.Stdout)
	}
	return reply
}

// valueOnLinux translates a path, or the path in NAME=PATH.
func (w wine) valueOnLinux(text string) string {
	if name, value, found := strings.Cut(text, "="); found {
		return name + "=" + w.onLinux(value)
	}
	return w.onLinux(text)
}

// onWindows spells the paths in a text as Git for Windows does: D:/shop.
func (w wine) onWindows(text []byte) []byte {
	for drive, folder := range w.drives() {
		text = bytes.ReplaceAll(text, []byte(folder+"/"), []byte(drive+"/"))
	}
	return text
}

// withLinuxWorktrees runs a git worktree command. The files that link a repository and its
// worktrees hold absolute paths, and both sides read them, so afterwards each worktree's becomes
// relative and the repository's becomes a Windows path, which only these commands need.
func (w wine) withLinuxWorktrees(call relay.Call) relay.Reply {
	ask := call
	ask.Argv = []string{"git", "rev-parse", "--path-format=absolute", "--git-common-dir"}
	pattern := filepath.Join(strings.TrimSpace(string(ask.Run(nil).Stdout)), "worktrees", "*", "gitdir")
	eachLink := func(rewrite func(link, target string) error) {
		links, _ := filepath.Glob(pattern)
		for _, link := range links {
			target, err := os.ReadFile(link)
			if err := cmp.Or(err, rewrite(link, strings.TrimSpace(string(target)))); err != nil {
				log.Print(err)
			}
		}
	}
	eachLink(func(link, target string) error {
		return os.WriteFile(link, []byte(w.onLinux(target)+"\n"), 0o644)
	})
	reply := call.Run(nil)
	eachLink(func(link, target string) error {
		back, err := filepath.Rel(filepath.Dir(target), filepath.Dir(link))
		return cmp.Or(err, os.WriteFile(target, []byte("gitdir: "+back+"\n"), 0o644),
			os.WriteFile(link, w.onWindows([]byte(target+"\n")), 0o644))
	})
	reply.Stdout = w.onWindows(reply.Stdout)
	return reply
}
