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
		if err := a.finishString(); err != nil {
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
	for ; n < len(ready) && (a.length < longString || !a.tooLong()); n++ {
		a.step(ready[n])
	}
	copy(p, ready[:n])
	return a.in.Discard(n)
}

func (a *abridger) tooLong() bool {
	return a.inString && a.length >= longString && a.escape == 0 && (!a.keep || endsCharacter(rune(a.previous)))
}

// endsCharacter is false for whatever might be amid an escape, a surrogate pair or a UTF-8 sequence.
func endsCharacter(r rune) bool {
	return r < utf8.RuneSelf && !strings.ContainsRune(`\u0123456789abcdefABCDEF`, r)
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

// finishString reads to the string's end, and decodes it into rest if it is needed.
func (a *abridger) finishString() error {
	if !a.keep {
		return a.readToQuote(func([]byte) {})
	}
	piece, decoded := []byte{'"'}, []byte(nil)
	flush := func() {
		decoded, _ = jsontext.AppendUnquote(decoded[:0], append(piece, '"')) // invalid UTF-8 is replaced, as in the decoder
		a.rest, piece = append(a.rest, string(decoded)), piece[:1]
	}
	defer flush()
	return a.readToQuote(func(chunk []byte) {
		if len(piece)+len(chunk) >= longString {
			if at := bytes.LastIndexFunc(chunk, endsCharacter); at >= 0 {
				piece, chunk = append(piece, chunk[:at+1]...), chunk[at+1:]
				flush()
			}
		}
		piece = append(piece, chunk...)
	})
}

// readToQuote hands over the input up to the next unescaped quote, which it drops.
func (a *abridger) readToQuote(take func(chunk []byte)) error {
	backslashes := 0
	for {
		chunk, err := a.in.ReadSlice('"')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		text := chunk
		if err == nil {
			text = chunk[:len(chunk)-1]
		}
		run := len(text) - len(bytes.TrimRight(text, `\`))
		if run == len(text) {
			run += backslashes
		}
		backslashes = run
		if err == nil {
			if run%2 == 0 {
				take(text)
				return nil
			}
			backslashes = 0
		}
		take(chunk)
	}
}
