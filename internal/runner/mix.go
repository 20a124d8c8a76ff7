package runner

import (
	"path"
	"strings"
)

func mixTool() *tool {
	return &tool{
		name: "mix", kind: Test, languages: []string{"Elixir"},
		syntax: &language{
			name: "Elixir", extensions: ".ex .exs", manifests: "mix.lock", comment: "#", quotes: `"`,
			skips: []string{"tag :skip", "tag skip:", "@moduletag :skip", "@moduletag skip:", "@describetag :skip"},
			tests: []string{"^test "},
		},
		detect:   detectMix,
		commands: []string{"mix test"},
	}
}

func detectMix(f folder) []project {
	if !f.has("mix.exs") {
		return nil
	}
	found := detected("mix", "test")
	_, umbrella, _ := strings.Cut(f.read("mix.exs"), "apps_path:")
	if values := quotedStrings(umbrella); len(values) > 0 {
		found[0].member = func(rel string) bool { return path.Dir(rel) == cleanPath(values[0]) }
	}
	return found
}
