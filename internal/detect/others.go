package detect

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

func gradleProject(f folder) *project {
	settings := []string{"settings.gradle", "settings.gradle.kts"}
	if !f.has(settings...) && !f.has("build.gradle", "build.gradle.kts") {
		return nil
	}
	p := &project{kind: Gradle, argv: []string{f.wrapperOr("gradle", bySystem("gradlew", "gradlew.bat")), "test"}}
	// Settings are a program, so members cannot be listed; but Gradle itself takes a folder with no
	// settings of its own to be part of the build above it.
	if f.has(settings...) {
		p.member = func(rel string) bool { return !openFolder(filepath.Join(f.dir, rel)).has(settings...) }
	}
	return p
}

func mavenProject(f folder) *project {
	if !f.has("pom.xml") {
		return nil
	}
	modules := xmlValues(f.read("pom.xml"), "module")
	return &project{
		kind:   Maven,
		argv:   []string{f.wrapperOr("mvn", bySystem("mvnw", "mvnw.cmd")), "test"},
		member: func(rel string) bool { return listed(modules, rel) || listed(modules, rel+"/pom.xml") },
	}
}

func (f folder) wrapperOr(installed, wrapper string) string {
	if path, found := f.program(wrapper); found {
		return path
	}
	return installed
}

func dotnetProject(f folder) *project {
	solutions := f.withExtension(".sln", ".slnx")
	candidates := slices.Concat(solutions, f.withExtension(".csproj", ".fsproj", ".vbproj"))
	if len(candidates) == 0 {
		return nil
	}
	p := &project{kind: Dotnet, argv: []string{"dotnet", "test"}}
	if len(candidates) > 1 { // dotnet refuses to choose
		p.argv = append(p.argv, "./"+candidates[0])
	}
	if len(solutions) > 0 {
		var members []string
		for line := range strings.Lines(f.read(solutions[0])) {
			for _, value := range quotedStrings(line) {
				if strings.HasSuffix(value, "proj") {
					members = append(members, path.Dir(cleanPath(value)))
				}
			}
		}
		p.member = func(rel string) bool { return slices.Contains(members, rel) }
	}
	return p
}

func mixProject(f folder) *project {
	if !f.has("mix.exs") {
		return nil
	}
	p := &project{kind: Mix, argv: []string{"mix", "test"}}
	_, umbrella, _ := strings.Cut(f.read("mix.exs"), "apps_path:")
	if values := quotedStrings(umbrella); len(values) > 0 {
		p.member = func(rel string) bool { return path.Dir(rel) == cleanPath(values[0]) }
	}
	return p
}

func rspecProject(f folder) *project {
	bundled := f.has("Gemfile", "gems.rb")
	switch {
	case bundled && (f.has(".rspec") || f.holds("spec/spec_helper.rb") ||
		f.holds("spec") && strings.Contains(f.text("Gemfile", "gems.rb"), "rspec")):
		return &project{kind: RSpec, argv: []string{"bundle", "exec", "rspec"}}
	case f.has(".rspec"):
		return &project{kind: RSpec, argv: []string{"rspec"}}
	}
	return nil
}

func phpunitProject(f folder) *project {
	if !f.has("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml") {
		return nil
	}
	return &project{kind: PHPUnit, argv: []string{f.wrapperOr("phpunit", "vendor/bin/phpunit")}}
}
