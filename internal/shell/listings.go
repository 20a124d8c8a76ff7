package shell

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// searchLike is the search of a find command with these arguments, in c's folder.
func (c Command) searchLike(roots []Word, tests ...string) Search {
	c.Args = slices.Concat(roots, literals(tests))
	return readFind(c)
}

// list stands for ls by its wildcards, or by the folder that it runs in. What it prints for
// another is unknown.
func (w *walker) list(c Command) {
	o := Read(c.Args, "a|A|almost-all|all", 0)
	names := o.Operands
	if len(names) == 0 {
		s := c.searchLike(nil, "-mindepth", "1", "-maxdepth", "1")
		s.bare = true
		if !o.Has("all") {
			s = s.narrowed(func(name string) bool { return !strings.HasPrefix(name, ".") })
		}
		names = []Word{s.results(-1)}
	} else if slices.ContainsFunc(names, func(word Word) bool { return word.Pattern == "" }) {
		names = []Word{unknownNames()}
	}
	w.stdout.names = append(w.stdout.names, names...)
}

// listedNames gives a word for the files or resources that a command prints the names of.
func (c Command) listedNames() (Word, bool) {
	switch c.Name {
	case "git":
		return c.Subcommand().gitNames()
	case "grep", "egrep", "rg":
		// With -l it prints some of the files that it searches.
		o := Read(c.Args, "e|regexp|script= f= g|glob= t|type= include= exclude= exclude-dir= "+
			"l|L|files-with-matches|names r|R|recursive", 0)
		s := c.searchLike(scriptInputs(o), "-type", "f").narrowed(isOutsideGit)
		s.inexact, s.SkipsIgnored = true, c.Name == "rg" && !o.Has("u", "no-ignore")
		return s.results(-1), o.Has("names")
	case "kubectl", "oc":
		o := Read(c.Args, KubectlOptions, 0)
		lists := o.Begins("get") && Join(o.Values("output")) == "name"
		return Word{Text: o.Word(1) + "/" + Hole, Many: true}, lists
	}
	return Word{}, false
}

// gitNames covers ls-files, diff --name-only and status --short, which print some of the files that
// their pathspecs match.
func (c Command) gitNames() (Word, bool) {
	o := Read(c.Args, "x|exclude= X|exclude-from= o|others i|ignored c|m|modified|cached", 0)
	specs := o.Operands
	isStatus := c.Name == "status" && o.Has("s", "short", "porcelain")
	switch {
	case c.Name == "diff" && o.Has("name-only"):
		specs = nil // Before --, an operand may be a revision.
		if o.Dashes >= 0 {
			specs = o.After(o.Dashes)
		}
	case c.Name != "ls-files" && !isStatus:
		return Word{}, false
	}
	var tests []string
	for _, spec := range specs {
		if !spec.Known || !filepath.IsLocal(spec.Text) || spec.Text[0] == ':' {
			return unknownNames(), true
		}
		name := strings.TrimSuffix("./"+path.Clean(spec.Text), "/.")
		tests = append(tests, "-o", "-path", name, "-o", "-path", name+"/*")
	}
	s := c.searchLike(nil, tests[min(1, len(tests)):]...)
	s = s.narrowed(isOutsideGit)
	s.bare, s.inexact, s.minDepth = true, true, 1
	others, ignored := o.Has("others"), o.Has("ignored")
	s.SkipsTracked = others && !o.Has("cached")
	s.SkipsUntracked = !isStatus && (!others || ignored)
	s.SkipsIgnored = !ignored && (!others || o.Has("exclude-standard"))
	s.annotated = isStatus
	return s.results(-1), true
}

func isOutsideGit(name string) bool { return !strings.Contains("/"+name+"/", "/.git/") }

// passNames follows a filter that prints some of the names that it reads, and so no more than all
// of them.
func (w *walker) passNames(c Command) {
	if !c.stdin.onlyNames() || c.Name == "tr" && Join(c.Args) != `\n \0` {
		w.write(Hole)
		return
	}
	// Of an annotated line, a filter is taken to pick the name. Of a name it would pick a part.
	if search := c.stdin.names[0].search; search != nil && search.annotated {
		w.copyOut(c.stdin)
		return
	}
	if OneOf(c.Name, "cut awk sed") {
		w.write(Hole)
		return
	}
	keeps := c.grepTest()
	for _, name := range c.stdin.names {
		w.spend(64)
		if keeps != nil && name.Text == Hole && name.search != nil {
			name = name.search.narrowed(keeps).results(name.search.action)
		}
		w.stdout.names = append(w.stdout.names, name)
	}
}

// grepTest gives the test that a plain grep puts to each line, or nil for any other command.
func (c Command) grepTest() func(line string) bool {
	if !strings.HasSuffix(c.Name, "grep") {
		return nil
	}
	o := Read(c.Args, "e|regexp= f|file|A|B|C|context= m= v|invert-match "+
		"i|ignore-case E|P|extended-regexp F|fixed-strings", 0)
	patterns := append(o.Values("regexp"), o.Operands...)
	if len(patterns) == 0 || !allKnown(patterns) || o.Has("context") ||
		o.Has("invert-match") && o.Has("w", "x") {
		return nil
	}
	sources := texts(patterns)
	for i, source := range sources {
		switch {
		case c.Name == "fgrep" || o.Has("fixed-strings"):
			sources[i] = regexp.QuoteMeta(source)
		case c.Name == "grep" && !o.Has("extended-regexp"):
			sources[i] = unescape(source, "(|)+?")
		}
	}
	re := compile(strings.Join(sources, "|"), o.Has("ignore-case"))
	if re == nil {
		return nil
	}
	return func(line string) bool { return re.MatchString(line) != o.Has("invert-match") }
}

// maxRegexpBytes bounds a regular expression that is compiled, which takes many times its size.
const maxRegexpBytes = 256

// compile returns nil for an expression that is too long, or not in a dialect that Go reads.
func compile(source string, anyCase bool) *regexp.Regexp {
	if len(source) > maxRegexpBytes || strings.ContainsAny(source, "{"+Hole) ||
		strings.Contains(source, `\<`) || strings.Contains(source, `\>`) {
		return nil
	}
	if anyCase {
		source = "(?i)" + source
	}
	re, _ := regexp.Compile(source)
	return re
}

// fd follows fd as the find command that is like it.
func (w *walker) fd(c Command) {
	exec := Index(c.Args, "-x -X --exec --exec-batch")
	if exec < 0 {
		exec = len(c.Args)
	}
	o := Read(c.Args[:exec], "e|extension= t|type= E|exclude= d|max-depth= S|size= "+
		"changed-within= changed-before= g|glob p|full-path", 0)
	s := c.searchLike(o.After(1), "-mindepth", "1")
	s.inexact, s.SkipsIgnored = true, !o.Has("I", "no-ignore", "u", "unrestricted")
	if !o.Has("H", "hidden", "u", "unrestricted") {
		s = s.narrowed(isOutsideGit)
	}
	if re := compile(o.Word(0), true); o.Has("glob") && !o.Has("full-path") {
		s = s.narrowed(func(name string) bool {
			return matches(Literal(o.Word(0)), path.Base(name)) != no
		})
	} else if re != nil && !o.Has("full-path") {
		s = s.narrowed(func(name string) bool { return re.MatchString(path.Base(name)) })
	}
	if extensions := o.Values("extension"); len(extensions) > 0 && allKnown(extensions) {
		s = s.narrowed(func(name string) bool {
			return slices.ContainsFunc(extensions, func(extension Word) bool {
				return strings.HasSuffix(name, "."+strings.TrimPrefix(extension.Text, "."))
			})
		})
	}
	switch words := after(c.Args, exec+1); {
	case len(words) > 0 && strings.Contains(Join(words), "{"):
		w.runApart(w.substitute(words, "{}", s.results(-1)))
	case len(words) > 0:
		w.runApart(append(slices.Clone(words), s.results(-1)))
	case w.stdout != nil:
		w.stdout.names = append(w.stdout.names, s.results(-1))
	}
}
