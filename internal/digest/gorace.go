package digest

import (
	"strconv"
	"strings"
)

// goRace reads a report of the race detector, which comes apart from the verdict of its test.
type goRace struct {
	*findings
	race *draft
	// access heads the stack being read, until that stack reaches the project's own code.
	access string
}

func (g *goRace) read(line string) bool {
	indent, body := unindent(line)
	switch {
	case line == "WARNING: DATA RACE":
		g.race = &draft{}
		g.race.message.add("data race")
	case g.race == nil:
		return false
	case strings.HasPrefix(line, "====="):
		g.end()
	case indent == 0 && line != "" && !strings.HasSuffix(line, ":"):
		g.end()
		return false
	case indent == 0 && line != "":
		g.access, _, _ = strings.Cut(line, " at 0x")
		if g.access == line { // where a goroutine was started
			g.access = ""
		}
	case g.access != "":
		if file, at, _ := place(body); at > 0 && !strings.HasPrefix(g.relative(file), "/") {
			g.race.locate(file, at)
			g.race.message.add(g.access + " in " + g.relative(file) + ":" + strconv.Itoa(at))
			g.access = ""
		}
	}
	return true
}

func (g *goRace) end() {
	if g.race != nil {
		g.broke("there is a data race", g.race)
	}
	*g = goRace{findings: g.findings}
}
