package reach

import (
	"path"
	"regexp"
	"strings"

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
		// A script that the command runs may load any file beside it.
		top, _, _ := strings.Cut(file, "/")
		runsScript := isExample(file) && strings.Contains(s.command, top+"/")
		if runsScript || containsAny(s.command, readers) || s.tree.mentions(s.command, from, file) {
			s.runAll(file, "may be read by the command")
		}
	}
}

// demandsCoverage reports whether the suite fails when its tests leave too much code unrun.
func (s *selection) demandsCoverage() bool {
	const files = "pyproject.toml setup.cfg tox.ini pytest.ini .coveragerc .nycrc .nycrc.json " +
		".nycrc.yml .nycrc.yaml nyc.config.js .c8rc .c8rc.json"
	settings := s.command + s.language.configuration()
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
		containsAny(compact, "--cov collectCoverage:true") || enablesCoverage(compact)
	switchedOff := containsAny(s.command, "--no-cov --coverage=false --coverage.enabled=false")
	return measured && !switchedOff && containsAny(settings, thresholds)
}

// enablesCoverage reports whether settings without blanks have "enabled:true" anywhere but directly
// in the options of vitest's type checker or browser.
func enablesCoverage(compact string) bool {
	others := regexp.MustCompile(`(typecheck|browser):\{[^{}]*`)
	return strings.Contains(others.ReplaceAllString(compact, ""), "enabled:true")
}
