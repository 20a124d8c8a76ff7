package reach

import (
	"strings"
	"testing"
)

func TestANewVersionReachesOnlyWhatMayReadIt(t *testing.T) {
	version := files{"package.json": `{"name": "shop", "version": "2.0.0", "main": "dist/index.js"}`}
	vitestShop().check(t, map[string]example{
		"not read":                       {edit: version, want: "none"},
		"imported":                       {with: files{"src/fee.ts": "export { version as fee } from '../package.json'"}, edit: version, want: "test/fee.test.ts"},
		"required without its extension": {with: files{"src/fee.ts": "export const fee = require('../package').version"}, edit: version, want: "test/fee.test.ts"},
		"in another order": {
			with: files{"package.json": `{"exports": {"import": "./a.js", "default": "./b.js"}}`},
			edit: files{"package.json": `{"exports": {"default": "./b.js", "import": "./a.js"}}`}, want: "all",
		},
		"with a setting": {edit: files{"package.json": `{"name": "shop", "version": "2", "type": "module"}`}, want: "all"},
	})
	release := files{"pyproject.toml": "[project]\nreadme = \"README.md\"\nversion = \"2\"\n"}
	pytestShop().check(t, map[string]example{
		"from the metadata": {
			with: files{"shop/fee.py": "from importlib.metadata import version\nrate = version('shop')\n"},
			edit: release, want: "tests/test_fee.py",
		},
	})
}

func TestAnIdleToolsFilesReachOnlyWhatNamesThem(t *testing.T) {
	ruff := files{"ruff.toml": "line-length = 100\n"}
	section := func(name string) files {
		return files{"pyproject.toml": "[project]\nreadme = \"README.md\"\n[tool." + name + "]\nstrict = true\n"}
	}
	pytestShop().check(t, map[string]example{
		"a linter's file":        {edit: ruff, want: "none"},
		"its section":            {edit: section("mypy"), want: "none"},
		"the runner's section":   {edit: section("pytest.ini_options"), want: "all"},
		"a Makefile":             {edit: files{"Makefile": "docs:\n"}, want: "none"},
		"tox's file":             {edit: files{"tox.ini": "[tox]\n"}, want: "none"},
		"with pytest's settings": {edit: files{"tox.ini": "[tox]\n[pytest]\n"}, want: "all"},
		"a stub":                 {edit: files{"shop/tax.pyi": "def rate() -> int: ...\n"}, want: "none"},
		"a package's stub":       {edit: files{"shop/__init__.pyi": "from . import tax\n"}, want: "all"},
		"a module of its name":   {edit: files{"task.py": "x = 1\n"}, want: "all"},
		"among the tests":        {edit: files{"tests/ruff.toml": "x = 1\n"}, want: "all"},
		"as a plug-in":           {with: files{"pytest.ini": "[pytest]\naddopts = --ruff\n"}, edit: ruff, want: "all"},
		"named by a test": {
			with: files{"tests/test_x.py": "import shop.fee\nload('ruff.toml')"}, units: "tests/test_x.py",
			edit: ruff, want: "tests/test_x.py",
		},
	})
	const tox = "[tox]\nenvlist = py\n[pytest]\nfilterwarnings =\n  [a-z]\n  error\n[testenv]\ndeps = six\n"
	const setup = "[flake8]\nselect = E\n[tool:pytest]\naddopts = -q\n"
	replaced := func(name, source, old, want string) example {
		return example{
			with: files{name: source}, edit: files{name: strings.Replace(source, old, "other", 1)}, want: want,
		}
	}
	pytestShop().check(t, map[string]example{
		"tox's section before pytest's": replaced("tox.ini", tox, "envlist", "none"),
		"tox's section after pytest's":  replaced("tox.ini", tox, "six", "none"),
		"pytest's section among tox's":  replaced("tox.ini", tox, "filterwarnings", "all"),
		"after a value in brackets":     replaced("tox.ini", tox, "error", "all"),
		"a linter's in setup.cfg":       replaced("setup.cfg", setup, "select", "none"),
		"a key given twice":             {with: files{"setup.cfg": setup}, edit: files{"setup.cfg": setup + "[mypy]\na = 1\na = 2\n"}, want: "all"},
		"a section given twice":         {with: files{"tox.ini": tox}, edit: files{"tox.ini": tox + "[testenv]\n"}, want: "all"},
		"a line that is no setting":     replaced("tox.ini", tox, "deps =", "all"),
		"in a template":                 replaced("shop/skeleton/setup.cfg", setup, "select", "all"),
		"pytest's in setup.cfg":         replaced("setup.cfg", setup, "-q", "all"),
	})
	declared := files{"src/globals.d.ts": "declare const RATE: number"}
	s := vitestShop()
	s.check(t, map[string]example{
		"eslint's settings":        {edit: files{"eslint.config.js": "export default []"}, want: "none"},
		"types that nothing reads": {edit: declared, want: "none"},
	})
	s.command = "vitest run --typecheck"
	s.check(t, map[string]example{"types that are checked": {edit: declared, want: "all"}})
}
