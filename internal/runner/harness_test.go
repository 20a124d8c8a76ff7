package runner

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"pawl/internal/proc"
	"pawl/internal/testkit"
	"pawl/internal/testreport"
)

var update = flag.Bool("update", false, "record the real tools' output in testdata")

// sample is a scratch project in which real tools run.
type sample struct {
	t   *testing.T
	dir string
	env []string
	// lacks names a tool that the sample needs and that does not work here, or is "".
	lacks string
}

// newSample writes files into an empty HOME. needs are the programs that it runs.
func newSample(t *testing.T, f files, needs ...string) sample {
	t.Helper()
	cache, _ := os.UserCacheDir()
	home, _ := os.UserHomeDir()
	// The toolchains find their installations and caches through HOME, which is about to change.
	kept := func(name, fallback string) string {
		if value := os.Getenv(name); value != "" {
			return name + "=" + value
		}
		return name + "=" + fallback
	}
	s := sample{t: t, env: append(proc.TestEnv(), "npm_config_update_notifier=false",
		kept("GOCACHE", filepath.Join(cache, "go-build")),
		kept("RUSTUP_HOME", filepath.Join(home, ".rustup")))}
	_, tools, _ := strings.Cut(kept("XDG_CACHE_HOME", filepath.Join(home, ".cache")), "=")
	tools = filepath.Join(tools, "pawl-dev", "runners")
	path := []string{
		filepath.Join(tools, "node_modules", ".bin"), filepath.Join(tools, "bin"), os.Getenv("PATH"),
	}
	t.Setenv("PATH", strings.Join(path, string(os.PathListSeparator)))
	required := os.Getenv("CI") != ""

	s.dir = filepath.Join(testkit.Home(t), "my project")
	testkit.Write(t, filepath.Join(s.dir, ".git", "HEAD"), "")
	s.write(f)
	for _, program := range needs {
		// Being on the PATH is not enough: cargo may be only rustup's proxy, with no toolchain.
		probe := proc.Command{Argv: []string{program, "--version"}, Dir: s.dir, Env: s.env}
		if program == "go" {
			probe.Argv[1] = "version"
		}
		code := proc.Run(t.Context(), probe).Code
		if code == proc.NotFound || code == proc.NotExecutable || code != 0 && program == "cargo" {
			s.lacks = program
		}
	}
	if s.lacks != "" && required {
		t.Fatalf("%s is missing; .ci/runners installs it", s.lacks)
	}
	return s
}

// realSample is newSample for a test that has nothing to do without the tools.
func realSample(t *testing.T, f files, needs ...string) sample {
	t.Helper()
	s := newSample(t, f, needs...)
	if s.lacks != "" {
		t.Skipf("%s is missing; .ci/runners installs it", s.lacks)
	}
	return s
}

func (s sample) write(f files) {
	for name, content := range f {
		testkit.Write(s.t, filepath.Join(s.dir, name), content)
	}
}

// ran is a run as the gate sees it.
type ran struct {
	Result
	line, output string
	ended        proc.Result
	t            *testing.T
}

// run prepares a request and runs it. It fails the test if the suite cannot be narrowed that way.
func (s sample) run(command string, req Request) ran {
	s.t.Helper()
	inv, ok := Of(s.dir, command).Prepare(req, testkit.TempDir(s.t))
	if !ok {
		s.t.Fatalf("%s cannot be narrowed to %+v", command, req)
	}
	return s.start(s.t.Context(), inv)
}

func (s sample) start(ctx context.Context, inv *Invocation) ran {
	var output bytes.Buffer
	ended := proc.Run(ctx, proc.Command{
		Line: inv.Line, Dir: s.dir, Env: slices.Concat(s.env, inv.Env),
		Output: io.MultiWriter(inv, &output),
	})
	return ran{
		Result: inv.Finish(ended), line: inv.Line, output: output.String(), ended: ended, t: s.t,
	}
}

// runUntilHung runs a command whose hanging test makes the file "hung", times it out, and fails
// unless the report is as wanted. A runner's own processes may still be handing the last results on
// by then, so a busy machine gets further runs with a longer wait.
func (s sample) runUntilHung(command string, isWanted func(testreport.Report) bool) (r ran) {
	s.t.Helper()
	for _, wait := range []time.Duration{300 * time.Millisecond, 3 * time.Second, 30 * time.Second} {
		testkit.Must(s.t, os.RemoveAll(filepath.Join(s.dir, "hung")))
		inv, _ := Of(s.dir, command).Prepare(Request{}, testkit.TempDir(s.t))
		ctx, cancel := context.WithCancel(s.t.Context())
		go func() {
			for !openFolder(s.dir).has("hung") && ctx.Err() == nil {
				time.Sleep(20 * time.Millisecond)
			}
			time.AfterFunc(wait, cancel)
		}()
		r = s.start(outOfTime{ctx}, inv)
		if cancel(); isWanted(r.Report) {
			return r
		}
	}
	r.errorf("running: %v", r.Report.Running)
	return r
}

// outOfTime is a context that ends as a deadline would.
type outOfTime struct{ context.Context }

func (c outOfTime) Err() error {
	if c.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func (r ran) errorf(format string, args ...any) {
	r.t.Helper()
	r.t.Errorf("%s\n$ %s\n%s\nread as:\n%s", fmt.Sprintf(format, args...), r.line, r.output,
		describe(r.Result))
}

// is expects a reason code.
func (r ran) is(outcome Outcome, code string) ran {
	r.t.Helper()
	if r.Outcome != outcome || r.Code != code {
		r.errorf("want %s (%s)", outcome, code)
	}
	return r
}

// runs expects exactly these tests to have run, in any order, each given by its name.
func (r ran) runs(names ...string) ran {
	r.t.Helper()
	var got []string
	for _, c := range r.Report.Cases {
		if c.Status != testreport.Skipped {
			got = append(got, c.ID.Name)
		}
	}
	slices.Sort(got)
	if slices.Sort(names); !slices.Equal(got, names) {
		r.errorf("want %q to run", names)
	}
	return r
}

// describe spells a result without what changes from run to run, and with each message's first
// line.
func describe(r Result) string {
	report := r.Report
	lines := []string{fmt.Sprintf("%s (%s): runner=%s total=%d listed=%v finished=%v",
		r.Outcome, r.Code, report.Runner, report.Total, report.Listed, report.Finished)}
	if report.Doubt != "" {
		lines = append(lines, "doubt: "+report.Doubt)
	}
	place := func(file string, line int, message string) string {
		first, _, _ := strings.Cut(message, "\n")
		return strings.TrimRight(fmt.Sprintf("%s:%d: %s", file, line, first), " ")
	}
	var details []string
	for _, c := range report.Cases {
		detail := fmt.Sprintf("%s %s [%s]", c.Status, c.ID, c.Unit)
		if c.Status == testreport.Failed {
			detail += " " + place(c.File, c.Line, c.Message)
		}
		if c.Crashed {
			detail += " (crashed)"
		}
		details = append(details, detail)
	}
	for _, d := range report.Errors {
		details = append(details, "error "+place(d.File, d.Line, d.Message))
	}
	slices.Sort(details)
	return strings.Join(append(lines, details...), "\n") + "\n"
}

// TestRecordedRuns reads each archive in testdata. Its comment lists the programs that it needs,
// and its files are a project, but for three sections for each command:
//
//	$ COMMAND    its exit code and its output, as recorded from the real tool
//	as text      what that output is read as; this is checked even where the tool is absent
//	as prepared  what a real run shows when pawl may ask for the tool's report
//
// To add a command, add its first section, empty, and run the test with -update.
func TestRecordedRuns(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			testkit.Must(t, err)
			first := slices.IndexFunc(archive.Files, func(f txtar.File) bool {
				return strings.HasPrefix(f.Name, "$ ")
			})
			project := files{}
			for _, file := range archive.Files[:first] {
				project[file.Name] = string(file.Data)
			}
			s := newSample(t, project, strings.Fields(string(archive.Comment))...)
			recorded := archive.Files[first:]
			archive.Files = archive.Files[:first:first]
			for i, section := range recorded {
				if command, ok := strings.CutPrefix(section.Name, "$ "); ok {
					archive.Files = append(archive.Files, s.replay(command, recorded[i:])...)
				}
			}
			if *update && s.lacks == "" {
				testkit.Write(t, path, string(txtar.Format(archive)))
			}
		})
	}
}

// replay checks one command's sections, and returns them as they are now.
func (s sample) replay(command string, sections []txtar.File) []txtar.File {
	const recordedDir = "/recorded"
	recording := string(sections[0].Data)
	if *update && s.lacks == "" {
		r := s.start(s.t.Context(), Of(s.dir, command).Watch())
		asRecorded := strings.NewReplacer(s.dir, recordedDir, strings.ReplaceAll(s.dir, " ", "%20"),
			recordedDir,
			filepath.Dir(s.dir), "/home")
		recording = fmt.Sprintf("exit %d\n%s", r.ended.Code,
			withoutMachine(asRecorded.Replace(r.output)))
	}
	exit, output, _ := strings.Cut(strings.ReplaceAll(recording, recordedDir, s.dir), "\n")
	code, _ := strconv.Atoi(strings.TrimPrefix(exit, "exit "))
	inv := Of(s.dir, command).Watch()
	_, _ = io.WriteString(inv, output)
	now := []txtar.File{
		{Name: "$ " + command, Data: []byte(recording)},
		{Name: "as text", Data: []byte(describe(inv.Finish(proc.Result{Code: code})))},
	}
	if s.lacks == "" {
		now = append(now, txtar.File{
			Name: "as prepared", Data: []byte(describe(s.run(command, Request{}).Result)),
		})
	}
	for i := 1; i < len(now) && !*update; i++ {
		if !bytes.Equal(now[i].Data, sections[i].Data) {
			s.t.Errorf("%s, %s:\n%s\nwant:\n%s", command, now[i].Name, now[i].Data, sections[i].Data)
		}
	}
	return now
}

// withoutMachine takes the folders in which tools are installed out of a recording.
func withoutMachine(output string) string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH"))[:1] {
		tools := filepath.Dir(filepath.Dir(dir))
		output = strings.ReplaceAll(output, strings.TrimPrefix(tools, "/"), "tools")
	}
	return output
}
