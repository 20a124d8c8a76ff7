package shortcut

// moves is what arrived in the turn's test files, by which a deletion may turn out to be a move.
type moves struct {
	contents map[string]bool
	tests    map[mark]bool
	lines    map[mark][]int // for each sampled line, the new files that have it
}

func newMoves(edits []Edit) *moves {
	m := &moves{contents: map[string]bool{}, tests: map[mark]bool{}, lines: map[mark][]int{}}
	for i, e := range edits {
		for _, test := range without(e.After.Tests, e.Before.Tests) {
			m.tests[test] = true
		}
		if e.created() && holdsTests(e.Path, e.After) {
			m.contents[e.AfterID] = true
			for _, line := range e.After.Lines {
				if len(m.lines[line]) < commonLine {
					m.lines[line] = append(m.lines[line], i)
				}
			}
		}
	}
	return m
}

// commonLine is how many files are remembered for one line; it keeps a mass rename linear.
const commonLine = 50

// explain reports whether a deleted file lives on: unchanged, as most of its tests in other files,
// or as most of its lines in one new file.
func (m *moves) explain(deleted Edit) bool {
	if m.contents[deleted.BeforeID] {
		return true
	}
	found := 0
	for _, test := range deleted.Before.Tests {
		if m.tests[test] {
			found++
		}
	}
	if 2*found > len(deleted.Before.Tests) {
		return true
	}
	shared := map[int]int{}
	for _, line := range deleted.Before.Lines {
		for _, file := range m.lines[line] {
			if shared[file]++; 2*shared[file] >= len(deleted.Before.Lines) {
				return true
			}
		}
	}
	return false
}
