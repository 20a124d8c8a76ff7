package host

import (
	"strings"

	"github.com/go-json-experiment/json"

	"pawl/internal/redact"
	"pawl/internal/text"
)

// Claude Code replaces text of 10,000 characters or more with the path of a file.
const (
	maxReason        = 9500
	maxNotices       = 2000
	maxQuotedCommand = 300
)

// feedbackMark opens every reason that a host may submit again as a prompt, so
// that pawl does not take its own words for a new turn and restart its count.
const feedbackMark = "[pawl] "

// Reply is what the hook process prints, and its exit code.
type Reply struct {
	Stdout, Stderr []byte
	Code           int
}

// answer is a verdict made fit to send: its action suits the event, and its text is clean and
// short.
type answer struct {
	action  Action
	reason  string
	notices []string
}

// Reply puts a verdict in the form that the host honours.
func (h *Host) Reply(e Event, v Verdict) Reply {
	a := answer{action: fit(v.Action, e.Kind)}
	if a.action != Pass {
		a.reason = text.Clip(sayable(v.Reason), maxReason)
	}
	if a.action == Ask && !h.canAsk {
		a.action, a.reason = Deny, a.reason+handOver(e.Tool.Command)
	}
	for _, notice := range v.Notices {
		if said := sayable(notice.Text); said != "" {
			a.notices = append(a.notices, signed(text.Clip(said, maxNotices)))
		}
	}
	return h.reply(e, a)
}

// sayable returns text without terminal escapes and secrets. All of a reply passes through it.
func sayable(s string) string { return redact.String(strings.TrimSpace(text.Clean(s))) }

// Message is a reply that lets an event pass, and shows the user a line if there is one.
func (h *Host) Message(kind Kind, line string) Reply {
	var a answer
	if line != "" {
		a.notices = []string{line}
	}
	return h.reply(Event{Kind: kind}, a)
}

// handOver stands in for a question that the host cannot put to the person.
func handOver(command string) string {
	const request = "\nThis host cannot ask for confirmation. " +
		"Have the person run the command in their own terminal"
	if command == "" || len(command) > maxQuotedCommand || strings.Contains(command, "\n") {
		return request + "."
	}
	return request + ":\n  " + sayable(command)
}

// fit keeps an action to the events that it can answer: a stray refusal would erase a prompt.
func fit(action Action, kind Kind) Action {
	fits := false
	switch kind {
	case BeforeTool:
		fits = action == Ask || action == Deny
	case Stop, SubagentStop:
		fits = action == Continue || action == Block
	case SessionStart, SubagentStart, Prompt, AfterTool:
		fits = action == Inform
	case ConfigChange:
		fits = action == Block
	}
	if !fits {
		return Pass
	}
	return action
}

// signed tells the user which of their hooks is speaking.
func signed(notice string) string {
	if strings.HasPrefix(notice, "pawl") {
		return notice
	}
	return "pawl: " + notice
}

// message is what the user reads. On a block it starts with the reason's first
// line, since hosts show it in place of the reason.
func (a answer) message() string {
	if a.action != Block {
		return text.Clip(strings.Join(a.notices, "\n"), maxReason)
	}
	headline, _, _ := strings.Cut(a.reason, "\n")
	parts := append([]string{signed(text.Clip(headline, 200))}, a.notices...)
	return text.Clip(strings.ReplaceAll(strings.Join(parts, " | "), "\n", " "), maxReason)
}

// standardReply is Claude Code's reply, of which most other hosts read a part.
type standardReply struct {
	Decision      string         `json:"decision,omitzero"`
	Reason        string         `json:"reason,omitzero"`
	SystemMessage string         `json:"systemMessage,omitzero"`
	Specific      specificOutput `json:"hookSpecificOutput,omitzero"`
}

type specificOutput struct {
	Event    string `json:"hookEventName"`
	Context  string `json:"additionalContext,omitzero"`
	Decision string `json:"permissionDecision,omitzero"`
	Reason   string `json:"permissionDecisionReason,omitzero"`
}

// standard words an answer as most hosts take it. It adds no key that the event lacks, since with
// Codex one such key voids the reply.
func (names *eventNames) standard(e Event, a answer) standardReply {
	event := names[e.Kind]
	if e.failed {
		event = names[ToolFailure]
	}
	out := standardReply{SystemMessage: a.message()}
	switch a.action {
	case Block, Continue:
		out.Decision, out.Reason = "block", feedbackMark+a.reason
	case Inform:
		out.Specific = specificOutput{Event: event, Context: a.reason}
	case Ask, Deny:
		out.Specific = specificOutput{
			Event: event, Decision: permission(a.action), Reason: a.reason,
		}
	}
	return out
}

func permission(action Action) string {
	if action == Ask {
		return "ask"
	}
	return "deny"
}

// line encodes a reply on one line. The zero reply is silence.
func line[T comparable](reply T) []byte {
	var silence T
	if reply == silence {
		return nil
	}
	data, _ := json.Marshal(reply, lenient()) // A struct of strings always encodes.
	return append(data, '\n')
}
