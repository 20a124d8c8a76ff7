package reach

import "testing"

func TestCargoCrates(t *testing.T) {
	tax := files{"tax/src/lib.rs": "pub const RATE: u8 = 21;\n"}
	readme := files{"README.md": "new"}
	suite{runner: "cargo", command: "cargo test --workspace", units: "cart fee tax", files: files{
		"Cargo.toml":      "[workspace.dependencies]\nvat = { path = \"tax\", package = \"tax\" }\n",
		"tax/Cargo.toml":  "[package]\nname = \"tax\"\n",
		"tax/src/lib.rs":  "pub const RATE: u8 = 20;\n",
		"fee/Cargo.toml":  "[package]\nname = \"fee\"\n",
		"fee/src/lib.rs":  "",
		"cart/Cargo.toml": "[package]\nname = \"cart\"\n[target.'cfg(unix)'.dev-dependencies]\nvat.workspace = true\n",
		"cart/src/lib.rs": "",
	}}.check(t, map[string]example{
		"dependants":           {edit: tax, want: "cart tax"},
		"a leaf":               {edit: files{"fee/tests/new.rs": ""}, want: "fee"},
		"a module by its path": {with: files{"fee/src/lib.rs": `#[path = "../../tax/src/lib.rs"] mod tax;`}, edit: tax, want: "all"},
		"a module inside that": {
			with: files{"fee/src/lib.rs": `#[path = "../../tax/src/lib.rs"] mod tax;`, "tax/src/lib.rs": "mod bands;", "tax/src/bands.rs": ""},
			edit: files{"tax/src/bands.rs": "const A: u8 = 1;"}, want: "all",
		},
		"a target by its path": {
			with: files{"fee/Cargo.toml": "[package]\nname = \"fee\"\n[[test]]\npath = \"../tax/src/lib.rs\"\n"}, edit: tax, want: "all",
		},
		"a test that builds": {with: files{"fee/tests/cli.rs": "use std::process::Command;"}, edit: tax, want: "all"},
		"a crate with no results": {
			with: files{"cli/Cargo.toml": "[package]\nname = \"cli\"\n[dependencies]\ntax = { path = \"../tax\" }\n"}, edit: tax, want: "all",
		},
		"prose": {edit: readme, want: "none"},
		"prose with doctests": {
			with: files{"fee/src/lib.rs": "fn f<'a>() {}\n#[doc = include_str!(r#\"../../README.md\"#)] fn g<'a>() {}"}, edit: readme, want: "fee",
		},
	})
}
