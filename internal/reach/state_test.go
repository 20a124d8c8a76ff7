package reach

import "testing"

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
