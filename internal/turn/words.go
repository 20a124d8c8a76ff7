package turn

import (
	"hash/fnv"
	"slices"
	"strings"
	"unicode"
)

// maxWords is how many words a turn keeps. The first are dropped beyond that.
const maxWords = 20_000

// Words is a text reduced to a short hash of each word. That is enough to ask later whether a
// prompt named a test, without keeping a text that may hold a secret.
type Words []uint32

// WordsOf splits a text at everything but letters, digits and underscores, and ignores case.
func WordsOf(text string) (words Words) {
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), isGap) {
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(word)) // It never fails.
		words = append(words, hash.Sum32()>>8)
	}
	return words[max(0, len(words)-maxWords):]
}

// Then returns w followed by more. No phrase spans the two.
func (w Words) Then(more Words) Words {
	joined := slices.Concat(w, Words{0}, more)
	return joined[max(0, len(joined)-maxWords):]
}

// Mention reports whether the words of a phrase stand together in w.
func (w Words) Mention(phrase string) bool {
	wanted := WordsOf(phrase)
	for i := 0; len(wanted) > 0 && i+len(wanted) <= len(w); i++ {
		if slices.Equal(w[i:i+len(wanted)], wanted) {
			return true
		}
	}
	return false
}

// IsDistinct reports whether a name is more than one plain word, such as "works", which a prompt
// could hold by chance.
func IsDistinct(name string) bool {
	return len(name) > 1 &&
		(strings.ContainsAny(name, " _.-") || strings.ToLower(name[1:]) != name[1:])
}
