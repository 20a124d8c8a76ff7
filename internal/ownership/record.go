package ownership

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/git"
	"pawl/internal/store"
)

// Every tool call of a planned worker reads its boundary, so the plan keeps a
// copy of it in a record of plain lines.
const (
	recordHeader = "pawl-boundary 1\n"
	recordEnd    = "end\n"
)

// ErrStaleRecord means that a work tree has a record which cannot be relied on,
// because it is being replaced or is damaged. The plan has the answer.
var ErrStaleRecord = errors.New("the worker's boundary record is out of date")

// RecordPath is where a linked work tree's record lies. Git removes it with the work tree.
func RecordPath(tree *git.Tree) string { return filepath.Join(tree.GitDir, "pawl-boundary") }

// ReadRecord returns the boundary that a plan set on a work tree, or nil.
func ReadRecord(tree *git.Tree) (*Boundary, error) {
	if tree == nil || !tree.Linked() {
		return nil, nil
	}
	data, err := os.ReadFile(RecordPath(tree))
	if store.Missing(err) {
		return nil, nil
	}
	b := &Boundary{Root: tree.Root, Tree: tree, Plan: &Assignment{}}
	if err != nil || !b.parseRecord(string(data)) {
		return nil, ErrStaleRecord
	}
	return b, nil
}

// Record returns the content of a planned boundary's record.
func (b *Boundary) Record() string {
	var s strings.Builder
	put := func(key string, values ...string) {
		for _, value := range values {
			s.WriteString(key + " " + strconv.Quote(value) + "\n")
		}
	}
	put("worker", b.Worker)
	put("branch", b.Plan.Branch)
	put("revision", strconv.Itoa(b.Plan.Revision))
	put("dropped", strconv.FormatBool(b.Plan.Dropped))
	put("write", b.Write...)
	put("shared", b.Shared...)
	put("granted", b.Granted...)
	put("outdated", b.Plan.Outdated...)
	put("installed", b.Plan.Installed...)
	return recordHeader + s.String() + recordEnd
}

func (b *Boundary) parseRecord(record string) bool {
	record, headed := strings.CutPrefix(record, recordHeader)
	record, ended := strings.CutSuffix(record, recordEnd)
	b.Granted = slices.Grow(b.Granted, strings.Count(record, "\ngranted "))
	for line := range strings.Lines(record) {
		key, quoted, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		value, err := strconv.Unquote(quoted)
		switch key {
		case "worker":
			b.Worker = value
		case "branch":
			b.Plan.Branch = value
		case "revision":
			b.Plan.Revision, err = strconv.Atoi(value)
		case "dropped":
			b.Plan.Dropped, err = strconv.ParseBool(value)
		case "write":
			b.Write = append(b.Write, value)
		case "shared":
			b.Shared = append(b.Shared, value)
		case "granted":
			b.Granted = append(b.Granted, value)
		case "outdated":
			b.Plan.Outdated = append(b.Plan.Outdated, value)
		case "installed":
			b.Plan.Installed = append(b.Plan.Installed, value)
		default:
			return false
		}
		if err != nil {
			return false
		}
	}
	return headed && ended && b.Worker != ""
}
