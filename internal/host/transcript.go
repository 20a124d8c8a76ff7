package host

import (
	"bufio"
	"bytes"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
)

// Usage is how full the main conversation's context is.
type Usage struct {
	// Tokens is the latest recorded size: 0 when there is none, or none since a compaction.
	Tokens int
	// Window is the model's context size where the transcript records it, else 0.
	Window int
	// Offset marks how far the transcript went. Give it to a later call as since.
	Offset int64
	// Compacted means that the conversation was compacted after since.
	Compacted bool
}

// transcriptFormat reads one host's transcript lines.
type transcriptFormat struct {
	// A line holds one of these marks if it records a size, or a compaction.
	usageMark, compactionMark string
	entry                     func(decode func(any) bool) entry
	// sample is a line with a %d for the size.
	sample string
}

// entry is what one line says about the main conversation. Most lines say nothing.
type entry struct {
	tokens, window int
	compaction     bool
}

// Usage reads a transcript from its end, in bounded memory. A compaction is
// looked for back to since, an earlier Usage's Offset; with 0, only back to the
// latest size. A transcript that cannot be read gives the zero Usage.
func (h *Host) Usage(transcript string, since int64) Usage {
	if h.transcript.entry == nil {
		return Usage{}
	}
	file, size := openTranscript(transcript)
	if file == nil {
		return Usage{}
	}
	defer closeQuietly(file)
	return h.transcript.usage(file, size, since)
}

// openTranscript returns nil for anything but a readable, regular file: opening a pipe would hang.
func openTranscript(path string) (*os.File, int64) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0
	}
	file, _ := os.Open(path)
	return file, info.Size()
}

func closeQuietly(onlyRead io.Closer) { _ = onlyRead.Close() }

func (f transcriptFormat) usage(file io.ReaderAt, size, since int64) Usage {
	u := Usage{Offset: -1}
	if since > size { // the file was replaced by a shorter one
		u.Compacted, since = true, 0
	}
	marks := [][]byte{[]byte(f.compactionMark), []byte(f.usageMark)}
	for l := range linesBackward(file, size) {
		if u.Offset < 0 {
			u.Offset = l.start // the last line is empty, or still being written
		}
		if u.Tokens > 0 && (since == 0 || l.start < since) {
			break
		}
		if l.text != nil && !slices.ContainsFunc(marks, func(mark []byte) bool { return bytes.Contains(l.text, mark) }) {
			continue
		}
		e := f.entry(func(into any) bool { return l.decode(file, into) })
		if e.compaction {
			u.Compacted = u.Compacted || l.start >= since
			break
		}
		if u.Tokens == 0 && e.tokens > 0 {
			u.Tokens, u.Window, marks = e.tokens, max(e.window, 0), marks[:1]
		}
	}
	u.Offset = max(u.Offset, 0)
	return u
}

// span is a line of a file, without its newline.
type span struct {
	start, end int64
	// text is nil for a line too long to hold. It is valid until the next line.
	text []byte
}

func (l span) decode(file io.ReaderAt, into any) bool {
	if l.text != nil {
		return json.Unmarshal(l.text, into, lenient()...) == nil
	}
	in := bufio.NewReaderSize(io.NewSectionReader(file, l.start, l.end-l.start), blockSize)
	return json.UnmarshalRead(&abridger{in: in}, into, lenient()...) == nil
}

const blockSize = 128 << 10

// linesBackward yields a file's lines from the last to the first, and stops at a read error.
func linesBackward(file io.ReaderAt, size int64) iter.Seq[span] {
	return func(yield func(span) bool) {
		buffer := make([]byte, min(size, blockSize))
		// The next line ends at end, and holds no newline from searched on.
		for end, searched := size, size; ; {
			base := max(searched-blockSize, 0)
			block := buffer[:searched-base]
			if n, _ := file.ReadAt(block, base); n < len(block) {
				return
			}
			found := false
			for {
				at := lastNewline(block)
				if at < 0 && base > 0 {
					break
				}
				l := span{start: base + int64(at) + 1, end: end}
				if end == base+int64(len(block)) {
					l.text = block[at+1:]
				}
				if !yield(l) || at < 0 {
					return
				}
				block, end, found = block[:at], l.start-1, true
			}
			if searched = base; found {
				searched = end // read the cut line again, from its end
			}
		}
	}
}

// lastNewline is bytes.LastIndexByte, but passes over long lines with the vectorised forward search.
func lastNewline(block []byte) int {
	for end := len(block); end > 0; {
		start := max(end-256, 0)
		if bytes.IndexByte(block[start:end], '\n') >= 0 {
			return start + bytes.LastIndexByte(block[start:end], '\n')
		}
		end = start
	}
	return -1
}

// ToolCalls lists every call that a transcript records since it had the size offset. The list is
// known to be whole only if the turn's prompt was found.
func (h *Host) ToolCalls(transcript string, offset int64) (calls []Tool, known bool) {
	return nil, false
}
