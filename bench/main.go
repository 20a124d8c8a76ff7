// Bench times whole pawl processes beside a baseline, checks each answer, and
// prints a Markdown table. With -replay it measures the test gate on a real
// project's history instead.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"time"
)

// benchmark is one row of the table.
type benchmark struct {
	name     string
	scene    scene
	baseline baseline
	// prepare sets the stage and says what to time there.
	prepare func(*stage) trial
}

func main() {
	filter := flag.String("run", "", "run only the rows whose name matches this `regexp`")
	budget := flag.Duration("time", 500*time.Millisecond, "how long to spend on each row, past its first five rounds")
	var r replay
	flag.StringVar(&r.clone, "replay", "", "in place of the rows, replay the history of this scratch `clone`")
	flag.StringVar(&r.command, "command", "", "the replayed project's test `command`")
	flag.IntVar(&r.commits, "commits", 30, "how many commits to replay")
	flag.IntVar(&r.faults, "faults", 30, "how many faults to plant after them")
	flag.Uint64Var(&r.seed, "seed", 1, "chooses the faults")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if r.clone == "" {
		err = run(ctx, *filter, *budget)
	} else {
		r.lab = &lab{ctx: ctx}
		err = attempt(func() {
			defer r.close()
			r.open()
			r.run()
		})
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, filter string, budget time.Duration) error {
	wanted, err := regexp.Compile(filter)
	if err != nil {
		return err
	}
	rows := slices.Concat(hostRows(), hookRows(), commandRows(), workflowRows(), parallelRows(), largeRows())
	rows = slices.DeleteFunc(rows, func(b benchmark) bool { return !wanted.MatchString(b.name) })
	if len(rows) == 0 {
		return fmt.Errorf("no row matches %q", filter)
	}
	lab := &lab{ctx: ctx}
	defer lab.close()
	if err := attempt(lab.open); err != nil {
		return err
	}
	fmt.Println("| Case | Time | Baseline | Its time | Ratio | Peak memory |")
	fmt.Println("|---|--:|---|--:|--:|--:|")
	failed := 0
	for _, b := range rows {
		err := attempt(func() {
			stage := lab.stage(b.scene)
			r := stage.measure(b.prepare(stage), b.baseline, budget)
			fmt.Printf("| %s | %.1f ms | %s | %.1f ms | %.2f | %s |\n", b.name, r.ours, b.baseline, r.theirs, r.ratio, r.memory)
		})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failed++
			fmt.Fprintf(os.Stderr, "FAILED %s: %v\n", b.name, err)
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d rows failed", failed, len(rows))
	}
	return nil
}

// failure carries an error from must up to attempt, as t.Fatal does in a test.
type failure struct{ error }

func must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func attempt(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}
