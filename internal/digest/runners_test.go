package digest

import "testing"

const goTests = `package shop
import ("fmt"; "testing")
func TestTax(t *testing.T) {}
func TestRefund(t *testing.T) {
	fmt.Println("ERROR only noise")
	t.Run("in part", func(t *testing.T) { t.Parallel(); t.Error("want 5\ngot 4") })
}
func TestTool(t *testing.T) { t.Fatal("said:\nmain.go:1:1: undefined: x") }
`

func TestGo(t *testing.T) {
	p := newProject(t, files{"go.mod": "module shop\n", "shop_test.go": goTests, "quiet/a.go": "package quiet\n",
		"Makefile": "test:\n\tgo test ./...\n"}, "go", "make")
	for _, line := range []string{"go test ./...", "go test -v ./...", "go test", "make test"} {
		p.run(line).attributed(true).names(
			Failure{"shop: TestRefund/in_part", "shop_test.go", 6, "want 5\ngot 4"},
			Failure{"shop: TestTool", "shop_test.go", 8, "undefined: x"},
		).clears("shop: TestTax", true).clears("shop: TestTool", false).clears("shop: TestTool/inner", false).clears("other: TestTax", false)
	}
	p.run("go test ./...; echo === LINT FAILED ===; exit 1").attributed(false)
	p.run("go test ./...; echo style is off; exit 1").attributed(false).shows("style is off")

	const header = "package quiet\nimport (\"os\"; \"testing\")\nvar _ = os.Exit\n"
	p.write(files{"quiet/a_test.go": header + "func TestA(t *testing.T) { missing() }\n"})
	p.run("go test ./...").breaks("quiet/a_test.go", 4, "undefined: missing").clears("shop/quiet: TestA", false).clears("shop: TestTax", true)
	p.write(files{"quiet/a_test.go": header + "func TestA(t *testing.T) { panic(\"no stock\") }\n"})
	p.run("go test ./quiet").breaks("quiet/a_test.go", 4, "panic: no stock").clears("shop/quiet: TestB", false)
	p.write(files{"quiet/a_test.go": header + "func TestA(t *testing.T) { t.Fail() }\nfunc TestB(t *testing.T) { os.Exit(1) }\n"})
	p.run("go test ./quiet").attributed(false).clears("shop/quiet: TestB", false)
}

const pythonTests = `import pytest
def check(x): raise ValueError("deep " + x)
def test_refund():
    print("FAILED other.py::test_x - only noise")
    assert 4 == 5
class TestCart:
    @pytest.mark.parametrize("x", ["a - b"])
    def test_add(self, x): check(x)
@pytest.fixture
def db(): raise OSError("no db")
def test_query(db): pass
def test_tax(): pass
`

func TestPytest(t *testing.T) {
	p := newProject(t, files{"pytest.ini": "[pytest]\n", "tests/test_shop.py": pythonTests}, "pytest")
	const file = "tests/test_shop.py"
	const id = "pytest: " + file + "::"
	for _, line := range []string{"pytest -q", "pytest -qq", "pytest -v --tb=short --color=yes"} {
		p.run(line).attributed(true).names(
			Failure{id + "test_refund", file, 5, "assert 4 == 5"},
			Failure{id + "TestCart::test_add[a - b]", file, 8, "ValueError: deep a - b"},
			Failure{id + "test_query", file, 10, "no db"},
		).clears(id+"test_tax", true)
	}
	p.run("pytest -q -rN").attributed(true).shows("test_refund")
	p.run("pytest -q --tb=no").attributed(true).shows("assert 4 == 5")
	p.run("pytest -q -x").attributed(false).clears(id+"test_query", false)
	p.write(files{"shop.py": "def refund():\n    \"\"\"\n    >>> refund()\n    5\n    \"\"\"\n    return 4\n"})
	p.run("pytest -q --doctest-modules shop.py").names(Failure{"pytest: shop.py::shop.refund", "shop.py", 3, "Got:\n    4"})
	p.write(files{"tests/test_new.py": "import absent\n"})
	p.run("pytest -q").breaks("tests/test_new.py", 1, "No module named 'absent'").clears(id+"test_refund", false)
}

const rustLibrary = `/// ` + "```" + `
/// assert_eq!(shop::refund(), 5);
/// ` + "```" + `
pub fn refund() -> i32 { 4 }
#[test] fn refunds() { println!("error: only noise"); assert_eq!(refund(), 5); }
#[test] fn taxes() {}
#[test] #[should_panic] fn refuses() {}
`

func TestCargo(t *testing.T) {
	p := newProject(t, files{"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/lib.rs": rustLibrary, "tests/it.rs": "#[test] fn refunds() { panic!(\"no stock\") }\n"}, "cargo")
	for _, line := range []string{"cargo test --no-fail-fast", "RUST_BACKTRACE=1 cargo test -q --no-fail-fast"} {
		p.run(line).attributed(true).names(
			Failure{"cargo --lib: refunds", "src/lib.rs", 5, "left: "},
			Failure{"cargo --lib: refuses", "", 0, "did not panic"},
			Failure{"cargo --test it: refunds", "tests/it.rs", 1, "no stock"},
			Failure{"cargo --doc: src/lib.rs - refund", "src/lib.rs", 1, "left: "},
		).clears("cargo --test other: adds", true)
	}
	p.run("cargo test").attributed(false).clears("cargo --lib: taxes", true).clears("cargo --test it: refunds", false)
	p.write(files{"tests/it.rs": "#[test] fn refunds() { std::process::abort() }\n"})
	p.run("cargo test --no-fail-fast").attributed(false).clears("cargo --test it: refunds", false).shows("SIGABRT")
	p.write(files{"src/lib.rs": "\npub fn refund() -> i32 { missing }\n"})
	p.run("cargo test").breaks("src/lib.rs", 2, "cannot find value `missing`").clears("cargo --lib: refunds", false)
}

const jsTests = `const assert = require('node:assert')
describe('cart', () => {
  it('adds #1', () => {
    console.log('Error: only noise')
    assert.strictEqual(4, 5, 'sum is off')
  })
  it('taxes', () => {})
})
it('twin', () => { throw new Error('first') })
it('twin', () => { throw new Error('second') })
`

func TestJavaScript(t *testing.T) {
	const imports = "const { describe, it } = require('node:test'); it('later', { todo: true }, () => { throw 1 }); "
	for name, c := range map[string]struct{ scope, program, line, imports string }{
		"TAP":    {"node", "node", "node --test --test-reporter=tap", imports},
		"spec":   {"node", "node", "node --test --test-reporter=spec", imports},
		"jest":   {"jest", "jest", "jest", ""},
		"vitest": {"vitest", "vitest", "vitest --globals", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"package.json": `{"scripts": {"test": "` + c.line + `"}}`, "a.test.js": c.imports + jsTests}, "npm", c.program)
			id := c.scope + ": a.test.js > "
			p.run("npm test").attributed(true).names(
				Failure{id + "cart > adds #1", "a.test.js", 5, "sum is off"},
				Failure{id + "twin", "a.test.js", 9, "first"},
				Failure{id + "twin #2", "a.test.js", 10, "second"},
			).clears(id+"cart > taxes", true)

			p.write(files{"b.test.js": "require('absent-module')\n"})
			p.run(c.line).attributed(false).shows("absent-module").shows("b.test.js").clears(c.scope+": b.test.js > old", false)
		})
	}
}

func TestVitestErrorOutsideTests(t *testing.T) {
	p := newProject(t, files{"a.test.js": "it('a', () => { throw new Error('known') })\nit('b', () => { Promise.reject(new Error('stray')) })\n"}, "vitest")
	p.run("vitest --globals").breaks("a.test.js", 2, "stray")
}

func TestTape(t *testing.T) {
	p := newProject(t, files{"a.js": "test('cart', t => {\n  t.equal(4, 5, 'adds'); t.end()\n})\n",
		"setup.js": "globalThis.test = require(require('fs').realpathSync(process.argv[1]) + '/../..')\n"}, "tape")
	p.run("tape -r ./setup.js a.js").attributed(false).names(Failure{"tap: adds", "a.js", 2, "expected: 5\nactual:   4"})
}

func TestCompilers(t *testing.T) {
	for _, c := range []struct{ program, flags, file, source string }{
		{"gcc", "-fsyntax-only", "a b.c", "int main() {\n  return missing;\n}\n"},
		{"javac", "", "A.java", "class A {\n  int a = missing;\n}\n"},
		{"mcs", "", "a.cs", "class A {\n  int a = missing;\n}\n"},
		{"tsc", "--noEmit --lib es5", "a.ts", "\nlet a = missing\n"},
		{"tsc", "--noEmit --lib es5 --pretty", "a.ts", "\nlet a = missing\n"},
	} {
		t.Run(c.program, func(t *testing.T) {
			p := newProject(t, files{c.file: c.source}, c.program)
			p.run(c.program+" "+c.flags+" '"+c.file+"'; seq 500; exit 1").breaks(c.file, 2, "missing")
		})
	}
}

func TestGoDataRace(t *testing.T) {
	p := newProject(t, files{"go.mod": "module shop\n", "shop_test.go": `package shop
import "testing"
func TestStock(t *testing.T) {
	stock, done := map[int]int{}, make(chan bool)
	go func() { _ = stock[1]; done <- true }()
	stock[1]++
	<-done
}
`}, "go", "gcc")
	p.run("go test -race").attributed(false).shows("TestStock").shows("in shop_test.go:5").shows("in shop_test.go:6")
}

func TestAGoTestBinaryRunByItself(t *testing.T) {
	p := newProject(t, files{"go.mod": "module shop\n", "shop_test.go": goTests}, "go")
	p.run("go test -c && ./shop.test").attributed(true).shows("FAIL go: TestTool")
}

func TestOutputRelayedByAMonorepoTool(t *testing.T) {
	const test = "require('node:test')('adds', () => { throw new Error('want 5') })\n"
	const manifest = `{"scripts": {"test": "node --test"}}`
	p := newProject(t, files{"pnpm-workspace.yaml": "packages: [a, b]\n",
		"a/package.json": manifest, "a/x.test.js": test, "b/package.json": manifest, "b/y.test.js": "\n" + test}, "pnpm", "node")
	a, b := Failure{"a node: a/x.test.js > adds", "a/x.test.js", 1, "want 5"}, Failure{"b node: b/y.test.js > adds", "b/y.test.js", 2, "want 5"}
	p.run("pnpm -r --no-bail test").attributed(false).names(a, b)
	p.run("cd a && node --test | sed 's/^/a:test: /'; exit 1").attributed(false).names(a) // as Turborepo does
}
