package reach

// Some files are neither prose nor code, and still no test runner reads them. A change to one
// matters only to the tests that name it, or whose dependencies cannot be seen.

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"

	"pawl/internal/scan"
)

// sideTools are the checkers, formatters and task runners whose files a test runner does not read.
const sideTools = "ruff flake8 pylint black isort mypy pyright codespell asv eslint prettier " +
	"biome oxlint stylelint markdownlint commitlint golangci make just task nox tox docker " +
	"cliff cspell typos knip dprint yamllint lefthook"

// idleTools returns the side tools that neither the command nor the runner's settings mention.
func (s *selection) idleTools() []string {
	mentioned := s.command + s.language.configuration()
	return filter(strings.Fields(sideTools), func(name string) bool {
		return !strings.Contains(mentioned, name)
	})
}

// isInert reports whether a change is to an idle tool's file or section, to a manifest's version or
// description, or to declarations of types that nothing checks while the tests run.
func (s *selection) isInert(c change) bool {
	base, idle := path.Base(c.path), s.idleTools()
	js, _ := s.language.(*javascript)
	switch {
	case hasFolder(c.path, testFolders):
		return false
	case scan.HasSuffix(base, ".d.ts", ".d.mts", ".d.cts"):
		return js != nil && !js.typeChecked
	case path.Ext(base) == ".pyi":
		// A package can read its own stub to import its modules lazily.
		return base != "__init__.pyi" && slices.Contains(idle, "mypy")
	case scan.OneOf(base, "tox.ini setup.cfg"):
		before, err := s.before(c.path)
		after := s.tree.read(c.path)
		// pytest reads the whole file, so a fault in any section stops it.
		return path.Dir(c.path) == "." && (err == nil || c.added) && isValidINI(before) && isValidINI(after) &&
			activeSections(base, before, idle) == activeSections(base, after, idle)
	case scan.OneOf(base, "package.json pyproject.toml"):
		before, err := s.before(c.path)
		return err == nil && !c.deleted && sameSettings(c.path, before, s.tree.read(c.path), idle)
	}
	return path.Dir(c.path) == "." && slices.Contains(idle, s.toolOf(base))
}

// toolOf returns the tool that a file's name points to, as .eslintrc.json, eslint.config.js,
// ruff.toml and Makefile do. A source file that is only named like a tool belongs to none.
func (s *selection) toolOf(base string) string {
	name, rest, _ := strings.Cut(strings.ToLower(strings.TrimPrefix(base, ".")), ".")
	tool := name
	for _, suffix := range []string{"rc", "config", "file"} {
		tool = strings.TrimSuffix(tool, suffix)
	}
	if tool == name && s.language.isSource(base) && !strings.HasPrefix(rest, "config.") {
		return ""
	}
	return tool
}

// sameSettings reports whether two versions of a package.json or a pyproject.toml differ only in
// how they describe the package, and in the sections of the given tools. The files are compared
// whole, so they have no fixed shape.
func sameSettings(file, before, after string, idleTools []string) bool {
	const descriptive = "version description keywords author authors maintainers contributors " +
		"license homepage repository bugs funding classifiers urls"
	decode := func(source string) (all map[string]any, err error) {
		if path.Ext(file) == ".json" {
			all, err = topLevelJSON(source)
		} else {
			err = toml.Unmarshal([]byte(source), &all)
		}
		project, _ := all["project"].(map[string]any)
		tools, _ := all["tool"].(map[string]any)
		poetry, _ := tools["poetry"].(map[string]any)
		for key := range strings.FieldsSeq(descriptive) {
			delete(all, key)
			delete(project, key)
			delete(poetry, key)
		}
		for _, name := range idleTools {
			delete(tools, name)
		}
		if len(tools) == 0 {
			delete(all, "tool")
		}
		return all, err
	}
	old, oldErr := decode(before)
	now, err := decode(after)
	// A workspace's packages depend on each other's versions.
	return oldErr == nil && err == nil && reflect.DeepEqual(old, now) && path.Dir(file) == "."
}

// topLevelJSON returns the text of each value in an object. Within those the order of the keys may
// matter, as it does for exports and for jest's moduleNameMapper.
func topLevelJSON(source string) (map[string]any, error) {
	var values map[string]jsontext.Value
	err := json.Unmarshal([]byte(source), &values)
	all := map[string]any{}
	for key, value := range values {
		_ = value.Compact() // It has just been parsed.
		all[key] = string(value)
	}
	return all, err
}

// activeSections returns a tox.ini or a setup.cfg without the sections of the given tools. In
// tox.ini, all are tox's own but for those of the test runner and the side tools.
func activeSections(base, source string, idleTools []string) string {
	var active strings.Builder
	isIdle := base == "tox.ini" && slices.Contains(idleTools, "tox")
	for line := range strings.Lines(source) {
		if header, opens := strings.CutPrefix(strings.TrimSpace(line), "["); opens {
			tool := header[:strings.IndexAny(header+"]", "]:.-")]
			if base == "tox.ini" && !scan.OneOf(tool, sideTools+" pytest coverage") {
				tool = "tox"
			}
			// An indented line may only continue a value, so it never ends an active section.
			isIdle = slices.Contains(idleTools, tool) && (isIdle || line[0] == '[')
		}
		if kept := strings.TrimRight(line, " \t\r\n"); !isIdle && kept != "" {
			active.WriteString(kept + "\n")
		}
	}
	return active.String()
}

// isValidINI reports whether each line is a comment, a new section, a new key in a section, or an
// indented line after a key.
func isValidINI(source string) bool {
	seen := map[[2]string]bool{}
	var section, key string
	for line := range strings.Lines(source) {
		switch words := strings.TrimSpace(line); {
		case words == "" || scan.HasPrefix(words, "#", ";"), key != "" && line[0] <= ' ':
			continue
		case line[0] == '[' && strings.HasSuffix(words, "]") && words != "[]":
			section, key = words, ""
		case section != "" && line[0] > ' ' && strings.IndexAny(words, "=:") > 0:
			key = strings.TrimSpace(words[:strings.IndexAny(words, "=:")])
		default:
			return false
		}
		if seen[[2]string{section, key}] {
			return false
		}
		seen[[2]string{section, key}] = true
	}
	return true
}
