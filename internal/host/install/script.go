package install

import (
	"embed"
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/store"
)

// Some hosts have no hooks in their settings, but load scripts. For those, the site's file is a
// script that is wholly pawl's: scripts/ask.js, and then the host's own part.

//go:embed scripts
var scripts embed.FS

var errNotPawls = errors.New("this script is not as pawl init wrote it: move it away, or remove it")

// script returns the site's script, for running program.
func (s Site) script(program string) []byte {
	quote := func(text string) string {
		quoted, _ := jsontext.AppendQuote(nil, text) // Invalid UTF-8 is replaced.
		return string(quoted)
	}
	fill := strings.NewReplacer("PROGRAM", quote(program), "HOST", quote(s.Host.Name),
		"MISSING", quote(whyMissing(program)), "STATUS", quote(stopStatus),
		"FROM_NPM", quote(FromNPM), "NPM_SCOPES", quote(npmScopes))
	shared, _ := scripts.ReadFile("scripts/ask.js") // Embedded files always read.
	own, _ := scripts.ReadFile("scripts/" + s.format().script)
	return []byte(scriptSignature().Sign(fill.Replace(string(shared) + string(own))))
}

// scriptHooks describes a script of pawl's as the hooks that it stands for.
func (s *Settings) scriptHooks() (hooks []Hook) {
	opening := regexp.MustCompile(`(?ms)\A// Written by pawl init.*?^const program = ("[^\n]*")`)
	var program string
	match := opening.FindSubmatch(s.Data)
	if match == nil || json.Unmarshal(match[1], &program) != nil {
		return nil
	}
	name := s.Site.Host.Name
	run := handler{Command: s.Site.Locate(program), Args: []string{"hook", "--host", name}}
	for _, kind := range s.Site.Host.Kinds() {
		hooks = append(hooks, Hook{
			Kind: kind, Program: program, HostFlag: name, Timeout: hookTimeout, handler: run,
		})
	}
	return hooks
}

// scriptWith is [Settings.With] for a script.
func (s *Settings) scriptWith(program string) ([]byte, error) {
	want := s.Site.script(program)
	switch {
	case WithLF(string(s.Data)) == string(want):
		return s.Data, nil
	case s.Data != nil && !scriptSignature().Holds(string(s.Data)):
		return nil, errNotPawls
	}
	return want, nil
}

// Signature is the comment that ends a file which is wholly pawl's, such as a script or a skill. It
// holds a checksum, by which any version of pawl knows the file for its own and unedited.
type Signature struct {
	// Open and Close are the marks of a comment in the file's language.
	Open, Close string
}

func scriptSignature() Signature { return Signature{"/*", "*/"} }

func (s Signature) start() string {
	return "\n" + s.Open +
		" Installed by pawl init. Once edited, this file is yours and pawl leaves it alone. "
}

// Sign ends text with the signature.
func (s Signature) Sign(text string) string {
	text = WithLF(text)
	return text + s.start() + store.Name(text)[:12] + " " + s.Close + "\n"
}

// Holds reports whether a file is still as it was signed.
func (s Signature) Holds(file string) bool {
	text, _, _ := strings.Cut(WithLF(file), s.start())
	return s.Sign(text) == WithLF(file)
}

// WithLF undoes what git may do to the line ends of a committed file on Windows.
func WithLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func pi() format {
	return format{
		folder: ".pi", file: "extensions/pawl.js", script: "pi.js",
		userFolder: movableFolder("PI_CODING_AGENT_DIR", ".pi/agent"),
		tools:      tools{shell: named("bash"), write: named("write")},
	}
}

func openCode() format {
	return format{
		folder: ".opencode", file: "plugins/pawl.js", script: "opencode.js",
		userFolder: func(home string) string {
			return filepath.Join(movableFolder("XDG_CONFIG_HOME", ".config")(home), "opencode")
		},
		tools: tools{shell: named("bash"), write: named("write")},
	}
}
