package shell

import (
	"path"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxTrimmed bounds the value that ${x%y} and its kin are worked out for, since each cut is tried.
const maxTrimmed = 1024

func (w *walker) parameter(p *syntax.ParamExp) []Word {
	values := []Word{unknown()}
	if p.Param != nil {
		values = w.element(p.Param.Value, p.Index)
	}
	switch {
	case p.Exp != nil:
		return w.modified(p, values)
	case p.Repl != nil:
		old, with := w.value(p.Repl.Orig), w.value(p.Repl.With)
		return []Word{replaced(joined(values), old, with, p.Repl.All)}
	case p.Slice != nil:
		w.substitutionsIn(p.Slice.Offset)
		w.substitutionsIn(p.Slice.Length)
		return []Word{unknown()}
	case p.Excl || p.Length:
		return []Word{unknown()}
	}
	return values
}

func (w *walker) positional() []Word {
	if w.args == nil {
		return []Word{unknown()}
	}
	return w.args
}

// element is the part of a variable that its subscript selects.
func (w *walker) element(name string, index syntax.ArithmExpr) []Word {
	if name == "@" || name == "*" {
		return w.positional()
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 && w.args != nil {
		return nth(w.args, n-1)
	}
	if index == nil {
		return nth(w.get(name), 0)
	}
	if word, ok := index.(*syntax.Word); ok {
		subscript := w.value(word).Text
		if subscript == "@" || subscript == "*" {
			return w.get(name)
		}
		if n, err := strconv.Atoi(subscript); err == nil && n >= 0 {
			return nth(w.get(name), n)
		}
	} else {
		w.substitutionsIn(index)
	}
	return []Word{unknown()}
}

// nth is the value at an index. Past an unknown word, which may be many, that is unknown too.
func nth(values []Word, n int) []Word {
	switch {
	case n < len(values):
		return values[n : n+1]
	case allKnown(values):
		return []Word{Literal("")}
	}
	return []Word{unknown()}
}

// modified applies a default or a trim.
func (w *walker) modified(p *syntax.ParamExp, values []Word) []Word {
	value, operand := joined(values), w.value(p.Exp.Word)
	switch op := p.Exp.Op; op {
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return values
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull,
		syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if p.Param == nil || value.Text != "" && (value.Text != Hole || !w.isUnset(p.Param.Value)) {
			return values
		}
		if op == syntax.AssignUnset || op == syntax.AssignUnsetOrNull {
			w.set(p.Param.Value, operand)
		}
		return []Word{operand}
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if value.Text == "" {
			return nil
		}
		if value.Text != Hole {
			return []Word{operand}
		}
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix, syntax.RemSmallPrefix, syntax.RemLargePrefix:
		if value.Known && operand.Known && len(value.Text)+len(operand.Text) <= maxTrimmed {
			w.spend(8 * len(value.Text))
			return []Word{Literal(trimmed(value.Text, operand.Text, op))}
		}
	}
	return []Word{unknown()}
}

func trimmed(text, pattern string, op syntax.ParExpOperator) string {
	suffix := op == syntax.RemSmallSuffix || op == syntax.RemLargeSuffix
	fromEnd := op == syntax.RemSmallSuffix || op == syntax.RemLargePrefix
	for i := range len(text) + 1 {
		if fromEnd {
			i = len(text) - i
		}
		if suffix && Match(pattern, text[i:]) {
			return text[:i]
		}
		if !suffix && Match(pattern, text[:i]) {
			return text[i:]
		}
	}
	return text
}

func replaced(value, old, with Word, all bool) Word {
	if !allKnown([]Word{value, old}) || old.Text == "" ||
		strings.ContainsAny(old.Text, wildcards+"#%") ||
		len(value.Text)+len(with.Text) > maxTrimmed {
		return unknown()
	}
	if all {
		return Literal(strings.ReplaceAll(value.Text, old.Text, with.Text))
	}
	return Literal(strings.Replace(value.Text, old.Text, with.Text, 1))
}

// Match reports whether text matches a shell pattern, in which a slash is a character like any
// other.
func Match(pattern, text string) bool {
	if len(pattern) > maxPathBytes {
		return false
	}
	pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, "[!", "[^"), "/", "\x00")
	// A malformed pattern matches nothing.
	ok, _ := path.Match(pattern, strings.ReplaceAll(text, "/", "\x00"))
	return ok
}
