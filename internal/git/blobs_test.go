package git

import (
	"maps"
	"strings"
	"testing"

	"pawl/internal/testkit"
)

func TestEachBlobVisitsAllThatFitTheLimit(t *testing.T) {
	repo := testkit.NewRepo(t)
	const limit = 10
	want, ids := map[string]string{}, []string{id(modeFile, strings.Repeat("1", 40))}
	for _, content := range []string{"", "one\n", "two\nlines", "past the limit", "three", "four\n\n"} {
		repo.Write("file", content)
		blob := id(modeFile, repo.Git("hash-object", "-w", "file"))
		if ids = append(ids, blob); len(content) <= limit {
			want[blob] = content
		}
	}
	got := map[string]string{}
	Find(repo.Root).EachBlob(t.Context(), ids, limit, func(id, content string) { got[id] = content })
	if !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
