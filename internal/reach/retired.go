package reach

// A file that was moved or deleted has no importers left. This file tells it from one that the tests
// never imported, and may have been using in some other way.

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// retired returns the deleted source files that the tests used to load: test files, and what the
// earlier content of those or of a file that they still load imported, as before a move.
func (s *selection) retired(known []string) map[string]bool {
	retired, orphans := map[string]bool{}, map[string]bool{}
	var importers []string
	for _, c := range s.changes {
		switch {
		case c.added || !s.language.isSource(c.path):
		case s.graph.knows(c.path):
			importers = append(importers, c.path)
		case c.deleted && slices.Contains(known, c.path):
			retired[c.path], importers = true, append(importers, c.path)
		case c.deleted:
			orphans[c.path] = true
		}
	}
	s.dropNamedInData(orphans)
	for ; len(importers) > 0 && len(orphans) > 0; importers = importers[1:] {
		source, _ := s.before(importers[0]) // Without it, what it imported stays unknown.
		for _, p := range s.language.outline(importers[0], source).parts {
			for _, needed := range p.needs {
				if orphans[needed.file] {
					delete(orphans, needed.file)
					retired[needed.file], importers = true, append(importers, needed.file)
				}
			}
		}
	}
	return retired
}

// dropNamedInData drops each module of which a setting or a fixture holds the end of the path or of
// the dotted name.
func (s *selection) dropNamedInData(modules map[string]bool) {
	for _, data := range s.tree.files {
		if len(modules) == 0 {
			return
		}
		if s.language.isSource(data) || isWriting(data) {
			continue
		}
		text := s.tree.read(data)
		maps.DeleteFunc(modules, func(file string, _ bool) bool {
			module := strings.TrimSuffix(file, path.Ext(file))
			name := path.Join(path.Base(path.Dir(module)), path.Base(module))
			return containsAny(text, name+" "+strings.ReplaceAll(name, "/", "."))
		})
	}
}
