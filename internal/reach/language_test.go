package reach

import "testing"

func TestANewFileThatMayUpsetCollectionRunsEverything(t *testing.T) {
	pytestShop().check(t, map[string]example{
		"a second test module of one name": {
			with:  files{"tests/unit/test_a.py": "import shop.fee\n"},
			units: "tests/unit/test_a.py",
			edit:  files{"tests/unit/test_tax.py": "import shop.fee\n"}, want: "all",
		},
		"one that the settings may leave out": {
			with: files{"conftest.py": "collect_ignore_glob = ['*_live.py']\n"},
			edit: files{"tests/test_api_live.py": "import shop.fee\n"}, want: "all",
		},
	})
	vitestShop().check(t, map[string]example{
		"a helper where every file is a test": {
			with:  files{"__tests__/a.test.ts": "import '../src/fee'\n"},
			units: "__tests__/a.test.ts",
			edit:  files{"__tests__/a.test.ts": "import './help'\n", "__tests__/help.ts": "export {}\n"},
			want:  "all",
		},
	})
}

func TestARunnerThatSiftsItsFilesIsGivenTheDoubtfulOnes(t *testing.T) {
	const file = "benchmarks/size.spec.ts"
	edit := example{with: files{file: "import '../src/fee'\n"}, edit: files{file: "it('is small', f)\n"}}
	for runner, want := range map[string]string{"vitest": file, "jest": file, "node": "all"} {
		s := vitestShop()
		s.runner, edit.want = runner, want
		s.check(t, map[string]example{runner: edit})
	}
	vitestShop().check(t, map[string]example{
		"one that a library may load": {edit: files{"knexfile.test.js": "export default {}\n"}, want: "all"},
	})
}

func TestAFileWithoutResultsIsLoadedIfPytestWouldFindIt(t *testing.T) {
	at := func(file, want string, with files) example {
		with[file] = "import shop.tax\n"
		return example{with: with, edit: files{"shop/tax.py": "import shop.fee\n"}, want: want}
	}
	const slow = "tests/slow/test_slow.py"
	pytestShop().check(t, map[string]example{
		"in a folder of its own": at(slow, slow+" tests/test_tax.py", files{}),
		"in a build folder":      at("tests/build/test_slow.py", "all", files{}),
		"past norecursedirs":     at(slow, "all", files{"pytest.ini": "[pytest]\nnorecursedirs = slow\n"}),
		"past python_files":      at(slow, "all", files{"pytest.ini": "[pytest]\npython_files = tests/test_*.py\n"}),
		"in a folder that skips": at(slow, "all", files{"tests/slow/conftest.py": "pytest.importorskip('a')\n"}),
		"past its conftest.py":   at(slow, "all", files{"tests/slow/conftest.py": "collect_ignore = []\n"}),
	})
}

func TestFixturesThatOnlyAPluginAsksFor(t *testing.T) {
	conftest := func(name string) files {
		const head = "import pytest, shop.tax\n@pytest.fixture\ndef "
		return files{"conftest.py": head + name + "():\n    return shop.tax.rate()\n"}
	}
	pytestShop().check(t, map[string]example{
		"behind the plug-in's own": withPythonTest("def test(client):\n    pass\n", true, conftest("app")),
		"unused":                   withPythonTest("def test():\n    pass\n", false, conftest("app")),
		"as its setting":           {with: conftest("vcr_config"), edit: taxEdit(), want: "all"},
	})
}

func TestADefinitionCanFailAsItsFileLoads(t *testing.T) {
	with := func(definition, want string) example {
		return example{
			with: files{
				"shop/tax.py":  "class Band:\n    LOW = 1\nRATES = {'low': 1}\ndef rate():\n    return Band, RATES\n",
				"shop/cart.py": "from shop.tax import Band, RATES\n" + definition, "tests/test_x.py": "import shop.cart\n",
			},
			units: "tests/test_x.py", want: want,
			edit: files{"shop/tax.py": "class Band:\n    ONE = 1\nRATES = {'one': 1}\ndef rate():\n    return Band, RATES\n"},
		}
	}
	const both = "tests/test_tax.py tests/test_x.py"
	pytestShop().check(t, map[string]example{
		"a constant":         with("USUAL = Band.LOW\n", both),
		"an item":            with("USUAL = RATES['low']\n", both),
		"a default argument": with("def total(band=Band.LOW):\n    pass\n", both),
		"a function's body":  with("def total():\n    return Band.LOW\n", "tests/test_tax.py"),
	})
}
