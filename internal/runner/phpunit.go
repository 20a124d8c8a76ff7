package runner

import (
	"strings"

	"pawl/internal/scan"
)

const phpunitSettings = "phpunit.xml phpunit.xml.dist phpunit.dist.xml"

func phpunitTool() *tool {
	return &tool{
		name: "phpunit", kind: Test, languages: []string{"PHP"},
		syntax: &language{
			name: "PHP", extensions: ".php", manifests: "composer.json composer.lock", programs: "php",
			comment: "//", quotes: `"'`,
			skips:      []string{"markTestSkipped(", "markTestIncomplete(", ")->skip()", ")->only()"},
			tests:      []string{"function test", "^it(", "^test("},
			attributes: []string{"#[Test]"},
		},
		detect: detectPHPUnit,
		definition: func(name string) definitionReader {
			return definitionIf(scan.OneOf(name, phpunitSettings), configDefinition)
		},
		commands: []string{"phpunit"},
	}
}

func detectPHPUnit(f folder) []project {
	if !f.has(strings.Fields(phpunitSettings)...) {
		return nil
	}
	return detected(f.wrapperOr("phpunit", "vendor/bin/phpunit"))
}
