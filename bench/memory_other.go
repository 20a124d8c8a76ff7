//go:build !linux

package main

import "os/exec"

func runWatchingMemory(cmd *exec.Cmd) (code int, peak string) { return untimed(cmd), "Linux only" }
