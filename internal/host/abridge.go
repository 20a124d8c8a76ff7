package host

import (
	"bufio"
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// longString is the length past which a string is cut.
const longString = 8 << 10

// abridger passes JSON through with its long strings cut short. A decoder holds
// each string whole; behind an abridger, a file's content in a payload or a
// transcript costs no memory and little time. It never reads ahead of need, so
// an open pipe does not hold it up.
type abridger struct {
	in *bufio.Reader
	// whole reports whether the string under a key is needed to its end.
	whole func(key []byte) bool
	// rest is what was cut from such a string, decoded, until the next Read.
	// The decoder's own buffer, which doubles as it grows, would take twice the memory.
	rest []string

	inString bool
	escape   int // bytes still to come in an escape; -1 just after its backslash
	length   int
	keep     bool
	previous byte
	last     []byte // the start of the latest string, which is a key if a colon follows
}

func abridge(in *bufio.Reader, whole func(key []byte) bool) *abridger {
	return &abridger{in: in, whole: whole, last: make([]byte, 0, 32)}
}

func (a *abridger) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if a.rest = nil; a.tooLong() {
		finish := a.skipString
		if a.keep {
			finish = a.setAside
		}
		if err := finish(); err != nil {
			return 0, err
		}
		a.inString, p[0] = false, '"'
		return 1, nil
	}
	ready, err := a.advance(len(p), false)
	return copy(p, ready), err
}

// advance consumes at most limit bytes, and stops where a string is too long or, if asked, where it ends.
// They are valid until the next read.
func (a *abridger) advance(limit int, oneString bool) ([]byte, error) {
	if _, err := a.in.Peek(1); err != nil {
		return nil, err
	}
	ready, _ := a.in.Peek(min(limit, a.in.Buffered())) // buffered bytes cannot fail
	n := 0
	for ; n < len(ready) && (a.inString || !oneString) && (a.length < longString || !a.tooLong()); n++ {
		a.step(ready[n])
	}
	_, err := a.in.Discard(n)
	return ready[:n], err
}

func (a *abridger) tooLong() bool {
	return a.inString && a.length >= longString && a.escape == 0 && (!a.keep || endsCharacter(a.previous))
}

// endsCharacter is false for any byte that might be amid a UTF-8 sequence or a surrogate pair.
func endsCharacter(c byte) bool {
	return c < utf8.RuneSelf && !strings.ContainsRune("0123456789abcdefABCDEF", rune(c))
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
	a.length, a.previous = a.length+1, c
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

// setAside decodes the input up to the string's end into rest, a piece at a time.
func (a *abridger) setAside() error {
	var piece, decoded []byte
	for a.inString {
		piece, a.length = append(piece[:0], '"'), 0
		for a.inString && !a.tooLong() {
			ready, err := a.advance(longString, true)
			if err != nil {
				return err
			}
			piece = append(piece, ready...)
		}
		if a.inString {
			piece = append(piece, '"')
		}
		decoded, _ = jsontext.AppendUnquote(decoded[:0], piece) // invalid UTF-8 is replaced, as in the decoder
		a.rest = append(a.rest, string(decoded))
	}
	return nil
}
