package host

import ()

var codex = Host{
	Name: "codex", Title: "Codex",
	event: codexEvent, reply: codexReply,
	transcript: transcriptFormat{usageMark: `"token_count"`, compactionMark: `"compacted"`, entry: codexEntry},
}

func codexEvent(p *payload) Event {
	e := commonEvent(p, standardEvents.kind(p.event))
	e.Uncapped = true
	e.FromPerson = e.FromPerson && p.agent == ""
	switch p.tool {
	case "Bash":
		e.runs(p.input, onWindows)
		e.Tool.Succeeded = e.Kind == AfterTool && p.result.hasExitCode && !p.result.doubtful
	case "apply_patch":
	}
	return e
}

// codexReply adds no key that the event lacks, since one would void the reply.
func codexReply(e Event, a answer) Reply {
	out := standardReply{SystemMessage: a.message()}
	switch a.action {
	case Block, Continue:
		out.Decision, out.Reason = "block", feedbackMark+a.reason
	case Inform:
		out.Specific = specificOutput{Event: standardEvents[e.Kind], Context: a.reason}
	case Deny:
		out.Specific = specificOutput{Event: standardEvents[e.Kind], Decision: "deny", Reason: a.reason}
	case Pass, Ask:
	}
	return Reply{Stdout: line(out)}
}

func codexEntry(decode func(any) bool) entry {
	var l struct {
		Type    string `json:"type"`
		Payload struct {
			Type string `json:"type"`
			Info struct {
				// Its neighbour total_token_usage adds up the whole session.
				Last struct {
					Total int `json:"total_tokens"`
				} `json:"last_token_usage"`
				Window int `json:"model_context_window"`
			} `json:"info"`
		} `json:"payload"`
	}
	if !decode(&l) {
		return entry{}
	}
	if l.Type == "event_msg" && l.Payload.Type == "token_count" {
		return entry{tokens: l.Payload.Info.Last.Total, window: l.Payload.Info.Window}
	}
	return entry{compaction: l.Type == "compacted"}
}
