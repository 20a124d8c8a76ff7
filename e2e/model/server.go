package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Main is the conversation that the person started.
const Main = ""

// Compactions is the conversation in which Claude Code asks for a summary. It needs no script.
const Compactions = "create a detailed summary of"

// Model answers every client's API from one set of scripts.
type Model struct {
	scripts map[string]Script

	mu       sync.Mutex
	heard    map[string][]string
	answered int
}

// New plays main to the person's conversation, and each of subagents to the
// conversation whose opening holds its key.
func New(main Script, subagents map[string]Script) *Model {
	scripts := map[string]Script{Main: main}
	for key, script := range subagents {
		scripts[key] = script
	}
	return &Model{scripts: scripts, heard: map[string][]string{}}
}

// Heard gives, for each request of a conversation, the text that followed the
// model's last answer: Heard(c)[n] is what the model knew when it took step n.
func (m *Model) Heard(conversation string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.heard[conversation])
}

// api is one vendor's protocol.
type api interface {
	// transcript gives the conversation so far, or nil for a request on the
	// side, such as one for a title.
	transcript() []message
	// answer spells a step as server-sent events. The id is unique to the answer.
	answer(step Step, id string) []event
}

type message struct {
	fromModel bool
	text      string
}

type event struct {
	name string
	data any
}

// object is JSON that the model only ever writes.
type object = map[string]any

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request api
	switch path := r.URL.Path; {
	case path == "/v1/messages":
		request = &claudeRequest{}
	case path == "/v1/responses":
		request = &codexRequest{}
	case strings.HasSuffix(path, "/chat/completions"):
		request = &chatRequest{tools: chatClients[path]}
	case strings.HasSuffix(path, ":streamGenerateContent"):
		request = &geminiRequest{}
	default:
		http.NotFound(w, r)
		return
	}
	if err := json.NewDecoder(r.Body).Decode(request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	step, id := m.next(request.transcript())
	if step.wait != nil {
		step.wait()
	}
	step.tokens = cmp.Or(step.tokens, usualTokens)
	w.Header().Set("Content-Type", "text/event-stream")
	for _, e := range request.answer(step, id) {
		_, _ = io.WriteString(w, e.String()) // a client that hung up fails its own story
	}
}

// next records a request and finds its step.
func (m *Model) next(transcript []message) (step Step, id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answered++
	step, id = Say("Done."), fmt.Sprintf("%p_%d", m, m.answered)
	if transcript == nil {
		return step, id
	}
	opening, heard := ends(transcript)
	conversation := Main
	for key := range m.scripts {
		if key != Main && strings.Contains(opening, key) {
			conversation = key
		}
	}
	if strings.Contains(heard, Compactions) {
		conversation, step = Compactions, Say("<summary>The shop is being worked on.</summary>")
	}
	if n := len(m.heard[conversation]); n < len(m.scripts[conversation]) {
		step = m.scripts[conversation][n]
	}
	m.heard[conversation] = append(m.heard[conversation], heard)
	return step, id
}

// ends gives what came before the model's first answer and after its last.
func ends(transcript []message) (opening, latest string) {
	stretches := []string{""}
	for _, m := range transcript {
		if m.fromModel {
			stretches = append(stretches, "")
		} else {
			stretches[len(stretches)-1] += m.text + "\n"
		}
	}
	return stretches[0], stretches[len(stretches)-1]
}

func (e event) String() string {
	data, isText := e.data.(string)
	if !isText {
		data = encode(e.data)
	}
	if e.name == "" {
		return "data: " + data + "\n\n"
	}
	return "event: " + e.name + "\ndata: " + data + "\n\n"
}

// typed is an event of the APIs that repeat its name in a "type" field.
func typed(name string, fields object) event {
	fields["type"] = name
	return event{name, fields}
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// content is a message body, which the APIs give as a string or as nested blocks.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var blocks []struct{ Text, Content content }
	if err := json.Unmarshal(data, &blocks); err != nil {
		return err
	}
	for _, block := range blocks {
		*c += block.Text + block.Content + "\n"
	}
	return nil
}

// chat is the request body that the Messages and Chat Completions APIs share.
type chat struct {
	Model    string
	Tools    []json.RawMessage
	Messages []struct {
		Role    string
		Content content
	}
}

func (r *chat) transcript() (messages []message) {
	if len(r.Tools) == 0 {
		return nil
	}
	for _, m := range r.Messages {
		messages = append(messages, message{m.Role == "assistant", string(m.Content)})
	}
	return messages
}
