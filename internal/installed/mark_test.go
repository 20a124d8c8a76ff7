package installed

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"pawl/internal/testkit"
)

const site = ".venv/lib/python3.12/site-packages/"

func TestMarksMoveWithInstallsAndNotWithTestRuns(t *testing.T) {
	for command, moves := range map[string]bool{
		"touch -t 200001010000 web/node_modules/.package-lock.json":            true,
		"rm -r node_modules/old && mkdir node_modules/old":                     true,
		"mkdir " + site + "new-1.dist-info":                                    true,
		"rm -r " + site + "six-1.dist-info":                                    true,
		"rm -r " + site + "six-1.dist-info; mkdir " + site + "six-1.dist-info": true,
		"echo A=2 >.env":                       true,
		"echo A=2 >web/.env.local":             true,
		"echo 22 >.nvmrc":                      true,
		"touch -t 200001010000 ../tools/node":  true,
		"touch vendor/composer/installed.json": true,

		"mkdir node_modules/.cache web/node_modules/.vite":                     false,
		"mkdir " + site + "__pycache__; touch " + site + "__pycache__/six.pyc": false,
		"mkdir .pytest_cache coverage; touch coverage/.env .venv/.lock":        false,
		"echo A=2 >.env.example; echo >>app.py":                                false,
		"touch ../tools/go":                                                    false,
	} {
		t.Run(command, func(t *testing.T) {
			c := newCheckout(t, map[string]string{
				"package.json": "", "app.py": "", ".env": "A=1", ".venv/pyvenv.cfg": "",
				site + "six-1.dist-info/RECORD": "", "node_modules/old/index.js": "",
				"web/node_modules/.package-lock.json": "", "vendor/composer/installed.json": "",
				"../tools/node": "", "../tools/go": "",
			})
			c.run("chmod +x ../tools/*")
			t.Setenv("PATH", c.Path("../tools")+":"+os.Getenv("PATH"))
			mark, start := Mark(c.Root, c.Root), now()
			c.run(command)
			what := ChangedSince(c.Root, c.Root, start)
			if moved := Mark(c.Root, c.Root) != mark; moved != moves || (what != "") != moves {
				t.Errorf("the mark moved: %v, and what changed is %q", moved, what)
			}
		})
	}
}

func TestALocalFileThatIsAPipeIsNotRead(t *testing.T) {
	c := newCheckout(t, nil, "mkfifo .env")
	if first := Mark(c.Root, c.Root); Mark(c.Root, c.Root) != first {
		t.Error("the mark is not steady")
	}
}

func BenchmarkMark(b *testing.B) {
	root := testkit.TempDir(b)
	for _, name := range []string{"package.json", "app.py", ".env", ".venv/pyvenv.cfg"} {
		testkit.Write(b, filepath.Join(root, name), "")
	}
	testkit.Write(b, filepath.Join(root, "node_modules/.package-lock.json"), "")
	for n := range 200 {
		testkit.Write(b, filepath.Join(root, site, fmt.Sprint(n, ".dist-info"), "RECORD"), "")
		testkit.Write(b, filepath.Join(root, fmt.Sprint("folder", n%20), fmt.Sprint(n, ".js")), "")
	}
	for b.Loop() {
		Mark(root, root)
	}
}
