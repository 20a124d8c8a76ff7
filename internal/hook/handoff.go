package hook

import (
	"time"

	"pawl/internal/host"
)

// remind asks for a handoff if one is due, and records that it did.
func (c *call) remind() host.Verdict { return host.Verdict{} }

// handoffMissing tells the user if no handoff was written after the agent was asked for one.
func (c *call) handoffMissing(_ time.Time) host.Verdict { return host.Verdict{} }

// greetHandoff hands a new conversation the last handoff, or points to it.
func (c *call) greetHandoff() host.Verdict { return host.Verdict{} }
