package digest

import (
	"slices"
	"strconv"
	"strings"

	"pawl/internal/text"
)

const (
	// briefTail is how much of the tail is shown beside failures that are understood.
	briefTail = 8
	// briefWidth is how much of a message is shown when there is no room for all of it.
	briefWidth = 120
	// noteRoom is kept free for the line that counts what was left out.
	noteRoom = 40
)

// Text shows the run in at most limit bytes: failed tests, then build errors, and then, unless the
// tests explain everything, the error lines and the tail of the other output.
func (r Result) Text(limit int) string {
	explained := r.failureText(limit)
	if r.Attributed {
		return explained
	}
	if explained == "" {
		return r.rest.text(tailLines, limit, "")
	}
	explained = r.failureText(limit - limit/5)
	return strings.TrimSpace(explained + "\n\n" + r.rest.text(briefTail, limit-len(explained)-len("\n\n"), explained))
}

// failureText names as many failures as fit in half the room, and gives their messages in what is left.
func (r Result) failureText(limit int) string {
	room := limit - noteRoom
	// Both kinds get a share, so that hundreds of failed tests cannot crowd out a build error.
	broken := fitting(r.BuildErrors, room/4)
	shown := slices.Concat(fitting(r.Failures, room/2), broken)
	for _, failure := range shown {
		room -= len(failure.brief()) + 1
	}
	var lines []string
	for _, failure := range shown {
		entry := failure.brief()
		if full := failure.full(); len(full)-len(entry) <= room {
			room -= len(full) - len(entry)
			entry = full
		}
		lines = append(lines, entry)
	}
	if left := len(r.Failures) + len(r.BuildErrors) + r.unlisted - len(shown); left > 0 {
		lines = append(lines, "… and "+text.Count(left, "more failure"))
	}
	return text.Clip(strings.Join(lines, "\n"), limit)
}

// fitting returns the first failures whose brief forms fit, and at least one.
func fitting(failures []Failure, room int) []Failure {
	for i, failure := range failures {
		if room -= len(failure.brief()) + 1; room < 0 {
			return failures[:max(i, 1)]
		}
	}
	return failures
}

// brief is full with the message cut to one line.
func (f Failure) brief() string {
	f.Message = text.Clip(text.Squeeze(f.Message), briefWidth)
	return f.full()
}

func (f Failure) full() string {
	where := f.File
	if f.Line > 0 {
		where += ":" + strconv.Itoa(f.Line)
	}
	if where != "" && f.Message != "" {
		where += ": "
	}
	detail := where + strings.ReplaceAll(f.Message, "\n", "\n    ")
	if f.ID == "" {
		return detail
	}
	return strings.TrimSpace("FAIL " + f.ID + "\n  " + detail)
}

// text shows the error lines that the tail lacks, then the tail: no line twice, and none that is
// already shown.
func (r *remainder) text(tailLength, limit int, shown string) string {
	seen := map[string]bool{}
	pick := func(lines []string, room int) (picked []string, used int) {
		for _, line := range lines {
			body := strings.TrimSpace(line)
			if seen[body] || strings.Contains(shown, text.Clip(body, excerptWidth)) {
				continue
			}
			if line = clipMiddle(line, min(excerptWidth*2, room-1)); line == "" || used+len(line)+1 > room {
				break
			}
			seen[body] = true
			picked, used = append(picked, line), used+len(line)+1
		}
		return picked, used
	}
	newestFirst := r.last(tailLength)
	slices.Reverse(newestFirst)
	tail, used := pick(newestFirst, limit/2)
	slices.Reverse(tail)
	errors, _ := pick(r.errors, limit-used-len("…\n"))
	if len(errors) > 0 && len(tail) > 0 {
		errors = append(errors, "…")
	}
	return strings.Join(append(errors, tail...), "\n")
}

// clipMiddle keeps both ends of a long line: a verdict may follow a row of progress dots.
func clipMiddle(line string, n int) string {
	if len(line) <= n {
		return line
	}
	n = max(n, 0)
	return text.Clip(line, n-n/2) + strings.ToValidUTF8(line[len(line)-n/2:], "")
}
