package runner

import "strings"

func swiftTool() *tool {
	return &tool{
		name: "swift", kind: Test, languages: []string{"Swift"},
		syntax: &language{
			name: "Swift", extensions: ".swift", manifests: "Package.resolved",
			comment: "//", quotes: `"`,
			skips: []string{"XCTSkip", ".disabled("},
			tests: []string{"func test"}, attributes: []string{"@Test"},
		},
		detect: func(f folder) []project {
			if !strings.Contains(f.text("Package.swift"), ".testTarget") {
				return nil
			}
			return detected("swift", "test")
		},
		commands: []string{"swift test"},
	}
}
