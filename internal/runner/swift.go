package runner

func swiftTool() *tool {
	return &tool{
		name: "swift", kind: Test, languages: []string{"Swift"},
		syntax: &language{
			name: "Swift", extensions: ".swift", comment: "//", quotes: `"`,
			skips: []string{"XCTSkip", ".disabled("},
			tests: []string{"func test"}, attributes: []string{"@Test"},
		},
		commands: []string{"swift test"},
	}
}
