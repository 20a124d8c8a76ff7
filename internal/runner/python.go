package runner

import (
	"crypto/sha256"
	"encoding/base64"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/scan"
	"pawl/internal/testreport"
)

// This file holds what Python's tools share: the language, and the environment to run in.

const python = "Python"

func pythonSyntax() *language {
	return &language{
		name: python, extensions: ".py .pyi",
		manifests: "pyproject.toml setup.cfg tox.ini pytest.ini uv.lock poetry.lock requirements.txt",
		programs:  "python tox nox hatch trial",
		comment:   "#", quotes: `"'`,
		skips: []string{
			"mark.skip", "mark.xfail", "pytest.skip(", "pytest.xfail(", "importorskip(", "unittest.skip",
			"^@skip",
			"expectedFailure", "skipTest(", "SkipTest", "__test__ = False",
		},
		tests: []string{"def test"},
		snapshots: func(file string) []string { // syrupy's
			dir, name := path.Split(file)
			return []string{dir + "__snapshots__/" + strings.TrimSuffix(name, ".py") + ".ambr"}
		},
	}
}

// pythonLaunchLength counts the words before the module in "python -m pytest".
func pythonLaunchLength(words []word) int {
	if !scan.OneOf(programName(words[0].text), "python py") {
		return 0
	}
	for at := 1; at < len(words); at++ {
		switch text := words[at].text; {
		case text == "-m":
			return at + 1
		case text == "-W" || text == "-X":
			at++
		case !strings.HasPrefix(text, "-") || text == "-c":
			return 0
		}
	}
	return 0
}

// isPythonProject reports whether a folder is the top of a project, and not just a part of one.
func isPythonProject(f folder) bool {
	return f.has("pyproject.toml", "setup.py", "setup.cfg", "Pipfile") || f.holds(".git") ||
		f.has("requirements.txt") && !isTestFolder(filepath.Base(f.dir))
}

// pythonTestFiles returns the test files in the places where projects commonly keep them.
func pythonTestFiles(f folder) []string {
	var files []string
	for _, dir := range []string{"", "{test,tests,testing}/", "{test,tests}/*/", "*/{test,tests}/",
		"src/*/{test,tests}/"} {
		files = append(files, f.glob(dir+"{test_*,*_test}.py")...)
	}
	return slices.DeleteFunc(files, func(file string) bool {
		top, _, nested := strings.Cut(file, "/")
		isOwnProject := nested && !isTestFolder(top) &&
			isPythonProject(openFolder(filepath.Join(f.dir, top)))
		return Foreign(file) || isOwnProject
	})
}

// venvProgram finds a program in the project's virtual environment, here or above.
func venvProgram(f folder, program string) (string, bool) {
	rel := bySystem("/bin/"+program, "/Scripts/"+program+".exe")
	if path, found := f.program(".venv" + rel); found {
		return path, true
	}
	return f.program("venv" + rel)
}

// pythonProgram returns the words that start a tool such as pytest. It prefers the project's own
// environment, as another would miss its dependencies. uv and poetry are used only where they have
// one already: otherwise they would create an empty one.
func pythonProgram(f folder, program string) []string {
	if path, found := venvProgram(f, program); found {
		return []string{path}
	}
	interpreter, hasVenv := venvProgram(f, "python")
	manager, top := pythonManager(f)
	_, err := exec.LookPath(manager)
	switch {
	case err == nil && manager == "uv" &&
		(hasVenv || fspath.Exists(os.Getenv("UV_PROJECT_ENVIRONMENT"))):
		return []string{"uv", "run", "--no-sync", program}
	case err == nil && manager == "poetry" && (hasVenv || poetryHasEnvironment(top)):
		return []string{"poetry", "run", program}
	case hasVenv:
		return []string{interpreter, "-m", program}
	}
	return []string{program}
}

// pythonManager returns "uv" or "poetry" if the project uses one, with the folder that it manages.
func pythonManager(f folder) (name string, top folder) {
	for at := range f.upward() {
		switch {
		case at.has("uv.lock"):
			return "uv", at
		case at.has("poetry.lock"), strings.Contains("\n"+at.text("pyproject.toml"), "\n[tool.poetry]"):
			return "poetry", at
		}
	}
	return "", f
}

// poetryHasEnvironment looks where poetry keeps environments, which it names by a hash of the
// project's folder. If its settings may put them elsewhere, one is taken to exist.
func poetryHasEnvironment(top folder) bool {
	settings, _ := os.UserConfigDir()
	moved := os.Getenv("VIRTUAL_ENV") + os.Getenv("POETRY_VIRTUALENVS_PATH") +
		os.Getenv("POETRY_CACHE_DIR") +
		os.Getenv("POETRY_VIRTUALENVS_CREATE")
	written := top.read("poetry.toml") + top.read(filepath.Join(settings, "pypoetry", "config.toml"))
	if moved != "" || scan.Contains(written, "path", "cache-dir", "create") {
		return true
	}
	dir := fspath.Resolve(top.dir)
	sum := sha256.Sum256([]byte(bySystem(dir, strings.ToLower(dir))))
	cache, _ := os.UserCacheDir()
	environments := folder{
		dir: filepath.Join(cache, "pypoetry", bySystem("", "Cache"), "virtualenvs"),
	}
	return len(environments.glob("*-"+base64.URLEncoding.EncodeToString(sum[:])[:8]+"-py*")) > 0
}

// installPython is a [tool.install]. It holds for a project with no environment of its own, whose
// run lacked the tool, or a module that the project declares.
func installPython(f folder, r testreport.Report, programMissing bool) string {
	manager, top := pythonManager(f)
	_, hasVenv := venvProgram(f, "python")
	if hasVenv || os.Getenv("VIRTUAL_ENV") != "" || manager == "poetry" && poetryHasEnvironment(top) {
		return ""
	}
	lockFile := strings.ToLower(top.text("uv.lock", "poetry.lock"))
	requirements := strings.ToLower(f.text("requirements.txt"))
	lacked := programMissing
	for _, module := range mentions(r, "No module named ") {
		module = strings.ToLower(strings.Trim(module, `'"`))
		name := strings.ReplaceAll(module, "_", "-")
		lacked = lacked || strings.Contains(lockFile, "\nname = \""+name+`"`) ||
			slices.Contains(strings.FieldsFunc(requirements, isRequirementBreak), name)
	}
	switch {
	case !lacked:
	case manager == "uv":
		return "uv sync"
	case manager == "poetry":
		return "poetry install"
	case requirements != "":
		return bySystem("python3 -m venv .venv && .venv/bin/pip",
			`py -m venv .venv && .venv\Scripts\pip`) +
			" install -r requirements.txt"
	}
	return ""
}

func isRequirementBreak(r rune) bool { return strings.ContainsRune(" \n=<>~![;", r) }
