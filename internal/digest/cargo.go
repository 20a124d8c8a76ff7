package digest

import "strings"

// cargoScope stands for all of cargo's targets, each of which is a scope such as "cargo --lib".
const cargoScope = "cargo"

// cargo reads Rust's test harness, and what cargo says after each target that failed.
type cargo struct {
	*findings
	failed     queue
	current    *draft
	inDetails  bool
	inTrace    bool
	accounted  bool // the target printed its counts, and they match the failures read
	broken     bool // some target did not
	unfinished bool // cargo has not yet shown that it went on to the last target
}

func (c *cargo) read(line string) bool {
	switch {
	case strings.HasPrefix(line, "test result: "):
		c.accounted = tally(line, "failed") == len(c.failed)
		c.inDetails, c.current = false, nil
	case strings.HasPrefix(line, "error: ") && strings.Contains(line, "test failed, to rerun pass "):
		_, target, _ := strings.Cut(line, " pass ")
		return c.endTarget(strings.Trim(target, "`'"))
	case strings.HasPrefix(line, "error: ") && containsAny(line, " target failed:", " targets failed:"):
		c.endRun()
	case strings.HasPrefix(line, "---- ") && strings.HasSuffix(line, " stdout ----"):
		c.current = c.test(line[len("----") : len(line)-len("stdout ----")])
		c.inDetails, c.inTrace = true, false
	case line == "failures:" && len(c.failed) > 0:
		c.inDetails, c.current = true, nil
	case c.inDetails:
		c.detail(line)
	case strings.HasPrefix(line, "test ") && strings.HasSuffix(line, " ... FAILED"):
		c.test(strings.TrimSuffix(line[len("test "):len(line)-len("... FAILED")], " - should panic "))
	default:
		return strings.HasPrefix(line, "    `-") || strings.HasPrefix(line, "test ") && strings.HasSuffix(line, " ... ok")
	}
	return true
}

func (c *cargo) test(name string) *draft {
	name = strings.TrimSpace(name)
	for _, test := range c.failed {
		if test.name == name {
			return test
		}
	}
	return c.failed.add(name)
}

func (c *cargo) detail(line string) {
	_, where, panicked := strings.Cut(line, " panicked at ")
	switch {
	case c.current == nil || c.inTrace || strings.HasPrefix(line, "note: run with `RUST_BACKTRACE"):
	case line == "stack backtrace:":
		c.inTrace = true
	case panicked && strings.HasPrefix(line, "thread '"):
		c.current.message = excerpt{}                       // what the test printed matters less than why it failed
		if at := strings.LastIndex(where, "', "); at >= 0 { // before Rust 1.73 the message came first
			c.current.message.add(strings.TrimPrefix(where[:at], "'"))
			where = where[at+len("', "):]
		}
		file, at, _ := place(where)
		c.current.locate(file, at)
	default:
		if rest, where, ok := strings.Cut(line, "', "); ok && strings.Contains(where, ".rs:") {
			file, at, _ := place(where)
			c.current.locate(file, at)
			line = rest
		}
		c.current.message.add(line)
	}
}

func (c *cargo) endTarget(target string) (explained bool) {
	explained = c.accounted && len(c.failed) > 0
	c.record(cargoScope + " " + target)
	c.finish(cargoScope+" "+target, explained, "a test binary crashed")
	c.broken, c.unfinished, c.accounted = c.broken || !explained, true, false
	if target == "--doc" { // the last target of a lone package
		c.endRun()
	}
	return explained
}

func (c *cargo) endRun() {
	c.unfinished = false
	c.finish(cargoScope, !c.broken, "a test binary crashed")
}

func (c *cargo) record(scope string) {
	for _, test := range c.failed {
		// A doctest's name holds its line, which edits above it would change.
		if name, at, isDoctest := strings.Cut(test.name, " (line "); isDoctest {
			test.name = name
			test.file, _, _ = strings.Cut(name, " - ")
			test.line, _ = number(at)
		}
		c.fail(scope, test)
	}
	c.failed, c.current, c.inDetails = nil, nil, false
}

func (c *cargo) end() {
	if c.unfinished || len(c.failed) > 0 {
		c.doubt("cargo stopped at the first failing target; add --no-fail-fast to the command")
		c.record(cargoScope)
	}
}
