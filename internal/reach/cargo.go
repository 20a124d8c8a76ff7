package reach

import (
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pawl/internal/scan"
)

// cargo is the language of cargo test. Its units are the folders of crates. Importing a crate is
// modelled as loading its Cargo.toml, which loads its sources and the crates that it depends on.
type cargo struct {
	tree   *tree
	crates map[string]string // each crate's Cargo.toml, by its name
	// renamed maps the name under which a crate is depended on to the crate's own.
	renamed map[string][]string
}

// cargoManifest is the part of a Cargo.toml that names crates. A dependency is either a version or
// a table.
type cargoManifest struct {
	Package           struct{ Name string }
	Dependencies      map[string]any
	DevDependencies   map[string]any `toml:"dev-dependencies"`
	BuildDependencies map[string]any `toml:"build-dependencies"`
	Target            map[string]cargoManifest
	Workspace         *cargoManifest
}

// dependencies visits each dependency's name, with the crate's own name if that differs.
func (m cargoManifest) dependencies(visit func(name, renamed string)) {
	for _, table := range []map[string]any{m.Dependencies, m.DevDependencies, m.BuildDependencies} {
		for name, value := range table {
			details, _ := value.(map[string]any)
			renamed, _ := details["package"].(string)
			visit(name, renamed)
		}
	}
	for _, target := range m.Target {
		target.dependencies(visit)
	}
}

func newCargo(t *tree) *cargo {
	c := &cargo{tree: t, crates: map[string]string{}, renamed: map[string][]string{}}
	note := func(name, renamed string) { c.renamed[name] = append(c.renamed[name], renamed) }
	for _, file := range t.named["Cargo.toml"] {
		var m cargoManifest
		if toml.Unmarshal([]byte(t.read(file)), &m) != nil || hasFolder(file, "fixtures testdata") {
			continue
		}
		if m.Package.Name != "" {
			c.crates[m.Package.Name] = file
		}
		m.dependencies(note)
		if m.Workspace != nil {
			m.Workspace.dependencies(note)
		}
	}
	return c
}

func (c *cargo) isSource(file string) bool { return path.Ext(file) == ".rs" }

func (c *cargo) files(unit string) []string { return []string{path.Join(unit, "Cargo.toml")} }

func (c *cargo) setup(string) []symbol { return nil }

func (c *cargo) configuration() string { return "" }

func (c *cargo) affectsAll(change, edit) string { return "" }

func (*cargo) runsOnLoad(g *graph, c change, e edit) bool { return g.mayBreakImports(c, e) }

// others returns the crates that had no results. Whether the command builds them is not known.
func (c *cargo) others(known []string, _ []change) (units, doubtful []string) {
	for _, file := range c.crates {
		if !slices.Contains(known, path.Dir(file)) {
			doubtful = append(doubtful, path.Dir(file))
		}
	}
	return nil, doubtful
}

func (c *cargo) outline(file, source string) *outline {
	p := &part{source: source}
	o := &outline{parts: []*part{p}}
	if !c.isSource(file) {
		p.needs = symbols(c.loadedBy(file, source), onLoad)
		return o
	}
	// A build script reads files and starts processes as freely as a test does.
	hasTests := strings.Contains(source, "test]")
	o.testCode = hasTests || looksLikeTestCode(file) || path.Base(file) == "build.rs"
	ts, _ := lex(source, rustSyntax)
	for i, t := range ts {
		switch {
		case t.kind == literal:
			p.noteText(ts, i)
			p.needs = append(p.needs, symbols(c.tree.namedBy(t.text, c.isSource), onLoad)...)
		case t.kind != word:
		case t.text == "mod" && ts.is(i+2, ";"):
			// Another crate may take in this file by its path, and then its modules come along.
			for _, folder := range []string{path.Dir(file), strings.TrimSuffix(file, ".rs")} {
				module := path.Join(folder, ts[i+1].text)
				found := filter([]string{module + ".rs", module + "/mod.rs"}, c.tree.has)
				p.needs = append(p.needs, symbols(found, onLoad)...)
			}
		case scan.OneOf(t.text, "assert_cmd trybuild trycmd snapbox duct xshell escargot skeptic"),
			t.text == "Command" && strings.Contains(source, "process::"):
			p.does |= startsProcesses
		case scan.OneOf(t.text, "read_dir WalkDir glob include_dir RustEmbed"):
			p.does |= listsFolders
		case scan.OneOf(t.text, "read_to_string read open") &&
			ts.is(i-1, ":") && !ts.fixedArgument(i+1):
			p.does |= readsFiles
		}
	}
	if slices.Contains(p.texts, "CARGO_MANIFEST_DIR") {
		p.does |= climbs
	}
	p.tidy()
	return o
}

// loadedBy returns a crate's sources, and the manifests of the project's crates that it uses.
func (c *cargo) loadedBy(manifest, source string) []string {
	files := c.tree.ownedBy(manifest, c.isSource)
	for _, target := range filter(commandWords(source), c.isSource) { // It may lie in another crate.
		files = append(files, path.Join(path.Dir(manifest), target))
	}
	var m cargoManifest
	_ = toml.Unmarshal([]byte(source), &m) // cargo reports a manifest that cannot be read
	m.dependencies(func(name, _ string) {
		for _, name := range append([]string{name}, c.renamed[name]...) {
			if file := c.crates[name]; file != "" {
				files = append(files, file)
			}
		}
	})
	return files
}
