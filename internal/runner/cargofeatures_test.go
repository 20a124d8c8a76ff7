package runner

import "testing"

func TestCargoKeepsTheCratesThatSwitchFeaturesOn(t *testing.T) {
	const plain = "[dependencies]\nbase = { path = \"../base\" }\n"
	const extra = "[dependencies]\nbase = { path = \"../base\", features = [\"extra\"] }\n"
	for name, c := range map[string]struct{ app, cli, command, want string }{
		"none is asked":            {plain, plain, "cargo test", "cargo test -p cli"},
		"another crate asks":       {extra, plain, "cargo test", "cargo test -p cli -p app"},
		"both ask":                 {extra, extra, "cargo test", "cargo test -p cli"},
		"a feature asks":           {plain + "[features]\ndefault = [\"base/extra\"]\n", plain, "cargo test", "cargo test -p cli -p app"},
		"it is not a dependency":   {extra, "", "cargo test", "cargo test -p cli"},
		"an outside crate may ask": {plain + "web = \"1\"\n", plain + "json = \"1\"\n", "cargo test", "cargo test -p cli -p app"},
		"both have that crate":     {plain + "web = \"1\"\n", plain + "web = \"1\"\n", "cargo test", "cargo test -p cli"},
		"but one only as an option": {
			plain + "web = \"1\"\n", plain + "web = { version = \"1\", optional = true }\n", "cargo test", "cargo test -p cli -p app",
		},
		"no outside crate is used": {plain + "web = \"1\"\n", plain, "cargo test", "cargo test -p cli"},
		"the command asks":         {plain, plain, "cargo test --features extra", ""},
	} {
		t.Run(name, func(t *testing.T) {
			dir := files{
				"Cargo.toml":      "[workspace]\nmembers = [\"app\", \"base\", \"cli\"]\n",
				"app/Cargo.toml":  "[package]\nname = \"app\"\n" + c.app,
				"base/Cargo.toml": "[package]\nname = \"base\"\n[features]\nextra = []\n",
				"cli/Cargo.toml":  "[package]\nname = \"cli\"\n" + c.cli,
			}.tree(t)
			got := ""
			if inv, ok := Of(dir, c.command).Prepare(Request{Units: []string{"cli"}}, ""); ok {
				got = inv.Line
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
