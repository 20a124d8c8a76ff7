package installed

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"pawl/internal/fspath"
)

// This file finds where Python's packages lie, without starting Python, and their marks.

func pythonPrograms() []string { return []string{"python", "python3", "pytest"} }

func isVirtualenv(folder string) bool { return has(folder, "pyvenv.cfg") }

// sitesOf returns the folders of packages below a virtualenv or another prefix.
func sitesOf(prefix string) []string {
	if runtime.GOOS == "windows" {
		return matches(prefix, "Lib/site-packages")
	}
	return matches(prefix, "lib/p*/*-packages")
}

// sitesOfProgram returns the folders of packages that a Python, or a script that was
// installed for one, may use. Asking the program would take too long for a mark.
func sitesOfProgram(program string) []string {
	prefix := filepath.Dir(filepath.Dir(program))
	if isVirtualenv(prefix) {
		return sitesOf(prefix)
	}
	resolved := filepath.Dir(fspath.Resolve(program))
	prefixes := []string{prefix, resolved, filepath.Dir(resolved), inHome(".local")}
	if prefix == "/usr" || prefix == "/" {
		prefixes = append(prefixes, "/usr/local")
	}
	if filepath.Base(filepath.Dir(program)) == "shims" {
		prefixes = append(prefixes, matches(prefix, "versions/*")...)
		prefixes = append(prefixes, matches(prefix, "installs/python/*")...)
	}
	var sites []string
	for _, prefix := range slices.Compact(slices.Sorted(slices.Values(prefixes))) {
		sites = append(sites, sitesOf(prefix)...)
	}
	return sites
}

// managedVirtualenvs returns the virtualenvs that Poetry or Pipenv keeps for the project
// in a folder, in their own folders.
func managedVirtualenvs(project string) []string {
	cache, _ := os.UserCacheDir()
	poetry := cmp.Or(os.Getenv("POETRY_CACHE_DIR"), filepath.Join(cache, "pypoetry"))
	poetry = cmp.Or(os.Getenv("POETRY_VIRTUALENVS_PATH"), filepath.Join(poetry, "virtualenvs"))
	sum := sha256.Sum256([]byte(project))
	found := matches(poetry, "*-"+base64.URLEncoding.EncodeToString(sum[:6])+"-py*")

	pipenv := cmp.Or(os.Getenv("WORKON_HOME"), inHome(".local/share/virtualenvs"))
	for _, file := range matches(pipenv, "*/.project") {
		if owner, _ := readText(file); strings.TrimSpace(owner) == project {
			found = append(found, filepath.Dir(file))
		}
	}
	return found
}

// addVirtualenv reports whether folder is a virtualenv, and if so adds its marks.
func (m *marks) addVirtualenv(folder string) bool {
	if !isVirtualenv(folder) {
		return false
	}
	m.add(folder, "pyvenv.cfg")
	for _, site := range sitesOf(folder) {
		m.addSite(site)
	}
	return true
}

// addSite adds the record that an installer writes for each package.
func (m *marks) addSite(site string) {
	if slices.Contains(m.sites, site) {
		return
	}
	m.sites = append(m.sites, site)
	entries, _ := os.ReadDir(site)
	for _, entry := range entries {
		switch filepath.Ext(entry.Name()) {
		case ".dist-info", ".egg-info", ".egg-link", ".pth":
			m.add(site, entry.Name())
		}
	}
}

// lastChangeWasBytecode reports whether a folder's time is only that of Python making
// __pycache__ in it, which it does just before it writes the first file there.
func lastChangeWasBytecode(site string) bool {
	changed, _ := changeTime(site)
	files := matches(site, "__pycache__/*")
	var first time.Time
	for _, file := range files {
		info, err := os.Stat(file)
		if err == nil && (first.IsZero() || info.ModTime().Before(first)) {
			first = info.ModTime()
		}
	}
	return !first.Before(changed) && first.Sub(changed) < time.Second
}
