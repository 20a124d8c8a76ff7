package reach

import (
	"maps"
	"path"
	"slices"
)

// workspace is the language of a JavaScript workspace whose packages each run their own test
// script. Its units are the packages' folders. A script may do anything with its own package, such
// as checking its types, so a package depends on all of its files and of the packages that it lists.
type workspace struct{ *javascript }

func newWorkspace(t *tree) workspace {
	js := newJavaScript(t, nil, "", "")
	js.typeChecked = true
	for _, file := range t.files {
		if base := path.Base(file); isJavaScriptSettings(base) && base != "package.json" {
			js.settings = append(js.settings, file)
		}
	}
	return workspace{js}
}

func (w workspace) files(unit string) []string { return []string{path.Join(unit, "package.json")} }

// setup returns the settings at the top, which every package may inherit.
func (w workspace) setup() []symbol {
	return symbols(filter(w.settings, func(file string) bool { return path.Dir(file) == w.tree.dir }), everything)
}

func (w workspace) affectsAll(change, edit) string { return "" }

// others returns the packages with a test script that had no results.
func (w workspace) others(known []string, _ []change) (units, doubtful []string) {
	for _, m := range w.packages {
		if m.Scripts["test"] != "" && m.folder != w.tree.dir && !slices.Contains(known, m.folder) {
			doubtful = append(doubtful, m.folder)
		}
	}
	return nil, doubtful
}

func (w workspace) outline(file, source string) *outline {
	if path.Base(file) != "package.json" {
		return w.javascript.outline(file, source)
	}
	m := readManifest(file, source)
	p := &part{embeds: []string{m.folder}}
	p.needs = symbols(w.tree.ownedBy(file, w.isSource), everything)
	for _, list := range []map[string]string{m.Dependencies, m.DevDependencies, m.PeerDependencies} {
		for name := range maps.Keys(list) {
			if used, local := w.packages[name]; local {
				p.needs = append(p.needs, symbol{path.Join(used.folder, "package.json"), onLoad})
			}
		}
	}
	for _, script := range m.Scripts {
		for _, text := range commandWords(script) {
			p.texts = append(p.texts, text)
			p.needs = append(p.needs, symbols(w.modulesAt(path.Join(m.folder, text)), everything)...)
		}
	}
	return &outline{parts: []*part{p}, testCode: true}
}
