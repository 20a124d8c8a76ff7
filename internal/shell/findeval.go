package shell

import (
	"io/fs"
	"path"
	"strings"
)

// truth is three-valued, and ordered so that min is "and" and max is "or".
type truth int8

const (
	no truth = iota
	perhaps
	yes
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

// findEval evaluates an expression on one file. Each method takes whether its
// part is reached at all, since find stops at the first test that decides.
type findEval struct {
	*Search
	path string
	mode fs.FileMode
	// anyFile lets each test of name, path or type go either way.
	anyFile bool

	next          int
	acted, pruned bool
}

func (e *findEval) reachesAction() bool {
	result := e.or(yes)
	return e.acted || e.action < 0 && result != no
}

func (e *findEval) accept(names string) bool {
	ok := e.next < len(e.tests) && OneOf(e.tests[e.next].name, names)
	if ok {
		e.next++
	}
	return ok
}

func (e *findEval) or(reached truth) truth {
	result := e.and(reached)
	for e.accept("-o -or") {
		result = max(result, e.and(min(reached, yes-result)))
	}
	return result
}

func (e *findEval) and(reached truth) truth {
	result := yes
	for e.next < len(e.tests) && !OneOf(e.tests[e.next].name, "-o -or )") {
		result = min(result, e.term(min(reached, result)))
	}
	return result
}

func (e *findEval) term(reached truth) truth {
	switch {
	case e.accept("! -not"):
		return yes - e.term(reached)
	case e.accept("("):
		defer e.accept(")")
		return e.or(reached)
	case e.next == len(e.tests):
		return yes
	}
	test := e.tests[e.next]
	e.acted = e.acted || e.next == e.action && reached != no
	e.pruned = e.pruned || test.name == "-prune" && reached == yes
	e.next++
	return e.test(test.name, joined(test.args))
}

func (e *findEval) test(name string, arg Word) truth {
	if e.anyFile && !OneOf(name, "-empty -a -and") {
		return perhaps
	}
	subject := e.path
	if strings.HasPrefix(name, "-i") {
		subject, arg.Text = strings.ToLower(subject), strings.ToLower(arg.Text)
	}
	switch name {
	case "-name", "-iname":
		return matches(arg, path.Base(subject))
	case "-path", "-ipath", "-wholename", "-iwholename":
		return matches(arg, subject)
	case "-regex", "-iregex":
		return matchesRegexp(arg, subject)
	case "-type", "-xtype":
		return truthOf(!arg.Known || strings.Contains(arg.Text, typeLetter(e.mode)))
	case "-empty", "-false":
		return no
	case "-size":
		return min(perhaps, truthOf(strings.TrimRight(arg.Text, "cbk") != "0"))
	case "-a", "-and", "-true", "-prune", "-print", "-print0", "-delete", "-depth", "-maxdepth", "-mindepth", "-xdev", "-regextype":
		return yes
	}
	return perhaps
}

func matches(pattern Word, text string) truth {
	result := truthOf(matchText(strings.ReplaceAll(pattern.Text, Hole, "*"), text))
	if !pattern.Known {
		return min(result, perhaps)
	}
	return result
}

// matchesRegexp reads groups and alternatives with or without their backslashes, as find's dialects differ.
func matchesRegexp(pattern Word, text string) truth {
	re := compile("^(?:"+unescape(pattern.Text, "(|)")+")$", false)
	if re == nil {
		return perhaps
	}
	return truthOf(re.MatchString(text))
}

func typeLetter(mode fs.FileMode) string {
	switch {
	case mode.IsDir():
		return "d"
	case mode&fs.ModeSymlink != 0:
		return "l"
	}
	return "f"
}
