package shell

import (
	"os"
	"strings"
)

// maxInputBytes bounds what is read of a command's patches or manifests.
const maxInputBytes = 2 << 20

// stream is what flows through a pipe or a substitution. A nil stream is empty.
type stream struct {
	text []byte
	// names holds words for the files that find or ls would list. They leave no text.
	names []Word
	// conditional means that some of the text may not be printed.
	conditional bool
	// file is set when the stream is a file's content.
	file Word
}

func textStream(text string) *stream { return &stream{text: []byte(text)} }

func fileStream(file Word) *stream {
	if file.content != nil {
		return file.content
	}
	return &stream{text: []byte(Hole), file: file}
}

// contentOf is what the command reads from a file argument.
func (c Command) contentOf(file Word) *stream {
	if file.Text == "-" || file.Text == "/dev/stdin" {
		return c.stdin
	}
	return fileStream(file)
}

// Content is the text that the line itself supplies for a file argument, with Hole for the rest.
func (c Command) Content(file Word) string { return c.textOf(c.contentOf(file)) }

// textOf charges a stream to maxReads, since any number of commands may share it.
func (c Command) textOf(s *stream) string {
	cost := s.size() / bytesPerRead
	if cost > 0 && *c.reads <= 0 {
		return Hole
	}
	*c.reads -= cost
	return s.String()
}

// Input is the text of the files, or of standard input if there are none, as
// the line supplies it or the disk holds it now. Hole stands for the rest.
func (c Command) Input(files []Word) string {
	if len(files) == 0 {
		files = []Word{Literal("-")}
	}
	var text strings.Builder
	for _, file := range files {
		content := c.contentOf(file)
		if content == nil {
			continue
		}
		if text.Len()+content.size() > maxInputBytes {
			return text.String() + Hole
		}
		paths := c.Paths(content.file)
		if len(paths) == 0 || content.size() > len(Hole) {
			text.WriteString(c.textOf(content) + "\n")
		}
		for _, path := range paths {
			text.WriteString(c.readFile(path, maxInputBytes-text.Len()) + "\n")
		}
	}
	return text.String()
}

func (c Command) readFile(path string, most int) string {
	if *c.reads <= 0 || c.Where != Local {
		return Hole
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > int64(most) {
		return Hole
	}
	*c.reads -= readsPerFolder + int(info.Size()/bytesPerRead)
	data, err := os.ReadFile(path)
	if err != nil {
		return Hole
	}
	return string(data)
}

func (s *stream) String() string {
	switch {
	case s == nil:
		return ""
	case s.conditional:
		return Hole + "\n" + string(s.text)
	case len(s.names) > 0:
		return string(s.text) + Hole
	}
	return string(s.text)
}

func (s *stream) onlyNames() bool { return s != nil && len(s.names) > 0 && len(s.text) == 0 }

func (s *stream) size() int {
	if s == nil {
		return 0
	}
	return len(s.text)
}

// isKnown reports whether the stream is one short value with no unknown part.
func (s *stream) isKnown() bool {
	return s.size() > 0 && s.size() <= maxTrimmed && !strings.Contains(s.String(), Hole)
}

// substituted is the value of $(...).
func (s *stream) substituted() []Word {
	if s.onlyNames() {
		return s.names
	}
	return []Word{Literal(strings.TrimRight(s.String(), "\n"))}
}

// items is the stream as the list that xargs or read takes, split at any of the separators.
func (s *stream) items(separators string) []Word {
	if s.onlyNames() {
		return s.names
	}
	var items []Word
	separates := func(r rune) bool { return strings.ContainsRune(separators, r) }
	for text := range strings.FieldsFuncSeq(s.String(), separates) {
		items = append(items, Literal(text))
		if len(items) > maxFields {
			break
		}
	}
	if len(items) == 0 || len(items) > maxFields || !allKnown(items) {
		return []Word{unknownNames()}
	}
	return items
}

func (w *walker) write(text string) {
	w.spend(len(text))
	w.stdout.text = append(w.stdout.text, text...)
}

func (w *walker) copyOut(from *stream) {
	if from == nil {
		w.write(Hole)
		return
	}
	w.spend(len(from.text) + 8*len(from.names))
	w.stdout.text = append(w.stdout.text, from.text...)
	w.stdout.names = append(w.stdout.names, from.names...)
	w.stdout.file, w.stdout.conditional = from.file, w.stdout.conditional || from.conditional
}
