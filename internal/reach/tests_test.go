package reach

import (
	"strings"
	"testing"
)

func TestOnlyTheReachedTestsOfAFileAreNamed(t *testing.T) {
	const (
		head    = "import pytest\nfrom shop import fee, tax\ndef test_fee():\n    fee.rate()\n"
		usesTax = "def test_tax():\n    tax.rate()\n"
		whole   = ""
	)
	for name, c := range map[string]struct {
		source, want string
		with         files
	}{
		"a function":        {source: usesTax, want: "test_tax"},
		"a class":           {source: "class TestTax:\n    def test_it(self):\n        tax.rate()\n", want: "TestTax"},
		"through a helper":  {source: "def help():\n    tax.rate()\ndef test_a():\n    help()\n", want: "test_a"},
		"its parameters":    {source: "@pytest.mark.parametrize('f', [tax.rate])\ndef test_a(f):\n    f()\n", want: "test_a"},
		"with a process":    {source: usesTax + "def test_run():\n    import subprocess\n    subprocess.run(x)\n", want: "test_tax test_run"},
		"beside load_tests": {source: usesTax + "from doctest import DocTestSuite\ndef load_tests(*_):\n    return DocTestSuite(x)\n", want: "test_tax"},
		"on loading":        {source: usesTax + "RATE = tax.rate()\n", want: whole},
		"a fixture":         {source: usesTax + "@pytest.fixture\ndef rate():\n    return tax.rate()\n", want: whole},
		"setup_function":    {source: usesTax + "def setup_function():\n    tax.rate()\n", want: whole},
		"a shared fixture":  {source: usesTax + "@pytest.fixture(scope='module')\ndef cart():\n    return []\n", want: whole},
		"a shared list":     {source: usesTax + "SEEN = []\ndef test_a():\n    SEEN.append(1)\n", want: whole},
		"a stated order":    {source: usesTax + "@pytest.mark.order(1)\ndef test_a():\n    pass\n", want: whole},
		"inherited tests":   {source: usesTax + "class Base:\n    def test_it(self):\n        tax.rate()\nclass TestA(Base):\n    pass\n", want: whole},
		"other names":       {source: usesTax, with: files{"pytest.ini": "[pytest]\npython_functions = check_*\n"}, want: whole},
	} {
		t.Run(name, func(t *testing.T) {
			s := pytestShop().plus(c.with).plus(files{"tests/test_x.py": head + c.source})
			answer := s.answer(t, example{units: "tests/test_x.py", edit: taxEdit()})
			if !strings.Contains(strings.Join(answer.Units, " "), "test_x.py") {
				t.Fatalf("reached only %v", answer.Units)
			}
			if got := strings.Join(answer.Only["tests/test_x.py"], " "); got != c.want {
				t.Errorf("named %q, want %q", got, c.want)
			}
		})
	}
}
