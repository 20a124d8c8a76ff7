package testkit

import (
	"flag"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// Property checks a property on that many cases, from a fixed seed. With
// -rapid.seed or -rapid.checks on the command line it goes by those instead.
func Property(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(cases), "rapid.nofailfile": "true"}
	flag.Visit(func(given *flag.Flag) { delete(defaults, given.Name) })
	for name, value := range defaults {
		Must(t, flag.Lookup(name).Value.Set(value))
	}
	rapid.Check(t, property)
}
