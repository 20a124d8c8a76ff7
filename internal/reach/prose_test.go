package reach

import "testing"

func TestProseReachesOnlyWhatMayReadIt(t *testing.T) {
	page := files{"docs/guide/rates.md": "new"}
	test := func(source, want string) example {
		return example{with: files{"tests/test_x.py": source}, units: "tests/test_x.py", edit: page, want: want}
	}
	const reader = "tests/test_x.py"
	pytestShop().check(t, map[string]example{
		"a README":              {edit: files{"README.md": "new"}, want: "none"},
		"its translation":       {edit: files{"shop/README.pt-BR.md": "new"}, want: "none"},
		"one of two licences":   {edit: files{"LICENSE-APACHE": "new", "COPYING.LESSER": "new", "shop/OWNERS": "new"}, want: "none"},
		"a list of licences":    {edit: files{"shop/licenses.csv": "new"}, want: "all"},
		"a template for one":    {edit: files{"shop/readme_template.md": "new"}, want: "all"},
		"a release note":        {edit: files{"releasenotes/notes/rates.yaml": "fixes: []"}, want: "none"},
		"CI":                    {edit: files{".github/workflows/ci.yml": "on: push"}, want: "none"},
		"the manual's settings": {edit: files{"docs/conf.py": "project = 'shop'"}, want: "none"},
		"an agent's rules":      {edit: files{".agents/rules/style.md": "new"}, want: "none"},
		"a web site's page":     {edit: files{"site/content/guide.mdx": "new"}, want: "none"},
		"its data":              {edit: files{"site/rates.json": "{}"}, want: "all"},
		"a logo":                {edit: files{"artwork/logo.svg": "<svg/>"}, want: "none"},
		"a fixture":             {edit: files{"tests/data/README.md": "new"}, want: "all"},
		"by its name":           test("open('docs/guide/rates.md')", reader),
		"by its folder":         test("check(ROOT / 'docs')", reader),
		"by its extension":      test("open(f'{name}.md')", reader),
		"by a pattern":          test("ROOT.glob('**/*')", reader),
		"by a walk":             test("os.walk(Path(__file__).parents[1])", reader),
		"by a process":          test("import subprocess\nsubprocess.run(['make', 'lint'])", reader),
		"another file":          test("open(os.path.join(tmp, 'out.txt')).read().split('.')", "none"),
		"another folder":        test("os.listdir(tmp)", "none"),
		"an address":            test("URL = 'https://example.com/docs/guide/rates.md'", "none"),
		"by the library": {
			with: files{"shop/tax.py": "def rate():\n    return open('docs/guide/rates.md').read()\n"},
			edit: page, want: "tests/test_tax.py",
		},
		"by a list in a fixture": {
			with:  files{"tests/pages.json": `["docs/guide/rates.md"]`, "tests/test_x.py": "open(page).read()"},
			units: reader, edit: page, want: reader,
		},
		"through a link":        {with: files{"tests/pages": "-> ../docs"}, edit: page, want: "all"},
		"as a doctest":          {with: files{"docs/guide/rates.md": ">>> 1"}, units: "docs/guide/rates.md", edit: page, want: "docs/guide/rates.md"},
		"beside other doctests": {with: files{"docs/a.md": ">>> 1"}, units: "docs/a.md", edit: page, want: "all"},
		"as a first doctest": {
			with: files{"pytest.ini": "[pytest]\naddopts = --doctest-glob=*.md\n"}, edit: page, want: "all",
		},
	})
}

func TestAScriptThatTheCommandRunsMayLoadItsNeighbours(t *testing.T) {
	helper := files{"scripts/helper.py": "x = 1\n"}
	s := pytestShop()
	s.check(t, map[string]example{"not run": {edit: helper, want: "none"}})
	s.command = "python scripts/prepare.py && pytest"
	s.check(t, map[string]example{"run": {edit: helper, want: "all"}})
}

func TestAFolderOfTestedCodeIsNoManualOrExample(t *testing.T) {
	in := func(folder, edited, want string) example {
		return example{
			with: files{
				folder + "/__init__.py": "def page():\n    return render('home.html')\n",
				"tests/test_x.py":       "from " + folder + " import page\ndef test():\n    page()\n",
			},
			units: "tests/test_x.py", edit: files{folder + "/" + edited: "x = 1\n"}, want: want,
		}
	}
	pytestShop().check(t, map[string]example{
		"a template":            in("website", "templates/base.html", "all"),
		"an example's template": in("demo", "templates/base.html", "all"),
		"data":                  in("website", "rates.yaml", "all"),
		"its README":            in("website", "README.md", "none"),
		"a Django app": {
			with: files{"manage.py": "import django\n"}, edit: files{"website/views.py": "x = 1\n"}, want: "all",
		},
	})
}

func TestProseIsFoundAfterAHoleInAString(t *testing.T) {
	reads := func(name string) example {
		return example{
			with:  files{"tests/test_x.py": "load(f'" + name + "')"},
			units: "tests/test_x.py", edit: files{"docs/api.json": "{}"}, want: "tests/test_x.py",
		}
	}
	pytestShop().check(t, map[string]example{
		"its name": reads("{MANUAL}/api.json"), "its folder": reads("{ROOT}/docs/{name}.json"),
	})
}

func TestAPageThatOthersReferToReachesTheReadersOfThose(t *testing.T) {
	pytestShop().check(t, map[string]example{"through two references": {
		with: files{
			"tests/test_x.py":        "import shop.fee\nload(BASE, 'openapi.json')",
			"docs/openapi.json":      `{"$ref": "./schemas/user.json"}`,
			"docs/schemas/user.json": `{"$ref": "parts/name.json"}`,
		},
		units: "tests/test_x.py", edit: files{"docs/schemas/parts/name.json": "{}"}, want: "tests/test_x.py",
	}})
}
