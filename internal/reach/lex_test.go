package reach

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pawl/internal/testkit"
)

// An agent may stop in the middle of an edit, so any text has to give an outline.
func TestAnyTextHasAnOutline(t *testing.T) {
	pieces := strings.Fields("import from export default class def function const type as if @ * . , ; : = => " +
		"( ) [ ] { } ' \" ''' ` ${ / /* // # \\ f r x require import_module open static async sys.modules //go:embed")
	pieces = append(pieces, "\n", "\n    ", " ", " ", " ")
	project := newTree(t.TempDir(), ".", []string{"a.py", "a.ts", "a.go", "a.rs"})
	languages := map[string]language{
		"a.py": newPython(project, nil, "pytest", ""), "a.ts": newJavaScript(project, nil, "jest", ""),
		"a.go": newGo(project, ""), "a.rs": newCargo(project),
	}
	testkit.Property(t, 3000, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 20).Draw(t, "source"), "")
		for file, l := range languages {
			if e := compare(l.outline(file, source), l.outline(file, source)); e.onLoad || len(e.parts) > 0 {
				t.Fatalf("%s differs from itself", file)
			}
		}
	})
}
