package workflow

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"pawl/internal/testkit"
	"pawl/internal/text"
)

// witness issues any commands at all, and keeps its own account of what has
// been proven, without looking at the state's evidence.
type witness struct {
	step     *Step
	content  fixed
	approved bool
	// proof holds, by node and kind, the content of a passing run, "waived" or "claimed".
	proof map[[2]string]string
}

func (w *witness) node(t *rapid.T) string {
	if rapid.IntRange(0, 3).Draw(t, "elsewhere") < 3 {
		return w.step.Current
	}
	return rapid.SampledFrom(w.step.Nodes).Draw(t, "node").Name
}

func (w *witness) subject(t *rapid.T) (node, kind string) {
	node = w.node(t)
	return node, rapid.SampledFrom(slices.Concat(roleOf(node).requires, []string{unitTest, approvalKind, "lint"})).Draw(t, "kind")
}

// try runs a command as the CLI does, on a state fresh from its file.
func (w *witness) try(t *rapid.T, command func(*Step) error) bool {
	before, _ := w.step.encode()
	s, err := decode(before)
	if err != nil {
		t.Fatalf("a command left a state that %v", err)
	}
	w.step = newStep(s, time.Unix(0, 0))
	if err := command(w.step); err != nil {
		if after, _ := w.step.encode(); !bytes.Equal(before, after) {
			t.Fatalf("refusing with %q changed the state", err)
		}
		return false
	}
	return true
}

func (w *witness) run(t *rapid.T, node, kind string, code int) {
	if w.try(t, func(s *Step) error { return s.observe(node, kind, code, w.content) }) {
		w.proof[[2]string{node, kind}] = string(w.content)
		if code != 0 {
			delete(w.proof, [2]string{node, kind})
		}
	}
}

func (w *witness) claim(t *rapid.T) {
	node, kind := w.subject(t)
	c := Claim{Kind: kind, Result: rapid.SampledFrom(Results()).Draw(t, "result"), Waiver: rapid.SampledFrom([]string{"", "", "why"}).Draw(t, "waiver")}
	switch key := [2]string{node, kind}; {
	case !w.try(t, func(s *Step) error { return s.Claim(node, w.content, c) }):
	case c.Waiver != "":
		w.proof[key] = "waived"
	case c.Result == ResultFail:
		delete(w.proof, key)
	case !isTest(kind):
		w.proof[key] = "claimed"
	}
}

func (w *witness) complete(t *rapid.T, node string, outcome Outcome, signature string) {
	if !w.try(t, func(s *Step) error {
		return s.Complete(node, Ending{Outcome: outcome, Signature: signature}, w.content)
	}) {
		return
	}
	if outcome == Pass {
		w.checkProven(t, w.step.Nodes[:w.step.index(node)+1])
	}
	if outcome.Fails() {
		back := w.step.index(w.step.Current)
		w.approved = w.approved && back > w.step.index(approveNode)
		for key := range w.proof {
			if w.step.index(key[0]) >= back {
				delete(w.proof, key)
			}
		}
	}
}

func (w *witness) approve(t *rapid.T) {
	w.approved = w.try(t, func(s *Step) error { return s.Approve("Kim", "fine", w.content) }) || w.approved
}

// ranOnContent looks at every node, since the witness has one command for each kind.
func (w *witness) ranOnContent(kind string) bool {
	return slices.ContainsFunc(w.step.Nodes, func(n *Node) bool { return w.proof[[2]string{n.Name, kind}] == string(w.content) })
}

func (w *witness) checkProven(t *rapid.T, nodes Nodes) {
	for _, n := range nodes {
		for _, kind := range roleOf(n.Name).requires {
			proof := w.proof[[2]string{n.Name, kind}]
			proven := proof != "" && (!isTest(kind) || proof == "waived" || w.ranOnContent(kind))
			if kind == approvalKind {
				proven = w.approved
			}
			if !proven {
				t.Fatalf("reached %s with %s at %s resting on %q, and the content %q", w.step.Current, kind, n.Name, proof, w.content)
			}
		}
	}
}

// comply does what Next advises.
func (w *witness) comply(t *rapid.T) {
	w.try(t, (*Step).Resume)
	for _, st := range w.step.Lacking(w.content) {
		w.run(t, st.Node, st.Kind, 0)
	}
	if w.step.Current == approveNode {
		w.approve(t)
	} else {
		w.complete(t, w.step.Current, Pass, "")
	}
}

func (w *witness) checkInvariants(t *rapid.T) {
	if faults := w.step.faults(); faults != nil {
		t.Fatalf("validate finds %q", faults)
	}
	shown := w.step.Drawing(w.content, false) + w.step.Sketch("  ") + "\n" + w.step.Next(w.content).String()
	for line := range strings.Lines(shown) {
		if utf8.RuneCountInString(line) > text.Columns+1 && !strings.HasPrefix(line, "  pawl ") {
			t.Fatalf("too wide: %s", line)
		}
	}
}

func TestNoRouteToDoneWithoutCurrentEvidenceAndApproval(t *testing.T) {
	putPawlOnPath(t)
	testkit.Property(t, 100, func(t *rapid.T) {
		step, _ := begin("id", Brief{Goal: "Export invoices", Graph: rapid.SampledFrom(Graphs()).Draw(t, "graph")}, time.Unix(0, 0))
		w := &witness{step: step, content: "content 0", proof: map[[2]string]string{}}
		for range rapid.IntRange(0, len(step.Nodes)-1).Draw(t, "head start") {
			w.comply(t)
		}
		t.Repeat(map[string]func(*rapid.T){
			"":        w.checkInvariants,
			"comply":  w.comply,
			"claim":   w.claim,
			"approve": w.approve,
			"edit":    func(t *rapid.T) { w.content = fixed(fmt.Sprint("content ", rapid.IntRange(0, 2).Draw(t, "content"))) },
			"enter":   func(t *rapid.T) { node := w.node(t); w.try(t, func(s *Step) error { return s.Enter(node) }) },
			"pause":   func(t *rapid.T) { w.try(t, func(s *Step) error { return s.Pause("") }) },
			"resume":  func(t *rapid.T) { w.try(t, (*Step).Resume) },
			"pass":    func(t *rapid.T) { w.complete(t, w.node(t), Pass, "") },
			"run": func(t *rapid.T) {
				node, kind := w.subject(t)
				w.run(t, node, kind, rapid.IntRange(0, 1).Draw(t, "exit code"))
			},
			"complete": func(t *rapid.T) {
				outcomes := slices.DeleteFunc(Outcomes(), func(o Outcome) bool { return o == abort })
				w.complete(t, w.node(t), rapid.SampledFrom(outcomes).Draw(t, "outcome"), rapid.SampledFrom([]string{"", "same"}).Draw(t, "signature"))
			},
		})
		for range w.step.Nodes {
			w.comply(t)
		}
		if w.step.Status != Completed {
			t.Fatalf("following the advice leaves the workflow %s", w.step.Where())
		}
	})
}
