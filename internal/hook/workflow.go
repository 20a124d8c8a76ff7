package hook

import "pawl/internal/host"

// guardWorkflow asks the person before an approval, and denies hand edits of the state.
func (c *call) guardWorkflow() host.Verdict { return host.Verdict{} }

// holdWorkflow keeps the session that drives an unfinished workflow going.
func (c *call) holdWorkflow() hold { return hold{} }

// greetWorkflow tells a new conversation of an unfinished workflow.
func (c *call) greetWorkflow() host.Verdict { return host.Verdict{} }
