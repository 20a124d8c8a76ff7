package gate

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"pawl/internal/host"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/internal/shell"
	"pawl/internal/text"
	"pawl/internal/undo"
)

// maxLossesNamed is how many lost files a notice names.
const maxLossesNamed = 3

// undoGate records each turn for pawl undo, tells the person of older work that a turn destroyed,
// and keeps an agent's own undo within its turn.
type undoGate struct{ passive }

func (undoGate) Name() string { return gateUndo }

// A turn that cannot be recorded cannot be undone, and the gates already say when the store is
// unwritable. So TurnStart and TurnEnd drop that error.

func (undoGate) TurnStart(c *Call) host.Verdict {
	now, _ := c.snapshot()
	loss, _ := undo.Begin(c.ctx, c.project, c.Session, c.Prompt, now)
	return c.tellOfLoss("the interrupted turn", loss)
}

func (undoGate) TurnEnd(s *Stop) host.Verdict {
	now, _ := s.snapshotAfterTests()
	loss, _ := undo.End(s.ctx, s.project, s.Session, s.Agent, now)
	return s.tellOfLoss("this turn", loss)
}

func (c *Call) tellOfLoss(turn string, loss *undo.Loss) host.Verdict {
	if loss == nil {
		return host.Verdict{}
	}
	line := fmt.Sprintf("pawl: %s removed or replaced %s, which git has no copy of.",
		turn, text.List(loss.Names(maxLossesNamed), maxLossesNamed+1))
	command := loss.Command(c.project)
	switch {
	case command == "":
		return host.Tell(gateUndo, "lost-for-good", line+" Nor has pawl.")
	case loss.NotKept > 0:
		line += fmt.Sprintf(" Nor has pawl of %d.", loss.NotKept)
	}
	if c.ProjectDir != "" && project.Find(c.ProjectDir, "").Root() != c.project.Root() {
		command = "cd " + proc.Quote(c.project.Dir) + " && " + command
	}
	return host.Tell(gateUndo, "lost", line+" To bring back what was there: "+command)
}

// BeforeTool asks the person before an agent's pawl undo reaches beyond the agent's own turn.
func (undoGate) BeforeTool(c *Call) host.Verdict {
	script, err := c.script()
	if err != nil {
		return host.Verdict{} // The command guard refuses it.
	}
	// What an undo reaches can be told only if nothing before it on the line changes files.
	predictable := true
	for _, command := range script.Commands {
		args := command.Pawl()
		if args.Begins("undo") && !isSet(args, "list") && !isSet(args, "dry-run") {
			if question := c.undoQuestion(command, args, predictable); question != "" {
				return host.Verdict{
					Action: host.Ask, Gate: gateUndo, Code: "beyond-own-turn",
					Subject: c.Tool.Command, Reason: question,
				}
			}
		}
		predictable = predictable && command.Name == "cd"
	}
	return host.Verdict{}
}

// isSet reports whether a flag is surely on, and not given as in --dry-run=false.
func isSet(args shell.Options, flag string) bool {
	value, _ := args.Value(flag)
	return args.Has(flag) && (value.Text == "" || value.Text == "true")
}

// undoQuestion returns what the person is asked about an undo, or "" if it needs no asking.
func (c *Call) undoQuestion(command shell.Command, args shell.Options, predictable bool) string {
	if args.Has("empty") {
		return "This deletes the copies that pawl keeps for undo, for all projects."
	}
	for _, word := range command.Args {
		predictable = predictable && word.Known && word.Pattern == ""
	}
	const unclear = "This undo may put back more than the agent's own turn changed."
	if !predictable || command.Dir == "" {
		return unclear
	}
	request := undo.Request{
		Point: args.Word(1), Session: c.Session,
		Lost: args.Has("lost"), Redo: args.Has("redo"), Force: args.Has("force"),
	}
	for _, path := range args.Values("path") {
		if !filepath.IsAbs(path.Text) {
			path.Text = filepath.Join(command.Dir, path.Text)
		}
		request.Paths = append(request.Paths, path.Text)
	}
	p := project.Find(command.Dir, c.ProjectDir)
	plan, err := undo.Prepare(c.ctx, p, request)
	if errors.Is(err, undo.ErrNothing) || errors.Is(err, undo.ErrNoPoint) {
		return "" // The command will say so itself.
	} else if err != nil {
		return unclear
	}
	files := slices.Concat(plan.Restored, plan.Removed)
	// A subagent in a shared checkout would take back its parent's and its siblings' work too.
	hasOwnTurn := c.Agent == "" || c.inOwnWorktree() && p.Root() == c.project.Root()
	if len(files) == 0 || plan.OwnTurn && hasOwnTurn {
		return ""
	}
	return "This undo reaches beyond the agent's own turn. It replaces or removes " +
		text.List(files, maxLossesNamed) + "."
}
