package runner

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"pawl/internal/scan"
)

// mavenTool is Maven with Surefire. Its tests are read from their reports: see jvm.go.
func mavenTool() *tool {
	return &tool{
		name: "maven", kind: Test, languages: []string{java},
		detect: detectMaven,
		definition: func(name string) definitionReader {
			return definitionIf(name == "pom.xml",
				linesWith("<skipTests>", "maven.test.skip", "testFailureIgnore",
					"maven.test.failure.ignore", "<excludedGroups>"))
		},
		commands: []string{"mvn", "mvnw"},
		accepts: func(args []word) bool {
			tests := func(arg string) bool { return scan.OneOf(arg, "test verify package install") }
			skips := func(arg string) bool {
				return scan.HasPrefix(arg, "-DskipTests", "-Dmaven.test.skip")
			}
			return slices.ContainsFunc(texts(args), tests) && !slices.ContainsFunc(texts(args), skips)
		},
		options: grammar{
			harmless: "-B --batch-mode -q --quiet -e --errors -ntp --no-transfer-progress -o --offline " +
				"-T= --threads= -fae --fail-at-end",
			bails:    "-ff --fail-fast",
			filters:  "-Dtest= -Dgroups= -DexcludedGroups= -pl= --projects= -am --also-make",
			settings: "-f= --file= -P= --activate-profiles= -s= --settings= -D=",
		},
		report: reportMaven, narrow: narrowMaven, keepGoing: []string{"--fail-at-end"},
	}
}

func detectMaven(f folder) []project {
	if !f.has("pom.xml") {
		return nil
	}
	var pom struct {
		Modules []string `xml:"modules>module"`
	}
	decoder := xml.NewDecoder(strings.NewReader(f.read("pom.xml")))
	// The text is UTF-8 by now, whatever its first line says.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	_ = decoder.Decode(&pom) // Maven will say what is wrong with it
	found := detected(f.wrapperOr("mvn", bySystem("mvnw", "mvnw.cmd")), "test")
	found[0].member = func(rel string) bool {
		return listed(pom.Modules, rel) || listed(pom.Modules, rel+"/pom.xml")
	}
	return found
}

// onlyTests reports whether a build has no goal that a failed test could keep it from.
func onlyTests(args arguments) bool {
	isMore := func(goal string) bool {
		return !scan.OneOf(goal, "clean cleanTest compile test :test")
	}
	return !slices.ContainsFunc(args.operands(), isMore)
}

func reportMaven(j *job) {
	build := &jvmBuild{}
	switch {
	case !onlyTests(j.args):
		build.stopped = "the goals after the failed tests did not run"
	case j.args.has("-q", "--quiet") &&
		strings.Contains(folder{dir: j.dir}.read("pom.xml"), "<module>"):
		build.stopped = "the modules after the failed tests may not have run"
	}
	build.watch(j, "target/{surefire,failsafe}-reports/TEST-*.xml", func(line string) {
		isError := strings.HasPrefix(line, "[ERROR] ")
		// Later versions of Surefire end the line after the project's name, and go on in the next.
		isOtherGoal := strings.Contains(line, "Failed to execute goal") &&
			!strings.Contains(line, "There are test failures") && !strings.HasSuffix(line, ":")
		lostTests := scan.Contains(line, "forked VM terminated", "Crashed tests:", "There was a timeout",
			"error in the forked process", "Could not resolve")
		switch {
		case strings.HasPrefix(line, "[INFO] ") && strings.HasSuffix(line, " SKIPPED"):
			build.stopped = "maven skipped the modules that need a failed one"
		case isError && (isOtherGoal || lostTests):
			build.incomplete = "more of the build failed than its tests"
		}
	})
}

func narrowMaven(j *job) bool {
	j.dropOptions("-Dtest")
	names, ok := jvmFilters(j, "#")
	// The two properties are the old and the new name for letting a module have none of the tests.
	j.add("-Dtest="+strings.Join(names, ","), "-DfailIfNoTests=false",
		"-Dsurefire.failIfNoSpecifiedTests=false")
	return ok && onlyTests(j.args)
}
