package shell

import (
	"strings"
)

// Style is how a program reads its arguments. The zero value is the commonest
// way: short options cluster, and options may follow operands.
type Style uint8

// The departures from the commonest way, which combine.
const (
	// Abbreviated lets the start of a long option stand for it, as in GNU tools and git.
	Abbreviated Style = 1 << iota
	// Leading ends the options at the first operand, as wrappers do.
	Leading
	// SingleDash reads -name as a long option.
	SingleDash
	// Cmdlet is PowerShell's way: -Name or -Name:value, abbreviated, in any case.
	Cmdlet = 1<<iota | Abbreviated | SingleDash
)

// Options is a command's arguments, as its program would read them.
type Options struct {
	Operands []Word
	// Dashes is the number of operands before "--", or -1 without one.
	Dashes int

	given []option
}

type option struct {
	name  string
	value Word
}

// Read sorts arguments into options and operands. The grammar lists options
// with spaces between, as in "f|force o|output= i|in-place?": spellings are
// joined by |, and the last is the name to ask for; = takes a value, and ? takes
// one only if it is attached. An option that is not listed takes none.
func Read(args []Word, grammar string, style Style) Options {
	r := reader{Options: Options{Dashes: -1}, rest: args, grammar: grammar, style: style}
	for len(r.rest) > 0 {
		arg := r.next()
		switch {
		case arg.Text == "--":
			r.Dashes = len(r.Operands)
			r.Operands, r.rest = append(r.Operands, r.rest...), nil
		case len(arg.Text) < 2 || arg.Text[0] != '-':
			if style&Leading != 0 {
				r.Operands = args[len(args)-len(r.rest)-1:]
				return r.Options
			}
			r.Operands = append(r.Operands, arg)
		case arg.Text[1] == '-':
			r.long(arg.from(2))
		case style&SingleDash != 0:
			r.long(arg.from(1))
		default:
			r.cluster(arg)
		}
	}
	return r.Options
}

type reader struct {
	Options
	rest    []Word
	grammar string
	style   Style
}

func (r *reader) next() Word {
	if len(r.rest) == 0 {
		return Literal("")
	}
	word := r.rest[0]
	r.rest = r.rest[1:]
	return word
}

func (r *reader) long(arg Word) {
	spelling, _, attached := strings.Cut(arg.Text, "=")
	if r.style&Cmdlet == Cmdlet {
		spelling, _, attached = strings.Cut(arg.Text, ":")
	}
	value := Literal("")
	if attached {
		value = arg.from(len(spelling) + 1)
	}
	if r.style&Cmdlet == Cmdlet {
		spelling = strings.ToLower(spelling)
	}
	name, takes := lookUp(r.grammar, spelling, r.style&Abbreviated != 0)
	if takes == "=" && !attached {
		value = r.next()
	}
	r.given = append(r.given, option{name, value})
}

func (r *reader) cluster(arg Word) {
	for i := 1; i < len(arg.Text); i++ {
		name, takes := lookUp(r.grammar, arg.Text[i:i+1], false)
		last := i+1 == len(arg.Text)
		switch {
		case takes == "=" && last:
			r.given = append(r.given, option{name, r.next()})
		case !last && arg.Text[i+1] == '=':
			r.given = append(r.given, option{name, arg.from(i + 2)})
			return
		case takes != "":
			r.given = append(r.given, option{name, arg.from(i + 1)})
			return
		case strings.IndexByte(arg.Text[1:i], arg.Text[i]) < 0: // a repeat adds nothing
			r.given = append(r.given, option{name, Literal("")})
		}
	}
}

// lookUp gives an option's name and its mark in the grammar. An ambiguous
// abbreviation, which the program would refuse, is read as the first listed.
func lookUp(grammar, spelling string, abbreviated bool) (name, takes string) {
	name, found := spelling, false
	for entry := range strings.FieldsSeq(grammar) {
		spellings := strings.TrimRight(entry, "=?")
		last := spellings[strings.LastIndexByte(spellings, '|')+1:]
		for candidate := range strings.SplitSeq(spellings, "|") {
			if candidate == spelling {
				return last, entry[len(spellings):]
			}
			if abbreviated && !found && spelling != "" && strings.HasPrefix(candidate, spelling) {
				name, takes, found = last, entry[len(spellings):], true
			}
		}
	}
	return name, takes
}

// Has reports whether any of the options is on: given, and not turned off by a
// later --no-NAME or by the value false.
func (o Options) Has(names ...string) bool {
	for _, name := range names {
		on := false
		for _, given := range o.given {
			if given.name == name {
				on = !strings.EqualFold(given.value.Text, "false")
			} else if negated, ok := strings.CutPrefix(given.name, "no-"); ok && negated == name {
				on = false
			}
		}
		if on {
			return true
		}
	}
	return false
}

// Values lists what an option was given, each time.
func (o Options) Values(name string) []Word {
	var values []Word
	for _, given := range o.given {
		if given.name == name {
			values = append(values, given.value)
		}
	}
	return values
}

// Value is what an option was last given.
func (o Options) Value(name string) (Word, bool) {
	values := o.Values(name)
	if len(values) == 0 {
		return Word{}, false
	}
	return values[len(values)-1], true
}

// Word is the text of operand i, or "" if there are not that many.
func (o Options) Word(i int) string {
	if i >= len(o.Operands) {
		return ""
	}
	return o.Operands[i].Text
}

// After is the operands past the first n.
func (o Options) After(n int) []Word { return after(o.Operands, n) }

// Begins reports whether the operands begin with the words, each of which may
// list several with spaces between.
func (o Options) Begins(words ...string) bool {
	for i, word := range words {
		if !OneOf(o.Word(i), word) {
			return false
		}
	}
	return true
}
