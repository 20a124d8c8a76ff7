package check

import (
	"cmp"
	"context"
	"time"

	"pawl/internal/project"
)

// maxTimeouts is how many times running a check that has never passed may time out in a session.
const maxTimeouts = 2

// limit is how long a check may take: its own limit, or else the gate's.
func (r Runner) limit(c Check) time.Duration {
	settings, _ := r.Project.Settings()
	return time.Duration(cmp.Or(c.TimeoutMs, settings.StopGate.TimeoutMs)) * time.Millisecond
}

// bound ends ctx at a check's limit, or sooner at the cap on a run that began
// earlier. Only a check's own longer limit stretches that cap.
func (r Runner) bound(ctx context.Context, began time.Time, c Check) (context.Context, context.CancelFunc) {
	if !r.Capped {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, min(r.limit(c), time.Until(began.Add(max(r.limit(c), r.limit(Check{}))))))
}

// timeoutsPath names a session's count. A new time limit starts a new one.
func (c Check) timeoutsPath(p *project.Project, session string, limit time.Duration) string {
	return p.SessionPath(session, "timeouts", c.Command, c.Dir, limit.String())
}
