package host

import (
	"bufio"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// scanner reads JSON value by value, without the reflection that would double
// the cost of a tool call. A value of an unexpected type is skipped and reads
// as zero. After a syntax error, which err keeps, everything does.
type scanner struct {
	in  *abridger
	dec *jsontext.Decoder
	err error
}

func newScanner(r *bufio.Reader) *scanner {
	in := &abridger{in: r}
	return &scanner{in: in, dec: jsontext.NewDecoder(in, lenient()...)}
}

// lenient accepts what JavaScript writes and reads: lone surrogates and repeated keys.
func lenient() []jsontext.Options {
	return []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
}

func (s *scanner) next() jsontext.Kind {
	if s.err != nil {
		return 0
	}
	return s.dec.PeekKind()
}

func (s *scanner) skip() {
	if s.err == nil {
		s.err = s.dec.SkipValue()
	}
}

// take reads the next token if it is of this kind, and else skips the value.
func (s *scanner) take(kind jsontext.Kind) (token jsontext.Token, ok bool) {
	if s.next() != kind {
		s.skip()
		return token, false
	}
	token, s.err = s.dec.ReadToken()
	return token, s.err == nil
}

// text reads a string, cut at longString.
func (s *scanner) text() string {
	token, ok := s.take('"')
	if !ok {
		return ""
	}
	return token.String()
}

func (s *scanner) flag() bool {
	_, ok := s.take('t')
	return ok
}

func (s *scanner) number() (n int, ok bool) {
	token, ok := s.take('0')
	if !ok {
		return 0, false
	}
	value, err := token.Float()
	return int(value), err == nil
}

// present skips a value, and reports whether it was anything but null or false.
func (s *scanner) present() bool {
	kind := s.next()
	s.skip()
	return kind != 'n' && kind != 'f'
}

// members yields each key of an object. A value that the loop leaves unread is skipped.
func (s *scanner) members() iter.Seq[string] {
	return func(yield func(string) bool) {
		s.each('{', '}', func() bool {
			key := s.text()
			before := s.dec.InputOffset()
			more := yield(key)
			if s.dec.InputOffset() == before {
				s.skip()
			}
			return more
		})
	}
}

// elements yields once for each value of an array, which the loop must read.
func (s *scanner) elements() func(yield func() bool) {
	return func(yield func() bool) { s.each('[', ']', yield) }
}

func (s *scanner) each(opening, closing jsontext.Kind, read func() bool) {
	if _, ok := s.take(opening); !ok {
		return
	}
	for s.err == nil && s.next() != closing {
		if !read() {
			return
		}
	}
	s.take(closing)
}
