package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"pawl/internal/testkit"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"pawl": main})
}

// TestScripts plays each story in an empty environment. A story starts in
// $WORK/project, has $WORK/home for HOME, and has $WORK/bin on its PATH.
func TestScripts(t *testing.T) {
	goCache := testkit.GoCache(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("GOCACHE", goCache)
			return setUp(env)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"repo": makeRepo, "commit": commit, "put": put, "lines": countLines, "hook": sendHook,
			"before-bash": func(ts *testscript.TestScript, neg bool, args []string) {
				sendHook(ts, neg, append([]string{"PreToolUse", "tool_name=Bash", "tool_input.command=" + args[0]}, args[1:]...))
			},
			"before-write": func(ts *testscript.TestScript, neg bool, args []string) {
				sendHook(ts, neg, append([]string{"PreToolUse", "tool_name=Write", "tool_input.file_path=" + ts.MkAbs(args[0])}, args[1:]...))
			},
		},
	})
}

func setUp(env *testscript.Env) error {
	home, bin := filepath.Join(env.WorkDir, "home"), filepath.Join(env.WorkDir, "bin")
	env.Cd = filepath.Join(env.WorkDir, "project")
	env.Setenv("HOME", home)
	env.Setenv("PATH", bin+string(filepath.ListSeparator)+env.Getenv("PATH"))
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	env.Setenv("GOTOOLCHAIN", "local")
	env.Setenv("GORACE", "atexit_sleep_ms=0")
	err := errors.Join(os.MkdirAll(home, 0o755), os.MkdirAll(env.Cd, 0o755),
		os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(testkit.GitConfig), 0o644))
	programs, _ := filepath.Glob(filepath.Join(bin, "*"))
	for _, program := range programs {
		err = errors.Join(err, os.Chmod(program, 0o755))
	}
	return err
}

// makeRepo makes the present folder a repository, with all its files committed.
func makeRepo(ts *testscript.TestScript, neg bool, args []string) {
	ts.Check(ts.Exec("git", "init", "-q"))
	commit(ts, neg, args)
}

func commit(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "add", "-A"))
	ts.Check(ts.Exec("git", "commit", "-qm", "step", "--allow-empty"))
}

// put FILE LINE... replaces a file with those lines.
func put(ts *testscript.TestScript, _ bool, args []string) {
	path := ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	ts.Check(os.WriteFile(path, []byte(strings.Join(args[1:], "\n")+"\n"), 0o644))
}

// countLines FILE N fails unless the file, which may be missing, has N lines.
func countLines(ts *testscript.TestScript, _ bool, args []string) {
	data, _ := os.ReadFile(ts.MkAbs(args[0]))
	if got := strconv.Itoa(strings.Count(string(data), "\n")); got != args[1] {
		ts.Fatalf("%s has %s lines, want %s:\n%s", args[0], got, args[1], data)
	}
}

// sendHook EVENT [--host=H] [KEY=TEXT | KEY:=JSON]... gives pawl hook a payload
// from the present folder, for session s1. A key may have one dot in it. With
// "!" the hook must exit 2, and otherwise 0.
func sendHook(ts *testscript.TestScript, neg bool, args []string) {
	type object = map[string]any // the fields are each story's own
	payload := object{"hook_event_name": args[0], "session_id": "s1", "cwd": ts.MkAbs("."),
		"transcript_path": filepath.Join(ts.Getenv("WORK"), "transcript.jsonl")}
	command := []string{"-c", `exec pawl hook "$@" < "$WORK/payload.json"`, "sh"}
	for _, arg := range args[1:] {
		if strings.HasPrefix(arg, "--") {
			command = append(command, arg)
			continue
		}
		key, text, _ := strings.Cut(arg, "=")
		target, value := payload, any(text)
		if name, raw := strings.CutSuffix(key, ":"); raw {
			key, value = name, json.RawMessage(text)
		}
		if outer, inner, nested := strings.Cut(key, "."); nested {
			if target, nested = payload[outer].(object); !nested {
				target = object{}
			}
			payload[outer], key = target, inner
		}
		target[key] = value
	}
	data, err := json.Marshal(payload)
	ts.Check(err)
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("WORK"), "payload.json"), data, 0o644))
	err = ts.Exec("sh", command...)
	if exit, ok := errors.AsType[*exec.ExitError](err); neg && (!ok || exit.ExitCode() != 2) || !neg && err != nil {
		ts.Fatalf("pawl hook ended with %v", err)
	}
}
