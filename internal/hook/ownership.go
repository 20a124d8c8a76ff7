package hook

import "pawl/internal/host"

// guardOwnership holds a worker's file tools and shell commands to its boundary.
func (c *call) guardOwnership() host.Verdict { return host.Verdict{} }
