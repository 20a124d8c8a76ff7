package git

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
)

// Sum is a hash of a set of files that does not depend on their order, so a
// file can be put in or taken out without going through the others.
type Sum [2]uint64

func sumOf(path, id string) Sum {
	if id == "" {
		return Sum{}
	}
	digest := sha256.Sum256([]byte(id + "\x00" + path))
	return Sum{binary.BigEndian.Uint64(digest[:8]), binary.BigEndian.Uint64(digest[8:])}
}

// replace takes one version of a file out and puts another in. An id of "" is no file.
func (s *Sum) replace(path, from, to string) {
	out, in := sumOf(path, from), sumOf(path, to)
	for i := range s {
		s[i] += in[i] - out[i]
	}
}

func (s Sum) String() string { return fmt.Sprintf("%016x%016x", s[0], s[1]) }

// CommitSum sums up a commit's files through the lens.
func (t *Tree) CommitSum(ctx context.Context, commit string, lens Lens) (Sum, error) {
	var total Sum
	err := t.eachFile(ctx, commit, func(path, id string) { total.replace(path, "", lens(path, id)) })
	return total, err
}

// Fingerprint names what a snapshot holds through the lens, given its Head's
// CommitSum. It depends on content alone, so a commit leaves it unchanged.
func (s Snapshot) Fingerprint(head Sum, lens Lens) string {
	for path, f := range s.Files {
		head.replace(path, lens(path, f.Base), lens(path, f.ID))
	}
	return head.String()
}
