package reach

import (
	"slices"
	"strings"
	"testing"
)

func TestCodeThatLeavesStateBehindReachesOtherTests(t *testing.T) {
	test := func(body, want string) example {
		return example{
			with: files{"shop/tax.py": "RATE = 20\ndef rate():\n    return RATE\ndef set_rate(r):\n    global RATE\n    RATE = r\n"},
			edit: files{"tests/test_fee.py": "import os\nfrom shop import tax\ndef test(monkeypatch):\n    " + body + "\n"},
			want: want,
		}
	}
	pytestShop().check(t, map[string]example{
		"a module's variable": test("tax.RATE = 30", "all"),
		"the environment":     test("os.environ['RATE'] = '30'", "all"),
		"the working folder":  test("os.chdir('/')", "all"),
		"through a setter":    test("tax.set_rate(30)", "all"),
		"undone by pytest":    test("monkeypatch.setattr(tax, 'RATE', 30)", "tests/test_fee.py"),
		"only compared":       test("assert tax.RATE == 20", "tests/test_fee.py"),
		"a cache in the library": {
			with: files{
				"shop/tax.py":     "SEEN = {}\ndef rate():\n    SEEN['a'] = 1\ndef seen():\n    return SEEN\n",
				"tests/test_x.py": "from shop.tax import seen\nseen()\n",
			},
			units: "tests/test_x.py",
			edit:  files{"shop/tax.py": "SEEN = {}\ndef rate():\n    SEEN['a'] = 2\ndef seen():\n    return SEEN\n"},
			want:  "tests/test_tax.py tests/test_x.py",
		},
	})
	method := func(before, after, want string) example {
		const head = "import os\nclass Fee:\n    def install(self):\n        os.environ['A'] = '1'\n    def rate(self):\n        "
		return example{
			with: files{"shop/fee.py": head + before + "\nrate = Fee\n"},
			edit: files{"shop/fee.py": head + after + "\nrate = Fee\n"}, want: want,
		}
	}
	pytestShop().check(t, map[string]example{
		"a method beside one that writes": method("return 5", "return 6", "tests/test_fee.py"),
		"a method that starts to write":   method("return 5", "os.environ['B'] = '1'", "all"),
		"a method that stops writing":     method("os.environ['B'] = '1'", "return 5", "all"),
	})
	leak := files{"test/fee.test.ts": "const fee = require('../src/fee')\nit('x', () => { fee.rate = 1 })\n"}
	s := vitestShop()
	s.check(t, map[string]example{"in isolated files": {edit: leak, want: "test/fee.test.ts"}})
	s.runner, s.command = "mocha", "mocha"
	s.check(t, map[string]example{"under mocha": {edit: leak, want: "all"}})
}

func TestWhatAFunctionMakesForAModuleIsSharedUnlessItIsConstant(t *testing.T) {
	using := func(maker, want string) example {
		return example{
			with: files{"shop/fee.py": "import re\nrate = " + maker + "\n"}, want: want,
			edit: files{"shop/tax.py": "def rate():\n    from shop import fee\n    fee.rate.enable()\n"},
		}
	}
	pytestShop().check(t, map[string]example{
		"a registry": using("make_registry()", "all"),
		"a pattern":  using("re.compile('a')", "tests/test_tax.py"),
	})
}

func TestAValueThatOutlastsATestTiesItsUsersToCodeThatMayAlterIt(t *testing.T) {
	const alters = "def add(cart):\n    cart.append(1)\n"
	for name, c := range map[string]struct {
		test, after, want string
		leavesState       bool
	}{
		"an argument":              {"tax.add(fee.CART)", alters, "tests/test_fee.py tests/test_tax.py", true},
		"one that has a default":   {"tax.add(fee.CART)", "def add(cart):\n    if cart is None:\n        cart = []\n    cart.append(1)\n", "tests/test_fee.py tests/test_tax.py", true},
		"lent by the changed code": {"tax.add(0)", "def add(cart):\n    from shop import fee\n    fill(fee.CART)\n", "tests/test_fee.py tests/test_tax.py", true},
		"the test's own list":      {"tax.add([])", alters, "tests/test_tax.py", true},
		"handed to a library":      {"tax.add(fee.CART)", "def add(cart):\n    heapify(cart)\n", "tests/test_fee.py tests/test_tax.py", true},
		"extended by an operator":  {"tax.add(fee.CART)", "def add(cart):\n    cart += [0]\n", "tests/test_fee.py tests/test_tax.py", true},
		"only read":                {"tax.add(fee.CART)", "def add(cart):\n    return len(cart)\n", "tests/test_tax.py", false},
		"the function's own list":  {"tax.add(fee.CART)", "def add(cart):\n    more = []\n    more.append(1)\n", "tests/test_tax.py", false},
	} {
		t.Run(name, func(t *testing.T) {
			answer := pytestShop().answer(t, example{
				with: files{
					"shop/fee.py":       "CART = []\n",
					"shop/tax.py":       "def add(cart):\n    pass\n",
					"tests/test_fee.py": "from shop.fee import CART\ndef test():\n    assert not CART\n",
					"tests/test_tax.py": "from shop import fee, tax\ndef test():\n    " + c.test + "\n",
				},
				edit: files{"shop/tax.py": c.after},
			})
			got := strings.Join(slices.Sorted(slices.Values(answer.Units)), " ")
			if got != c.want || answer.LeavesState != c.leavesState {
				t.Errorf("reached %s and leaves state = %t, want %s and %t", got, answer.LeavesState, c.want, c.leavesState)
			}
		})
	}
}

func TestAChangedTestReachesTheOthersThatShareWhatItAlters(t *testing.T) {
	const both = "tests/test_a.py tests/test_b.py"
	sharing := func(conftest, store, head, alter string) example {
		test := func(body string) string {
			return "import importlib\nfrom shop import store\n" + head + "\n    " + body + "\n"
		}
		return example{
			with: files{
				"tests/conftest.py": "import pytest\n" + conftest, "shop/store.py": store,
				"tests/test_a.py": test("pass"), "tests/test_b.py": test("assert store.thing, thing"),
			},
			units: both, edit: files{"tests/test_a.py": test(alter)}, want: both,
		}
	}
	const byFixture, plain = "def test(thing):", "def test():"
	reloading := sharing("", "thing = 1\n", plain, "importlib.reload(store)")
	reloading.want = "all"
	unshared := sharing("@pytest.fixture\ndef thing():\n    return []\n", "", byFixture, "thing.save(1)")
	unshared.want = "tests/test_a.py"
	pytestShop().check(t, map[string]example{
		"a fixture around a session's": sharing("@pytest.fixture(scope='session')\ndef db():\n    return []\n"+
			"@pytest.fixture\ndef thing(db):\n    return Client(db)\n", "", byFixture, "thing.post(1)"),
		"an async one":       sharing("@pytest.fixture(scope='session')\nasync def thing():\n    return []\n", "", byFixture, "thing.save(1)"),
		"a fresh one":        unshared,
		"a cached function":  sharing("", "@lru_cache\ndef thing():\n    return {}\n", plain, "it = store.thing()\n    it.debug = True"),
		"one of two choices": sharing("", "thing = {}\n", plain, "it = None or store.thing\n    it.update(a=1)"),
		"a class's own state": sharing("", "class thing:\n    @classmethod\n    def use(cls):\n        cls.on = True\n",
			plain, "store.thing.use()"),
		"a reloaded module": reloading,
	})
}

func TestAWriteToAClassOrALoggerReachesAllThatLoadsItsModule(t *testing.T) {
	writing := func(line string) example {
		const head = "import logging\nlog = logging.getLogger()\nclass Config:\n    pass\ndef rate():\n    "
		return alsoReached(
			files{"shop/tax.py": head + "pass\n", "tests/test_x.py": "import shop.tax\ndef test():\n    pass\n"},
			files{"shop/tax.py": head + line + "\n"}, "tests/test_tax.py", "tests/test_x.py")
	}
	pytestShop().check(t, map[string]example{
		"a class": writing("Config.strict = True"), "a logger": writing("log.setLevel(40)"),
		"a removed test that set things up": {
			with: files{"tests/test_a.py": "import sys\nsys.path.insert(0, 'lib')\n"}, units: "tests/test_a.py",
			edit: files{"tests/test_a.py": removed}, want: "all",
		},
	})
}
