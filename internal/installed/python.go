package installed

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/proc"
)

// siteCustomize is the module that redirects any Python that a run starts.
//
//go:embed sitecustomize.py
var siteCustomize []byte

// escapeFile, in the private folder, is where siteCustomize names a file of the work tree
// that the run tried to open.
const escapeFile = "escaped"

// Escaped returns an error if the run in a copy that [Link] prepared was seen to reach
// the work tree after all. Its results then say nothing of the copy's content.
func Escaped(copyDir string) error {
	file, err := os.ReadFile(filepath.Join(copyDir, privateFolder, escapeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("the run opened %s in the work tree", file))
}

// isPointer reports whether a file in site-packages is one by which an editable install
// names its sources: a path file, an egg link, or the finder module that a path file loads.
func isPointer(name string) bool {
	switch path.Ext(name) {
	case ".pth", ".egg-link":
		return true
	case ".py":
		return name[0] == '_'
	}
	return false
}

func pointersIn(site string) []string {
	return slices.DeleteFunc(matches(site, "*.*"), func(file string) bool {
		return !isPointer(filepath.Base(file))
	})
}

// checkEditables makes sure that a site's editable installs can be redirected, and that
// those of other projects are unchanged. It reports whether any leads into the work tree.
func (l *linker) checkEditables(site string) (leadsToRoot bool, err error) {
	// A path is a whole line of a path file, or a quoted string in a finder.
	absolutePath := regexp.MustCompile(`(?m)^((?:/|\w:\\).*?)\r?$|'((?:/|\w:\\)[^'\n]+)'`)
	for _, file := range pointersIn(site) {
		name := filepath.Base(file)
		if l.mentionsRoot(file) {
			leadsToRoot = true
			// meson-python and scikit-build-core build into the work tree on import.
			if strings.HasSuffix(strings.Replace(name, "_loader.py", ".py", 1), "_editable.py") {
				return false, fmt.Errorf("the compiled install %s %w", name, ErrUnsupported)
			}
		}
		if filepath.Ext(name) == ".py" && !strings.Contains(name, "editable") {
			continue
		}
		content, _ := readText(file)
		for _, match := range absolutePath.FindAllStringSubmatch(content, -1) {
			source := filepath.Clean(match[1] + match[2])
			if strings.HasSuffix(source, "-packages") {
				continue // another installation, and not sources
			}
			if _, err := l.counterpart(source); err != nil {
				return false, err
			}
		}
	}
	return leadsToRoot, nil
}

// cloneVirtualenv makes a virtualenv whose scripts and editable installs lead to the copy.
// Unlike siteCustomize, it holds even where a test replaces the environment.
func (l *linker) cloneVirtualenv(from, to string) error {
	var m marks
	m.addVirtualenv(from)
	if err := l.checkMarks(&m); err != nil {
		return err
	}
	for _, site := range m.sites {
		if _, err := l.checkEditables(site); err != nil {
			return err
		}
	}
	if err := l.clone(from, to, virtualenvRule); err != nil {
		return err
	}
	for _, script := range matches(to, "bin/*") {
		if fspath.IsLink(script) {
			continue
		}
		err := editFile(script, func(content string) (string, error) {
			for _, spelling := range spellingsOfVirtualenv(from, content) {
				content = Relocate(spelling, to, content)
			}
			return content, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// spellingsOfVirtualenv returns a virtualenv's real path, and the one by which the first
// line of a script names it. An installer writes that as the user typed it.
func spellingsOfVirtualenv(venv, script string) []string {
	spellings := []string{fspath.Resolve(venv)}
	firstLine, _, _ := strings.Cut(script, "\n")
	typed, _, _ := strings.Cut(strings.TrimPrefix(firstLine, "#!"), "/bin/python")
	if filepath.IsAbs(typed) && fspath.Resolve(typed) == spellings[0] {
		spellings = append(spellings, typed)
	}
	return spellings
}

func virtualenvRule(rel string, _ fs.DirEntry) treatment {
	parent, name := path.Dir(rel), path.Base(rel)
	switch {
	case rel == ".lock": // uv touches it on every run
		return omit
	case parent == ".", parent == "bin", parent == "Scripts", name == "direct_url.json":
		return rewrite
	case strings.HasSuffix(parent, "/site-packages") && isPointer(name):
		return rewrite
	case path.Ext(name) == ".egg-info": // a new hard link would move the mark
		return duplicate
	case strings.HasSuffix(parent, "/site-packages/__pycache__"):
		return omit // it may hold a finder as it was before it was rewritten
	}
	return share
}

// linkPython redirects the Pythons that lie outside the work tree.
func (l *linker) linkPython() error {
	if !l.hasPython {
		return nil
	}
	if err := l.linkOutsideVirtualenv(); err != nil {
		return err
	}
	private := filepath.Join(l.copy, privateFolder)
	hook := filepath.Join(private, "site")
	if err := writeFile(filepath.Join(hook, "sitecustomize.py"), siteCustomize); err != nil {
		return err
	}
	l.env.set("PAWL_WORK_TREE", l.root)
	l.env.prepend("PYTHONPATH", hook)

	// An installer in a recipe would fetch newer packages, or point the user's own
	// environment at the copy.
	for _, name := range []string{"UV_NO_SYNC", "UV_OFFLINE", "PIP_NO_INDEX", "PIP_DRY_RUN"} {
		l.env.set(name, "1")
	}
	l.env.set("HATCH_DATA_DIR", filepath.Join(private, "hatch"))
	return l.wrapGlobalPythons(hook, filepath.Join(private, "bin"))
}

// linkOutsideVirtualenv clones the virtualenv in use, if it lies outside the work tree.
func (l *linker) linkOutsideVirtualenv() error {
	venv := cmp.Or(l.env.get("UV_PROJECT_ENVIRONMENT"), l.env.get("VIRTUAL_ENV"))
	if python := l.env.find("python"); venv == "" && python != "" {
		venv = filepath.Dir(filepath.Dir(python))
	}
	if !isVirtualenv(venv) && !has(l.dir, ".venv") {
		managed := managedVirtualenvs(l.dir)
		if len(managed) > 1 {
			return fmt.Errorf("a project with several virtualenvs %w", ErrUnsupported)
		}
		if len(managed) == 1 { // Poetry and Pipenv use an active one, wherever the project is
			venv = managed[0]
			l.env.set("VIRTUAL_ENV", venv)
		}
	}
	if !filepath.IsAbs(venv) || !isVirtualenv(venv) || fspath.Holds(l.copy, venv) {
		return nil
	}
	clone := filepath.Join(l.copy, privateFolder, "venv")
	for _, name := range []string{"PATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"} {
		if value := l.env.get(name); value != "" {
			l.env.set(name, Relocate(venv, clone, value))
		}
	}
	return l.cloneVirtualenv(venv, clone)
}

// wrapGlobalPythons keeps siteCustomize in force for a Python that is no virtualenv and
// has the project installed as editable, even where a recipe sets its own PYTHONPATH.
func (l *linker) wrapGlobalPythons(hook, wrappers string) error {
	for _, name := range append(pythonPrograms(), "coverage") {
		program := l.env.find(name)
		if program == "" || fspath.Holds(l.copy, program) {
			continue
		}
		needed := false
		for _, site := range sitesOfProgram(program) {
			leadsToRoot, err := l.checkEditables(site)
			if err != nil {
				return err
			}
			needed = needed || leadsToRoot
		}
		if !needed {
			continue
		}
		script := fmt.Sprintf(
			"#!/bin/sh\nPYTHONPATH=%s${PYTHONPATH:+:$PYTHONPATH} exec %s \"$@\"\n",
			proc.QuotePOSIX(hook), proc.QuotePOSIX(program))
		if err := writeFile(filepath.Join(wrappers, name), []byte(script)); err != nil {
			return err
		}
	}
	if fspath.Exists(wrappers) {
		l.env.prepend("PATH", wrappers)
	}
	return nil
}

func writeFile(path string, content []byte) error {
	return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o755))
}
