package host

import (
	"bufio"
	"bytes"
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
	ready, err := a.ready()
	if err != nil {
		return 0, err
	}
	n := 0
	for ; n < min(len(p), len(ready)) && !a.tooLong(); n++ {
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
	for escaped := 0; a.cut; { // 1 where a chunk opens with the byte after a backslash
		chunk, err := a.ready()
		if err != nil {
			return err
		}
		used := len(chunk)
		if end := closingQuote(chunk[escaped:]); end >= 0 {
			chunk, used, a.cut = chunk[:escaped+end], escaped+end+1, false
		}
		take(chunk)
		escaped = trailingBackslashes(chunk[escaped:]) % 2
		_, _ = a.in.Discard(used) // buffered bytes cannot fail
	}
	return nil
}

// ready returns the input that has arrived, and waits only if there is none.
func (a *abridger) ready() ([]byte, error) {
	if _, err := a.in.Peek(1); err != nil {
		return nil, err
	}
	return a.in.Peek(a.in.Buffered())
}

// closingQuote finds the first quote that is not escaped, or gives -1.
func closingQuote(text []byte) int {
	for at := 0; ; at++ {
		next := bytes.IndexByte(text[at:], '"')
		if next < 0 {
			return -1
		}
		if at += next; trailingBackslashes(text[:at])%2 == 0 {
			return at
		}
	}
}

func trailingBackslashes(text []byte) (n int) {
	for n < len(text) && text[len(text)-1-n] == '\\' {
		n++
	}
	return n
}
