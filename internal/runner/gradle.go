package runner

import (
	"path/filepath"

	"pawl/internal/scan"
)

const java = "Java"

func gradleTool() *tool {
	return &tool{
		name: "gradle", kind: Test, languages: []string{java},
		syntax: &language{
			name: java, extensions: ".java .kt .groovy .scala", manifests: "pom.xml build.gradle build.gradle.kts",
			comment: "//", quotes: `"`,
			skips:      []string{"@Disabled", "@Ignore", "@Test(enabled = false", "@Test(enabled=false", "assumeTrue(false"},
			attributes: []string{"@Test", "@ParameterizedTest"},
		},
		detect: detectGradle,
		definition: func(name string) definitionReader {
			return definitionIf(scan.OneOf(name, "build.gradle build.gradle.kts"), linesWith("ignoreFailures",
				"excludeTestsMatching", "includeTestsMatching", "excludeTags", "test.enabled", "test.onlyIf"))
		},
		commands: []string{"gradle test", "gradlew test"},
	}
}

func detectGradle(f folder) []project {
	settings := []string{"settings.gradle", "settings.gradle.kts"}
	if !f.has(settings...) && !f.has("build.gradle", "build.gradle.kts") {
		return nil
	}
	found := detected(f.wrapperOr("gradle", bySystem("gradlew", "gradlew.bat")), "test")
	// Settings are a program, so members cannot be listed; but Gradle itself takes a folder with no
	// settings of its own to be part of the build above it.
	if f.has(settings...) {
		found[0].member = func(rel string) bool { return !openFolder(filepath.Join(f.dir, rel)).has(settings...) }
	}
	return found
}
