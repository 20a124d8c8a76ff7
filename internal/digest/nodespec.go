package digest

import (
	"slices"
	"strings"
)

// nodeSpec reads node:test's spec reporter: a tree that shows each test's suites, counts, and then
// the failures again with their files.
type nodeSpec struct {
	*findings
	suites   []string
	paths    []string // of the failures in the tree
	counts   nodeCounts
	counted  bool
	inList   bool
	listed   int
	broken   bool
	current  *draft
	declared string // the file that declares the current test
	inStack  bool
}

func (n *nodeSpec) read(line string) bool {
	if n.inList {
		if n.listEntry(line) {
			return true
		}
		n.end()
	}
	indent, body := unindent(line)
	depth := min(indent/2, len(n.suites), maxNesting)
	switch {
	case line == "✖ failing tests:":
		n.inList, n.unexplained = true, ""
	case strings.HasPrefix(body, "▶ "):
		n.suites = append(n.suites[:depth], withoutDuration(body[len("▶ "):]))
	case strings.HasPrefix(body, "✖ "):
		name := withoutDuration(body[len("✖ "):])
		if len(n.paths) < maxFailures {
			n.paths = append(n.paths, strings.Join(append(n.suites[:depth:depth], name), nameJoiner))
		}
		return false // other tools print this mark too
	case strings.HasPrefix(line, "ℹ ") && isNodeCount(line[len("ℹ "):]):
		if n.counted = n.counts.add(line[len("ℹ "):]); n.counted && n.counts.failed+n.counts.cancelled == 0 {
			n.end()
		}
	default:
		return false
	}
	return true
}

func (n *nodeSpec) listEntry(line string) bool {
	indent, body := unindent(line)
	switch {
	case strings.HasPrefix(line, "test at "):
		n.flush()
		n.current, n.inStack = &draft{}, false
		n.declared, n.current.line, _ = place(line[len("test at "):])
	case n.current == nil || line == "":
		return line == ""
	case strings.HasPrefix(line, "✖ "), strings.HasPrefix(line, "⚠ "):
		n.current.name = withoutDuration(line[len("✖ "):])
	case indent == 0:
		return false
	case strings.HasPrefix(body, "at "):
		n.inStack = true
		if file, at := stackFrame(body[len("at "):]); n.current.file == "" && at > 0 && n.relative(file) == n.relative(n.declared) {
			n.current.file, n.current.line = file, at
		}
	case !n.inStack:
		n.current.message.add(dedent(line, 2))
	}
	return true
}

func (n *nodeSpec) flush() {
	test := n.current
	if n.current = nil; test == nil || strings.Contains(test.name, "ms) # ") { // a todo
		return
	}
	n.listed++
	test.file = n.relative(n.declared)
	if n.relative(test.name) == test.file {
		n.broken, test.line = true, 0
		n.broke(fileCrashed, test)
		return
	}
	leadsHere := func(path string) bool { return strings.HasSuffix(nameJoiner+path, nameJoiner+test.name) }
	if at := slices.IndexFunc(n.paths, leadsHere); at >= 0 {
		test.name = n.paths[at]
		n.paths = slices.Delete(n.paths, at, at+1)
	}
	test.name = test.file + nameJoiner + test.name
	n.fail(nodeScope, test)
}

func (n *nodeSpec) end() {
	if n.flush(); n.counted || n.inList {
		// The list leaves out a test that only failed through its subtests, but the count has it.
		n.finish(nodeScope, n.counted && !n.broken && n.counts.accountFor(n.listed+len(n.paths)), nodeStopped)
	}
	*n = nodeSpec{findings: n.findings}
}
