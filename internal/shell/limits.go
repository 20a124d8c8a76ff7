package shell

import (
	"errors"
	"runtime"
	"runtime/debug"
)

const (
	maxBytes   = 1 << 20
	maxNesting = 64
	// maxWork bounds the time that a line takes, in bytes read or their equal.
	maxWork = 16 << 20
	// maxHeld bounds the memory that a line's syntax tree, words and commands hold at one time.
	maxHeld = 7 << 20
	// maxGarbage is how far past maxHeld the heap may grow before it is collected.
	maxGarbage = 1 << 20
	// heavyGCPercent keeps the process from doubling its heap while it judges a line that holds much.
	heavyGCPercent = 25
	// weighEvery is the work between two looks at the heap. An everyday line ends before the first.
	weighEvery = 8 << 10
	// maxFields bounds one brace expansion or loop. Past it, the words are unknown.
	maxFields = 256
	// maxWords bounds one command, whose words each guard copies.
	maxWords = 30_000
	// maxWordBytes bounds one word, which is copied a few times before it can be weighed.
	maxWordBytes = maxHeld / 4
)

// The limits that Parse refuses a line for.
var (
	ErrTooLong  = errors.New("the command is longer than the limit of 1 MiB")
	ErrTooDeep  = errors.New("the command is nested deeper than the limit of 64 levels")
	ErrTooLarge = errors.New("the command's variables and functions expand past the limit of 16 MiB")
	ErrTooMany  = errors.New("the command's words and statements pass the limit of 7 MiB to read, or of 30,000 words to a command")
)

// budget is what a line has used of its limits.
type budget struct {
	depth, work int
	// weighed is the work at the last look at the heap, and floor the least heap seen.
	weighed int
	floor   uint64
	// err is the first limit passed.
	err error
}

func (b *budget) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

func (b *budget) spend(work int) {
	if b.work += work; b.work > maxWork {
		b.fail(ErrTooLarge)
	}
	if b.work-b.weighed >= weighEvery && b.err == nil {
		b.weighed = b.work
		b.weigh()
	}
}

// weigh asks the runtime what the line holds, since the parser does not say
// how large a tree it has built until it has finished.
func (b *budget) weigh() {
	heap := heapBytes()
	if b.floor == 0 || heap < b.floor {
		b.floor = heap
	}
	if heap > b.floor+maxHeld/4 {
		debug.SetGCPercent(heavyGCPercent)
	}
	if heap > b.floor+maxHeld+maxGarbage {
		if runtime.GC(); heapBytes() > b.floor+maxHeld {
			b.fail(ErrTooMany)
		}
	}
}

func heapBytes() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// nested runs f one level down, unless a limit has been passed.
func (b *budget) nested(f func()) {
	if b.depth >= maxNesting {
		b.fail(ErrTooDeep)
	}
	if b.err == nil {
		b.depth++
		f()
		b.depth--
	}
}
