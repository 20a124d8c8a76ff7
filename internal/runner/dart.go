package runner

import "strings"

func dartTool() *tool {
	return &tool{
		name: "dart", kind: Test, languages: []string{"Dart"},
		syntax: &language{
			name: "Dart", extensions: ".dart", manifests: "pubspec.yaml pubspec.lock", comment: "//",
			quotes: `"'`,
			skips: []string{"@Skip(", "skip: true", "skip: '", `skip: "`, "solo: true",
				"markTestSkipped("},
			tests: []string{"^test(", "^testWidgets("},
		},
		detect: detectDart,
		definition: func(name string) definitionReader {
			return definitionIf(name == "dart_test.yaml", configDefinition)
		},
		commands: []string{"dart test", "dart run test", "flutter test"},
	}
}

func detectDart(f folder) []project {
	switch {
	case !f.has("pubspec.yaml") || len(f.glob("test/**/*_test.dart")) == 0:
		return nil
	case strings.Contains(withoutLayout(f.read("pubspec.yaml")), "sdk:flutter"):
		return detected("flutter", "test")
	}
	return detected("dart", "test")
}
