package testreport

import (
	"slices"
	"strconv"
	"strings"

	"pawl/internal/text"
)

const (
	// briefTail is how many of the last lines are shown beside failures that are understood.
	briefTail = 8
	// briefWidth is how much of a message is shown when there is no room for all of it.
	briefWidth = 120
	// countRoom is kept free for the line that counts what was left out.
	countRoom = 40
	ellipsis  = "…"
)

// Digest shows the run in at most limit bytes: failed tests, then other errors, and then, unless
// the tests explain everything, the error lines and the end of the other output.
func (r Report) Digest(limit int) string {
	explained := r.findings(limit)
	if r.Doubt == "" && explained != "" {
		return explained
	}
	if explained == "" && r.Finished && r.Total > 0 && (r.Doubt == "" || r.Doubt == noFailureNamed) {
		counts := clipWords(r.Runner+" ran "+text.Count(r.Total, "test")+", and none failed.", limit)
		return strings.TrimSpace(r.Output.show(tailLines, limit-len(counts)-1, "") + "\n" + counts)
	}
	if explained == "" {
		return r.Output.show(tailLines, limit, "")
	}
	explained = r.findings(limit - limit/5)
	rest := r.Output.show(briefTail, limit-len(explained)-len("\n\n"), explained)
	return strings.TrimSpace(explained + "\n\n" + rest)
}

// finding is a failed test or an error, as the digest shows it.
type finding struct{ title, place, message string }

// findings names as many as fit in half the room, and gives their messages in what is left.
func (r Report) findings(limit int) string {
	var tests, errors []finding
	for _, c := range r.Failures() {
		tests = append(tests, finding{"FAIL " + c.ID.String(), place(c.File, c.Line), c.Message})
	}
	for _, d := range r.Errors {
		errors = append(errors, finding{"", place(d.File, d.Line), d.Message})
	}
	room := limit - countRoom
	// Both kinds get a share, so that hundreds of failed tests cannot crowd out a build error.
	shown := slices.Concat(fitting(tests, room/2), fitting(errors, room/4))
	for _, f := range shown {
		room -= len(f.brief()) + 1
	}
	var lines []string
	for _, f := range shown {
		entry := f.brief()
		if full := f.full(); len(full)-len(entry) <= room {
			room -= len(full) - len(entry)
			entry = full
		}
		lines = append(lines, entry)
	}
	if left := len(tests) + len(errors) + r.Omitted - len(shown); left > 0 {
		lines = append(lines, "… and "+text.Count(left, "more failure"))
	}
	return clipWords(strings.Join(lines, "\n"), limit)
}

func place(file string, line int) string {
	if line == 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}

// fitting returns the first findings whose brief forms fit, and at least one.
func fitting(findings []finding, room int) []finding {
	for i, f := range findings {
		room -= len(f.brief()) + 1
		if room < 0 {
			return findings[:max(i, 1)]
		}
	}
	return findings
}

// brief is the full form with the message cut to one line.
func (f finding) brief() string {
	f.message = clipWords(text.Squeeze(f.message), briefWidth)
	return f.full()
}

func (f finding) full() string {
	detail := strings.ReplaceAll(f.message, "\n", "\n    ")
	if f.place != "" {
		detail = strings.TrimSuffix(f.place+": "+detail, ": ")
	}
	return strings.TrimSpace(f.title + "\n  " + detail)
}

// show gives the earlier error lines and then the last lines, but none that shown holds already.
func (o Output) show(last, limit int, shown string) string {
	pick := func(lines []string, room int) (picked []string, used int) {
		for _, line := range lines {
			if strings.Contains(shown, clipWords(strings.TrimSpace(line), excerptWidth)) {
				continue
			}
			line = clipMiddle(line, room-1)
			if line == "" || used+len(line)+1 > room {
				break
			}
			picked = append(picked, line)
			used += len(line) + 1
		}
		return picked, used
	}
	newestFirst := slices.Clone(o.Tail[max(0, len(o.Tail)-last):])
	slices.Reverse(newestFirst)
	tail, used := pick(newestFirst, limit/2)
	slices.Reverse(tail)

	earlier := slices.DeleteFunc(slices.Concat(o.Errors, o.Tail), func(line string) bool {
		return !isErrorLine(line) || slices.Contains(tail, line)
	})
	errors, _ := pick(earlier, limit-used-len(ellipsis+"\n"))
	if len(errors) > 0 && len(tail) > 0 {
		errors = append(errors, ellipsis)
	}
	return strings.Join(append(errors, tail...), "\n")
}

// longestWord is how far a cut moves to fall between words. Anything longer is no word.
const longestWord = 40

// clipWords returns s in at most n bytes. If it must cut, it does so between words.
func clipWords(s string, n int) string {
	kept, cut := strings.CutSuffix(text.Clip(s, n), ellipsis)
	if len(s) <= n || !cut {
		return text.Clip(s, n)
	}
	if at := strings.LastIndexAny(s[:len(kept)+1], " \t\n"); at > 0 && len(kept)-at < longestWord {
		kept = kept[:at]
	}
	return kept + ellipsis
}

// clipMiddle keeps both ends of a long line: a verdict may follow a row of progress dots.
func clipMiddle(line string, n int) string {
	if len(line) <= n {
		return line
	}
	n = max(n, 0)
	end := strings.ToValidUTF8(line[len(line)-n/2:], "")
	if at := strings.IndexAny(end, " \t"); at >= 0 && at < longestWord {
		end = end[at:]
	}
	return clipWords(line, n-n/2) + end
}
