//go:build e2e

package main

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pawl/internal/host"
	"pawl/internal/host/install"
	"pawl/internal/testkit"
)

const version = "1.2.3-test"

// dist holds the tarballs, and tools is the folder where .ci/runners puts other package managers.
var dist, tools string

func TestMain(m *testing.M) {
	cache, _ := os.UserCacheDir() // Without one, only the PATH has tools.
	tools = filepath.Join(cache, "pawl-dev", "runners", "node_modules", ".bin")
	root, err := os.MkdirTemp("", "pawl-npm-")
	if err == nil {
		defer func() { _ = os.RemoveAll(root) }()
		dist = filepath.Join(root, "dist")
		err = buildRelease(root)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

// buildRelease packs a release with a real binary for this machine, and a dummy for each other.
func buildRelease(root string) error {
	files := map[string]string{
		"README.md": "# pawl\n", "dist/metadata.json": `{"version": "` + version + `"}`,
	}
	artifacts := []artifact{{Type: "Archive", Path: "dist/not-for-npm.zip"}}
	for system, name := range map[string]string{"linux": "pawl", "darwin": "pawl", "windows": "pawl.exe"} {
		for _, processor := range []string{"amd64", "arm64"} {
			path := "dist/" + system + "_" + processor + "/" + name
			artifacts = append(artifacts, artifact{"Binary", path, system, processor})
			if system != runtime.GOOS || processor != runtime.GOARCH {
				files[path] = "This is for another machine."
			} else if out, err := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w",
				"-o", filepath.Join(root, path), "pawl/cmd/pawl").CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, out)
			}
		}
	}
	list, err := json.Marshal(artifacts)
	files["dist/artifacts.json"] = string(list)
	for name, content := range files {
		path := filepath.Join(root, name)
		err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	}
	return cmp.Or(err, pack(root))
}

func tarballs(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dist, "*.tgz"))
	testkit.Must(t, err)
	return paths
}

// packageJSON reads the first member of a tarball.
func packageJSON(t *testing.T, tarball string) (fields map[string]json.RawMessage) {
	t.Helper()
	file, err := os.Open(tarball)
	testkit.Must(t, err)
	defer func() { _ = file.Close() }()
	unpacked, err := gzip.NewReader(file)
	testkit.Must(t, err)
	members := tar.NewReader(unpacked)
	_, err = members.Next()
	testkit.Must(t, cmp.Or(err, json.NewDecoder(members).Decode(&fields)))
	return fields
}

// serveRegistry offers the tarballs, and nothing else, as a registry on loopback.
func serveRegistry(t *testing.T) string {
	t.Helper()
	routes := http.NewServeMux()
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	routes.Handle("/-/", http.StripPrefix("/-/", http.FileServer(http.Dir(dist))))
	for _, tarball := range tarballs(t) {
		fields := packageJSON(t, tarball)
		data, err := os.ReadFile(tarball)
		testkit.Must(t, err)
		fields["dist"] = fmt.Appendf(nil, `{"tarball": %q, "shasum": "%x"}`,
			server.URL+"/-/"+filepath.Base(tarball), sha1.Sum(data))
		entry, err := json.Marshal(fields)
		testkit.Must(t, err)
		name := strings.Trim(string(fields["name"]), `"`)
		answer := func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"name": %q, "dist-tags": {"latest": %q}, "versions": {%[2]q: %s}}`,
				name, version, entry)
		}
		routes.HandleFunc("/"+name, answer)
		if escaped := strings.ReplaceAll(name, "/", "%2F"); escaped != name {
			routes.HandleFunc("/"+escaped, answer)
		}
	}
	return server.URL
}

// machine is a user with an empty HOME, a git project, and no pawl on the PATH.
type machine struct {
	*testkit.Repo
	t    *testing.T
	home string
	// shells holds a command line for each shell that hosts use and this machine has.
	shells [][]string
}

func newMachine(t *testing.T, manager string) *machine {
	t.Helper()
	inCI, dotnet := os.Getenv("CI") != "", os.Getenv("DOTNET_ROOT")
	m := &machine{Repo: testkit.NewRepo(t), t: t, home: os.Getenv("HOME")}
	t.Setenv("DOTNET_ROOT", dotnet)
	t.Setenv("PATH", os.Getenv("PATH")+":"+tools)
	for _, shell := range [][]string{
		{"sh", "-c"}, {"bash", "-c"}, {"zsh", "-c"}, {"pwsh", "-NoProfile", "-Command"},
	} {
		if path, err := exec.LookPath(shell[0]); err == nil {
			m.shells = append(m.shells, append([]string{path}, shell[1:]...))
		}
	}
	bin := filepath.Join(m.home, "tools")
	testkit.Must(t, os.Mkdir(bin, 0o755))
	for _, name := range []string{"git", "node", "npx", manager} {
		path, err := exec.LookPath(name)
		err = cmp.Or(err, exec.CommandContext(t.Context(), path, "--version").Run())
		if err != nil && (!inCI || name == "yarn" || name == "bun") {
			t.Skip(name, "cannot be used:", err)
		}
		testkit.Must(t, cmp.Or(err, os.Symlink(path, filepath.Join(bin, name))))
	}
	t.Setenv("PATH", filepath.Join(m.home, "global", "bin")+":"+bin+":/usr/bin:/bin")
	registry := serveRegistry(t)
	testkit.Write(t, filepath.Join(m.home, ".npmrc"), "registry="+registry+"\nprefix="+m.home+
		"/global\nignore-scripts=true\naudit=false\nupdate-notifier=false\n")
	testkit.Write(t, filepath.Join(m.home, ".yarnrc"),
		"registry \""+registry+"\"\ndisable-self-update-check true\n")
	m.Write("package.json", `{"name": "shop", "private": true}`)
	m.Write(".gitignore", "node_modules\n")
	return m
}

// run types a line in the project, and returns its output and exit code.
func (m *machine) run(line string) (string, int) {
	cmd := exec.CommandContext(m.t.Context(), "sh", "-c", line)
	cmd.Dir = m.Root
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func (m *machine) must(line string) string {
	m.t.Helper()
	out, code := m.run(line)
	if code != 0 {
		m.t.Fatalf("%s exited %d:\n%s", line, code, out)
	}
	return out
}

// wantGuard runs a host's installed hook under every shell, from dir and with Node out of order,
// and checks whether it denies a command. The command is only text in the hook's payload.
func (m *machine) wantGuard(denies bool, h *host.Host, scope install.Scope, dir string, env ...string) {
	m.t.Helper()
	settings, err := install.Site{Host: h, Scope: scope, Project: m.Root, Home: m.home}.Read()
	testkit.Must(m.t, err)
	hooks := install.OfKind(settings.Own(), host.BeforeTool)
	if len(hooks) != 1 {
		m.t.Fatalf("%s has the hooks %+v", h.Name, hooks)
	}
	payload, err := install.Sample{Session: "s", Dir: m.Root, Command: "git push --force"}.Payload(h)
	testkit.Must(m.t, err)
	for _, shell := range m.shells {
		if scope == install.User && slices.Contains(shell, "-Command") {
			continue // Only on Windows are a user's own hooks written for PowerShell too.
		}
		cmd := exec.CommandContext(m.t.Context(), shell[0], append(shell[1:], hooks[0].Command)...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(string(payload))
		cmd.Env = append(cmd.Environ(), append(env, "NODE_OPTIONS=--no-such-option")...)
		out, err := cmd.CombinedOutput()
		if err != nil || strings.Contains(string(out), `"deny"`) != denies || !denies && len(out) > 0 {
			m.t.Errorf("%s under %s: %v: %s", h.Name, shell[0], err, out)
		}
	}
}

func TestEachPlatformHasAPackageWithAChecksumAndNoScript(t *testing.T) {
	checksums, err := os.ReadFile(filepath.Join(dist, "checksums.txt"))
	testkit.Must(t, err)
	var names []string
	for _, tarball := range tarballs(t) {
		fields := packageJSON(t, tarball)
		names = append(names, strings.Trim(string(fields["name"]), `"`))
		data, err := os.ReadFile(tarball)
		testkit.Must(t, err)
		sum := fmt.Sprintf("%x  %s\n", sha256.Sum256(data), filepath.Base(tarball))
		if fields["scripts"] != nil || !strings.Contains(string(checksums), sum) {
			t.Errorf("%s has a script or lacks a checksum", tarball)
		}
	}
	const want = "pawl @pawl/darwin-arm64 @pawl/darwin-x64 @pawl/linux-arm64 @pawl/linux-x64 " +
		"@pawl/win32-arm64 @pawl/win32-x64"
	if got := strings.Join(names, " "); got != want {
		t.Errorf("packed %s", got)
	}
}

func TestADevDependencyServesATeammateWhoClonesTheProject(t *testing.T) {
	m := newMachine(t, "npm")
	m.must("mkdir vendor && cp " + dist + "/*.tgz vendor")
	m.must("npm install --offline --save-optional ./vendor/pawl-[a-z]*.tgz")
	m.must("npm install --offline --save-dev ./vendor/pawl-[0-9]*.tgz")
	m.must("npx pawl init --host claude --host codex")
	m.Write("src/cart.js", "")
	m.Commit()
	if out, _ := m.run("git grep -F " + m.home); out != "" {
		t.Errorf("a local path is committed:\n%s", out)
	}
	m.must("grep -F 'npx --no-install pawl workflow init' .claude/skills/deliver/SKILL.md")

	clone := filepath.Join(m.home, "a teammate's [clone] $HOME")
	m.Git("clone", "-q", ".", clone)
	m.Repo = testkit.RepoAt(t, clone)
	m.wantGuard(false, host.Claude, install.Project, clone)
	m.must("npm ci --offline")
	m.wantGuard(true, host.Claude, install.Project, m.home, "CLAUDE_PROJECT_DIR="+clone)
	m.wantGuard(true, host.Codex, install.Project, m.Path("src"))
	m.must("npx --no-install pawl init && git diff --exit-code")
	m.must("npx pawl uninstall && test ! -e .claude/settings.json")
}

func TestEachPackageManagerPicksTheBinaryFromARegistry(t *testing.T) {
	for _, manager := range []string{"npm", "pnpm", "yarn", "bun"} {
		t.Run(manager, func(t *testing.T) {
			m := newMachine(t, manager)
			m.must(manager + " add -D pawl@" + version)
			m.must("npx pawl init")
			m.wantGuard(true, host.Claude, install.Project, m.Root)
		})
	}
}

func TestAGlobalInstallationsHooksStartNoNode(t *testing.T) {
	here := platformManifest(artifact{Goos: runtime.GOOS, Goarch: runtime.GOARCH}, version)
	for source, packages := range map[string]string{
		"tarballs": "--offline " + dist + "/pawl-[0-9]*.tgz " + filepath.Join(dist, here.tarballName()),
		"registry": "pawl@" + version,
	} {
		t.Run(source, func(t *testing.T) {
			m := newMachine(t, "npm")
			m.must("npm install --global " + packages)
			m.must("pawl init && pawl init --user")
			m.wantGuard(true, host.Claude, install.Project, m.Root)
			m.wantGuard(true, host.Claude, install.User, m.Root)
			if out, code := m.run("pawl --no-such-flag"); code != 2 {
				t.Errorf("the script did not pass on the exit code: %d, %s", code, out)
			}
			if out := m.must("pawl doctor"); strings.Contains(out, "Node") {
				t.Errorf("doctor warns of hooks that start no Node:\n%s", out)
			}
			m.Write(".claude/settings.json",
				`{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "pawl hook"}]}]}}`)
			m.must("pawl doctor | grep 'through Node'")
		})
	}
}

func TestTheScriptNamesAMissingPlatformPackage(t *testing.T) {
	m := newMachine(t, "npm")
	m.must("npm install --save-dev --omit=optional pawl@" + version)
	if out, code := m.run("npx pawl init"); code != 1 || !strings.Contains(out, "@pawl/") {
		t.Errorf("exit %d: %s", code, out)
	}
}
