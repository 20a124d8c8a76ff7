package host

import (
	"bufio"
	"bytes"
	"errors"
)

// longString is the length past which a string that pawl has no use for is cut.
const longString = 8 << 10

// abridger passes JSON through with its long strings cut short. A decoder holds
// each string whole; behind an abridger, a file's content in a payload or a
// transcript costs no memory and little time. It never reads ahead of need, so
// an open pipe does not hold it up.
type abridger struct {
	in *bufio.Reader
	// whole reports whether the string under a key must be kept.
	whole func(key []byte) bool

	inString bool
	escape   int // bytes still to come in an escape; -1 just after its backslash
	length   int
	keep     bool
	last     []byte // the start of the latest string, which is a key if a colon follows
}

func abridge(in *bufio.Reader, whole func(key []byte) bool) *abridger {
	return &abridger{in: in, whole: whole, last: make([]byte, 0, 32)}
}

func (a *abridger) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if a.tooLong() {
		if err := a.skipString(); err != nil {
			return 0, err
		}
		a.inString, p[0] = false, '"'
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

func (a *abridger) tooLong() bool {
	return a.inString && a.length >= longString && !a.keep && a.escape == 0
}

func (a *abridger) step(c byte) {
	if !a.inString {
		switch c {
		case '"':
			a.inString, a.length, a.last = true, 0, a.last[:0]
		case ':':
			a.keep = a.whole(a.last)
		}
		return
	}
	switch {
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
		return
	}
	a.length++
	if len(a.last) < cap(a.last) {
		a.last = append(a.last, c)
	}
}

// skipString drops the input up to and including the next unescaped quote.
func (a *abridger) skipString() error {
	backslashes := 0
	for {
		chunk, err := a.in.ReadSlice('"')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if err == nil {
			chunk = chunk[:len(chunk)-1]
		}
		run := len(chunk) - len(bytes.TrimRight(chunk, `\`))
		if run == len(chunk) {
			run += backslashes
		}
		backslashes = run
		if err == nil {
			if run%2 == 0 {
				return nil
			}
			backslashes = 0
		}
	}
}
