package runner

import (
	"slices"
	"strings"

	"pawl/internal/scan"
)

// grammar lists a tool's options by their role, with blanks between them. A name that ends in "="
// takes a value, one that ends in "?" takes one unless an option follows, and one that ends in "+"
// takes every word up to the next option. An option that is not listed is a setting, and may or may
// not take a value.
type grammar struct {
	// harmless options change how a run is shown or how fast it is, and not what it proves. An
	// entry such as "-count=1" makes a setting harmless with that one value.
	harmless string
	// bails end a run at a failure.
	bails string
	// filters choose tests by name.
	filters string
	// settings are the other known options.
	settings string
	// singleDash says that "-name" and "--name" are one option, and that letters do not cluster.
	singleDash bool
}

// role is the part that an argument plays.
type role int

const (
	roleOperand role = iota
	roleHarmless
	roleBail
	roleFilter
	roleSetting
	// roleUnclear is a word after an unknown option: its value, or else an operand.
	roleUnclear
)

// argument is an operand, or an option with its value.
type argument struct {
	role  role
	name  string // empty for an operand
	value string
	words []word
}

type arguments []argument

// lookUp returns an option's role, and "=", "?" or "+" if it takes values.
func (g grammar) lookUp(name string) (found role, takes string, known bool) {
	for i, list := range []string{g.harmless, g.bails, g.filters, g.settings} {
		for entry := range strings.FieldsSeq(list) {
			if strings.TrimRight(entry, "=?+") == name {
				return roleHarmless + role(i), entry[len(name):], true
			}
		}
	}
	return roleSetting, "", false
}

func (g grammar) read(words []word) arguments {
	var args arguments
	afterUnknown := false
	for len(words) > 0 {
		first := words[0]
		if len(first.text) < 2 || first.text[0] != '-' {
			arg := argument{value: first.text, words: words[:1]}
			if afterUnknown || first.dynamic {
				arg.role = roleUnclear
			}
			args, words, afterUnknown = append(args, arg), words[1:], false
			continue
		}
		if letters := g.cluster(first.text); letters != nil {
			words = append(literals(letters), words[1:]...)
			continue
		}
		name, value, attached := strings.Cut(first.text, "=")
		if g.singleDash && name != "--" {
			name = "-" + strings.TrimLeft(name, "-")
		}
		found, takes, known := g.lookUp(name)
		n := 1
		follows := !attached && len(words) > 1
		if follows && (takes == "=" || takes == "?" && !strings.HasPrefix(words[1].text, "-")) {
			n, value = 2, words[1].text
		}
		for takes == "+" && n < len(words) && !strings.HasPrefix(words[n].text, "-") {
			value = strings.TrimSpace(value + " " + words[n].text)
			n++
		}
		if value != "" && scan.OneOf(name+"="+value, g.harmless) {
			found = roleHarmless
		}
		args = append(args, argument{role: found, name: name, value: value, words: words[:n]})
		words, afterUnknown = words[n:], !known && !attached && !strings.HasPrefix(name, "--no-")
	}
	return args
}

// cluster splits "-xvk" or "-n4" into its parts. It returns nil unless each letter is known.
func (g grammar) cluster(text string) []string {
	name, _, _ := strings.Cut(text, "=")
	if _, _, known := g.lookUp(name); known || g.singleDash || len(text) < 3 || text[1] == '-' {
		return nil
	}
	var parts []string
	for i := 1; i < len(text); i++ {
		letter := "-" + text[i:i+1]
		_, takes, known := g.lookUp(letter)
		if !known {
			return nil
		}
		parts = append(parts, letter)
		if takes != "" && i+1 < len(text) {
			return append(parts, text[i+1:])
		}
	}
	return parts
}

// has reports whether any of the options is given.
func (a arguments) has(names ...string) bool { return len(a.values(names...)) > 0 }

// values returns what the options were given, each time.
func (a arguments) values(names ...string) []string {
	var values []string
	for _, arg := range a {
		if slices.Contains(names, arg.name) {
			values = append(values, arg.value)
		}
	}
	return values
}

func (a arguments) operands() []string {
	var operands []string
	for _, arg := range a {
		if arg.role == roleOperand {
			operands = append(operands, arg.value)
		}
	}
	return operands
}

func (a arguments) hasRole(wanted role) bool {
	return slices.ContainsFunc(a, func(arg argument) bool { return arg.role == wanted })
}

// without returns the arguments less those that have any of the roles.
func (a arguments) without(roles ...role) arguments {
	return slices.DeleteFunc(slices.Clone(a), func(arg argument) bool {
		return slices.Contains(roles, arg.role)
	})
}

func (a arguments) words() []word {
	var words []word
	for _, arg := range a {
		words = append(words, arg.words...)
	}
	return words
}
