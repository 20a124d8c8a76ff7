package runner

import (
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/scan"
)

const java = "Java"

// gradleTool is Gradle. Its tests are read from their reports: see jvm.go.
func gradleTool() *tool {
	return &tool{
		name: "gradle", kind: Test, languages: []string{java},
		syntax: &language{
			name: java, extensions: ".java .kt .groovy .scala",
			manifests: "pom.xml build.gradle build.gradle.kts",
			comment:   "//", quotes: `"`,
			skips: []string{"@Disabled", "@Ignore", "@Test(enabled = false", "@Test(enabled=false",
				"assumeTrue(false"},
			attributes: []string{"@Test", "@ParameterizedTest"},
		},
		detect: detectGradle,
		definition: func(name string) definitionReader {
			return definitionIf(scan.OneOf(name, "build.gradle build.gradle.kts"),
				linesWith("ignoreFailures", "excludeTestsMatching", "includeTestsMatching", "excludeTags",
					"test.enabled", "test.onlyIf"))
		},
		commands: []string{"gradle", "gradlew"},
		accepts: func(args []word) bool {
			tests := func(arg string) bool {
				return scan.OneOf(arg, "test check build") || strings.HasSuffix(arg, ":test")
			}
			return slices.ContainsFunc(texts(args), tests) && !slices.Contains(texts(args), "-x")
		},
		options: grammar{
			harmless: "-q --quiet -i --info -s --stacktrace --console= --daemon --no-daemon --offline " +
				"--parallel --continue --rerun-tasks --warning-mode=",
			bails:    "--fail-fast",
			filters:  "--tests=",
			settings: "-p= --project-dir= -I= --init-script=",
		},
		report: reportGradle, narrow: narrowGradle, keepGoing: []string{"--continue"},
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
		found[0].member = func(rel string) bool {
			return !openFolder(filepath.Join(f.dir, rel)).has(settings...)
		}
	}
	return found
}

func reportGradle(j *job) {
	build := &jvmBuild{}
	goesOn := j.args.has("--continue") || slices.Contains(texts(j.added), "--continue")
	hasProjects := settingsMention(j.dir, "include", "settings.gradle")
	if j.args.hasRole(roleBail) || !goesOn && (hasProjects || !onlyTests(j.args)) {
		build.stopped = "gradle stopped at the first task that failed"
	}
	// Each failure is a heading, then what failed, and then why.
	linesLeft := 0
	build.watch(j, "build/test-results/*/TEST-*.xml", func(line string) {
		linesLeft--
		switch {
		case line == "* What went wrong:":
			linesLeft = 2
		case linesLeft == 0 && !strings.HasPrefix(line, "> There were failing tests"):
			build.incomplete = "more of the build failed than its tests"
		}
	})
}

// narrowGradle runs one project's task, since a project in which a filter finds nothing fails.
func narrowGradle(j *job) bool {
	names, ok := jvmFilters(j, ".")
	if !ok || len(j.units) != 1 || !slices.Equal(j.args.operands(), []string{"test"}) ||
		j.args.has("-p", "--project-dir") {
		return false
	}
	j.dropOptions("--tests")
	j.drop(roleOperand)
	switch {
	case j.units[0] != ".":
		j.add("-p", asOperands(j.units)[0], "test")
	case settingsMention(j.dir, "include", "settings.gradle"):
		j.add(":test")
	default:
		j.add("test")
	}
	for _, name := range names {
		j.add("--tests", name)
	}
	return true
}
