package runner

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/testreport"
)

// junitRunner is the [testreport.ID.Suite] of the tests in a [Suite.JUnit] report.
const junitRunner = "junit"

// reportFiles tells the reports that a run writes from those that earlier runs left. Deleting the
// old ones would be simpler, but they are the user's.
type reportFiles struct {
	find   func() []string
	before map[string]fs.FileInfo
}

// watchReports notes the files that find returns. Call it before the run starts.
func watchReports(find func() []string) reportFiles {
	r := reportFiles{find: find, before: map[string]fs.FileInfo{}}
	for _, file := range find() {
		if info, err := os.Stat(file); err == nil {
			r.before[file] = info
		}
	}
	return r
}

// written returns the reports that are new, or have been written again.
func (r reportFiles) written() []string {
	return slices.DeleteFunc(r.find(), func(file string) bool {
		now, err := os.Stat(file)
		then, existed := r.before[file]
		return err != nil || !now.Mode().IsRegular() || existed && now.ModTime().Equal(then.ModTime())
	})
}

// read visits the cases of the reports that the run wrote, and returns the summary of them all. It
// is false if the run wrote none.
func (r reportFiles) read(
	visit func(file string, c testreport.JUnitCase),
) (summary testreport.Summary, ok bool) {
	files := r.written()
	for _, file := range files {
		content, err := os.Open(file)
		if err == nil {
			err = testreport.ReadJUnit(content, func(c testreport.JUnitCase) {
				summary.Total++
				visit(file, c)
			})
			_ = content.Close() // it was only read
		}
		if err != nil {
			summary.Incomplete = filepath.Base(file) + " cannot be read" + quoted(err.Error())
		}
	}
	return summary, len(files) > 0
}

// goesByJUnit reports whether the suite's tests are named by its JUnit report. A runner that pawl
// knows is read directly, since only then can its tests be run one by one.
func (s Suite) goesByJUnit() bool {
	if s.JUnit == "" {
		return false
	}
	p := s.plan()
	isRead := func(t *tool) bool { return t.newFormat != nil || t.report != nil }
	readable := 0
	for _, step := range p.steps {
		if step.runsTests() && isRead(step.calls[0].tool) {
			readable++
		}
	}
	return readable == 0 || readable < len(p.testCalls())
}

// junitFiles returns the reports that the suite names: a file, a folder of them, or a pattern.
func (s Suite) junitFiles() []string {
	named := call{dir: s.Dir}.path(cleanPath(s.JUnit))
	f, pattern := folder{dir: s.Dir}, s.JUnit
	switch {
	case fspath.IsFolder(named):
		f, pattern = folder{dir: named}, "**/*.xml"
	case fspath.Exists(named):
		return []string{named}
	}
	return f.globPaths(pattern)
}

// globPaths is glob with absolute results.
func (f folder) globPaths(pattern string) []string {
	files := f.glob(pattern)
	for i, file := range files {
		files[i] = filepath.Join(f.dir, file)
	}
	return files
}

// watchJUnit returns an invocation of the command as it is, which reads the suite's report.
func (s Suite) watchJUnit() *Invocation {
	inv := s.Watch()
	reports := watchReports(s.junitFiles)
	// Some tools name a test by its file's absolute path, which differs in each checkout.
	separator := string(filepath.Separator)
	portable := strings.NewReplacer(fspath.Resolve(s.Dir)+separator, "", s.Dir+separator, "")
	collect := func(out *testreport.Collector) {
		summary, ok := reports.read(func(_ string, c testreport.JUnitCase) {
			if c.Class == "" && len(c.Suites) > 0 {
				c.Class = c.Suites[len(c.Suites)-1]
			}
			e := c.Entry()
			e.Name = portable.Replace(e.Name)
			out.Add(junitRunner, e)
		})
		if ok {
			summary.Suite = junitRunner
			out.Finish(summary)
		}
	}
	inv.jobs = []*job{{call: call{tool: &tool{name: junitRunner}}, collect: collect}}
	return inv
}
