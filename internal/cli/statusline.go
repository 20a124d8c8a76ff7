package cli

import (
	"strings"
	"time"

	"pawl/internal/check"
	"pawl/internal/host"
	"pawl/internal/project"
	"pawl/internal/text"
)

// statusLine is redrawn after every message, so it starts no process.
func (a *app) statusLine() error {
	p, err := a.hostProject()
	if err != nil {
		return err
	}
	o := quickSurvey(p)
	tests := "tests not run yet"
	if last, ok := check.Latest(p); !o.GateOn {
		tests = "test gate off"
	} else if ok {
		tests = "tests " + strings.ReplaceAll(last.Kind, "-", " ") + " " + text.Ago(last.Time)
	}
	parts := []string{tests}
	if o.state != nil && o.state.Unfinished() {
		parts = append(parts, "workflow "+o.state.Where())
	}
	if o.Plan != nil {
		parts = append(parts, o.Plan.Summary())
	}
	if n := len(o.Problems); n > 0 {
		parts = append(parts, text.Count(n, "problem"))
	}
	line := "pawl: " + strings.Join(parts, " · ")
	return a.print(struct {
		Line string `json:"line"`
	}{line}, line)
}

// hostProject returns the project of the payload that a status line is sent
// or, if none comes at once, of the working folder.
func (a *app) hostProject() (*project.Project, error) {
	if isTerminal(a.stdin) {
		return project.Here()
	}
	found := make(chan *project.Project, 1)
	go func() {
		defer close(found)
		if _, event, err := host.Read(a.stdin, ""); err == nil {
			found <- project.Find(event.Cwd, event.ProjectDir)
		}
	}()
	select {
	case p := <-found:
		if p != nil {
			return p, nil
		}
	case <-time.After(100 * time.Millisecond):
	}
	return project.Here()
}
