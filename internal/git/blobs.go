package git

import (
	"context"
	"strconv"
	"strings"
)

// EachBlob visits, by id, those versions of files that git has and that are no
// larger than limit. It holds about that much in memory at a time.
func (t *Tree) EachBlob(ctx context.Context, ids []string, limit int, visit func(id, content string)) {
	if len(ids) == 0 {
		return
	}
	var request strings.Builder
	for _, id := range ids {
		_, object, _ := strings.Cut(id, " ")
		request.WriteString(strings.TrimPrefix(object, "@") + " " + id + "\n")
	}
	// Sizes first, so that a huge file is never read.
	sizes, _ := t.RunInput(ctx, request.String(), "cat-file", "--batch-check=%(objecttype) %(objectsize) %(objectname) %(rest)")
	request.Reset()
	total := 0
	for line := range strings.Lines(sizes) {
		if f := strings.SplitN(line, " ", 3); f[0] == "blob" {
			if size, err := strconv.Atoi(f[1]); err == nil && size <= limit {
				request.WriteString(f[2])
				total += size
			}
		}
		if total > limit {
			t.readBlobs(ctx, request.String(), visit)
			request.Reset()
			total = 0
		}
	}
	t.readBlobs(ctx, request.String(), visit)
}

func (t *Tree) readBlobs(ctx context.Context, request string, visit func(id, content string)) {
	out, _ := t.RunInput(ctx, request, "cat-file", "--batch=%(objectsize) %(rest)")
	for {
		header, rest, _ := strings.Cut(out, "\n")
		number, id, _ := strings.Cut(header, " ")
		size, err := strconv.Atoi(number)
		if err != nil || size >= len(rest) {
			return
		}
		visit(id, rest[:size])
		out = rest[size+1:]
	}
}
