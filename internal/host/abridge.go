package host

import (
	"bufio"
	"bytes"
	"errors"
)

// longString is the length past which a string is cut.
const longString = 8 << 10

// abridger passes JSON through with its long strings cut short. It never reads
// ahead of need, so an open pipe does not hold it up.
//
// The library's decoder holds and checks each string whole, even one that it
// skips. On a 5 MB Write that takes tens of times as long, and 17 MB in place
// of 66 KB: see BenchmarkSkip.
type abridger struct {
	in *bufio.Reader
	// cut means that the latest string was closed early, and that its rest is still unread.
	cut      bool
	inString bool
	escape   int // bytes still to come in an escape; -1 just after its backslash
	length   int
}

func (a *abridger) Read(p []byte) (int, error) {
	if err := a.rest(func([]byte) {}); err != nil || len(p) == 0 {
		return 0, err
	}
	if a.tooLong() {
		a.inString, a.cut, p[0] = false, true, '"'
		return 1, nil
	}
	if _, err := a.in.Peek(1); err != nil {
		return 0, err
	}
	ready, _ := a.in.Peek(min(len(p), a.in.Buffered())) // buffered bytes cannot fail
	n := 0
	for ; n < len(ready) && !a.tooLong(); n++ {
		a.step(ready[n])
	}
	copy(p, ready[:n])
	return a.in.Discard(n)
}

func (a *abridger) tooLong() bool { return a.length >= longString && a.inString && a.escape == 0 }

func (a *abridger) step(c byte) {
	a.length++
	switch {
	case !a.inString:
		a.inString, a.length = c == '"', 0
	case a.escape < 0 && c == 'u':
		a.escape = 4
	case a.escape < 0:
		a.escape = 0
	case a.escape > 0:
		a.escape--
	case c == '\\':
		a.escape = -1
	case c == '"':
		a.inString = false
	}
}

// rest hands over, still escaped, whatever was cut from the latest string.
func (a *abridger) rest(take func(chunk []byte)) error {
	for backslashes := 0; a.cut; {
		chunk, err := a.in.ReadSlice('"')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		text, quoted := bytes.CutSuffix(chunk, []byte{'"'})
		if other := bytes.TrimRight(text, `\`); len(other) > 0 {
			backslashes = len(text) - len(other)
		} else {
			backslashes += len(text)
		}
		if quoted && backslashes%2 == 0 {
			chunk, a.cut = text, false
		} else if quoted {
			backslashes = 0
		}
		take(chunk)
	}
	return nil
}
