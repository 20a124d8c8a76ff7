// Package text makes other people's words safe and short enough to show.
package text

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const ellipsis = "…"

// Clip returns s in at most n bytes, ending in an ellipsis if it was cut.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	if n < len(ellipsis) {
		return ""
	}
	n -= len(ellipsis)
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + ellipsis
}

// Squeeze trims s, and reduces each run of white space in it to one blank.
func Squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

// List names at most the first few items on one line: "a, b and 3 more".
func List(items []string, most int) string {
	if len(items) > most {
		items = append(items[:most:most], strconv.Itoa(len(items)-most)+" more")
	}
	if len(items) < 2 {
		return Line(strings.Join(items, ""))
	}
	last := len(items) - 1
	return Line(strings.Join(items[:last], ", ") + " and " + items[last])
}

// Count puts a number before a noun whose plural ends in s.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Duration rounds d to what a person wants to read: 40ms, 1.2s, 2m5s.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return strings.Replace(d.Round(time.Second).String(), "m0s", "m", 1)
}

// Size rounds a number of bytes to what a person wants to read: 12 KB, 340 MB, 1.5 GB.
func Size(bytes int64) string {
	switch {
	case bytes < 1<<20:
		return strconv.FormatInt((bytes+1<<10-1)>>10, 10) + " KB"
	case bytes < 1<<30:
		return strconv.FormatInt(bytes>>20, 10) + " MB"
	}
	return strings.TrimSuffix(strconv.FormatFloat(float64(bytes)/(1<<30), 'f', 1, 64), ".0") + " GB"
}

// Ago says how long ago t was, in its largest unit.
func Ago(t time.Time) string {
	switch d := time.Since(t); {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return Count(int(d.Minutes()), "minute") + " ago"
	case d < 48*time.Hour:
		return Count(int(d.Hours()), "hour") + " ago"
	default:
		return Count(int(d.Hours()/24), "day") + " ago"
	}
}
