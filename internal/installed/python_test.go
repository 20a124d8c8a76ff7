package installed

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pawl/internal/testkit"
)

const (
	installHere = " -m pip install -q --no-index --no-build-isolation -e ."
	printRate   = " -c 'import shop; shop.main()'"
	shopModule  = "def main():\n    print('" + oldRate + "')\n"
)

// makeVirtualenv returns a command that makes one on a Python that has the modules.
// Nothing can be fetched, so a build backend must come from there.
func makeVirtualenv(folder, modules string) string {
	return "for python in python3 /usr/bin/python3; do $python -c 'import " + modules + "' && " +
		"exec $python -m venv --without-pip --system-site-packages " + folder + "; done"
}

// pythonProject returns a package in the src layout, which only an install makes importable.
func pythonProject(backend, options string) map[string]string {
	return map[string]string{
		"src/shop/__init__.py": shopModule,
		"pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = '" + backend + "'\n" +
			"[project]\nname = 'shop'\nversion = '1'\ndescription = ''\n" +
			"scripts = {shop = 'shop:main'}\n" + options,
	}
}

const poetryOne = "[tool.poetry]\nname = 'shop'\nversion = '1'\ndescription = ''\nauthors = []\n" +
	"scripts = {shop = 'shop:main'}\n"

const setuptoolsFinder = "[tool.setuptools.package-dir]\nshop = 'src/shop'\nother = 'src/shop'\n"

func TestEditableInstallsLeadIntoTheCopy(t *testing.T) {
	for name, how := range map[string]struct{ backend, options string }{
		"setuptools":        {"setuptools.build_meta", ""},
		"setuptools finder": {"setuptools.build_meta", setuptoolsFinder},
		"hatch":             {"hatchling.build", ""},
		"hatch finder":      {"hatchling.build", "[tool.hatch.build]\ndev-mode-exact = true\n"},
		"flit":              {"flit_core.buildapi", ""},
		"poetry":            {"poetry.core.masonry.api", poetryOne},
		"pdm":               {"pdm.backend", ""},
	} {
		t.Run(name, func(t *testing.T) {
			modules := how.backend + ", wheel, pip"
			if how.backend == "hatchling.build" {
				modules += ", editables"
			}
			c := newCheckout(t, pythonProject(how.backend, how.options),
				makeVirtualenv(".venv", modules))
			if name == "hatch finder" { // its path file imports a package that must lie beside it
				c.run(`cp -r "$(.venv/bin/python -c 'import editables as e; print(*e.__path__)')" ` +
					".venv/lib/*/site-packages")
			}
			c.run(".venv/bin/python" + installHere + " --no-deps")
			// With no variables, only the cloned virtualenv can lead to the copy.
			c.proveOld("src/shop/__init__.py", "env -i .venv/bin/shop && .venv/bin/python"+printRate)
		})
	}
}

func TestAPathFileOrEggLinkNeedsNoInstallerToBeRedirected(t *testing.T) {
	c := newCheckout(t, map[string]string{"src/shop.py": shopModule}, makeVirtualenv(".venv", "os"))
	site := sitesOf(c.Path(".venv"))[0]
	testkit.Write(t, filepath.Join(site, "shop.egg-link"), c.Path("src")+"\n.")
	testkit.Write(t, filepath.Join(site, "easy-install.pth"), c.Path("src")+"\n")
	c.proveOld("src/shop.py", ".venv/bin/python -I"+printRate)
}

func TestUvDoesNotSyncInTheCopy(t *testing.T) {
	files := pythonProject("uv_build", "")
	files["pyproject.toml"] = strings.Replace(files["pyproject.toml"], "[]", "['uv_build']", 1)
	c := newCheckout(t, files, "uv --version")
	c.run("uv sync --offline")
	c.proveOld("src/shop/__init__.py", "uv run --offline shop")
}

func TestAVirtualenvOutsideTheProject(t *testing.T) {
	for name, command := range map[string]string{
		"on the PATH":               "PYTHONPATH=tests shop",
		"named only by the command": `"$HOME/venv/bin/shop"`,
	} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t, pythonProject("setuptools.build_meta", setuptoolsFinder),
				makeVirtualenv("../venv", "setuptools, wheel, pip"))
			c.run("../venv/bin/python" + installHere)
			if name != "named only by the command" {
				t.Setenv("PATH", c.Path("../venv/bin")+":"+os.Getenv("PATH"))
			}
			c.proveOld("src/shop/__init__.py", command)
		})
	}
}

// userSite returns the folder of the user's own packages, for the Python on the PATH.
func (c *checkout) userSite() string {
	return strings.TrimSpace(c.run("python3 -m site --user-site"))
}

func TestAGlobalEditableInstallSurvivesARecipesOwnPythonPath(t *testing.T) {
	c := newCheckout(t, map[string]string{"src/shop.py": shopModule}, "python3 -m site --user-site")
	testkit.Write(t, filepath.Join(c.userSite(), "easy-install.pth"), c.Path("src")+"\n")
	c.proveOld("src/shop.py", "PYTHONPATH=tests python3"+printRate)
}

func TestAnImportFromTheWorkTreeEndsTheRun(t *testing.T) {
	c := newCheckout(t, map[string]string{"src/shop.py": shopModule}, "python3 --version")
	c.begin()
	c.raiseRate("src/shop.py")
	env, err := c.link()
	testkit.Must(t, err)
	output, ok := c.try(c.copy, `python3 -c 'import os, sys
sys.path.append(os.path.expanduser("~/shop/src"))
import shop; shop.main()'`, env)
	if ok || strings.Contains(output, newRate) || Escaped(c.copy) == nil {
		t.Errorf("the run went on, or left no trace: %s", output)
	}
}

func TestPoetrysOwnVirtualenvIsFound(t *testing.T) {
	c := newCheckout(t, pythonProject("poetry.core.masonry.api", ""), "poetry --version")
	c.run("poetry install")
	c.proveOld("src/shop/__init__.py", "poetry run shop")
}
