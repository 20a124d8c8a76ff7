package shell

import (
	"path/filepath"
	"slices"
	"strconv"

	"pawl/internal/patch"
)

func (l *writeList) gitApply() {
	o := l.read("p= C= directory= exclude= include= whitespace= check stat numstat summary cached apply")
	if o.Has("check", "stat", "numstat", "summary", "cached") && !o.Has("apply") {
		return
	}
	strip, err := strconv.Atoi(Join(o.Values("p")))
	if err != nil {
		strip = 1
	}
	for _, name := range patch.Stripped(l.Input(o.Operands), strip) {
		l.add(Write{}, Literal(filepath.Join(Join(o.Values("directory")), name)))
	}
}

func (l *writeList) patch() {
	if l.Name != "patch" {
		l.addPatched(patch.Paths(Join(l.Args) + "\n" + l.Input(nil)))
		return
	}
	o := l.read("p|strip= i|input= o|output= d|directory= r|reject-file= F|fuzz= B|prefix= z|suffix= dry-run")
	text := l.Input(append(o.Values("input"), o.After(1)...))
	if dir, ok := o.Value("directory"); ok {
		l.Dir = l.Path(dir)
	}
	strip, err := strconv.Atoi(Join(o.Values("strip")))
	switch {
	case o.Has("dry-run"):
	case o.Has("output"):
		l.addOutputs(o)
	case len(o.Operands) > 0:
		l.add(Write{}, o.Operands[0])
	case err != nil: // without -p, patch keeps only base names
		l.addPatched(patch.Stripped(text, len(text)))
	default:
		l.addPatched(patch.Stripped(text, strip))
	}
}

func (l *writeList) addPatched(names []string) {
	l.writes = slices.Grow(l.writes, len(names))
	for _, name := range names {
		l.add(Write{}, Literal(name))
	}
}
