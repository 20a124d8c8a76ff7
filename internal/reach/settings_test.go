package reach

import "testing"

func TestACoverageThresholdNeedsEveryTest(t *testing.T) {
	threshold := files{".coveragerc": "[report]\nfail_under = 100\n"}
	s := pytestShop()
	s.check(t, map[string]example{"not measured": {with: threshold, edit: taxEdit(), want: "tests/test_tax.py"}})
	s.command = "pytest --cov=shop"
	s.check(t, map[string]example{
		"measured":     {with: threshold, edit: taxEdit(), want: "all"},
		"no threshold": {edit: taxEdit(), want: "tests/test_tax.py"},
		"prose":        {with: threshold, edit: files{"README.md": "new"}, want: "none"},
	})
	vitestShop().check(t, map[string]example{"in the settings": {
		with: files{"vitest.config.ts": "export default { test: { coverage: { enabled: true, thresholds: { lines: 90 } } } }"},
		edit: rateEdit(), want: "all",
	}})
}
