package gate

import (
	"testing"

	"pawl/internal/host"
	"pawl/internal/project"
	"pawl/internal/snapshot"
	"pawl/internal/testkit"
	"pawl/internal/undo"
)

func TestAWriteSavesItsFileAfreshOnceTheCopiesAreEmptied(t *testing.T) {
	c := newConversation(t)
	c.Write("notes.txt", "the only copy\n")
	c.prompt("go on")
	testkit.Must(t, snapshot.DefaultKept().Empty())
	write := host.Tool{Name: "Write", Writes: []string{c.Path("notes.txt")}, Replaces: true}
	c.send(host.Event{Kind: host.BeforeTool, Tool: write})
	c.Write("notes.txt", "replaced\n")
	plan, err := undo.Run(t.Context(), project.Find(c.Root, ""), undo.Request{})
	testkit.Must(t, err)
	if len(plan.Restored) != 1 {
		t.Errorf("left %+v", plan.Left)
	}
}
