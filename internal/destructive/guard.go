// Package destructive finds the commands that destroy something that cannot be got back.
package destructive

import (
	"context"
	"slices"
	"strings"
	"time"

	"pawl/internal/config"
	"pawl/internal/git"
	"pawl/internal/shell"
)

// maxTemporary bounds the mktemp results that each removal is compared with.
const maxTemporary = 64

// Guard judges the commands run in one project.
type Guard struct {
	// Env gives the home and temp folders.
	Env shell.Env
	// Tree is nil outside git, where Dir stands for the work tree.
	Tree *git.Tree
	Dir  string

	Settings config.CommandGuard
	// Timeout bounds the time for looking at files and asking git.
	Timeout time.Duration
	// UntrackedAtStart lists, relative to the tree's root, the untracked files
	// that were there when the session began. It is called only if needed.
	UntrackedAtStart func() (paths []string, known bool)
}

// Finding is a command that a rule stops.
type Finding struct {
	Rule    Rule
	Command shell.Command
	// Paths names what would be lost, where the rule knows.
	Paths []string
}

// judgement is the state of judging one script.
type judgement struct {
	Guard
	ctx      context.Context
	answers  map[string]string
	deadline time.Time
	// err is why some removals went unchecked.
	err     error
	command *shell.Command
	finding *Finding
	// branch is the one that the script has switched to by now, if any, from previousBranch.
	branch, previousBranch string
	places                 *places
	// temporary holds what the script makes with mktemp, wherever that is.
	temporary []string
	// losses are removals below the root, which git is asked about once, last.
	losses []loss
}

// Judge returns the script's first finding, or a later one that is always
// denied, or nil. An error means that what a removal would take could not be found out.
func (g Guard) Judge(ctx context.Context, script *shell.Script) (*Finding, error) {
	j := judgement{Guard: g, ctx: ctx, deadline: time.Now().Add(g.Timeout), answers: map[string]string{}}
	for _, path := range script.Temporary[:min(len(script.Temporary), maxTemporary)] {
		j.temporary = append(j.temporary, resolved(path))
	}
	var team []teamRule
	for _, entry := range g.Settings.Deny {
		team = append(team, readTeamRule(entry))
	}
	for i := range script.Commands {
		j.command = &script.Commands[i]
		j.judgeWords(*j.command, script.Commands[:i])
		for _, removal := range j.command.Removals() {
			if j.outOfTime() {
				break
			}
			j.removal(removal)
			j.strayRemoval(removal)
		}
		for _, entry := range team {
			if j.finding == nil && entry.matches(*j.command) {
				j.finding = &Finding{Rule: entry.rule(), Command: *j.command}
			}
		}
	}
	if j.finding == nil && len(j.losses) > 0 && j.err == nil {
		j.err = j.uncommitted()
	}
	if j.finding != nil {
		return j.finding, nil
	}
	return nil, j.err
}

// outOfTime reports whether Timeout has run out, which leaves some removals unchecked.
func (j *judgement) outOfTime() bool {
	if time.Now().After(j.deadline) {
		j.err = context.DeadlineExceeded
	}
	return j.err != nil
}

// gitContext is made only when git is needed, so that an everyday line sets no timer.
func (j *judgement) gitContext() (context.Context, context.CancelFunc) {
	return context.WithDeadline(j.ctx, j.deadline)
}

// askGit returns what git prints, or "" if it fails.
func (j *judgement) askGit(tree *git.Tree, args ...string) string {
	question := tree.Root + strings.Join(args, " ")
	if _, asked := j.answers[question]; !asked {
		ctx, cancel := j.gitContext()
		defer cancel()
		out, err := tree.Run(ctx, args...)
		j.answers[question] = when(err == nil, out)
	}
	return j.answers[question]
}

func (j *judgement) allows(id string) bool { return slices.Contains(j.Settings.Allow, id) }

// report records that the current command meets a rule. An empty id is none.
func (j *judgement) report(id string, paths ...string) {
	if id == "" || j.allows(id) || shell.OneOf(id, databaseRules) && usesTestDatabase(*j.command) {
		return
	}
	if rule, _ := Lookup(id); j.finding == nil || rule.Always && !j.finding.Rule.Always {
		j.finding = &Finding{Rule: rule, Command: *j.command, Paths: paths}
	}
}

// judgeWords applies the rules that go by a command's words, whatever the state of the files.
func (j *judgement) judgeWords(c shell.Command, earlier []shell.Command) {
	j.report(verbRule(c))
	j.report(deviceRule(c))
	switch c.Name {
	case "git":
		j.report(j.git(c))
	case "rsync":
		j.mirror(c)
	case "mongo", "mongosh":
		j.report(mongoRule(c))
	case "redis-cli", "valkey-cli", "keydb-cli":
		j.report(redisRule(c))
	case "kubectl", "oc":
		j.report(kubectlRule(c))
	case "chmod", "chown", "chgrp", "mv":
		j.systemChange(c)
	case "kill", "pkill", "killall", "taskkill", "stop-process":
		j.report(killRule(c, earlier))
	}
	if shell.OneOf(c.Name, sqlClients) {
		j.sqlClient(c)
	}
}

func (j *judgement) isScratchDatabase(path string) bool {
	return path != "" && j.placeOf(resolved(path)) == inTemp
}

// when is the text if the condition holds, and otherwise "".
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
