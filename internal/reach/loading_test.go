package reach

import "testing"

// alsoReached is an example in which a test that is not named after the edited file has to run as
// well as the one that is.
func alsoReached(with, edit files, own, other string) example {
	return example{with: with, units: other, edit: edit, want: own + " " + other}
}

func TestOneTestThatSurelyLoadsAnEditedFileRuns(t *testing.T) {
	const (
		api      = "export interface User {}\nexport class Client {}\nexport function url() {}\nexport function save() {}\n"
		usesURL  = "import { url } from '../src/api'\ntest('x', () => url())\n"
		nearUnit = "test/a.test.ts"
	)
	beside := func(near, want string) example {
		return example{
			with:  files{"src/api.ts": api, nearUnit: "import '../src/fee'\n" + near, "test/z.test.ts": usesURL},
			units: nearUnit + " test/z.test.ts", want: want,
			edit: files{"src/api.ts": api + "export function drop() {}\n"},
		}
	}
	vitestShop().check(t, map[string]example{
		"the first that does":        beside(usesURL, nearUnit),
		"not one that mocks it":      beside("vi.mock('../src/api', () => ({}))\n"+usesURL, nearUnit+" test/z.test.ts"),
		"nor one that takes a type":  beside("import { User } from '../src/api'\nlet u: User\n", "test/z.test.ts"),
		"or a class as one":          beside("import { Client } from '../src/api'\nlet c: Client\n", "test/z.test.ts"),
		"but one that constructs it": beside("import { Client } from '../src/api'\nnew Client\n", nearUnit),
		"nor one that may never ask": beside("test('x', () => ok && import('../src/api'))\n", nearUnit+" test/z.test.ts"),
	})
	const report = "def title():\n    pass\ndef save():\n    from shop.pdf import draw\n    draw()\n"
	pytestShop().check(t, map[string]example{
		"all of them, if each imports it in a function": {
			with: files{
				"shop/report.py": report, "shop/pdf.py": "def draw():\n    pass\n",
				"tests/test_a.py": "from shop.report import save\ndef test():\n    assert save\n",
				"tests/test_b.py": "from shop.report import save\ndef test():\n    save()\n",
			},
			units: "tests/test_a.py tests/test_b.py", want: "tests/test_a.py tests/test_b.py",
			edit: files{"shop/pdf.py": "def draw():\n    pass\ndef pages(n: Optional):\n    pass\n"},
		},
	})
}

func TestAValueThatCanFailOnLoadingReachesAllThatLoadsIt(t *testing.T) {
	const own, other = "test/tax.test.ts", "test/x.test.ts"
	byIndex := "import { fee } from '../src'\ntest('x', () => fee())\n"
	adding := func(line string) files { return files{"src/tax.ts": "export const rate = () => 20\n" + line} }
	vitestShop().check(t, map[string]example{
		"a browser's global": alsoReached(files{other: byIndex}, adding("export const touch = 'ontouchstart' in window\n"), own, other),
		"only such a key":    {with: files{other: byIndex}, units: other, edit: adding("export const size = { window: 1 }\n"), want: own},
		"a member of what changed": alsoReached(files{
			"src/tax.ts":  "export const rate = { low: { n: 5 } }\n",
			"src/band.ts": "import { rate } from './tax'\nconst low = rate.low.n\nexport function band() {}\n",
			other:         "import { band } from '../src/band'\ntest('x', () => band())\n",
		}, files{"src/tax.ts": "export const rate = {}\n"}, own, other),
	})
	pytestShop().check(t, map[string]example{
		"a sum with what changed": alsoReached(files{
			"shop/tax.py":     "RATE = 20\n",
			"shop/band.py":    "from shop.tax import RATE\nHIGH = RATE * 2\ndef band():\n    pass\n",
			"tests/test_x.py": "from shop.band import band\ndef test():\n    band()\n",
		}, files{"shop/tax.py": "RATE = None\n"}, "tests/test_tax.py", "tests/test_x.py"),
	})
}

func TestANewImportKeepsTheTestsInTheirUsualOrder(t *testing.T) {
	for source, want := range map[string]bool{
		"def rate():\n    return 21\n":                       false,
		"from shop import fee\ndef rate():\n    return 20\n": true,
	} {
		if got := pytestShop().answer(t, example{edit: files{"shop/tax.py": source}}).LeavesState; got != want {
			t.Errorf("after %q, the order matters = %t, want %t", source, got, want)
		}
	}
}

func TestADeletedFileThatTheTestsUsedToLoadIsKnown(t *testing.T) {
	const rate = "def rate():\n    return 20\n"
	const movedTest = "from shop.levy import rate\n\ndef test_tax():\n    assert rate() == 20\n"
	move := files{"shop/tax.py": removed, "shop/levy.py": rate, "tests/test_tax.py": movedTest}
	pytestShop().check(t, map[string]example{
		"a move": {edit: move, want: "tests/test_tax.py"},
		"a move that a setting has not followed": {
			with: files{"logging.ini": "class=shop.tax.Json\n"}, edit: move, want: "all",
		},
		"a move that a test has not followed": {
			with: files{"tests/test_x.py": "import shop.tax\n"}, units: "tests/test_x.py", edit: move,
			want: "tests/test_tax.py tests/test_x.py",
		},
		"with its test and what only it imported": {
			with: files{"shop/tax.py": "import shop.bands\n" + rate, "shop/bands.py": "LOW = 1\n"},
			edit: files{"shop/tax.py": removed, "shop/bands.py": removed, "tests/test_tax.py": removed}, want: "none",
		},
		"one that left something behind": {
			with: files{"shop/tax.py": "import os\nos.environ['TZ'] = 'UTC'\n" + rate},
			edit: files{"shop/tax.py": removed, "tests/test_tax.py": removed}, want: "all",
		},
		"one that nothing imported": {
			with: files{"shop/plugin.py": rate}, edit: files{"shop/plugin.py": removed, "tests/test_tax.py": removed},
			want: "all",
		},
	})
	vitestShop().check(t, map[string]example{
		"a move under vitest": {
			edit: files{
				"src/tax.ts": removed, "src/levy.ts": "export const rate = () => 20\n",
				"test/tax.test.ts": "import { rate } from '../src/levy'\ntest('tax', () => rate())\n",
			},
			want: "test/tax.test.ts",
		},
	})
}
