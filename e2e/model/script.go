// Package model stands in for the language model behind a real coding agent.
// It speaks each client's API, answers from a script, and keeps what it was told.
package model

// Script is what the model answers in one conversation, a step for each request.
// A script that has run out ends the turn.
type Script []Step

// Step is one answer: tool calls, or words that end the turn.
type Step struct {
	text   string
	calls  []call
	tokens int
	wait   func()
	// background keeps the conversation going while its subagents work.
	background bool
}

type tool int

const (
	shell tool = iota
	write
	delegate
	named
)

// call is a tool call in no client's terms.
type call struct {
	tool tool
	// subject is the command, the path or the agent type; body is the content or the prompt.
	subject, body string
}

// usualTokens is a context size that trips no reminder and no compaction.
const usualTokens = 3000

// Say ends the turn.
func Say(text string) Step { return Step{text: text} }

// Run calls the client's shell tool.
func Run(command string) Step { return Step{calls: []call{{shell, command, ""}}} }

// Write creates a file with the client's file tool.
func Write(path, content string) Step { return Step{calls: []call{{write, path, content}}} }

// Call calls any other tool by the client's name for it, with its arguments in JSON.
func Call(name, arguments string) Step { return Step{calls: []call{{named, name, arguments}}} }

// Delegate starts a Claude Code subagent for each prompt, side by side, and waits for them all.
func Delegate(agentType string, prompts ...string) Step {
	var step Step
	for _, prompt := range prompts {
		step.calls = append(step.calls, call{delegate, agentType, prompt})
	}
	return step
}

// InBackground has Delegate return at once. The client reports each subagent's end later.
func (s Step) InBackground() Step {
	s.background = true
	return s
}

// After holds the answer back until wait has returned.
func (s Step) After(wait func()) Step {
	s.wait = wait
	return s
}

// WithContext reports the conversation's size as that many tokens.
func (s Step) WithContext(tokens int) Step {
	s.tokens = tokens
	return s
}
