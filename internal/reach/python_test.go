package reach

import "testing"

func pytestShop() suite {
	return suite{runner: "pytest", command: "pytest -q", units: "tests/test_tax.py tests/test_fee.py", files: files{
		"pyproject.toml":    "[project]\nreadme = \"README.md\"\n",
		"shop/__init__.py":  "",
		"shop/tax.py":       "def rate():\n    return 20\n",
		"shop/fee.py":       "def rate():\n    return 5\n",
		"tests/test_tax.py": "from shop.tax import rate\n\ndef test_tax():\n    assert rate() == 20\n",
		"tests/test_fee.py": "from shop.fee import rate\n\ndef test_fee():\n    assert rate() == 5\n",
	}}
}

func taxEdit() files { return files{"shop/tax.py": "def rate():\n    return 21\n"} }

// withPythonTest is an example in which tests/test_x.py holds source, and shop/tax.py changes.
func withPythonTest(source string, reached bool, more files) example {
	e := example{with: files{"tests/test_x.py": "import shop.fee\n" + source}, units: "tests/test_x.py", edit: taxEdit()}
	for name, content := range more {
		e.with[name] = content
	}
	if e.want = "tests/test_tax.py"; reached {
		e.want += " tests/test_x.py"
	}
	return e
}

func TestAnEntryOfAllMattersToTheUsersOfItsName(t *testing.T) {
	const functions = "def rate():\n    return 20\ndef band():\n    pass\n"
	exporting := func(names, want string) example {
		return example{
			with: files{
				"shop/tax.py":     "__all__ = ['band']\n" + functions,
				"shop/api.py":     "from shop.tax import *\n",
				"tests/test_x.py": "from shop.api import band\ndef test():\n    band()\n",
			},
			units: "tests/test_x.py", edit: files{"shop/tax.py": "__all__ = [" + names + "]\n" + functions}, want: want,
		}
	}
	pytestShop().check(t, map[string]example{
		"a new one":        exporting("'band', 'rate'", "tests/test_tax.py"),
		"one that is gone": exporting("'rate'", "tests/test_tax.py tests/test_x.py"),
		"one that a module asks for as it loads": {
			with: files{
				"shop/tax.py": "__all__ = ['band']\n" + functions,
				"shop/api.py": "from shop.tax import *\n",
				"shop/fee.py": "from shop.api import band\ndef rate():\n    return 5\n",
			},
			edit: files{"shop/tax.py": "__all__ = ['rate']\n" + functions}, want: "all",
		},
		"one with no function": exporting("'band', 'vat'", "tests/test_tax.py tests/test_x.py"),
		"a lost comma":         exporting("'band' 'rate'", "tests/test_tax.py tests/test_x.py"),
	})
}

func TestPythonImports(t *testing.T) {
	reaches := func(source string, more files) example { return withPythonTest(source, true, more) }
	misses := func(source string, more files) example { return withPythonTest(source, false, more) }
	barrel := files{"shop/api.py": "from .tax import rate as tax_rate\nfrom .fee import rate as fee_rate\n"}
	pytestShop().check(t, map[string]example{
		"a module's attribute":       reaches("import shop.tax\nshop.tax.rate()", nil),
		"an alias":                   reaches("import shop.tax as t\nt.rate()", nil),
		"a submodule":                reaches("from shop import (\n    fee,\n    tax,\n)\ntax.rate()", nil),
		"a continued line":           reaches("from shop.tax \\\n    import rate\nrate()", nil),
		"inside a function":          reaches("def test():\n    from shop.tax import rate; rate()", nil),
		"a wildcard":                 reaches("from shop.tax import *\nrate()", nil),
		"another search path":        reaches("import tax\ntax.rate()", nil),
		"in an f-string":             reaches("from shop import api\nf'{api.tax_rate()}'", barrel),
		"passed on":                  reaches("from shop.api import tax_rate\ntax_rate()", barrel),
		"another name passed on":     misses("from shop.api import fee_rate\nfee_rate()", barrel),
		"a module used as a value":   reaches("import shop.api\ngetattr(shop.api, name)", barrel),
		"a name in a string":         reaches("mock.patch('shop.tax.rate')", nil),
		"only for types":             misses("if TYPE_CHECKING:\n    from shop.tax import rate\nx: 'rate'", nil),
		"the else of that":           reaches("if TYPE_CHECKING:\n    pass\nelse:\n    from shop.tax import rate\nrate()", nil),
		"only as a script":           misses("if __name__ == '__main__':\n    import subprocess\n    subprocess.run(x)", nil),
		"in a comment":               misses("# from shop.tax import rate\n'''\nimport shop.tax\n'''", nil),
		"saved on Windows":           reaches("import shop.cart\nshop.cart.total()", files{"shop/cart.py": "\uFEFFfrom .tax import \\\r\n  rate\r\ndef total():\r\n\treturn rate()\r\n"}),
		"a fixture":                  reaches("def test(taxed): pass", files{"tests/conftest.py": "import pytest, shop.tax\n@pytest.fixture\ndef taxed():\n    return shop.tax.rate()\n"}),
		"a package with no __init__": reaches("from lib import cart\ncart.total()", files{"lib/cart.py": "import shop.tax\ndef total(): return shop.tax.rate()\n"}),
	})
}

func TestPythonCodeThatRunsWithoutBeingNamed(t *testing.T) {
	cart := func(source string, reached bool) example {
		return withPythonTest("import shop.cart", reached, files{"shop/cart.py": "from .tax import rate\n" + source})
	}
	pytestShop().check(t, map[string]example{
		"an unused function":  cart("def total():\n    return rate()\n", false),
		"an unused class":     cart("@dataclass\nclass Cart(Protocol):\n    @property\n    def total(self):\n        return rate()\n", false),
		"a call on loading":   cart("RATE = rate()\n", true),
		"a default argument":  cart("def total(r=rate()):\n    pass\n", true),
		"a decorator":         cart("@app.route('/')\ndef total():\n    return rate()\n", true),
		"a method's":          cart("class Cart:\n    def a(self): pass\n    @receiver\n    def b(self):\n        rate()\n", true),
		"a subclass":          cart("class Cart(Plugin):\n    def total(self):\n        return rate()\n", true),
		"a plain subclass":    cart("class Base: pass\nclass Cart(Base):\n    def total(self):\n        return rate()\n", false),
		"one of Python's own": cart("import io\nclass Cart(io.StringIO):\n    def total(self):\n        return rate()\n", false),
		"a base that notices": cart("class Base:\n    def __init_subclass__(cls): pass\nclass Cart(Base):\n    def total(self):\n        return rate()\n", true),
		"a class's attribute": cart("class Cart:\n    usual = rate()\n", true),
		"a method beside one": cart("class Cart:\n    usual = make()\n    def total(self):\n        return rate()\n", false),
		"a method handed out": cart("class Cart:\n    def total(self):\n        return rate()\n    hook = register(total)\n", true),
		"a metaclass":         cart("class Cart(metaclass=Registry):\n    def total(self):\n        return rate()\n", true),
		"an entry in a table": cart("TABLE['tax'] = rate\n", true),
		"__getattr__":         cart("def __getattr__(name):\n    return rate()\n", true),
		"an autouse fixture": {
			with: files{"conftest.py": "import shop.tax\n@pytest.fixture(autouse=True)\ndef taxed():\n    shop.tax.rate()\n"},
			edit: taxEdit(), want: "all",
		},
		"a plug-in": {
			with: files{"pytest.ini": "[pytest]\naddopts = -p helper\n", "helper.py": "import shop.tax\ndef f():\n    shop.tax.rate()\n"},
			edit: taxEdit(), want: "all",
		},
	})
}

func TestPythonDependenciesThatNoImportShows(t *testing.T) {
	reaches := func(source string) example { return withPythonTest(source, true, nil) }
	pytestShop().check(t, map[string]example{
		"a process":             reaches("from subprocess import run\nrun(command)"),
		"os.system":             reaches("import os\nos.system(command)"),
		"a computed import":     reaches("importlib.import_module(name)"),
		"one with a prefix":     reaches("importlib.import_module(f'shop.{name}')"),
		"one in another prefix": withPythonTest("importlib.import_module('other.' + name)", false, nil),
		"exec":                  reaches("exec(code)"),
		"a file that it reads":  reaches("(ROOT / name).read_text()"),
		"a file that it names":  reaches("open('shop/tax.py')"),
		"a folder it names":     reaches("lint(ROOT / 'shop')"),
		"a file that it writes": withPythonTest("open(name, 'w')", false, nil),
		"the library's loader": withPythonTest("import shop.load\nshop.load.plugin()", true,
			files{"shop/load.py": "import importlib\ndef plugin():\n    return importlib.import_module(setting())\n"}),
		"the library's pager": withPythonTest("import shop.show\nshop.show.page()", false,
			files{"shop/show.py": "import subprocess\ndef page():\n    subprocess.run(['less'])\n"}),
		"the library's worker": withPythonTest("import shop.show\nshop.show.page()", true,
			files{"shop/show.py": "import subprocess, sys\ndef page():\n    subprocess.run([sys.executable, script()])\n"}),
		"a scratch file":    withPythonTest("def test(tmp_path):\n    (tmp_path / name).read_text()", false, nil),
		"a helper's import": withPythonTest("from helper import run\nrun(x)", true, files{"tests/helper.py": "from subprocess import run\n"}),
		"unreadable source": reaches("def test(:\n"),
		"none of the project's code": {
			with: files{"tests/test_x.py": "import requests"}, units: "tests/test_x.py",
			edit: taxEdit(), want: "tests/test_tax.py tests/test_x.py",
		},
	})
}

func TestAChangedBaseCanKeepItsSubclassesFromLoading(t *testing.T) {
	base := func(body string) string {
		return "def rate():\n    return 20\n@dataclass\nclass Base:\n    " + body + "\n"
	}
	changed := func(before, after, want string) example {
		return example{
			with: files{
				"shop/tax.py":     base(before),
				"shop/cart.py":    "from .tax import Base\n@dataclass\nclass Cart(Base):\n    size: int\n",
				"tests/test_x.py": "import shop.cart\n",
			},
			units: "tests/test_x.py", edit: files{"shop/tax.py": base(after)}, want: want,
		}
	}
	pytestShop().check(t, map[string]example{
		"a field":  changed("name: str", "name: str = ''", "tests/test_tax.py tests/test_x.py"),
		"a method": changed("def f(self): return 1", "def f(self): return 2", "tests/test_tax.py"),
	})
}

func TestPythonChanges(t *testing.T) {
	two := files{
		"shop/tax.py":     "def rate():\n    return 20\n\ndef other():\n    return 1\n",
		"tests/test_x.py": "from shop.tax import other\nother()\n",
	}
	both := func(tax, want string) example {
		return example{with: two, units: "tests/test_x.py", edit: files{"shop/tax.py": tax}, want: want}
	}
	const loaders = "tests/test_tax.py tests/test_x.py"
	pytestShop().check(t, map[string]example{
		"one function":      both("def rate():\n    return 21\n\ndef other():\n    return 1\n", "tests/test_tax.py"),
		"a name that went":  both("def rate():\n    return 20\n", loaders),
		"an unused one":     {with: files{"shop/tax.py": two["shop/tax.py"] + "def idle():\n    pass\n", "tests/test_x.py": two["tests/test_x.py"]}, units: "tests/test_x.py", edit: files{"shop/tax.py": two["shop/tax.py"]}, want: "tests/test_tax.py"},
		"a standard import": both("import math\n"+two["shop/tax.py"], "tests/test_tax.py"),
		"a new import":      both("import missing\n"+two["shop/tax.py"], loaders),
		"an unused mistake": both(two["shop/tax.py"]+"def unused():\n    return return\n", "tests/test_tax.py"),
		"shared state":      both(two["shop/tax.py"]+"os.environ['A'] = '1'\n", "all"),
		"a deleted module":  {edit: files{"shop/tax.py": removed}, want: "tests/test_tax.py"},
		"an edited test":    {edit: files{"tests/test_fee.py": "import shop.fee\n"}, want: "tests/test_fee.py"},
		"a deleted test":    {edit: files{"tests/test_fee.py": removed}, want: "none"},
		"a new test":        {edit: files{"tests/test_new.py": "import shop.fee\n"}, want: "tests/test_new.py"},
		"a test elsewhere":  {edit: files{"e2e/test_new.py": "import shop.fee\n"}, want: "all"},
		"an unknown module": {edit: files{"shop/new.py": ""}, want: "all"},
		"conftest.py":       {with: files{"conftest.py": ""}, edit: files{"conftest.py": "x = 1"}, want: "all"},
		"an example":        {edit: files{"examples/demo.py": "import shop.tax"}, want: "none"},
		"settings":          {edit: files{"pyproject.toml": "[project]\ndependencies = ['attrs']"}, want: "all"},
		"data":              {edit: files{"tests/rates.json": "{}"}, want: "all"},
		"a template":        {edit: files{"shop/mail.md": "Dear"}, want: "all"},
		"Django":            {with: files{"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = s\n"}, edit: taxEdit(), want: "all"},
		"a name that a deselected test imports": {
			with: files{"tests/test_slow.py": "from shop.tax import rate\n"},
			edit: files{"shop/tax.py": "def other():\n    pass\n"}, want: "tests/test_slow.py tests/test_tax.py",
		},
		"or a test outside the command's paths": {
			with: files{"outside/test_slow.py": "from shop.tax import rate\n"},
			edit: files{"shop/tax.py": "def other():\n    pass\n"}, want: "tests/test_tax.py",
		},
		"a function that one uses": {
			with: files{"tests/test_slow.py": "from shop.tax import rate\n"}, edit: taxEdit(), want: "tests/test_tax.py",
		},
		"a doctest outside the command's paths": {
			with: files{
				"tox.ini":          "[pytest]\naddopts = --doctest-modules\n",
				"outside/rates.py": "", "shop/tax.py": "from outside.rates import *\n",
			},
			edit: files{"outside/rates.py": "'>>> 1'\n"}, want: "tests/test_tax.py",
		},
		"a first doctest": {
			with: files{"tox.ini": "[pytest]\naddopts = --doctest-modules\n"},
			edit: files{"shop/tax.py": "def rate():\n    '''>>> rate()'''\n"}, want: "all",
		},
	})
}

func TestPythonThatRunsWithoutBeingNamed(t *testing.T) {
	const errors = "class ApiError(Exception):\n    def __init_subclass__(cls):\n        register(cls)\n" +
		"def rate():\n    pass\nclass NotFound(ApiError):\n    status = "
	s := pytestShop()
	s.check(t, map[string]example{"an error that its base registers": alsoReached(
		files{"shop/tax.py": errors + "404\n", "tests/test_x.py": "import shop.tax\ndef test():\n    pass\n"},
		files{"shop/tax.py": errors + "410\n"}, "tests/test_tax.py", "tests/test_x.py")})
	inheriting := "from shop.tax import rate\ndef test_rate():\n    rate()\nclass Contract:\n    def test_it(self):\n        self.get()\n" +
		"class TestPlain(Contract):\n    get = rate\nclass TestMore(TestPlain):\n    def test_more(self):\n        pass\n"
	answer := s.answer(t, example{with: files{"tests/test_tax.py": inheriting}, edit: taxEdit()})
	if only := answer.Only["tests/test_tax.py"]; len(answer.Units) != 1 || only != nil {
		t.Errorf("a class that inherits its tests is left out: %v run, with only %v", answer.Units, only)
	}
	s.command = "pytest --doctest-modules"
	s.check(t, map[string]example{"a script that is searched for doctests": {edit: files{"scripts/load.py": "x = 1\n"}, want: "all"}})
}
