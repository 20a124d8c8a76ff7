package runner

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"pawl/internal/scan"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

// This file holds what Maven and Gradle share. Both write a JUnit XML report for each test class
// into each module's folder. A test's suite is its module, and its name is its class and method.

// jvmBuild is what a build's output adds to its reports. The fields are a [testreport.Summary]'s,
// and count only if a test failed.
type jvmBuild struct {
	stopped, incomplete string
	observe             func(line string)
}

// watch makes a job read the reports that match a pattern in each module, and shows observe each
// line of the output.
func (b *jvmBuild) watch(j *job, pattern string, observe func(line string)) {
	b.observe = observe
	j.events = func(*testreport.Reader) testreport.Format { return b }
	reports := watchReports(func() []string { return moduleReports(j.dir, pattern, 0) })
	j.collect = func(out *testreport.Collector) {
		failed := false
		summary, ok := reports.read(func(file string, c testreport.JUnitCase) {
			module := file
			for range strings.SplitSeq(pattern, "/") {
				module = filepath.Dir(module)
			}
			suite := strings.TrimSuffix(j.tool.name+" "+out.Relative(module), " .")
			e := jvmEntry(module, c)
			failed = failed || e.Status == testreport.Failed
			ofClass := c.Name == "" || c.Name == c.Class ||
				scan.OneOf(c.Name, "initializationError classMethod")
			if e.Status == testreport.Failed && ofClass {
				out.Error(failedOutsideTests, e)
			} else {
				out.Add(suite, e)
			}
		})
		if !ok {
			return
		}
		// A build that failed in another way may never have got to the other modules' tests.
		if failed {
			summary.Suite, summary.Stopped = j.tool.name, b.stopped
		}
		summary.Incomplete = cmp.Or(summary.Incomplete, b.incomplete)
		out.Finish(summary)
		out.Unlisted() // a module that is up to date writes no report
	}
}

// Read claims no line, so that the output is still there for a failure that is no test's.
func (b *jvmBuild) Read(line string) bool {
	b.observe(strings.TrimSpace(text.Clean(line)))
	return false
}

func (*jvmBuild) End() {}

// moduleReports returns the files that match a pattern in dir, and in each folder that may be a
// module.
func moduleReports(dir, pattern string, depth int) []string {
	files := folder{dir: dir}.globPaths(pattern)
	entries, _ := os.ReadDir(dir) // an unreadable folder holds no module
	for _, entry := range entries {
		name := entry.Name()
		isPart := scan.OneOf(name, "src target build node_modules") || name[0] == '.'
		if entry.IsDir() && !isPart && depth < maxDepth {
			files = append(files, moduleReports(filepath.Join(dir, name), pattern, depth+1)...)
		}
	}
	return files
}

// jvmEntry keeps a failure's message without its stack, and places it at the test's own frame.
func jvmEntry(module string, c testreport.JUnitCase) *testreport.Entry {
	e := c.Entry()
	e.Unit, e.Message = module, testreport.Excerpt{}
	outer, _, _ := strings.Cut(c.Class, "$")
	for _, problem := range append(c.Failures, c.Errors...) {
		for line := range strings.Lines(cmp.Or(strings.TrimSpace(problem.Text), problem.Message)) {
			if !scan.HasPrefix(line, "\tat ", "\t... ") {
				e.Message.Add(line)
				continue
			}
			method, where, _ := strings.Cut(line, "(")
			file, at, _ := scan.Place(where)
			if e.Line == 0 && scan.Contains(method, outer+".", outer+"$") {
				source := path.Join("src/*/*", path.Dir(strings.ReplaceAll(outer, ".", "/")), file)
				e.Locate(append(folder{dir: module}.globPaths(source), file)[0], at)
			}
		}
	}
	return e
}

// jvmFilters names the job's tests for a build tool. A report may give a method's display name,
// which no filter finds. So but for a person, it names whole classes.
func jvmFilters(j *job, separator string) (names []string, ok bool) {
	ok = j.allFrom(j.tool.name)
	names = j.eachTest(func(test testreport.Case) string {
		class, method, _ := strings.Cut(test.ID.Title(), testreport.NameSeparator)
		method = strings.TrimSuffix(method, "()")
		ok = ok && isQualifiedName(class)
		if j.scratch == "" && isQualifiedName(method) {
			return class + separator + method
		}
		return class
	})
	return names, ok
}

// isQualifiedName reports whether a text could name a class or a method, as in "shop.Cart$Lines".
func isQualifiedName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._$+", r)
	})
}
