package reach

import "testing"

func vitestShop() suite {
	return suite{runner: "vitest", command: "vitest run", units: "test/tax.test.ts test/fee.test.ts", files: files{
		".gitignore":                    "node_modules\ndist\n",
		"node_modules/zod/package.json": "{}",
		"package.json":                  `{"name": "shop", "main": "dist/index.js"}`,
		"src/index.ts":                  "export * from './tax'\nexport { fee } from './fee.js'\n",
		"src/tax.ts":                    "export const rate = (): number => 20\n",
		"src/fee.ts":                    "export function fee() {\n  return 5\n}\n",
		"test/tax.test.ts":              "import { rate } from '../src/tax'\ntest('tax', () => rate())\n",
		"test/fee.test.ts":              "import { fee } from '../src/fee'\ntest('fee', () => fee())\n",
	}}
}

func rateEdit() files { return files{"src/tax.ts": "export const rate = (): number => 21\n"} }

// withScriptTest is an example in which test/x.test.ts holds source, and src/tax.ts changes.
func withScriptTest(source string, reached bool, more files) example {
	e := example{with: files{"test/x.test.ts": "import '../src/fee'\n" + source}, units: "test/x.test.ts", edit: rateEdit()}
	for name, content := range more {
		e.with[name] = content
	}
	if e.want = "test/tax.test.ts"; reached {
		e.want += " test/x.test.ts"
	}
	return e
}

func TestJavaScriptImports(t *testing.T) {
	reaches := func(source string) example { return withScriptTest(source, true, nil) }
	misses := func(source string) example { return withScriptTest(source, false, nil) }
	vitestShop().check(t, map[string]example{
		"through an index":       reaches("import { rate as r } from '../src'"),
		"another name of it":     misses("import { fee } from '../src'"),
		"a namespace":            reaches("import * as shop from '../src'\nshop.rate()"),
		"another name in it":     misses("import * as shop from '../src'\nshop.fee()"),
		"a namespace as a value": reaches("import * as shop from '../src'\nconst all = { ...shop }"),
		"over several lines":     reaches("import {\n  fee,\n  rate,\n}\n  from '../src/index.js';"),
		"require":                reaches("const { rate } = require('../src/tax')"),
		"in a template":          reaches("x(`a ${(await import('../src/tax')).rate()} b`)"),
		"after a regexp":         reaches("x(/['`/*]/); require('../src/tax')"),
		"a mock":                 reaches("vi.mock('../src/tax')"),
		"an alias":               reaches("import { rate } from '@/tax'"),
		"one from tsconfig.json": withScriptTest("import { rate } from '@org/fee'", true,
			files{"tsconfig.json": `{"compilerOptions": {"paths": {"@org/fee": ["src/tax.ts"]}}} // odd`}),
		"the package's own name":  reaches("import { rate } from 'shop'"),
		"only for types":          misses("import type { rate } from '../src/tax'"),
		"in a comment":            misses("/* import { rate } from '../src/tax' */"),
		"an installed package":    misses("import { z } from 'zod'\nimport path from 'node:path'"),
		"an unknown alias":        reaches("import x from 'virtual:routes'"),
		"a bundle":                reaches("import { fee } from '../dist/index.js'"),
		"a computed import":       reaches("await import(name)"),
		"one in a folder":         reaches("await import(`../src/${name}.ts`)"),
		"one in another folder":   withScriptTest("require('../locale/' + name)", false, files{"locale/en.js": ""}),
		"a glob import":           reaches("import.meta.glob(pattern)"),
		"a process":               reaches("require('node:child_process').execSync(command)"),
		"a file that it reads":    reaches("fs.readFileSync(path.join(__dirname, name))"),
		"a file that it writes":   misses("require('fs').appendFileSync(log, 'x')"),
		"source that is not read": reaches("test('x', () => {"),
	})
}

func TestJavaScriptCodeThatRunsWithoutBeingNamed(t *testing.T) {
	cart := func(source string, reached bool) example {
		more := files{"src/cart.tsx": "import { rate } from './tax'\n" + source}
		return withScriptTest("import Cart from '../src/cart'", reached, more)
	}
	vitestShop().check(t, map[string]example{
		"an unused function":        cart("export async function total<T>(a: T): Promise<{ a: T }> {\n  return rate()\n}\n", false),
		"an unused arrow":           cart("export const total = (a = 1): number =>\n  rate()\n", false),
		"an unused class":           cart("export class A extends B {\n  total() { return rate() }\n}\n", false),
		"the default export":        cart("export default function () { return rate() }\n", true),
		"one by its name":           cart("const total = () => rate()\nexport default total\n", true),
		"one in a list":             cart("const total = () => rate()\nexport { total as default }\n", true),
		"between apostrophes":       cart("export default () => <p>It's {rate()}, isn't it</p>\n", true),
		"a call on loading":         cart("export const total = rate()\n", true),
		"a second declaration":      cart("const a = () => 1, b = rate()\n", true),
		"a call after a function":   cart("function a() {}\n  register(rate)\n", true),
		"a call after a type":       cart("type A = B<C>\nregister(rate)\n", true),
		"a call after a tag":        cart("const a = () => <p />\nregister(rate)\n", true),
		"a call after an import":    cart("(() => rate())()\n", true),
		"one on the same line":      cart("function a() {} register(rate)\n", true),
		"a function called at once": cart("const a = function () { return rate() }()\n", true),
		"a decorator":               cart("@Injectable()\nexport class A {\n  total() { return rate() }\n}\n", true),
		"a static field":            cart("class A {\n  static total = rate()\n}\n", true),
	})
}

func TestJavaScriptSettings(t *testing.T) {
	boot := "import { rate } from '../src/tax'\nglobalThis.rate = rate\n"
	all := func(with files) example { return example{with: with, edit: rateEdit(), want: "all"} }
	vitestShop().check(t, map[string]example{
		"a set-up file's import": all(files{"vitest.config.ts": "export default { test: { setupFiles: ['./tools/boot'] } }", "tools/boot.ts": boot}),
		"one in package.json":    all(files{"package.json": `{"jest": {"setupFiles": ["<rootDir>/tools/boot.ts"]}}`, "tools/boot.ts": boot}),
		"a mock's import":        all(files{"__mocks__/zod.ts": boot}),
		"automatic imports":      all(files{"vite.config.ts": "plugins: [AutoImport()]"}),
		"a file left out of coverage": {
			with: files{"vitest.config.ts": "export default { coverage: { exclude: ['src/tax.ts'] } }"}, edit: rateEdit(), want: "test/tax.test.ts",
		},
		"a folder to search": {with: files{"vitest.config.ts": "export default { root: './src' }"}, edit: rateEdit(), want: "test/tax.test.ts"},
		"the settings":       {edit: files{"vitest.config.ts": ""}, want: "all"},
		"tsconfig.json":      {edit: files{"tsconfig.json": "{}"}, want: "all"},
		"a snapshot":         {edit: files{"test/__snapshots__/fee.test.ts.snap": ""}, want: "test/fee.test.ts"},
		"a new test":         {edit: files{"test/new.test.ts": "import '../src/fee'"}, want: "test/new.test.ts"},
		"checked types": withScriptTest("import type { rate } from '../src/tax'", true,
			files{"jest.config.js": "module.exports = { preset: 'ts-jest' }"}),
	})
	s := vitestShop().plus(files{"tools/boot.ts": boot})
	s.runner, s.command = "node", "node --import=./tools/boot.ts --test"
	s.check(t, map[string]example{"one in the command": all(nil)})
}

func TestMochaSharesOneProcess(t *testing.T) {
	s := vitestShop()
	s.runner, s.command = "mocha", "mocha"
	s.check(t, map[string]example{
		"a function":              {edit: rateEdit(), want: "test/tax.test.ts"},
		"global state":            {edit: files{"src/tax.ts": s.files["src/tax.ts"] + "Array.prototype.x = 1\n"}, want: "all"},
		"a root hook in a helper": {with: files{"test/support/hooks.js": "beforeEach(reset)\n"}, edit: rateEdit(), want: "all"},
		"a new fixture that may be run": {
			edit: files{"test/data/bad.js": "throw 1\n", "test/fee.test.ts": "import '../src/fee'\nimport './data/bad'\n"}, want: "all",
		},
		"a root hook": {with: files{"test/fee.test.ts": "import '../src/fee'\nbeforeEach(reset)\n"}, edit: rateEdit(), want: "all"},
	})
}

func TestWorkspacePackages(t *testing.T) {
	const cart, fee, tax = "packages/cart/a.test.js", "packages/fee/a.test.js", "packages/tax/a.test.js"
	newFee := files{"packages/fee/src/index.js": "exports.rate = 6\n"}
	s := suite{runner: "jest vitest", command: "pnpm -r test", units: cart + " " + fee + " " + tax, files: files{
		"package.json":               "{}",
		"packages/tax/package.json":  `{"name": "@shop/tax", "exports": {".": {"require": "./rates.js"}}}`,
		"packages/tax/rates.js":      "exports.rate = 20\n",
		"packages/fee/package.json":  `{"name": "@shop/fee", "main": "dist/index.js"}`,
		"packages/fee/src/index.js":  "exports.rate = 5\n",
		"packages/cart/package.json": `{"name": "@shop/cart"}`,
		tax:                          "require('./rates')",
		fee:                          "require('./src')",
		cart:                         "require('@shop/tax')",
	}}
	s.check(t, map[string]example{
		"a dependency":      {edit: files{"packages/tax/rates.js": "exports.rate = 21\n"}, want: cart + " " + tax},
		"a leaf":            {edit: newFee, want: fee},
		"one that is built": {with: files{cart: "require('@shop/fee')"}, edit: newFee, want: cart + " " + fee},
		"a package's set-up": {
			with: files{"packages/tax/test/setup.js": "require('@shop/fee')"}, edit: newFee, want: fee + " " + tax,
		},
		"one that is preloaded by its name": {
			with: files{"packages/cart/.mocharc.json": `{"require": ["@shop/fee"]}`}, edit: newFee, want: "all",
		},
		"one that is linked under another name": {
			with: files{".gitignore": "node_modules\n", "node_modules/.keep": "", cart: "require('levy')"},
			edit: files{"node_modules/levy": "-> ../packages/fee", "packages/fee/src/index.js": "exports.rate = 6\n"},
			want: cart + " " + fee,
		},
		"a manifest": {edit: files{"packages/fee/package.json": `{"name": "@shop/fee", "version": "2"}`}, want: "all"},
	})
	s.units = "packages/cart packages/fee packages/tax"
	s.check(t, map[string]example{
		"by folder": {edit: files{"packages/tax/rates.js": "exports.rate = 21\n"}, want: "packages/cart packages/tax"},
		"below a manifest that only sets the type": {
			with: files{"packages/cart/esm/package.json": `{"type": "module"}`, "packages/cart/esm/b.test.js": "import '@shop/fee'"},
			edit: newFee, want: "packages/cart packages/fee",
		},
		"a test of any name": {edit: files{"packages/fee/check.js": "require('./src')"}, want: "packages/fee"},
		"prose":              {edit: files{"packages/fee/README.md": "new"}, want: "none"},
	})
}

func TestJavaScriptThatIsFoundThroughSettings(t *testing.T) {
	const setUp = "global.rate = require('./src/tax').rate"
	everyTest := func(with files) example { return example{with: with, edit: rateEdit(), want: "all"} }
	s := vitestShop()
	s.check(t, map[string]example{
		"a package's imports": withScriptTest("import { rate } from '#fee'", true,
			files{"package.json": `{"imports": {"#fee": {"node": "./src/tax.ts"}}}`}),
		"a workspace's test helpers": withScriptTest("import { rate } from 'helpers'", true, files{
			"node_modules/helpers/package.json": "{}",
			"packages/test-utils/package.json":  `{"name": "helpers", "main": "index.js"}`,
			"packages/test-utils/index.js":      "export * from '../../src/tax'",
		}),
		"a folder named like one of Node's modules": withScriptTest("import { all } from '../app/nav'", true, files{
			"app/nav.js":             "export * as all from 'constants/rates'",
			"app/constants/rates.js": "export * from '../../src/tax'",
		}),
		"the function behind its tags": withScriptTest("import { Card } from '../src/card'\nCard()", true,
			files{"src/card.jsx": "/** @jsx rate */\nimport { rate } from './tax'\nexport function Card() { return <p /> }"}),
		"an alias that the compiler has too": withScriptTest("import { fee } from 'lib'\nfee()", false, files{
			"vitest.config.ts": "export default { resolve: { alias: { lib: resolve('./src/mod.js') } } }",
			"tsconfig.json":    `{"compilerOptions": {"paths": {"lib": ["./src/mod.ts"]}}}`,
			"src/mod.ts":       "export * from './tax'\nexport * from './fee'",
		}),
		"a new file that may be collected": {edit: files{"test/helpers.ts": "export const one = 1"}, want: "test/helpers.ts"},
		"files in one process": {
			with: files{"vitest.config.js": "export default { test: { poolOptions: { forks: { singleFork: true } } } }"},
			edit: files{"test/fee.test.ts": "test('x', () => { process.env.MODE = 'dry' })"}, want: "all",
		},
	})
	s.runner, s.command = "jest", "jest --coverage"
	extending := func(base string) files {
		return files{"jest.config.js": "module.exports = require('./jest.base')", "jest.base.js": base, "ready.js": setUp}
	}
	s.check(t, map[string]example{
		"set-up in settings that others extend": everyTest(extending("module.exports = { setupFiles: ['<rootDir>/ready'] }")),
		"a threshold in those":                  everyTest(extending("module.exports = { coverageThreshold: {} }")),
		"nothing in those":                      {with: extending("module.exports = {}"), edit: rateEdit(), want: "test/tax.test.ts"},
	})
	s.command = "jest --config config/jest.config.js"
	s.check(t, map[string]example{"a root above the settings": everyTest(files{
		"config/jest.config.js": "module.exports = { rootDir: '..', setupFiles: ['<rootDir>/ready.js'] }", "ready.js": setUp,
	})})
}

func TestTestsOfTypesStandForTheTypeCheckOfAllOthers(t *testing.T) {
	settings := func(more string) string {
		return "export default { test: { coverage: { thresholds: {} }, typecheck: { enabled: true" + more + " } } }"
	}
	withTypeTest := func(more, want string) example {
		return example{
			with:  files{"vitest.config.ts": settings(more), "test/a.test-d.ts": "import '../src/fee'"},
			units: "test/a.test-d.ts", edit: rateEdit(), want: want,
		}
	}
	vitestShop().plus(files{"test/fee.test.ts": "import { fee } from '../src'\nfee()\n"}).check(t, map[string]example{
		"with one":                   withTypeTest("", "test/a.test-d.ts test/tax.test.ts"),
		"which reports only its own": withTypeTest(", ignoreSourceErrors: true", "all"),
		"with none":                  {with: files{"vitest.config.ts": settings("")}, edit: rateEdit(), want: "all"},
	})
}
