package cli

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"pawl/internal/text"
)

const eraseLine = "\r\x1b[K"

// progress keeps one line on a terminal up to date with what is running. Elsewhere it shows nothing.
type progress struct {
	mu      sync.Mutex
	running []string
	done    chan struct{}
	drawing sync.WaitGroup
}

func (a *app) startProgress() *progress {
	p := &progress{done: make(chan struct{})}
	if !isTerminal(a.stderr) {
		return p
	}
	p.drawing.Go(func() {
		defer fmt.Fprint(a.stderr, eraseLine)
		for began, tick := time.Now(), time.Tick(200*time.Millisecond); ; {
			select {
			case <-p.done:
				return
			case <-tick:
			}
			p.mu.Lock()
			what := "waiting"
			if len(p.running) > 0 {
				what = "running " + text.List(p.running, 3)
			}
			p.mu.Unlock()
			fmt.Fprint(a.stderr, eraseLine+text.Clip(what, a.width()-12)+"  "+time.Since(began).Truncate(time.Second).String())
		}
	})
	return p
}

func (p *progress) add(label string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running = append(p.running, label)
}

func (p *progress) remove(label string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running = slices.DeleteFunc(p.running, func(other string) bool { return other == label })
}

func (p *progress) stop() {
	close(p.done)
	p.drawing.Wait()
}
