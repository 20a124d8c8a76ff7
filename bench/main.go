// Bench times whole pawl processes beside a baseline, checks each answer, and
// prints a Markdown table.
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
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *filter, *budget)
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
