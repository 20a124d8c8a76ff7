package detect

import "strings"

func pytestProject(f folder) *project {
	if !configuresPytest(f) {
		return nil
	}
	return &project{kind: Pytest, argv: append(pytestLauncher(f), "-q")}
}

func configuresPytest(f folder) bool {
	for _, name := range [...]string{"pyproject.toml", "tox.ini", "setup.cfg"} {
		if _, found := pytestSettings(name, f.text(name)); found {
			return true
		}
	}
	// A conftest.py away from the packaging files marks a folder of tests, not a project.
	return f.has("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml") ||
		f.has("conftest.py") && f.has("pyproject.toml", "setup.py", "setup.cfg")
}

// pytestSettings returns the part of a file that pytest reads.
func pytestSettings(name, text string) (settings string, found bool) {
	switch name {
	case "pyproject.toml":
		if settings, found = section(text, "tool.pytest.ini_options"); found {
			return settings, true
		}
		return section(text, "tool.pytest")
	case "setup.cfg":
		return section(text, "tool:pytest")
	}
	return section(text, "pytest")
}

// pytestLauncher prefers the project's own environment: another's pytest would miss its dependencies.
func pytestLauncher(f folder) []string {
	inVenv := func(program string) (string, bool) {
		rel := bySystem("/bin/"+program, "/Scripts/"+program+".exe")
		if path, found := f.program(".venv" + rel); found {
			return path, true
		}
		return f.program("venv" + rel)
	}
	if pytest, found := inVenv("pytest"); found {
		return []string{pytest}
	}
	for at := range f.upward() {
		switch {
		case at.has("uv.lock"):
			return []string{"uv", "run", "--no-sync", "pytest"}
		case at.has("poetry.lock"), strings.Contains("\n"+at.text("pyproject.toml"), "\n[tool.poetry]"):
			return []string{"poetry", "run", "pytest"}
		}
	}
	if python, found := inVenv("python"); found {
		return []string{python, "-m", "pytest"}
	}
	return []string{"pytest"}
}
