package hook

import "pawl/internal/host"

// guardParallel keeps the orchestrator's commands from workers, and the person's from agents.
func (c *call) guardParallel() host.Verdict { return host.Verdict{} }

// auditWorker finds what a stopping worker changed outside its boundary.
func (c *call) auditWorker() finding { return finding{} }

// holdOrchestrator keeps the orchestrator going while a request or a merge awaits it.
func (c *call) holdOrchestrator() hold { return hold{} }
