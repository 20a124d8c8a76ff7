package digest

import (
	"slices"
	"strings"
)

// maxTasks is how many tasks' output is read apart.
const maxTasks = 64

// task reads the lines that a monorepo tool relays from one of the commands it runs side by side.
type task struct {
	name string
	panel
}

// cutTask splits off the prefix of Turborepo, "web:test: ", or of pnpm -r, "packages/web test: ".
func cutTask(line string) (name, rest string, ok bool) {
	prefix, rest, found := strings.Cut(line, ": ")
	if !found {
		prefix, found = strings.CutSuffix(line, ":")
	}
	at := strings.IndexAny(prefix, ": ")
	if !found || at <= 0 || !strings.HasPrefix(prefix[at+1:], "test") || strings.ContainsAny(prefix[at+1:], " \t./") {
		return "", "", false
	}
	return prefix[:at], rest, true
}

// relayed reports whether a line is part of a report that some task is printing.
func (d *Digest) relayed(line string) bool {
	name, rest, ok := cutTask(line)
	if !ok {
		return false
	}
	at := slices.IndexFunc(d.tasks, func(t *task) bool { return t.name == name })
	if at < 0 {
		if at = len(d.tasks); at == maxTasks {
			return false
		}
		d.tasks = append(d.tasks, &task{name, newPanel(d.found)})
	}
	d.found.task = name
	defer func() { d.found.task = "" }()
	return d.tasks[at].claims(rest)
}
