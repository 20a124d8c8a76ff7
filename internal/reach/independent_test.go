package reach

import (
	"slices"
	"testing"
)

func TestWhichFilesMayRunBesideOthers(t *testing.T) {
	const head = "import pytest\nfrom shop import tax\n"
	test := func(parameters, line string) string {
		return "def test_it(" + parameters + "):\n    tax.rate()\n    " + line + "\n"
	}
	plain := test("", "pass")
	for name, c := range map[string]struct {
		source     string
		with, edit files
		want       bool
	}{
		"plain tests":               {source: plain, want: true},
		"a temporary file":          {source: test("tmp_path", "(tmp_path / 'a').write_text('')"), want: true},
		"a file that is read":       {source: test("", "open('rates.txt').read()"), want: true},
		"a change to data":          {source: plain, edit: files{"rates.json": "{}"}, want: true},
		"new dependencies":          {source: plain, edit: files{"pyproject.toml": "[project]\ndependencies = ['a']\n"}, want: true},
		"new settings":              {source: plain, edit: files{"pyproject.toml": "[tool.pytest]\nstrict = true\n"}},
		"a hook that chooses files": {source: plain, with: files{"conftest.py": "def pytest_ignore_collect(): return False\n"}},
		"a file that is put back": {
			source: "import shutil\n@pytest.fixture\ndef aside(tmp_path):\n    shutil.move(RC, tmp_path)\n    yield\n" + plain,
		},
		"a written file":       {source: test("", "open('rates.txt', 'w')")},
		"a removed folder":     {source: "from shutil import rmtree\n" + test("", "rmtree('out')")},
		"a process":            {source: "import subprocess\n" + test("", "subprocess.run('redis-server')")},
		"a port":               {source: "import socket\n" + test("", "socket.create_server(('', 8000))")},
		"a plug-in's database": {source: test("postgresql", "pass")},
		"the code's database": {source: "from shop import store\n" + test("", "store.load()"), with: files{
			"shop/store.py": "import sqlite3\ndef load():\n    return sqlite3.connect('shop.db')\n",
		}},
		"a fixture of every test": {source: plain, with: files{
			"conftest.py": "import os, pytest\n@pytest.fixture(autouse=True)\ndef tidy():\n    os.remove('a')\n",
		}},
		"pytest's own processes": {source: plain, with: files{"pytest.ini": "[pytest]\naddopts = -n auto\n"}},
		"one report":             {source: plain, with: files{"pytest.ini": "[pytest]\naddopts = --junitxml=a.xml\n"}},
		"a change to the set-up": {source: plain, edit: files{"conftest.py": ""}},
		"a change that leaves something behind": {source: plain, edit: files{
			"shop/tax.py": "import os\ndef rate():\n    os.environ['TZ'] = 'UTC'\n",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.edit == nil {
				c.edit = taxEdit()
			}
			s := pytestShop().plus(c.with).plus(files{"tests/test_x.py": head + c.source})
			answer := s.answer(t, example{units: "tests/test_x.py", edit: c.edit})
			if !slices.Contains(answer.Units, "tests/test_x.py") {
				t.Fatalf("reached only %v", answer.Units)
			}
			if got := slices.Contains(answer.Independent, "tests/test_x.py"); got != c.want {
				t.Errorf("independent: %t, want %t", got, c.want)
			}
		})
	}
}
