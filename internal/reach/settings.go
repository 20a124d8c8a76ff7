package reach

import (
	"path"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"

	"pawl/internal/scan"
)

// This file holds the rules about the suite's command and the project's settings that are the same
// in every language.

// checkCommand runs everything if the command itself may read one of the prose files.
func (s *selection) checkCommand(prose []string) {
	const readers = "prettier markdownlint remark biome dprint mkdocs sphinx vale spell " +
		"pre-commit yamllint actionlint lychee eslint"
	for _, file := range prose {
		from := path.Join(s.tree.dir, "x")
		if containsAny(s.command, readers) || s.tree.mentions(s.command, from, file) {
			s.runAll(file, "may be read by the command")
		}
	}
}

// demandsCoverage reports whether the suite fails when its tests leave too much code unrun.
func (s *selection) demandsCoverage() bool {
	const files = "pyproject.toml setup.cfg tox.ini pytest.ini .coveragerc .nycrc .nycrc.json " +
		".nycrc.yml .nycrc.yaml nyc.config.js .c8rc .c8rc.json"
	settings := s.command
	for _, file := range s.tree.files {
		base := path.Base(file)
		above := within(s.tree.dir+"/", path.Dir(file))
		applies := above || within(file, s.tree.dir) && !looksLikeTestCode(file)
		switch {
		case !applies:
		case base == "package.json":
			m := readManifest(file, s.tree.read(file))
			settings += string(m.Jest) + string(m.Nyc) + string(m.C8)
		case scan.OneOf(base, files) || isJavaScriptSettings(base):
			settings += s.tree.read(file)
		}
	}
	const thresholds = "fail_under fail-under coverageThreshold thresholds check-coverage " +
		"checkCoverage --100"
	compact := strings.NewReplacer(" ", "", `"`, "").Replace(settings)
	measured := containsAny(s.command, "--cov coverage nyc c8") ||
		containsAny(compact, "--cov collectCoverage:true enabled:true")
	switchedOff := containsAny(s.command, "--no-cov --coverage=false --coverage.enabled=false")
	return measured && !switchedOff && containsAny(settings, thresholds)
}

// onlyDescribes reports whether a change is to a manifest's version or description alone.
func (s *selection) onlyDescribes(c change) bool {
	if c.added || c.deleted || !scan.OneOf(path.Base(c.path), "package.json pyproject.toml") {
		return false
	}
	before, err := s.before(c.path)
	return err == nil && sameSettings(c.path, before, s.tree.read(c.path))
}

// sameSettings reports whether two versions of a package.json or a pyproject.toml differ only in
// how they describe the package. The files are compared whole, so they have no fixed shape.
func sameSettings(file, before, after string) bool {
	const descriptive = "version description keywords author authors maintainers contributors " +
		"license homepage repository bugs funding classifiers urls"
	decode := func(source string) (all map[string]any, err error) {
		if path.Ext(file) == ".json" {
			err = json.Unmarshal([]byte(source), &all)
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
		return all, err
	}
	old, oldErr := decode(before)
	now, err := decode(after)
	// A workspace's packages depend on each other's versions.
	return oldErr == nil && err == nil && reflect.DeepEqual(old, now) && path.Dir(file) == "."
}
