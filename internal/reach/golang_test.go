package reach

import "testing"

func TestGoPackages(t *testing.T) {
	tax := files{"tax/tax.go": "package tax\n\nconst Rate = 21\n"}
	readme := files{"README.md": "new"}
	feeTest := func(source string) files { return files{"fee/fee_test.go": "package fee\n" + source} }
	suite{runner: "go", command: "go test ./...", units: "cart fee tax", files: files{
		"go.mod":            "module example.com/shop\n",
		"tax/tax.go":        "package tax\n\nconst Rate = 20\n",
		"tax/tax_test.go":   "package tax\n",
		"fee/fee.go":        "package fee\n",
		"fee/fee_test.go":   "package fee\n",
		"cart/cart.go":      "package cart\n\nimport (\n\tt \"example.com/shop/tax\"\n)\n",
		"cart/cart_test.go": "package cart\n",
	}}.check(t, map[string]example{
		"importers":            {edit: tax, want: "cart tax"},
		"a test alone":         {edit: files{"tax/tax_test.go": "package tax // new\n"}, want: "tax"},
		"a test's import":      {with: feeTest(`import "example.com/shop/cart"`), edit: tax, want: "all"},
		"a deleted file":       {with: files{"tax/b.go": "package tax"}, edit: files{"tax/b.go": removed}, want: "cart tax"},
		"a package to compile": {with: files{"cmd/main.go": `package main; import "example.com/shop/tax"`}, edit: tax, want: "cart cmd tax"},
		"a new package":        {edit: files{"new/new.go": "package new", "new/new_test.go": "package new"}, want: "new"},
		"one that was left out": {
			with: files{"e2e/a_test.go": "//go:build e2e\npackage e2e\nimport \"example.com/shop/tax\""}, edit: tax, want: "all",
		},
		"one that comes to be left out": {
			with: files{"e2e/a_test.go": "package e2e"}, units: "e2e",
			edit: files{"e2e/a_test.go": "//go:build e2e\n\npackage e2e"}, want: "all",
		},
		"a manifest that is compiled in": {
			with: files{"package.json": `{"version": "1"}`, "v.go": "package shop\n//go:embed package.json\nvar manifest string"},
			edit: files{"package.json": `{"version": "2"}`}, want: ".",
		},
		"a test that builds":        {with: feeTest(`import "os/exec"`), edit: tax, want: "all"},
		"a library that runs git":   {with: files{"fee/fee.go": `package fee; import "os/exec"; var _ = exec.Command("git")`}, edit: tax, want: "cart tax"},
		"go.mod":                    {edit: files{"go.mod": "module example.com/shop\n\ngo 1.22\n"}, want: "all"},
		"prose":                     {edit: readme, want: "none"},
		"prose that a test reads":   {with: feeTest(`var _ = read("../README.md")`), edit: readme, want: "fee"},
		"prose that is compiled in": {with: files{"tax/e.go": "package tax\n//go:embed all:help\nvar help embed.FS"}, edit: files{"tax/help/README.md": "new"}, want: "cart tax"},
	})
}
