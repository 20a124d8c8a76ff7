//go:build windows

// Command agent stands in for a coding agent on Windows. It reads one [relay.Call], runs it with
// Windows' own pipes and none of Wine's environment, and prints the reply.
package main

import (
	"encoding/json"
	"log"
	"os"
	"syscall"
	"time"

	"pawl/e2e/windows/relay"
)

func main() {
	var call relay.Call
	if err := json.NewDecoder(os.Stdin).Decode(&call); err != nil {
		log.Fatal(err)
	}
	for _, path := range call.Reading {
		file, err := os.Open(path)
		if err != nil {
			log.Fatal(err)
		}
		time.AfterFunc(call.ReadFor, func() { _ = file.Close() })
	}
	reply := call.Run(&syscall.SysProcAttr{CmdLine: call.Line})
	if err := json.NewEncoder(os.Stdout).Encode(reply); err != nil {
		log.Fatal(err)
	}
}
