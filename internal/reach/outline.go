package reach

import (
	"slices"
	"strings"

	"pawl/internal/scan"
)

// An outline is what the graph needs to know of one source file.
type outline struct {
	parts []*part
	// imported says what each name that the file imports stands for.
	imported map[string][]symbol
	// wildcards are the files in which any other name may be found, as after "import *".
	wildcards []string
	// variables are the names that it assigns at the top level.
	variables []string
	// shared holds, by name, the parts that make values which tests can alter and have in common.
	shared map[string]*part
	// plainClasses are the classes that it defines and that do nothing when they are derived from.
	plainClasses []string
	// types are the files that it imports only for a type checker.
	types []string
	// testCode says that the file is a test or a helper of tests, and not the code under test.
	testCode bool
	// divisible says that the file is a unit whose tests may run without each other.
	divisible bool
}

// A part is a top-level statement, or a whole file in a language that is not read more finely.
type part struct {
	// names are what it defines, if it does nothing else. A part without names runs whenever its
	// file is loaded; one with names matters only to the code that uses them.
	names   []string
	source  string
	shape   string   // a class without its methods
	uses    []string // the dotted names in it, to be looked up in its own file
	needs   []symbol // what it imports
	texts   []string // its string literals, any of which may name a file
	writes  []write  // where tests share a process
	lends   []write  // the dotted names whose values it gives to other code
	methods []string // the source of each, if it is a class
	embeds  []string // patterns, from the root, of the files that are compiled into it
	mocks   []string // the files that it replaces for its test
	does    ability
	role    role
	// mayNotLoad says that it can run without loading what it needs, as an import in a function does.
	mayNotLoad bool
}

// role is what a test runner takes a part for.
type role uint8

const (
	isTest role = iota + 1 // a function or a class that it can be told to run by name
	isFixture
)

// A symbol is something in a file that code can depend on.
type symbol struct {
	file string
	name string // a dotted name, or onLoad or everything
}

const (
	onLoad     = ""  // the statements that run when the file is imported
	everything = "*" // all that the file defines or exports
)

// member returns the name in the symbol's file of something that is taken from the symbol.
func (s symbol) member(dotted string) string {
	switch {
	case dotted == "":
		return s.name
	case s.name == everything:
		return dotted
	}
	return s.name + "." + dotted
}

// ability is a set of the things that code does and that no import shows.
type ability uint8

const (
	loadsCode       ability = 1 << iota // imports or evaluates something that it computes
	startsProcesses                     // or hands its work to a compiler or a browser
	readsFiles                          // whose names it computes
	listsFolders
	namesInterpreter // or a build tool, with which a process could run the project's own code
	climbs           // names a folder that may be the project's root
	changesState     // of the process, as its file is loaded
	readsLines       // of the code that calls it, which any edit above that code moves
)

func symbols(files []string, name string) []symbol {
	all := make([]symbol, len(files))
	for i, file := range files {
		all[i] = symbol{file, name}
	}
	return all
}

// bind records that the file imports something under a local name.
func (o *outline) bind(local string, files []string, name string) {
	if o.imported == nil {
		o.imported = map[string][]symbol{}
	}
	o.imported[local] = append(o.imported[local], symbols(files, name)...)
}

// noteText records the literal at i, unless it can name no file.
func (p *part) noteText(ts tokens, i int) {
	text := ts[i].text
	const interpreters = "python python3 pytest uv poetry node npx npm pnpm yarn bun deno tsx " +
		"go cargo CARGO make"
	program, _, _ := strings.Cut(text, " ")
	isScript := strings.HasPrefix(program, "./") || strings.HasSuffix(program, ".sh")
	if isScript || scan.OneOf(program, interpreters) {
		p.does |= namesInterpreter
	}
	switch {
	case strings.Contains(text, "://") && !strings.HasPrefix(text, "file:"):
	case strings.Trim(text, "./") != "":
		p.texts = append(p.texts, text)
		if strings.HasPrefix(text, "**") || strings.HasPrefix(text, "./*") {
			p.does |= climbs
		}
	case strings.HasPrefix(text, ".") && text != "..." && !isSeparator(ts, i):
		p.does |= climbs
	}
}

// isSeparator reports whether the literal at i, which is dots and slashes, is plainly used as
// punctuation and not as a path.
func isSeparator(ts tokens, i int) bool {
	const textFunctions = "split rsplit partition rpartition strip lstrip rstrip replace count " +
		"find rfind index indexof lastindexof includes contains startswith endswith"
	caller := strings.ToLower(ts.at(i - 2).text)
	joinsList := caller == "join" && ts.is(i+1, ")")
	if ts.is(i-1, "(") && (joinsList || scan.OneOf(caller, textFunctions)) {
		return true
	}
	piece := ts[i].holes || ts.is(i-1, "+") || ts.is(i+1, "+")
	compared := ts.is(i-2, "=", "=") || ts.is(i-2, "!", "=") || ts.is(i+1, "in")
	return piece && !strings.Contains(ts[i].text, "/") || compared || ts.is(i+1, ".", "join")
}

// noteNamesIn records the dotted names inside a string that may hold code.
func (p *part) noteNamesIn(text string) {
	p.uses = append(p.uses, strings.FieldsFunc(text, func(r rune) bool {
		return r < 0x80 && r != '.' && !isWordByte(byte(r))
	})...)
}

// mentions reports whether the part uses one of the names in list, alone or in a dotted name.
func (p *part) mentions(list string) bool {
	return slices.ContainsFunc(p.uses, func(dotted string) bool {
		head, _, _ := strings.Cut(dotted, ".")
		return scan.OneOf(head, list) || scan.OneOf(lastName(dotted), list)
	})
}

// tidy drops repeats, so that the graph looks each name up once.
func (p *part) tidy() {
	for _, list := range []*[]string{&p.uses, &p.texts} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
}

// edit is how two versions of a file differ.
type edit struct {
	parts []*part // those that only the new version has
	// gone holds the names that only the old version defines, and reshaped the classes that have
	// changed in more than their methods.
	gone, reshaped []string
	// onLoad says that whatever imports the file is affected: a statement that runs on loading has
	// changed, or the changed code alters one of the file's variables.
	onLoad bool
	// changesState says that the changed code alters something outside the file.
	changesState bool
	// writes and lends are those of the changed code, in either version.
	writes, lends []write
	// uses holds the names in the changed code, in either version.
	uses []string
	// lendsAnew says that only one version gives an argument or a local value to some function.
	lendsAnew bool
}

func compare(before, after *outline) edit {
	old, now := before.sources(), after.sources()
	e := edit{onLoad: old[onLoad] != now[onLoad]}
	for name := range old {
		if now[name] == "" && name != neverRuns {
			e.gone = append(e.gone, name)
		}
	}
	redefined := func(name string) bool { return old[name] != now[name] }
	lends := map[*outline][]write{}
	for o, other := range map[*outline]*outline{before: after, after: before} {
		kept := map[string]bool{}
		for _, p := range other.parts {
			kept[p.source] = true
		}
		for _, p := range o.parts {
			if kept[p.source] && !slices.ContainsFunc(p.names, redefined) {
				continue
			}
			writes := withoutKept(p.writes, other)
			e.writes, lends[o] = append(e.writes, writes...), append(lends[o], withoutKept(p.lends, other)...)
			e.uses, e.onLoad = append(e.uses, p.uses...), e.onLoad || o.writesInside(writes)
			e.changesState = e.changesState || p.does&changesState != 0 || o.writesOutside(writes)
			if !slices.ContainsFunc(other.parts, func(q *part) bool { return q.shape == p.shape }) {
				e.reshaped = append(e.reshaped, p.names...)
			}
			if o == after {
				e.parts = append(e.parts, p)
			}
		}
	}
	e.lends = slices.Concat(lends[before], lends[after])
	e.lendsAnew = before.lendsAnew(lends[before], lends[after]) || after.lendsAnew(lends[after], lends[before])
	return e
}

// sources returns the text that defines each name, with the rest of the file under onLoad.
func (o *outline) sources() map[string]string {
	all := map[string]string{}
	for _, p := range o.parts {
		if len(p.names) == 0 {
			all[onLoad] += p.source + "\n"
		}
		for _, name := range p.names {
			all[name] += p.source + "\n"
		}
	}
	return all
}

// divide makes an outline's parts from the statements of its source. The comments before a
// statement go with it, but those at either end of the file can set its encoding or its compiler,
// so they count as running on load.
func (o *outline) divide(source string, statements []tokens, read func(tokens) *part) {
	at := 0
	if len(statements) > 0 {
		at = statements[0][0].start
	}
	ends := source[:at]
	for _, statement := range statements {
		p := read(statement)
		end := statement[len(statement)-1].end
		p.source = strings.TrimSpace(source[at:end])
		p.tidy()
		o.parts = append(o.parts, p)
		at = end
	}
	o.parts = append(o.parts, &part{source: strings.TrimSpace(ends + source[at:])})
}

// undivide makes the whole file run on load, with all that it imports, for source that could not
// be divided with certainty.
func (o *outline) undivide() {
	for _, p := range o.parts {
		p.names = nil
	}
	all := &part{needs: symbols(o.wildcards, everything)}
	for _, targets := range o.imported {
		all.needs = append(all.needs, targets...)
	}
	o.parts = append(o.parts, all)
}
