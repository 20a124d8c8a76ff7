//go:build e2e

// Package e2e drives the real coding agents, with pawl as their hooks, against a scripted model.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The outer process tells the isolated one where things are through these.
const (
	pawlVariable    = "PAWL_E2E_BINARY"
	clientsVariable = "PAWL_E2E_CLIENTS"
)

// TestMain fetches and builds while it has the network, then runs the stories
// in a copy of itself that has none.
func TestMain(m *testing.M) {
	var err error
	if os.Getenv(pawlVariable) == "" {
		err = prepareAndIsolate()
	} else if err = raiseLoopback(); err == nil {
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		os.Exit(1)
	}
}

func prepareAndIsolate() error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	cache = filepath.Join(cache, "pawl-e2e")
	for _, c := range allClients {
		if err := c.install(cache); err != nil {
			return fmt.Errorf("installing %s: %w", c.npm, err)
		}
	}
	dir, err := os.MkdirTemp("", "pawl-e2e-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	pawl := filepath.Join(dir, "pawl")
	build := exec.Command("go", "build", "-trimpath", "-o", pawl, "pawl/cmd/pawl")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if err = runAloud(build); err == nil {
		err = runIsolated(pawlVariable+"="+pawl, clientsVariable+"="+cache, "PATH="+os.Getenv("PATH"), "TMPDIR="+dir)
	}
	return err
}

func runAloud(cmd *exec.Cmd) error {
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
