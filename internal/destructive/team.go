package destructive

import (
	"path"
	"strings"

	"pawl/internal/config"
	"pawl/internal/shell"
)

// teamRule is an entry of commandGuard.deny, ready to be matched.
type teamRule struct {
	config.DenyRule
	matches func(shell.Command) bool
}

// readTeamRule reads an entry in either of its spellings. A plain one, such as "npm publish",
// gives a program and its leading arguments. One of Claude Code's permission rules means what it
// means there: Bash(npm publish:*) is the same as the plain entry, a * elsewhere stands for any
// text, and without any * the command must be just that.
func readTeamRule(entry config.DenyRule) teamRule {
	text, isPermission := permissionText(strings.TrimSpace(entry.Command))
	lead, isPrefix := strings.CutSuffix(text, ":*")
	if isPermission && !isPrefix {
		lead, isPrefix = strings.CutSuffix(text, " *")
	}
	words, ok := shell.Words(lead)
	if !ok {
		words = strings.Fields(lead)
	}
	if len(words) == 0 {
		return teamRule{entry, func(shell.Command) bool { return false }}
	}
	words[0] = path.Base(words[0])

	if isPermission && (!isPrefix || strings.Contains(lead, "*")) {
		whole := quoteWildcards(strings.Join(words, " "), `\?[`)
		return teamRule{entry, func(c shell.Command) bool {
			line := strings.TrimSpace(c.Name + " " + shell.Join(c.Args))
			if c.PowerShell {
				return matchesLine(strings.ToLower(whole), strings.ToLower(line), isPrefix)
			}
			return matchesLine(whole, line, isPrefix)
		}}
	}
	var args pattern
	for _, word := range words[1:] {
		args = append(args, []string{quoteWildcards(word, `\?[*.`)})
	}
	return teamRule{entry, func(c shell.Command) bool {
		return strings.EqualFold(words[0], c.Name) && args.matches(c.Args)
	}}
}

// permissionText returns what is between the brackets of Bash(...) or PowerShell(...), and whether
// the entry is spelled so. Any other entry is returned as it is.
func permissionText(entry string) (string, bool) {
	tool, rest, _ := strings.Cut(entry, "(")
	text, closed := strings.CutSuffix(rest, ")")
	if !closed || !shell.OneOf(tool, "Bash PowerShell") {
		return entry, false
	}
	return strings.TrimSpace(text), true
}

func matchesLine(pattern, line string, isPrefix bool) bool {
	return shell.Match(pattern, line) || isPrefix && shell.Match(pattern+" *", line)
}

// quoteWildcards puts a backslash before each of the special characters.
func quoteWildcards(text, special string) string {
	for _, r := range special {
		text = strings.ReplaceAll(text, string(r), `\`+string(r))
	}
	return text
}

func (r teamRule) rule() Rule { return Rule{ID: TeamRule, Stops: r.Command, Reason: r.Reason} }
