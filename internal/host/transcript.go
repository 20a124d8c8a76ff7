package host

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// transcriptFormat reads one host's transcript, which holds a JSON object on each line. A function
// is nil where pawl cannot learn that from the transcript.
type transcriptFormat struct {
	// A line holds usageMark if it records the context's size, and compactionMark if it records a
	// compaction. Other lines are not given to usage.
	usageMark, compactionMark string
	usage                     func(line []byte) usageEntry
	// sample is a line that records a size, with a %d for it.
	sample string

	activity func(line []byte) activity
	// tools reads the calls that activity finds.
	tools toolReader
}

// maxLine is the longest line of a transcript that is read. Longer ones hold a tool's result.
const maxLine = 8 << 20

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

// usageEntry is what one line says about the main conversation's size. Most lines say nothing.
type usageEntry struct {
	tokens, window int
	compaction     bool
}

// Usage reads a transcript from its end, in bounded memory. A compaction is looked for back to
// since, an earlier Usage's Offset; with 0, only back to the latest size. A transcript that cannot
// be read gives the zero Usage.
func (h *Host) Usage(transcript string, since int64) Usage {
	if h.transcript.usage == nil {
		return Usage{}
	}
	file, size := openTranscript(transcript)
	if file == nil {
		return Usage{}
	}
	defer closeQuietly(file)
	return h.transcript.readUsage(file, size, since)
}

func (f transcriptFormat) readUsage(file io.ReaderAt, size, since int64) Usage {
	u := Usage{Offset: -1}
	if since > size { // The file was replaced by a shorter one.
		u.Compacted, since = true, 0
	}
	for start, line := range linesBackward(file, size) {
		if u.Offset < 0 {
			u.Offset = start // The last line is empty, or still being written.
		}
		if u.Tokens > 0 && (since == 0 || start < since) {
			break
		}
		wanted := bytes.Contains(line, []byte(f.compactionMark)) ||
			u.Tokens == 0 && bytes.Contains(line, []byte(f.usageMark))
		if !wanted {
			continue
		}
		entry := f.usage(line)
		if entry.compaction {
			u.Compacted = u.Compacted || start >= since
			break
		}
		if u.Tokens == 0 && entry.tokens > 0 {
			u.Tokens, u.Window = entry.tokens, max(entry.window, 0)
		}
	}
	u.Offset = max(u.Offset, 0)
	return u
}

// SampleTranscript is a transcript that records a context of this size, for a self-test. It is nil
// for a host whose transcripts record none.
func (h *Host) SampleTranscript(tokens int) []byte {
	if h.transcript.sample == "" {
		return nil
	}
	return fmt.Appendf(nil, h.transcript.sample+"\n", tokens)
}

// activity is what one line says that the person or the agent did.
type activity struct {
	prompt bool
	calls  []recordedCall
	// cwd is the agent's folder from this line on, if the line gives it.
	cwd string
}

// recordedCall is a call as a transcript has it. Gemini and Qwen Code spell it just so.
type recordedCall struct {
	Name  string         `json:"name"`
	Input jsontext.Value `json:"args"`
}

// ToolCalls lists every call that a transcript records since it had the size offset, which is to be
// its size at a Prompt. The list is known to be whole only if that prompt was found and every line
// after it was read; otherwise the agent may have done anything. Paths stay relative where the
// transcript does not give the agent's folder.
func (h *Host) ToolCalls(transcript string, offset int64) (calls []Tool, known bool) {
	if h.transcript.activity == nil {
		return nil, false
	}
	file, size := openTranscript(transcript)
	if file == nil {
		return nil, false
	}
	defer closeQuietly(file)
	lines := bufio.NewScanner(io.NewSectionReader(file, offset, max(size-offset, 0)))
	lines.Buffer(nil, maxLine)
	cwd := ""
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if known && len(line) > 0 && !jsontext.Value(line).IsValid(lenient()) {
			return calls, false
		}
		a := h.transcript.activity(line)
		known, cwd = known || a.prompt, cmp.Or(a.cwd, cwd)
		for _, call := range a.calls {
			t := h.transcript.tools(call.Name, call.Input, cwd)
			t.Name = call.Name
			calls = append(calls, t)
		}
	}
	return calls, known && lines.Err() == nil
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

// blockSize is how much of a transcript is searched for line ends at a time.
const blockSize = 32 << 10

// linesBackward yields each line's offset and text, from the last line to the first, and stops at a
// read error. A line over maxLine has no text. The text is valid until the next line.
func linesBackward(file io.ReaderAt, size int64) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		var text []byte
		end := size
		emit := func(start int64) bool {
			text = text[:0]
			if length := int(end - start); length <= maxLine {
				text = slices.Grow(text, length)[:length]
				if n, _ := file.ReadAt(text, start); n < length {
					return false
				}
			}
			end = start - 1
			return yield(start, text)
		}
		buffer := make([]byte, min(size, blockSize))
		for base := size; base > 0; {
			block := buffer[:min(base, blockSize)]
			base -= int64(len(block))
			if n, _ := file.ReadAt(block, base); n < len(block) {
				return
			}
			for at, c := range slices.Backward(block) {
				if c == '\n' && !emit(base+int64(at)+1) {
					return
				}
			}
		}
		emit(0)
	}
}
