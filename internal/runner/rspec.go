package runner

import (
	"strings"
)

func rspecTool() *tool {
	return &tool{
		name: "rspec", kind: Test, languages: []string{"Ruby"},
		syntax: &language{
			name: "Ruby", extensions: ".rb", manifests: "Gemfile Gemfile.lock", programs: "ruby rake",
			comment: "#", quotes: `"'`,
			skips: []string{
				"^xit ", "^xit(", "^xdescribe ", "^xcontext ", "^xspecify ", "^fit ", "^fdescribe ", "^fcontext ",
				`^skip "`, "^skip '", "^skip(", "^skip if ", "^skip unless ", "^skip$",
				`^pending "`, "^pending '", "^pending(", "^pending$", ", skip: ", ", :skip", ", focus: true", ", :focus",
			},
			tests: []string{"^it ", "^xit ", "^test ", "def test_"},
		},
		detect:     detectRSpec,
		definition: func(name string) definitionReader { return definitionIf(name == ".rspec", configDefinition) },
		commands:   []string{"rspec"},
	}
}

func detectRSpec(f folder) []project {
	bundled := f.has("Gemfile", "gems.rb")
	switch {
	case bundled && (f.has(".rspec") || f.holds("spec/spec_helper.rb") ||
		f.holds("spec") && strings.Contains(f.text("Gemfile", "gems.rb"), "rspec")):
		return detected("bundle", "exec", "rspec")
	case f.has(".rspec"):
		return detected("rspec")
	}
	return nil
}
