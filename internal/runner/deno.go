package runner

import (
	"pawl/internal/scan"
	"pawl/internal/testreport"
)

func denoTool() *tool {
	return &tool{
		name: "deno", kind: Test, languages: []string{javaScript},
		detect: detectDeno,
		definition: func(name string) definitionReader {
			return definitionIf(scan.OneOf(name, "deno.json deno.jsonc"), manifestDefinition)
		},
		commands: []string{"deno test", "deno task test"},
		foundNoTests: func(code int, r testreport.Report) bool {
			return code == 1 && r.Output.Last("error: No test modules found") != ""
		},
	}
}

func detectDeno(f folder) []project {
	if !f.has("deno.json", "deno.jsonc") {
		return nil
	}
	m, _ := parseManifest(f.text("deno.json", "deno.jsonc"))
	found := detected("deno", "test")
	if scriptText(m.Tasks["test"]) != "" {
		found = detected("deno", "task", "test")
	}
	found[0].member = func(rel string) bool { return listed(memberList(m.Workspace), rel) }
	return found
}
