package runner

func ctestTool() *tool {
	return &tool{
		name: "ctest", kind: Test, languages: []string{"C"},
		syntax: &language{
			name: "C", extensions: ".c .cc .cpp .cxx .h .hpp", manifests: "CMakeLists.txt", native: true,
			comment: "//", quotes: `"`,
			skips: []string{"DISABLED_", "GTEST_SKIP(", "^SKIP("},
			tests: []string{"^TEST(", "^TEST_F(", "^TEST_CASE("},
		},
		commands: []string{"ctest"},
	}
}
