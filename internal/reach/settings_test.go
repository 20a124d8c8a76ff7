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

func TestANewVersionReachesOnlyWhatMayReadIt(t *testing.T) {
	version := files{"package.json": `{"name": "shop", "version": "2.0.0", "main": "dist/index.js"}`}
	vitestShop().check(t, map[string]example{
		"not read":       {edit: version, want: "none"},
		"imported":       {with: files{"src/fee.ts": "export { version as fee } from '../package.json'"}, edit: version, want: "test/fee.test.ts"},
		"with a setting": {edit: files{"package.json": `{"name": "shop", "version": "2", "type": "module"}`}, want: "all"},
	})
	release := files{"pyproject.toml": "[project]\nreadme = \"README.md\"\nversion = \"2\"\n"}
	pytestShop().check(t, map[string]example{
		"from the metadata": {
			with: files{"shop/fee.py": "from importlib.metadata import version\nrate = version('shop')\n"},
			edit: release, want: "tests/test_fee.py",
		},
	})
}
