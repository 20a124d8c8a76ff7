package redact

import (
	"bytes"
	"io"
)

// longestLine bounds what a Writer holds back while it waits for a newline.
const longestLine = 64 << 10

// Writer redacts a stream line by line, in bounded memory. Close flushes it.
type Writer struct {
	To      io.Writer
	pending []byte
	inKey   bool
}

func (w *Writer) Write(p []byte) (int, error) {
	w.pending = append(w.pending, p...)
	end := bytes.LastIndexByte(w.pending, '\n') + 1
	if len(w.pending)-end > longestLine {
		end = len(w.pending)
	}
	return len(p), w.flush(end)
}

// Close writes out a last line that has no newline.
func (w *Writer) Close() error { return w.flush(len(w.pending)) }

func (w *Writer) flush(end int) error {
	var out []byte
	for line := range bytes.Lines(w.pending[:end]) {
		if !w.inKey {
			out = append(out, String(string(line))...)
		}
		if w.inKey || bytes.Contains(line, []byte("-----BEGIN")) && bytes.Contains(line, []byte("PRIVATE KEY")) {
			if w.inKey = !bytes.Contains(line, []byte("-----END")); !w.inKey && !bytes.HasSuffix(out, []byte("\n")) {
				out = append(out, '\n')
			}
		}
	}
	w.pending = w.pending[:copy(w.pending, w.pending[end:])]
	_, err := w.To.Write(out)
	return err
}
