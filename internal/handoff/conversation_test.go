package handoff

import (
	"testing"

	"pawl/internal/project"
	"pawl/internal/testkit"
)

func TestANewSessionFollowsTheOneThatItsOwnClientHeld(t *testing.T) {
	p := project.Find(testkit.NewRepo(t).Root, "")
	if !ConversationOf(p, "left", "worker").MayFollow("anyone") {
		t.Error("a client that was never seen may have held any session")
	}
	ConversationOf(p, "right", "reader")
	for range 2 { // Each gate asks for itself.
		c := ConversationOf(p, "left", "cleared")
		if !c.MayFollow("worker") || c.MayFollow("reader") {
			t.Errorf("got %+v", c)
		}
	}
}

func TestAHandoffIsRememberedOnlyForTheSessionThatGotIt(t *testing.T) {
	p := project.Find(testkit.NewRepo(t).Root, "")
	ConversationOf(p, "", "second").NoteHandoff(&Handoff{Session: "first"})
	if c := ConversationOf(p, "", "second"); !c.HasHandoffOf("first") || c.HasHandoffOf("other") {
		t.Errorf("got %+v", c)
	}
	if c := ConversationOf(p, "", "third"); c.HasHandoffOf("first") {
		t.Errorf("got %+v", c)
	}
}
