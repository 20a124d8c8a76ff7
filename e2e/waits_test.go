//go:build e2e

package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// rendezvous makes each of two callers wait for the other.
func rendezvous(ctx context.Context) (wait func()) {
	meet := make(chan struct{})
	return func() {
		select {
		case meet <- struct{}{}:
		case <-meet:
		case <-ctx.Done():
		}
	}
}

// transcribed waits until Claude Code's transcript of the main conversation has the text.
func (p *project) transcribed(text string) (wait func()) {
	return func() {
		for ; p.t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			transcripts, _ := filepath.Glob(p.home + "/.claude/projects/*/*.jsonl")
			for _, name := range transcripts {
				if content, _ := os.ReadFile(name); strings.Contains(string(content), text) {
					return
				}
			}
		}
	}
}
