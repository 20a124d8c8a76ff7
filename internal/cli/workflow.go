package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/fspath"
	"pawl/internal/host"
	"pawl/internal/project"
	"pawl/internal/text"
	"pawl/internal/workflow"
)

func workflowCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "workflow",
		Short: "Take one change from plan to done, node by node",
		Long: `Take one change through a graph of nodes, each of which passes only on evidence.
Every command ends by printing the next one.`,
		Example: "  pawl workflow init --goal \"Export invoices\" --graph quick\n  pawl workflow status",
	}
	cmd.AddCommand(workflowInit(a), workflowEnter(a), workflowEvidence(a), workflowRun(a), workflowComplete(a), workflowApprove(a),
		workflowPause(a), workflowResume(a), workflowAbort(a), workflowStatus(a), workflowValidate(a))
	return cmd
}

// workflowReply is what every workflow command prints under --json.
type workflowReply struct {
	workflow.Report
	Archive     string                `json:"archive,omitempty"`
	Observation *workflow.Observation `json:"observation,omitzero"`
	Faults      []string              `json:"faults,omitzero"`
}

// tell prints what a command did, and ends with the next one.
func (a *app) tell(reply workflowReply, said string) error {
	return a.print(reply, fmt.Sprintf("%s\n%s", said, reply.Advice))
}

// move makes one change, and says what it did.
type move func(s *workflow.Step, now workflow.Checkout) (said string, err error)

// makeMove applies a move, and prints what it did and what comes next.
func (a *app) makeMove(cmd *cobra.Command, m move) error {
	p, err := project.Here()
	if err != nil {
		return err
	}
	said, now := "", workflow.CheckoutOf(cmd.Context(), p)
	s, err := workflow.Update(cmd.Context(), p, host.ShellSession(), func(s *workflow.Step) (err error) {
		said, err = m(s, now)
		return err
	})
	if err != nil {
		return workflowRefusal(err, s, now)
	}
	said = workflow.Paragraph(said)
	if s.Status == workflow.Completed {
		said += "\n\n" + s.Drawing(now)
	}
	return a.tell(workflowReply{Report: s.Report(now)}, said)
}

// workflowRefusal adds the way on to an error. s is nil where the state is not known.
func workflowRefusal(err error, s *workflow.State, now workflow.Checkout) error {
	const prefix = "pawl: " // which Main adds
	message := text.Line(err.Error())
	if _, namesPath := errors.AsType[*fs.PathError](err); !namesPath { // wrapping could split one
		message = strings.TrimPrefix(workflow.Paragraph(prefix+message), prefix)
	}
	if s != nil {
		return errors.New(message + "\n" + s.Next(now).String())
	}
	return errors.New(message + "\n" + workflow.Remedy(err).String())
}

// nearby spells a path from the working folder, if it lies below that.
func nearby(path string) string {
	cwd, _ := os.Getwd() // without it the path stays whole
	if rel, ok := fspath.Within(fspath.Resolve(cwd), path); ok {
		path = filepath.FromSlash(rel)
	}
	return text.Line(path)
}
