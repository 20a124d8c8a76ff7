//go:build e2e

package e2e

import (
	"net/http/httptest"
	"strings"
	"testing"

	"pawl/e2e/model"
)

// conversation is what the model was told in one conversation, request by request.
type conversation struct {
	t     *testing.T
	heard []string
}

// session is one finished run of a client. It is also its main conversation.
type session struct {
	conversation
	model *model.Model
	// output is all that the client printed.
	output string
}

// play has the client work on a prompt while the model answers with steps.
// The client must ask for exactly those: a turn held too long or let go early fails the story.
func (p *project) play(c client, steps ...model.Step) session {
	p.t.Helper()
	s := p.converse(c, model.New(steps, nil))
	s.took(len(steps))
	return s
}

// converse runs the client once against m. If the story fails, all that was said is logged.
func (p *project) converse(c client, m *model.Model) session {
	p.t.Helper()
	server := httptest.NewServer(m)
	p.t.Cleanup(server.Close)
	output, err := p.execute(c.executable(), c.start(p, server.URL))
	s := session{model: m, output: output, conversation: conversation{t: p.t}}
	s.conversation = s.subagent(model.Main)
	p.t.Cleanup(func() {
		if p.t.Failed() {
			p.t.Logf("%s printed:\n%s", c.host, tail(output, 1500))
		}
	})
	p.must(err)
	return s
}

// subagent is the conversation that played the script with that key.
func (s session) subagent(key string) conversation {
	c := conversation{s.t, s.model.Heard(key)}
	s.t.Cleanup(func() {
		if s.t.Failed() {
			for n := 1; n < len(c.heard); n++ {
				s.t.Logf("conversation %q was told after step %d:\n%s", key, n-1, tail(c.heard[n], 1500))
			}
		}
	})
	return c
}

func (c conversation) took(steps int) {
	c.t.Helper()
	if len(c.heard) != steps {
		c.t.Fatalf("the model was asked %d times, want %d", len(c.heard), steps)
	}
}

// toldAfter checks what the model heard in return for a step, counted from 0.
func (c conversation) toldAfter(step int, words ...string) {
	c.t.Helper()
	holds(c.t, "the answer to the model's step", c.heard[step+1], words...)
}

func holds(t *testing.T, what, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%s lacks %q:\n%s", what, word, tail(text, 1500))
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func tail(text string, size int) string { return text[max(0, len(text)-size):] }
