package runner

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"pawl/internal/testkit"
	"pawl/internal/testreport"
)

// archived returns the project in one of testdata's archives, and the programs that it needs.
func archived(t *testing.T, name string) (project files, needs []string) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
	testkit.Must(t, err)
	project = files{}
	for _, file := range archive.Files {
		if strings.HasPrefix(file.Name, "$ ") {
			break
		}
		project[file.Name] = string(file.Data)
	}
	return project, strings.Fields(string(archive.Comment))
}

func failedNames(r Result) (names []string) {
	for _, c := range r.Report.Failures() {
		names = append(names, c.ID.Name)
	}
	slices.Sort(names)
	return names
}

// rerunsAlone expects a failed test to fail again under its name, among fewer failures, both in
// pawl's rerun and by the command that a person is given. A test that is gone must do no harm.
func (s sample) rerunsAlone(command string, whole ran, name string) {
	s.t.Helper()
	failures := whole.Report.Failures()
	at := slices.IndexFunc(failures, func(c testreport.Case) bool { return c.ID.Name == name })
	if at < 0 || whole.Report.Doubt != "" {
		whole.errorf("want %q to fail, and no doubt", name)
		return
	}
	gone := failures[at]
	gone.ID.Name += "Gone"
	again := s.run(command, Request{Tests: []testreport.Case{failures[at], gone}, KeepGoing: true})
	if !slices.Contains(failedNames(again.Result), name) || again.Report.Doubt != "" {
		again.errorf("want %q to fail again, and no doubt", name)
	}
	byHand := s.run(Of(s.dir, command).Alone(failures[at:at+1]), Request{})
	for _, r := range []ran{again, byHand} {
		// pawl reruns a Java test's whole class.
		runsRelatives := r.line == again.line && strings.HasPrefix(name, "shop.CartTest")
		names := failedNames(r.Result)
		if !slices.Contains(names, name) || len(names) == len(failures) && !runsRelatives {
			r.errorf("want %q to fail without the others", name)
		}
	}
}

func TestFailedTestsRunAlone(t *testing.T) {
	const cmake = "cmake -B build && cmake --build build && ctest --test-dir build"
	for name, c := range map[string]struct {
		command string
		tests   []string
	}{
		"unittest": {"python3 -m unittest -f", []string{
			"tests.test_shop.Cart.test_lists", "tests.test_shop.Cart.test_rows > (n=2)",
		}},
		"django":   {"django-admin test --settings settings --pythonpath .", []string{"shop.tests.Cart.test_total"}},
		"ctest":    {cmake + " --stop-on-failure", []string{"total (c++)"}},
		"minitest": {"rake test", []string{"CartTest > test_raises", "A cart > is empty (at first)"}},
		"rspec":    {"rspec --fail-fast", []string{"spec/shop_spec.rb > Cart #total is 20 (net)"}},
		"phpunit":  {"phpunit", []string{`Shop\CartTest::testRows > data set big one`}},
		"mix":      {"mix test", []string{"ShopTest > total is 20 (net)"}},
	} {
		t.Run(name, func(t *testing.T) {
			project, needs := archived(t, name)
			s := realSample(t, project, needs...)
			whole := s.run(c.command, Request{KeepGoing: true})
			for _, test := range c.tests {
				s.rerunsAlone(c.command, whole, test)
			}
		})
	}
}

// These tools are too large for CI to install. The samples take their libraries from Debian.
func TestFailedTestsRunAloneInBuildTools(t *testing.T) {
	for name, c := range map[string]struct{ library, test string }{
		"maven":  {"/usr/share/maven-repo/org/apache/maven/surefire/surefire-junit4", "shop.CartTest > total"},
		"gradle": {"/usr/share/java/junit4.jar", "shop.CartTest > total"},
		"dotnet": {".", "Shop.CartTests.Total"},
	} {
		t.Run(name, func(t *testing.T) {
			project, needs := archived(t, "builds/"+name)
			_, missing := exec.LookPath(needs[0])
			if _, err := os.Stat(c.library); err != nil || missing != nil || testing.Short() {
				t.Skipf("%s or its test library is not installed", needs[0])
			}
			s := realSample(t, project)
			// Java takes its home from the system, and not from HOME.
			s.env = append(s.env, "DOTNET_CLI_TELEMETRY_OPTOUT=1", "GRADLE_USER_HOME="+os.Getenv("HOME"))
			command := first(s.dir).Command
			s.rerunsAlone(command, s.run(command, Request{KeepGoing: true}), c.test)
		})
	}
}
