package gate

import (
	"fmt"
	"strconv"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/host"
	"pawl/internal/project"
	"pawl/internal/text"
)

// settingsGate sees to it that pawl is not loosened in silence. It tells the person what a
// project's settings do and what was left out of them, and it makes whatever would switch
// pawl off in the middle of a turn wait for the next prompt.
type settingsGate struct{ passive }

func (settingsGate) Name() string { return gateSettings }

func (settingsGate) SessionStart(c *Call) host.Verdict {
	return c.settingsProblems().And(c.tellRisks(c.project.ReviewSettings()))
}

func (settingsGate) TurnStart(c *Call) (v host.Verdict) {
	if c.Kind != host.Prompt {
		return v
	}
	// A pull or an edit may have changed the settings since the session started.
	if review := c.project.ReviewSettings(); !review.First {
		v = c.tellRisks(review)
	}
	return v.And(c.noteHooks())
}

func (settingsGate) TurnEnd(s *Stop) host.Verdict {
	if record, ok := s.hooksRecord(); ok && s.Kind == host.Stop {
		record.InTurn = false
		s.saveHooksRecord(record)
	}
	return host.Verdict{}
}

// tellRisks says what the project's settings run and loosen, unless the person has been told.
func (c *Call) tellRisks(review project.Review) host.Verdict {
	if review.Seen {
		return host.Verdict{}
	}
	if len(review.Risks) == 0 {
		review.MarkSeen()
		return host.Verdict{}
	}
	var files, effects []string
	for _, path := range review.Files {
		files = append(files, c.shownPath(path))
	}
	for _, risk := range review.Risks {
		effects = append(effects, risk.Effect)
	}
	line := fmt.Sprintf(
		"This project's settings (%s) %s. If you did not expect that, read them first.",
		strings.Join(files, ", "), strings.Join(effects, "; "))
	if c.Headless { // Nobody may be reading, so the next session is told as well.
		return c.tellOnce(gateSettings, "settings-risky", "", line)
	}
	review.MarkSeen()
	return host.Tell(gateSettings, "settings-risky", line)
}

func (c *Call) shownPath(path string) string {
	if rel, ok := fspath.Within(c.project.Root(), path); ok {
		path = rel
	}
	return text.Line(path)
}

// settingsProblems names what was left out of the settings, once a session for each kind of event.
func (c *Call) settingsProblems() (v host.Verdict) {
	_, problems := c.project.Settings()
	for _, problem := range problems {
		v = v.And(c.tellOnce(gateSettings, "settings-faulty", strconv.Itoa(int(c.Kind)), problem))
	}
	return v
}

// settingsChanges tells the person, at a stop, of each change that waits for their next prompt.
func (c *Call) settingsChanges() (v host.Verdict) {
	for _, path := range c.project.ChangedSincePinned() {
		v = v.And(host.Tell(gateSettings, "settings-changed", text.Line(path)+
			" changed during this turn. pawl applies the change from your next prompt."))
	}
	for _, variable := range c.project.WaitingSwitches() {
		v = v.And(host.Tell(gateSettings, "switch-waits", variable+
			" was set during this turn. It switches that guard off from your next prompt."))
	}
	// The host may not have noticed yet, so this does not ask whether a change was held.
	record, _ := c.hooksRecord()
	for _, path := range record.weakened() {
		v = v.And(c.tellHooksHeld(path))
	}
	return v
}
