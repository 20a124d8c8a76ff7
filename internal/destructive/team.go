package destructive

import (
	"path"
	"slices"
	"strings"

	"pawl/internal/config"
	"pawl/internal/shell"
)

// teamRule is an entry of commandGuard.deny, split into words.
type teamRule struct {
	config.DenyRule
	words []string
}

type team []teamRule

func teamRules(entries []config.DenyRule) team {
	var rules team
	for _, entry := range entries {
		words, ok := shell.Words(entry.Command)
		if !ok {
			words = strings.Fields(entry.Command)
		}
		if len(words) > 0 {
			rules = append(rules, teamRule{entry, words})
		}
	}
	return rules
}

func (t team) match(c shell.Command) (Rule, bool) {
	for _, rule := range t {
		if path.Base(rule.words[0]) == c.Name && leads(rule.words[1:], c.Args) {
			return Rule{ID: TeamRule, Stops: rule.Command, Reason: rule.Reason}, true
		}
	}
	return Rule{}, false
}

// leads reports whether the wanted operands lead the arguments, with the wanted
// options anywhere. The program's grammar is unknown, so a word that follows an
// option may be its value, and is stepped over.
func leads(wanted []string, args []shell.Word) bool {
	next := 0
	for _, want := range wanted {
		if isOption(want) {
			given := func(arg shell.Word) bool { return arg.Text == want || strings.HasPrefix(arg.Text, want+"=") }
			if !slices.ContainsFunc(args, given) {
				return false
			}
			continue
		}
		for ; next < len(args) && args[next].Text != want && !strings.HasSuffix(args[next].Text, "="+want); next++ {
			mayBeValue := next > 0 && isOption(args[next-1].Text) && !strings.Contains(args[next-1].Text, "=")
			if !isOption(args[next].Text) && !mayBeValue {
				return false
			}
		}
		if next++; next > len(args) {
			return false
		}
	}
	return true
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }
