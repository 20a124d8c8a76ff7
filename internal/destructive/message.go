package destructive

import (
	"cmp"
	"fmt"

	"pawl/internal/fspath"
	"pawl/internal/redact"
	"pawl/internal/text"
)

const (
	shownCommandBytes = 200
	shownPaths        = 5
)

// Message gives the rule's id, its reason and its alternative, to the person
// who is asked or else to the agent. Paths below root are shown relative to it.
func (f *Finding) Message(asks bool, root string) string {
	verdict, otherwise := "COMMAND DENIED", " If it must be done, ask the user to run it."
	if asks {
		verdict, otherwise = "CONFIRM COMMAND", ""
	}
	heading := fmt.Sprintf("%s (%s): %s\n", verdict, f.Rule.ID, text.Line(text.Clip(redact.String(f.Command.String()), shownCommandBytes)))
	if f.Rule.ID == TeamRule {
		return heading + fmt.Sprintf("commandGuard.deny lists %q: %s", f.Rule.Stops, text.Line(cmp.Or(f.Rule.Reason, "no reason is given")))
	}
	lost := ""
	if len(f.Paths) > 0 {
		lost = " (" + text.List(relativeTo(root, f.Paths), shownPaths) + ")"
	}
	return heading + fmt.Sprintf("This would %s%s.%s\nInstead:\n  %s", f.Rule.Reason, lost, otherwise, f.Rule.Alternative)
}

func relativeTo(root string, paths []string) []string {
	shown := make([]string, len(paths))
	for i, path := range paths {
		if rel, ok := fspath.Within(root, path); ok && rel != "." {
			path = rel
		}
		shown[i] = path
	}
	return shown
}
