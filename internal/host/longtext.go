package host

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// wholeText reads a string that is judged to its end: a command, a path, or a
// report that closes with an exit code. It takes twice the string's size in memory.
func (s *scanner) wholeText() string {
	var text joiner
	s.pieces(s.head(), lastCharacterEnd, text.add)
	return text.String()
}

// patchText is wholeText, but of a Codex patch it leaves out the stretches that
// name no file, so that a patch costs no more than any other write.
func (s *scanner) patchText() string {
	var text joiner
	head := s.head()
	if !bytes.HasPrefix(head, []byte(`"*** Begin Patch`)) {
		s.pieces(head, lastCharacterEnd, text.add)
		return text.String()
	}
	s.pieces(head, lastLineEnd, func(piece []byte) {
		// A header starts with "*** ", which JSON may also spell with \u002a and \u0020.
		if bytes.Contains(piece, []byte("*** ")) || bytes.Contains(piece, []byte("u002")) {
			text.add(piece)
		}
	})
	return text.String()
}

// head reads the start of a string, still escaped and without a closing quote.
func (s *scanner) head() []byte {
	var literal jsontext.Value
	if s.next() != '"' {
		s.skip()
	} else if literal, s.err = s.dec.ReadValue(); s.err == nil {
		return bytes.Clone(literal[:len(literal)-1])
	}
	return []byte{'"'}
}

// pieces splits the string that head began into a run of JSON strings. Each ends
// where lastBreak allows: it gives an offset in a chunk of escaped text, or 0 for none.
func (s *scanner) pieces(head []byte, lastBreak func(chunk []byte) int, use func(piece []byte)) {
	if s.err != nil {
		return
	}
	piece := head
	s.err = s.in.rest(func(chunk []byte) {
		if len(piece)+len(chunk) >= longString {
			if at := lastBreak(chunk); at > 0 {
				piece = append(append(piece, chunk[:at]...), '"')
				use(piece)
				piece, chunk = piece[:1], chunk[at:]
			}
		}
		piece = append(piece, chunk...)
	})
	use(append(piece, '"'))
}

// lastCharacterEnd passes over whatever might be amid an escape, a surrogate pair or a UTF-8 sequence.
func lastCharacterEnd(chunk []byte) int {
	return 1 + bytes.LastIndexFunc(chunk, func(r rune) bool {
		return r < utf8.RuneSelf && !strings.ContainsRune(`\u0123456789abcdefABCDEF`, r)
	})
}

// lastLineEnd passes over a \n whose backslash might itself be escaped.
func lastLineEnd(chunk []byte) int {
	if at := bytes.LastIndex(chunk, []byte(`\n`)); at > 0 && chunk[at-1] != '\\' {
		return at + len(`\n`)
	}
	return 0
}

// joiner decodes pieces and joins them once, since a growing buffer would leave copies behind.
type joiner struct {
	parts   []string
	scratch []byte
}

func (j *joiner) add(piece []byte) {
	j.scratch, _ = jsontext.AppendUnquote(j.scratch[:0], piece) // invalid UTF-8 is replaced, as in the decoder
	j.parts = append(j.parts, string(j.scratch))
}

func (j *joiner) String() string { return strings.Join(j.parts, "") }
