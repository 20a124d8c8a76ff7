package check

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"pawl/internal/testkit"
)

// notedGoTest is a Go test that notes each of its runs outside the work tree.
func notedGoTest(name, body string) string {
	return fmt.Sprintf("func Test%s(t *testing.T) {\n\tnote(%q)\n\t%s\n}\n", name, name, body)
}

func (s *shop) setGoRates(tax, fee string) {
	s.Write("shop.go", "package shop\n\nfunc Tax() int { return "+tax+" }\n\nfunc Fee() int { return "+fee+" }\n")
}

// alterLatestRun changes what is on record, so that no test has to take that long.
func (s *shop) alterLatestRun(alter func(*Run)) {
	run := Runs(s.project())[0]
	alter(run)
	testkit.Must(s.t, saveRuns(run.folder, []*Run{run}))
}

// newSlowGoShop returns a shop with one Go package, whose first test is on record as slow.
func newSlowGoShop(t *testing.T, slow, quick string) *shop {
	goCache := testkit.GoCache(t)
	s := newShop(t, "")
	t.Setenv("GOCACHE", goCache)
	s.Write("go.mod", "module shop\n\ngo 1.22\n")
	s.setGoRates("20", "5")
	s.Write("shop_test.go", `package shop

import (
	"os"
	"syscall"
	"testing"
)

var ready bool

func note(name string) {
	calls, _ := syscall.Open(os.Getenv("OUTSIDE")+"/calls", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	syscall.Write(calls, []byte(name+" "))
}
`+notedGoTest("Slow", slow)+notedGoTest("Quick", quick))
	s.configure(`"command": "go test -count=1 ./..."`)
	s.want(s.run(Executor{}), "passed")
	s.wantCalls("Quick Slow")
	s.alterLatestRun(func(run *Run) { run.WholeMs, run.Report().Cases[0].DurationMs = 9000, 8800 })
	return s
}

const (
	wantsTax = "if Tax() != 20 { t.Fail() }"
	wantsFee = "if Fee() != 5 { t.Fail() }"
)

func TestASlowGoTestRunsOnlyIfTheChangeReachesIt(t *testing.T) {
	s := newSlowGoShop(t, wantsFee, wantsTax)
	stop := s.begin()
	s.setGoRates("10 + 10", "5")
	s.want(s.run(stop), "passed")
	s.wantCalls("Quick")
	// The next turn builds on that run, which has kept the slow test's result.
	stop = s.begin()
	s.setGoRates("10 + 10", "6")
	s.want(s.run(stop), "failed TestSlow:new")
}

func TestQuickGoTestsEndABrokenTurnAheadOfSlowOnes(t *testing.T) {
	s := newSlowGoShop(t, "Tax()", wantsTax)
	stop := s.begin()
	s.setGoRates("21", "5")
	s.want(s.run(stop), "failed TestQuick:new")
	s.wantCalls("Quick")
	s.setGoRates("10 + 10", "5")
	s.want(s.run(stop), "passed")
	s.wantCalls("Quick Slow")
}

func TestAGoTestThatNeedsASlowNeighbourIsNotBlamed(t *testing.T) {
	s := newSlowGoShop(t, "ready = true", "if Tax() != 20 || !ready { t.Fail() }")
	stop := s.begin()
	s.setGoRates("10 + 10", "5")
	s.want(s.run(stop), "passed")
	s.setGoRates("21", "5")
	s.want(s.run(stop), "failed TestQuick:new")
}

func TestAGoTestThatIsEditedToNeedASlowNeighbourIsNotBlamed(t *testing.T) {
	s := newSlowGoShop(t, "ready = true", wantsTax)
	stop := s.begin()
	source, err := os.ReadFile(s.Path("shop_test.go"))
	testkit.Must(t, err)
	s.Write("shop_test.go", strings.Replace(string(source), wantsTax, "if !ready { t.Fail() }", 1))
	s.want(s.run(stop), "passed")
}

func TestNorIsOneThatThenFailsInAHelper(t *testing.T) {
	s := newSlowGoShop(t, "ready = true", wantsTax)
	s.Write("helper_test.go", "package shop\n\nimport \"testing\"\n\nfunc need(t *testing.T, ok bool) {\n\tif !ok {\n\t\tt.Error(\"no\")\n\t}\n}\n")
	s.want(s.run(s.begin()), "passed")
	stop := s.begin()
	source, err := os.ReadFile(s.Path("shop_test.go"))
	testkit.Must(t, err)
	s.Write("shop_test.go", strings.Replace(string(source), wantsTax, "need(t, ready)", 1))
	s.want(s.run(stop), "passed")
}

func TestQuickGoTestsRunFirstAfterARunFromTheCache(t *testing.T) {
	s := newSlowGoShop(t, "Tax()", wantsTax)
	s.alterLatestRun(func(run *Run) { run.WholeMs = 300 })
	stop := s.begin()
	s.setGoRates("21", "5")
	s.want(s.run(stop), "failed TestQuick:new")
	s.wantCalls("Quick")
}

func TestAPanicInEditedGoCodeNeedsNoSlowTests(t *testing.T) {
	s := newSlowGoShop(t, wantsFee, wantsTax)
	stop := s.begin()
	s.setGoRates("*(*int)(nil)", "5")
	s.want(s.run(stop), "failed TestQuick:new")
	s.wantCalls("Quick")
}

func TestAColdBuildDoesNotMakeAGoSuiteTooSlow(t *testing.T) {
	s := newSlowGoShop(t, wantsFee, wantsTax)
	s.run(Executor{Force: true})
	s.alterLatestRun(func(run *Run) { run.DurationMs = time.Hour.Milliseconds() })
	stop := s.begin()
	s.setGoRates("21", "5")
	s.want(s.run(stop), "failed TestQuick:new")
}
