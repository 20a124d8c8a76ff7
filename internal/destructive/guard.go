// Package destructive tells what a tool call would lose, and whether that is reason to stop it.
//
// Some commands destroy what pawl can neither look at nor save, such as a hosted database. Their
// words alone decide: see the table in verbs.go. A command that deletes or overwrites files, or
// drops commits, is judged by what is at stake in the work tree as it is now:
//
//   - What git has a copy of, and what a tool can make again, is nothing.
//   - This turn's own work is saved, and may go.
//   - Older work is saved and may go if the command names the file. A sweep of it is stopped, and
//     so is a git discard of the person's edits or of another agent's.
//   - What cannot be saved may not go.
//
// [Guard.Judge] goes through a line's commands in order, and counts what the earlier ones would
// move, stash or commit. It starts git only once a command would destroy something that exists.
package destructive

import (
	"context"
	"slices"
	"time"

	"pawl/internal/config"
	"pawl/internal/git"
	"pawl/internal/shell"
)

// Guard judges the tool calls that an agent makes in one project.
type Guard struct {
	// Env gives the home and temp folders.
	Env shell.Env
	// Tree is nil outside git, where Dir stands for the work tree.
	Tree *git.Tree
	Dir  string
	Turn Turn

	// Settings are those in force, and UsersOwn those that hold without the project's files. A
	// rule that is marked Always is lifted only if both lift it.
	Settings, UsersOwn config.CommandGuard
	// Asks means that a finding is put to a person, who may let the call run.
	Asks bool
	// Timeout bounds the time for looking at files and asking git.
	Timeout time.Duration
}

// Call is what one tool call would do.
type Call struct {
	// Script is a shell tool's line, and nil for any other tool.
	Script *shell.Script
	// Tool names any other tool, for messages.
	Tool string
	// Replaces lists the absolute path of each file that the tool would write afresh.
	Replaces []string
	// SQL is the text that it would run on a database.
	SQL string
	// Discards is a folder in the worktree that it would remove, with its branch.
	Discards string
}

// Result is the guard's answer.
type Result struct {
	// Finding is the call's first, or a later one that is always denied. It is nil for a pass.
	Finding *Finding
	// Unchecked is why it could not be found out what some removal would take.
	Unchecked error
	// Moves lists what the call would move, for [Turn.Moves] to give back later.
	Moves []Move
}

// Finding is a command that a rule stops.
type Finding struct {
	Rule    Rule
	Command shell.Command
	// Lost names what is at stake, where the rule knows: absolute paths, commits or tests.
	Lost []string

	// position is the command's in its line.
	position int
}

// judgement is the state of judging one call.
type judgement struct {
	Guard
	Result
	ctx      context.Context
	deadline time.Time
	// command is the one being judged, and earlier are those before it in the line.
	command shell.Command
	earlier []shell.Command
	// movesDone counts the line's Moves that come before what is being judged.
	movesDone int
	// temporary holds what the line makes with mktemp, wherever that is.
	temporary []string
	places    *places
	// trees holds the work trees that have been looked at, by root.
	trees map[string]*workTree
	line  gitLine
	// toSave holds the files that may go once they are saved.
	toSave []saving
}

// Judge decides about a call, and saves the files that it would destroy unless it is sure to be
// denied.
func (g Guard) Judge(ctx context.Context, call Call) Result {
	j := &judgement{Guard: g, ctx: ctx, deadline: time.Now().Add(g.Timeout)}
	if call.Script != nil {
		j.judgeScript(call.Script)
	} else if g.Settings.Enabled {
		j.judgeTool(call)
	}
	j.save()
	j.Moves = append(j.Moves, j.line.unstashed...)
	return j.Result
}

func (j *judgement) judgeScript(script *shell.Script) {
	const maxTemporary = 64 // Each removal is compared with each of them.
	for _, path := range script.Temporary[:min(len(script.Temporary), maxTemporary)] {
		j.temporary = append(j.temporary, resolved(path))
	}
	var team []teamRule
	for _, entry := range j.Settings.Deny {
		team = append(team, readTeamRule(entry))
	}
	for i, c := range script.Commands {
		j.command, j.earlier, j.movesDone = c, script.Commands[:i], len(j.Moves)
		j.judgeWords(c)
		j.judgeRemovals(c)
		if j.Settings.Enabled {
			j.judgeWrites(script.WritesOf(i))
		}
		for _, entry := range team {
			if j.Finding == nil && j.Settings.Enabled && entry.matches(c) {
				j.Finding = &Finding{Rule: entry.rule(), Command: c}
			}
		}
	}
}

func (j *judgement) judgeTool(call Call) {
	j.command = shell.Command{Name: call.Tool}
	for _, path := range call.Replaces {
		j.rewritten(path)
	}
	if call.Discards != "" {
		j.discardWorktree(git.Find(call.Discards))
	}
	if call.SQL != "" {
		j.command.Args = []shell.Word{shell.Literal(call.SQL)}
		j.databaseTool(call)
	}
}

// judgeWords applies the rules that belong to a command's program.
func (j *judgement) judgeWords(c shell.Command) {
	if rule := verbRule(c); rule != databaseReset || !j.resetsScratchProject(c) {
		j.report(rule)
	}
	j.report(deviceRule(c))
	switch c.Name {
	case "git":
		j.git(c)
	case "gh":
		j.line.noteMerge(c)
	case "rsync":
		j.mirror(c)
	case "mongo", "mongosh":
		j.report(mongoRule(c))
	case "redis-cli", "valkey-cli", "keydb-cli":
		j.report(redisRule(c))
	case "kubectl", "oc":
		j.report(kubectlRule(c))
	case "crontab":
		j.report(crontabRule(c, j.earlier))
	case "chmod", "chown", "chgrp", "mv":
		j.systemChange(c)
	case "kill", "pkill", "killall", "taskkill", "stop-process":
		j.report(killRule(c, j.earlier))
	}
	if shell.OneOf(c.Name, sqlClients) {
		j.sqlClient(c)
	}
}

// lifts reports whether the settings lift a rule.
func (j *judgement) lifts(id string) bool {
	lifted := func(s config.CommandGuard) bool { return !s.Enabled || slices.Contains(s.Allow, id) }
	rule, _ := Lookup(id)
	return lifted(j.Settings) && (!rule.Always || lifted(j.UsersOwn))
}

// report records that the current command meets a rule. An empty id is none.
func (j *judgement) report(id string, lost ...string) {
	if id == "" || j.lifts(id) || shell.OneOf(id, databaseRules) && usesTestDatabase(j.command) {
		return
	}
	switch rule, _ := Lookup(id); {
	case j.Finding == nil || rule.Always && !j.Finding.Rule.Always:
		j.Finding = &Finding{Rule: rule, Command: j.command, Lost: lost, position: len(j.earlier)}
	case j.Finding.Rule.ID == id && j.Finding.position == len(j.earlier):
		j.Finding.Lost = append(j.Finding.Lost, lost...)
	}
}

// outOfTime reports whether the Timeout has run out, which leaves some removals unchecked.
func (j *judgement) outOfTime() bool {
	late := time.Now().After(j.deadline)
	if late {
		j.Unchecked = context.DeadlineExceeded
	}
	return late
}

// when is the text if the condition holds, and otherwise "".
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
