// Command git stands in for Git for Windows, which these tests do not install.
// It leaves its call in a file for the tests, which run Linux's git, and waits for their reply.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"strings"
	"time"

	"pawl/e2e/windows/relay"
)

func main() {
	reply, err := send()
	if err != nil {
		log.Fatal(err)
	}
	_, _ = os.Stdout.Write(reply.Stdout) // Git's caller may have stopped reading.
	_, _ = os.Stderr.Write(reply.Stderr)
	os.Exit(reply.Code)
}

func send() (reply relay.Reply, err error) {
	dir, dirErr := os.Getwd()
	stdin, stdinErr := io.ReadAll(os.Stdin)
	// The call is not renamed into place, since Wine's rename fails if the file is taken at once.
	file, fileErr := os.CreateTemp(os.Getenv(relay.FolderVariable), "*.call")
	if err := errors.Join(dirErr, stdinErr, fileErr); err != nil {
		return reply, err
	}
	name := strings.TrimSuffix(file.Name(), ".call")
	call := relay.Call{Argv: os.Args, Env: os.Environ(), Dir: dir, Stdin: stdin}
	if err := errors.Join(json.NewEncoder(file).Encode(call), file.Close()); err != nil {
		return reply, err
	}
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		if data, err := os.ReadFile(name + ".reply"); err == nil {
			return reply, errors.Join(json.Unmarshal(data, &reply), os.Remove(name+".reply"))
		}
	}
	return reply, errors.New("the tests did not answer")
}
