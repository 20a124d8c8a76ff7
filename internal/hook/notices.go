package hook

import (
	"strconv"

	"pawl/internal/host"
	"pawl/internal/text"
)

// settingsProblems names what was left out of the settings, once a session for each kind of event.
func (c *call) settingsProblems() host.Verdict {
	_, problems := c.project.Settings()
	var v host.Verdict
	for _, problem := range problems {
		v = v.And(c.noticeOnce(gateSettings, strconv.Itoa(int(c.Kind)), problem))
	}
	return v
}

// settingsChanges tells the user of settings that changed under the pinned ones.
func (c *call) settingsChanges() (v host.Verdict) {
	for _, path := range c.project.ChangedSincePinned() {
		v = v.And(host.Notice(gateSettings, text.Line(path)+" changed during this turn. pawl applies the change from your next prompt."))
	}
	return v
}

// noticeOnce tells the user a line unless this session already has, on the same occasion.
func (c *call) noticeOnce(gate, occasion, line string) host.Verdict {
	if c.project.Once(c.Session, occasion+"\n"+line) {
		return host.Notice(gate, line)
	}
	return host.Verdict{}
}

// oneLine fits an error that was laid out for a terminal into a notice.
func oneLine(err error) string { return text.Line(text.Squeeze(err.Error())) }
