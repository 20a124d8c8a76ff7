package runner

import (
	"path"
	"slices"
	"strings"
)

func dotnetTool() *tool {
	return &tool{
		name: "dotnet", kind: Test, languages: []string{".NET"},
		syntax: &language{
			name: ".NET", extensions: ".cs .fs .vb", comment: "//", quotes: `"`,
			skips: []string{
				"(Skip = ", "(Skip=", `, Skip = "`, "[Ignore", ", Ignore(", ", Ignore]", "[Explicit",
				"Assert.Ignore(", "Assert.Skip(", "Assert.Inconclusive(",
			},
			attributes: []string{"[Fact", "[Theory", "[Test]", "[TestCase", "[TestMethod"},
		},
		detect:   detectDotnet,
		commands: []string{"dotnet test"},
	}
}

func detectDotnet(f folder) []project {
	solutions := f.withExtension(".sln", ".slnx")
	candidates := slices.Concat(solutions, f.withExtension(".csproj", ".fsproj", ".vbproj"))
	if len(candidates) == 0 {
		return nil
	}
	argv := []string{"dotnet", "test"}
	if len(candidates) > 1 { // dotnet refuses to choose
		argv = append(argv, "./"+candidates[0])
	}
	found := detected(argv...)
	if len(solutions) > 0 {
		var members []string
		for line := range strings.Lines(f.read(solutions[0])) {
			for _, value := range quotedStrings(line) {
				if strings.HasSuffix(value, "proj") {
					members = append(members, path.Dir(cleanPath(value)))
				}
			}
		}
		found[0].member = func(rel string) bool { return slices.Contains(members, rel) }
	}
	return found
}
