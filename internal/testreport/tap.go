package testreport

import (
	"cmp"
	"slices"
	"strings"

	"pawl/internal/scan"
)

const (
	maxNesting = 50
	tapIndent  = 4
)

// TAPPoint is one "ok" or "not ok" line of the Test Anything Protocol, with what follows it.
type TAPPoint struct {
	// Path is the point's description, after those of the subtests that it lies in.
	Path   []string
	Status Status
	// Fields holds the keys of its YAML block, each with the lines of its value.
	Fields map[string]*Excerpt
	// Comments are those after it, and Printed those between the previous point and its start.
	Comments, Printed Excerpt
}

// Field returns the value of a key in the point's YAML block, or "".
func (p *TAPPoint) Field(key string) string {
	if value := p.Fields[key]; value != nil {
		return value.String()
	}
	return ""
}

// TAP reads the Test Anything Protocol. It claims lines from the version line, a plan, a subtest's
// heading or a failure on, as "ok" alone could be anybody's.
type TAP struct {
	// Point receives each test point once all of it is read.
	Point func(*TAPPoint)
	// Comment, if set, is offered each comment first, and reports whether it was one of its own.
	Comment func(comment string) bool
	// Planned is the number of points that the outermost plan announces, and Seen how many came.
	Planned, Seen int

	active   bool
	subtests []string
	printed  Excerpt
	current  *TAPPoint
	// yamlIndent is that of the block being read, or 0 outside one. key is the block's latest.
	yamlIndent, keyIndent int
	key                   string
}

// Read reports whether the line is TAP.
func (t *TAP) Read(line string) bool {
	indent, body := scan.Unindent(line)
	if t.yamlIndent > 0 && (indent >= t.yamlIndent || line == "") {
		t.readYAML(indent, line)
		return true
	}
	t.yamlIndent = 0
	comment, isComment := strings.CutPrefix(body, "# ")
	switch {
	case body == "---" && indent >= 2 && t.current != nil:
		t.yamlIndent, t.keyIndent, t.key = indent, 0, ""
	case isComment && strings.HasPrefix(comment, "Subtest: "):
		t.End()
		t.active = true
		t.subtests = append(t.enclosing(indent), unescapeTAP(comment[len("Subtest: "):]))
	case isComment && t.active:
		t.readComment(comment)
	case strings.HasPrefix(body, "not ok "):
		t.begin(indent, Failed, body[len("not ok "):])
	case strings.HasPrefix(body, "ok ") && t.active:
		t.begin(indent, Passed, body[len("ok "):])
	case strings.HasPrefix(line, "TAP version "):
		t.active = true
	default:
		t.End()
		count, isPlan := strings.CutPrefix(body, "1..")
		planned, rest := scan.Number(count)
		if !isPlan || rest != "" {
			return false
		}
		t.active = true
		if indent == 0 {
			t.Planned += planned
		}
	}
	return true
}

// Stop ends a stream of TAP, so that what follows is not taken for more of it.
func (t *TAP) Stop() {
	t.End()
	*t = TAP{Point: t.Point, Comment: t.Comment}
}

func (t *TAP) readComment(comment string) {
	switch {
	case t.Comment != nil && t.Comment(comment):
	case t.current != nil && t.current.Fields == nil:
		t.current.Comments.Add(comment)
	default:
		t.End()
		t.printed.Add(unescapeTAP(comment))
	}
}

func (t *TAP) enclosing(indent int) []string {
	return slices.Clone(t.subtests[:min(indent/tapIndent, len(t.subtests), maxNesting)])
}

func unescapeTAP(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, `\#`, "#"), `\\`, `\`)
}

func (t *TAP) begin(indent int, status Status, result string) {
	t.End()
	t.active = true
	if indent == 0 {
		t.Seen++
	}
	name, directive, _ := strings.Cut(result, " # ")
	if scan.HasPrefix(strings.ToUpper(directive), "TODO", "SKIP") {
		result, status = name, Skipped
	}
	_, name = scan.Number(result)
	path := append(t.enclosing(indent), unescapeTAP(strings.TrimLeft(name, " -")))
	t.current = &TAPPoint{Path: path, Status: status, Printed: t.printed}
	t.printed = Excerpt{}
}

func (t *TAP) readYAML(indent int, line string) {
	const maxKeys, valueIndent = 30, 2
	if line[min(t.yamlIndent, len(line)):] == "..." {
		t.yamlIndent = 0
		return
	}
	t.keyIndent = cmp.Or(t.keyIndent, indent)
	value := scan.Dedent(line, t.keyIndent+valueIndent)
	if indent == t.keyIndent && line != "" {
		t.key, value, _ = strings.Cut(value, ":")
		value = strings.TrimPrefix(strings.Trim(value, ` '"`), "|-")
		if t.current.Fields == nil {
			t.current.Fields = map[string]*Excerpt{}
		}
		if len(t.current.Fields) < maxKeys {
			t.current.Fields[t.key] = &Excerpt{}
		}
	}
	if field := t.current.Fields[t.key]; field != nil {
		field.Add(value)
	}
}

// End hands over the point being read.
func (t *TAP) End() {
	if point := t.current; point != nil {
		t.current, t.yamlIndent = nil, 0
		t.Point(point)
	}
}

// Entry reads the point as tape, bats and most other tools mean it.
func (p *TAPPoint) Entry() *Entry {
	e := &Entry{Name: strings.Join(p.Path, NameSeparator), Status: p.Status}
	e.Message.Add(p.Field("message"))
	e.Message.Add(p.Field("error"))
	for _, key := range []string{"expected", "actual"} {
		if value := p.Field(key); value != "" {
			e.Message.Add(key + ": " + value)
		}
	}
	if e.Message.Len() == 0 {
		e.Message = p.Comments
	}
	e.Locate(scan.Frame(p.Field("at")))
	return e
}
