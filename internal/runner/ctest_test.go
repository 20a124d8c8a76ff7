package runner

import "testing"

func TestACMakeBuildRunsOnceItIsConfigured(t *testing.T) {
	project, needs := archived(t, "ctest")
	s := realSample(t, project, needs...)
	unconfigured := s.run(first(s.dir).Command, Request{}).is(NotRun, CodeNoDependencies)
	if unconfigured.Install != "cmake -B build" {
		unconfigured.errorf("want to be told to configure")
	}

	s.write(files{"Makefile": "test:\n\t./demo\n"})
	s.run("cmake -B out/debug", Request{}).is(Passed, CodePassed)
	due := Due(s.dir, []string{"check.c"})
	if len(due) != 2 {
		t.Fatalf("want the demo and the build, got %+v", due)
	}
	whole := s.run(due[1].Command, Request{}).runs("adds", "total (c++)", "crashes", "absent")

	// The command for one test builds it first.
	s.write(files{"check.c": "int main(void) { return 0; }\n"})
	s.run(due[1].Alone(whole.Report.Failures()[:1]), Request{}).is(Passed, CodePassed).runs("total (c++)")
}
