package generated

import "testing"

func TestAboveFindsTheOutermostFolder(t *testing.T) {
	for _, c := range []struct {
		path, folder string
		kind         Kind
	}{
		{"web/node_modules/a/dist/b.js", "web/node_modules", Dependencies},
		{"src/shop.egg-info/PKG-INFO", "src/shop.egg-info", Cache},
		{"target/", "target", Output},
		{"target", "", None},
		{"scripts/build", "", None},
		{"builder/main.go", "", None},
	} {
		folder, kind := Above(c.path)
		if folder != c.folder || kind != c.kind || Holds(c.path) != (c.kind != None) {
			t.Errorf("Above(%q) = %q, %v; want %q, %v", c.path, folder, kind, c.folder, c.kind)
		}
	}
}
