package gate

import (
	"strconv"

	"pawl/internal/host"
	"pawl/internal/text"
)

// settingsGate tells the person what pawl left out of the settings, and what it has yet to apply.
type settingsGate struct{ passive }

func (settingsGate) Name() string { return gateSettings }

func (settingsGate) SessionStart(c *Call) host.Verdict { return c.settingsProblems() }

// settingsProblems names what was left out of the settings, once a session for each kind of event.
func (c *Call) settingsProblems() (v host.Verdict) {
	_, problems := c.project.Settings()
	for _, problem := range problems {
		v = v.And(c.tellOnce(gateSettings, "settings-faulty", strconv.Itoa(int(c.Kind)), problem))
	}
	return v
}

// settingsChanges tells the person of settings that changed under the pinned ones.
func (c *Call) settingsChanges() (v host.Verdict) {
	for _, path := range c.project.ChangedSincePinned() {
		v = v.And(host.Tell(gateSettings, "settings-changed",
			text.Line(path)+" changed during this turn. pawl applies the change from your next prompt."))
	}
	return v
}
