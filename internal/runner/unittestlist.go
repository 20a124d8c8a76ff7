package runner

import (
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"pawl/internal/testreport"
)

// unittestList holds the tests that a verbose run of unittest has begun. Their verdicts wait for the
// end of the run, since a test's own output can hide the word that follows its name.
type unittestList struct {
	// folders are those from which a module's name may count, the likeliest first.
	folders []folder
	tests   []*testreport.Entry
	byName  map[string]*testreport.Entry
	// standIns counts what unittest reports as a test in place of a module that it could not load.
	standIns    int
	sources     map[string]string
	doctestUnit func() string
	// lastEnd is when the previous test ended. Not every version of unittest can time its tests.
	lastEnd time.Time
}

func newUnittestList(c call) *unittestList {
	l := &unittestList{byName: map[string]*testreport.Entry{}, sources: map[string]string{}}
	l.doctestUnit = sync.OnceValue(l.addingDoctests)
	args := c.arguments()
	tops := slices.Concat(args.values("-t", "--top-level-directory"), args.values("-s", "--start-directory"))
	if operands := args.operands(); len(operands) > 1 && operands[0] == "discover" {
		tops = append(tops, operands[1])
	}
	for _, top := range append(tops, ".") {
		l.folders = append(l.folders, openFolder(c.path(top)))
	}
	return l
}

// begin notes a test, whose unit is the file that declares its class.
func (l *unittestList) begin(name, class string) {
	test := &testreport.Entry{Name: name, Status: testreport.Passed, Unit: l.fileOf(class)}
	l.tests, l.byName[name] = append(l.tests, test), test
}

// fileOf returns the file that declares a class, or "" if the class is made in some other way.
func (l *unittestList) fileOf(class string) string {
	module, name := path.Split(strings.ReplaceAll(class, ".", "/"))
	return l.fileWith(module, "class "+name+"(")
}

// fileWith returns a module's file, if that holds some text.
func (l *unittestList) fileWith(module, text string) string {
	module = path.Clean(strings.ReplaceAll(module, ".", "/"))
	for _, f := range l.folders {
		for _, file := range []string{module + ".py", module + "/__init__.py"} {
			if strings.Contains(l.read(f, file), text) {
				return path.Join(f.dir, file)
			}
		}
	}
	return ""
}

func (l *unittestList) read(f folder, file string) string {
	key := path.Join(f.dir, file)
	source, known := l.sources[key]
	if !known {
		source = f.read(file)
		l.sources[key] = source
	}
	return source
}

// beginDoctest notes a doctest. No filter leaves doctests out, so any unit would run it, and it
// gets the first that adds some.
func (l *unittestList) beginDoctest(name string) {
	if last := len(l.tests) - 1; last < 0 || l.tests[last].Name != name {
		l.begin(name, "")
	}
	l.byName[name].Unit = l.doctestUnit()
}

func (l *unittestList) addingDoctests() string {
	for _, f := range l.folders {
		for _, file := range slices.DeleteFunc(f.glob("{,*/,*/*/}{test*,__init__}.py"), Foreign) {
			if source := l.read(f, file); strings.Contains(source, "def load_tests") && strings.Contains(source, "Doc") {
				return path.Join(f.dir, file)
			}
		}
	}
	return ""
}

// end notes how long a test took, and whether it was skipped.
func (l *unittestList) end(name string, skipped bool) {
	now := time.Now()
	if test := l.byName[name]; test != nil {
		if !l.lastEnd.IsZero() {
			test.DurationMs = now.UnixMilli() - l.lastEnd.UnixMilli()
		}
		if skipped {
			test.Status = testreport.Skipped
		}
	}
	l.lastEnd = now
}

// fail takes a test off the list, as it is recorded with its failure, which gets its unit and time.
func (l *unittestList) fail(failure *testreport.Entry) {
	name, _, _ := strings.Cut(failure.Name, testreport.NameSeparator)
	if test := l.byName[name]; test != nil {
		test.Status, failure.DurationMs = testreport.Failed, test.DurationMs
		if test.Unit != "" {
			failure.Unit = test.Unit
		}
	}
}

// record adds the tests that did not fail, and reports whether it has seen all that were counted.
func (l *unittestList) record(out *testreport.Collector, suite string, total int) (listed bool) {
	if len(l.tests) > total { // What a test prints can look like the start of another.
		l.tests = slices.DeleteFunc(l.tests, func(test *testreport.Entry) bool { return test.Unit == "" })
	}
	for _, test := range l.tests {
		if test.Status != testreport.Failed && l.byName[test.Name].Status != testreport.Failed {
			out.Add(suite, test)
		}
	}
	listed, l.tests, l.standIns = len(l.tests) >= total, nil, 0
	clear(l.byName)
	return listed
}
