package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/jsonfile"
)

// Defines reports whether a file of this name can say what a test command does.
func Defines(file string) bool {
	return definitionReader(path.Base(file)) != nil
}

// Definition returns the part of a file that says what the test command runs or which tests it picks,
// in a form that layout, comments and unrelated edits leave unchanged. It is "" if there is none.
func Definition(file string, content []byte) string {
	name := path.Base(file)
	read := definitionReader(name)
	if read == nil || len(content) > jsonfile.MaxSize {
		return ""
	}
	return strings.TrimSpace(read(name, asText(content)))
}

func definitionReader(name string) func(name, text string) string {
	switch name {
	case "package.json", "deno.json", "deno.jsonc":
		return manifestDefinition
	case "GNUmakefile", "makefile", "Makefile":
		return makeDefinition
	case "justfile", "Justfile", ".justfile", "JUSTFILE":
		return justDefinition
	case "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg":
		return pytestDefinition
	case ".rspec", "phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml":
		return configDefinition
	case "conftest.py":
		return linesWith("collect_ignore", "pytest_ignore_collect", "pytest_collection_modifyitems")
	case "Cargo.toml":
		return linesWith("test=false", "tests=false", "harness=false", "default-members")
	case "pom.xml":
		return linesWith("<skipTests>", "maven.test.skip", "testFailureIgnore", "maven.test.failure.ignore", "<excludedGroups>")
	case "build.gradle", "build.gradle.kts":
		return linesWith("ignoreFailures", "excludeTestsMatching", "includeTestsMatching", "excludeTags", "test.enabled", "test.onlyIf")
	}
	if path.Ext(name) == ".mk" {
		return makeDefinition
	}
	for _, prefix := range [...]string{"jest.config.", "vitest.config.", "vitest.workspace.", "ava.config.", ".mocharc."} {
		if strings.HasPrefix(name, prefix) {
			return configDefinition
		}
	}
	if strings.HasPrefix(name, "vite.config.") {
		return viteDefinition
	}
	return nil
}

func manifestDefinition(_, text string) string {
	m, _ := parseManifest(text)
	parts := []string{scriptRecipe(m.Scripts), scriptRecipe(m.Tasks)}
	for _, settings := range []jsontext.Value{m.Jest, m.Mocha, m.Ava, m.Test} {
		_ = settings.Canonicalize() // an absent key stays empty
		parts = append(parts, string(settings))
	}
	return strings.Join(parts, "\n")
}

func makeDefinition(_, text string) string {
	m := newMakefile(folder{})
	m.parse(text)
	return m.testRecipe()
}

func justDefinition(_, text string) string {
	recipes := rules{}
	parseJustfile(text, recipes)
	return strings.Join(recipes.reachedFrom("test"), "\n")
}

// pytestDefinition keeps the settings that choose tests, each with the lines that continue it.
func pytestDefinition(name, text string) string {
	settings, found := pytestSettings(name, text)
	if !found {
		return ""
	}
	choosing := []string{"addopts", "testpaths", "norecursedirs", "python_files", "python_classes", "python_functions"}
	kept, keeping := "pytest ", false
	for line := range strings.Lines(settings) {
		if key, _, ok := strings.Cut(line, "="); ok && !strings.ContainsAny(key, `-"'`) {
			keeping = slices.Contains(choosing, strings.TrimSpace(key))
		}
		if keeping {
			kept += withoutLayout(line)
		}
	}
	return kept
}

// configDefinition is a whole file that configures only a test runner.
func configDefinition(_, text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(strings.TrimSpace(line), " //")
		isComment := func(marker string) bool { return strings.HasPrefix(line, marker) }
		if !slices.ContainsFunc([]string{"//", "/*", "*", "#", "<!--"}, isComment) {
			kept.WriteString(withoutLayout(line))
		}
	}
	return kept.String()
}

func viteDefinition(name, text string) string {
	_, settings, _ := strings.Cut(configDefinition(name, text), "test:{")
	return settings[:max(0, indexOutside(settings, "}"))]
}

func linesWith(marks ...string) func(_, text string) string {
	return func(name, text string) string {
		var kept []string
		for line := range strings.Lines(text) {
			line = configDefinition(name, line)
			if slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(line, mark) }) {
				kept = append(kept, line)
			}
		}
		return strings.Join(kept, "\n")
	}
}

// withoutLayout drops what a formatter may change.
func withoutLayout(line string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" \t\n,;\"'", r) {
			return -1
		}
		return r
	}, line)
}
