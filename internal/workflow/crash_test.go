//go:build unix

package workflow

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"pawl/internal/project"
	"pawl/internal/testkit"
)

const writerArg = "as-writer"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == writerArg {
		if err := write(os.Args[2], os.Args[3], os.Args[4]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// write is the whole life of a writer process. It makes changes, and prints the
// name of each once it is acknowledged. No file can grow past limit, unless that is 0.
func write(name, changes, limit string) error {
	if size, _ := strconv.ParseUint(limit, 10, 64); size > 0 {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: size}); err != nil {
			return err
		}
	}
	p, err := project.Here()
	count, _ := strconv.Atoi(changes)
	for i := 0; i < count && err == nil; i++ {
		change := fmt.Sprint(name, "-", i)
		if name == "init" {
			_, _, err = Init(context.Background(), p, "", Brief{Goal: change, Graph: "quick"}, true)
		} else {
			_, err = Update(context.Background(), p, "", noting(change))
		}
		if err == nil {
			fmt.Println(change)
		}
	}
	return err
}

func writer(t *testing.T, p *project.Project, name string, changes, limit int) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	testkit.Must(t, err)
	cmd := exec.CommandContext(t.Context(), self, writerArg, name, strconv.Itoa(changes), strconv.Itoa(limit))
	cmd.Dir, cmd.Env = p.Dir, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return cmd
}

// killMidway ends a busy writer at a random moment, and returns what it had acknowledged.
func killMidway(t *testing.T, cmd *exec.Cmd, random *rand.Rand) (acknowledged []string) {
	t.Helper()
	out, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if acknowledged = append(acknowledged, lines.Text()); len(acknowledged) == 1 {
			time.Sleep(time.Duration(random.IntN(4000)) * time.Microsecond)
			testkit.Must(t, cmd.Process.Kill())
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.Exited() {
		t.Fatalf("the writer ended by itself: %v", err)
	}
	return acknowledged
}

func TestSixtyFourWritersLoseNothing(t *testing.T) {
	p, _ := installed(t, "implement-running")
	writers := make([]*exec.Cmd, 64)
	for i := range writers {
		writers[i] = writer(t, p, fmt.Sprint("writer", i), 2, 0)
		testkit.Must(t, writers[i].Start())
	}
	for _, w := range writers {
		testkit.Must(t, w.Wait())
	}
	notes := sound(t, p)
	slices.Sort(notes)
	if distinct := len(slices.Compact(notes)); distinct != 128 {
		t.Errorf("%d of 128 records are kept", distinct)
	}
}

func TestKillingAWriterLosesNothingAcknowledged(t *testing.T) {
	p, _ := installed(t, "implement-running")
	random := rand.New(rand.NewPCG(1, 1))
	var acknowledged []string
	for round := range 60 {
		acknowledged = append(acknowledged, killMidway(t, writer(t, p, fmt.Sprint("round", round), 1e6, 0), random)...)
		_, err := Load(p)
		testkit.Must(t, err)
	}
	notes := sound(t, p)
	for _, change := range acknowledged {
		if !slices.Contains(notes, change) {
			t.Errorf("%s was acknowledged and is lost", change)
		}
	}
}

func TestKillingInitLeavesOneWorkflowOrTheOther(t *testing.T) {
	p, _ := installed(t, "implement-running")
	random := rand.New(rand.NewPCG(2, 2))
	for range 30 {
		killMidway(t, writer(t, p, "init", 1e6, 0), random)
		sound(t, p)
	}
}

func TestAFullDiskChangesNothing(t *testing.T) {
	p, f := installed(t, "implement-running")
	// The ledger must be the larger file, for there to be limits that only it meets.
	testkit.Write(t, f.path(ledgerName), contentOf(t, f.path(ledgerName))+strings.Repeat("{}\n", 5000))
	state, ledger := contentOf(t, f.path(stateName)), contentOf(t, f.path(ledgerName))
	for _, c := range []struct {
		name  string
		limit int
	}{{"note", 1}, {"note", len(state)}, {"note", len(ledger)}, {"note", len(ledger) + 50}, {"init", 100}, {"init", len(state) + 1}} {
		out, err := writer(t, p, c.name, 1, c.limit).CombinedOutput()
		if err == nil || !strings.Contains(string(out), "file too large") {
			t.Errorf("%v: got %v: %s", c, err, out)
		}
		if contentOf(t, f.path(stateName)) != state || contentOf(t, f.path(ledgerName)) != ledger {
			t.Fatalf("%v: the files changed", c)
		}
	}
	note(t, p, "room again")
	if notes := sound(t, p); !slices.Equal(notes, []string{"room again"}) {
		t.Errorf("the notes are %q", notes)
	}
}
