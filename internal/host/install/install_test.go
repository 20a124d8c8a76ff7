package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pawl/internal/host"
	"pawl/internal/testkit"
)

// installAt writes a site's file, for a program that need not be pawl's real binary.
func installAt(t *testing.T, site Site, program string) {
	t.Helper()
	data, err := mustRead(t, site).With(program)
	testkit.Must(t, err)
	testkit.Write(t, site.File(), string(data))
}

func mustRead(t *testing.T, site Site) *Settings {
	t.Helper()
	settings, err := site.Read()
	testkit.Must(t, err)
	return settings
}

func fakePawl(t *testing.T, folder, script string) string {
	t.Helper()
	program := filepath.Join(testkit.TempDir(t), folder, "pawl")
	testkit.Write(t, program, "#!/bin/sh\n"+script+"\n")
	testkit.Must(t, os.Chmod(program, 0o755))
	return program
}

func launch(t *testing.T, l launcher, payload string) (string, int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", l.posix())
	cmd.Env, cmd.Stdin = []string{"PATH=/nowhere"}, strings.NewReader(payload)
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func TestALauncherRunsAnyPathAndOnlyClaudeHearsItsCode(t *testing.T) {
	program := fakePawl(t, `o'd "d" $HOME; (x86) hook`, `echo "$@"; exit 2`)
	if out, code := launch(t, newLauncher(host.Claude, host.Stop, program), ""); out != "hook\n" || code != 2 {
		t.Errorf("Claude Code: exit %d, %q", code, out)
	}
	if out, code := launch(t, newLauncher(host.Gemini, host.Stop, program), ""); out != "hook --host gemini\n" || code != 0 {
		t.Errorf("Gemini: exit %d, %q", code, out)
	}
}

func TestAMissingBinaryPassesAndIsMentionedOnce(t *testing.T) {
	for _, h := range host.All() {
		for _, kind := range h.Kinds() {
			for _, program := range []string{OnPath, "/gone/pawl"} {
				out, code := launch(t, newLauncher(h, kind, program), `{"source":"startup"}`)
				told := strings.Contains(out, "checks are off")
				if code != 0 || Objects(host.Reply{Stdout: []byte(out)}) || told != (kind == host.SessionStart && h != host.Cursor) {
					t.Errorf("%s %s: exit %d, %q", h.Name, h.EventName(kind), code, out)
				}
			}
		}
	}
	if out, _ := launch(t, newLauncher(host.Claude, host.SessionStart, OnPath), `{"source":"compact"}`); out != "" {
		t.Errorf("after a compaction: %q", out)
	}
}

func TestALauncherReadsBack(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", " ", "'", "’", `"`, "$", ";", "(", " hook", "; else ", "; fi", " }", "=", "é"})
	testkit.Property(t, 100, func(t *rapid.T) {
		h := rapid.SampledFrom(host.All()).Draw(t, "host")
		l := newLauncher(h, rapid.SampledFrom(h.Kinds()).Draw(t, "kind"), "/"+strings.Join(rapid.SliceOf(pieces).Draw(t, "folder"), "")+"/pawl")
		command := l.posix()
		if program, name := pawlCommand(command); program != l.program || name != l.hostFlag {
			t.Fatalf("read %q for %q from %s", program, name, command)
		}
	})
}

func TestOnlyPawlsOwnCommandsAreTakenForItsOwn(t *testing.T) {
	for command, want := range map[string]bool{
		"pawl hook": true, "/opt/pawl-1.2 hook --host=codex": true, `"C:\My Tools\pawl.exe" hook`: true, "~/bin/pawl hook": true,
		"pawl check": false, "pawl hook && notify": false, "lint; pawl hook": false, "~/pawl-notes/lint hook": false,
		"pawl-notes hook": false, "pawl hooks": false, "echo pawl hook": false, "if [ -x pawl ]; then pawl hook; lint; fi": false,
		"if [ -n \"$CI\" ]; then pawl hook; fi": false, "if command -v other >/dev/null; then exec other hook; fi": false,
		"if [ -x /old/pawl-dev ]; then exec /old/pawl-dev hook; fi": true, "if [ -x /bin/other ]; then exec /bin/other hook; fi": false,
		`if command -v pawl >/dev/null; then pawl hook --host codex || true; else echo '{"systemMessage":"Older words."}'; fi`: true,
		"if command -v pawl >/dev/null; then exec pawl hook; else lint; fi":                                                    false, "if command -v lint && lint; then pawl hook; fi": false,
		`if command -v pawl >/dev/null; then pawl hook --host codex || true; else echo '{"'; lint; echo '}'; fi`: false,
		`"$(lint)/pawl" hook`: false, "pawl hook --host codex;lint": false, `"$HOME/bin/pawl" hook`: true,
	} {
		if program, _ := pawlCommand(command); (program != "") != want {
			t.Errorf("%s: read %q", command, program)
		}
	}
}

func TestACallThroughClaudesFileStandsDownOnlyIfAnotherWillCome(t *testing.T) {
	repo := testkit.NewRepo(t)
	t.Setenv("COPILOT_CLI", "1")
	for h, payload := range map[*host.Host]string{
		host.Copilot: `{"hook_event_name":"Stop","timestamp":"now","cwd":` + strconv.Quote(repo.Path("sub")) + `}`,
		host.Cursor:  `{"hook_event_name":"stop","cursor_version":"3","workspace_roots":[` + strconv.Quote(repo.Root) + `]}`,
	} {
		expect := func(when, flag string, standsDown bool) {
			sender, e, _ := host.Read(strings.NewReader(payload), flag)
			if sender != h || Duplicate(sender, e) != standsDown {
				t.Errorf("%s, %s: %s's event %+v", h.Name, when, sender.Name, e)
			}
		}
		site := Site{Host: h, Scope: Project, Project: repo.Root}
		expect("alone", "", false)
		installAt(t, site, "/gone/pawl")
		expect("beside a dead hook", "", false)
		installAt(t, site, fakePawl(t, "bin", ""))
		expect("beside a live hook", "", true)
		expect("as that hook", h.Name, false)
	}
}

func expectObstacle(t *testing.T, site Site, word string) {
	t.Helper()
	got := mustRead(t, site).Obstacles()
	if word == "" && len(got) > 0 || word != "" && (len(got) != 1 || !strings.Contains(got[0].Problem, word)) {
		t.Errorf("%s: got %+v, want %q", site.Host.Name, got, word)
	}
}

func TestCodexsTrust(t *testing.T) {
	repo := testkit.NewRepo(t)
	site := Site{host.Codex, Project, repo.Root, os.Getenv("HOME")}
	testkit.Write(t, site.File(), `{"hooks":{"PreToolUse":[{"hooks":[]},{"matcher":"Bash|apply_patch","hooks":[{"type":"command","command":"pawl hook --host codex","timeout":3600}]}]}}`)
	expectObstacle(t, site, "trust this project")

	file, config := filepath.Join(site.Home, ".codex/config.toml"), "[projects.'"+repo.Root+"'] # mine\r\ntrust_level=\"trusted\"\n"
	testkit.Write(t, file, config)
	expectObstacle(t, site, "trust these hooks")
	// The hash is the one that Codex 0.169.0 reports for this hook.
	config += `[hooks.state."` + site.File() + `:pre_tool_use:1:0"]` + "\n" + `trusted_hash = "sha256:5c031d22d7a41e38015591d3fc4b1bf8c21e870a054c2327ac8ace3987b51495"` + "\n"
	testkit.Write(t, file, config)
	expectObstacle(t, site, "")
	testkit.Write(t, file, "notes = \"\"\"\n[features]\nhooks = false\n\"\"\"\n"+config)
	expectObstacle(t, site, "")
	_, hooks, _ := strings.Cut(config, "\"trusted\"\n")
	testkit.Write(t, file, `projects = { "/other" = { a = [1, 2] }, "`+repo.Root+`" = {trust_level='trusted'} }`+"\n"+hooks)
	expectObstacle(t, site, "")
	testkit.Write(t, file, config+"enabled = false\n")
	expectObstacle(t, site, "trust these hooks")
	testkit.Write(t, file, "features.hooks = false\n"+config)
	expectObstacle(t, site, "switched off")
	testkit.Write(t, file, strings.Replace(config, "sha256:", "sha256:0", 1))
	expectObstacle(t, site, "trust these hooks")
}

func TestGeminisAndCopilotsTrust(t *testing.T) {
	repo := testkit.NewRepo(t)
	home, parent := os.Getenv("HOME"), strconv.Quote(filepath.Dir(repo.Root))
	site := Site{host.Gemini, Project, repo.Root, home}
	installAt(t, site, OnPath)
	for rules, word := range map[string]string{
		`{}`: "trust", `{` + parent + `:"TRUST_FOLDER"}`: "", `{` + strconv.Quote(repo.Path("sub")) + `:"TRUST_PARENT"}`: "",
		`{` + parent + `:"TRUST_FOLDER",` + strconv.Quote(repo.Root) + `:"DO_NOT_TRUST"}`: "trust",
	} {
		testkit.Write(t, filepath.Join(home, ".gemini/trustedFolders.json"), rules)
		expectObstacle(t, site, word)
	}
	t.Setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
	testkit.Write(t, site.in(User).File(), `{"hooksConfig": {"enabled": false}}`)
	expectObstacle(t, site, "hooksConfig.enabled")

	site.Host = host.Copilot
	installAt(t, site, OnPath)
	expectObstacle(t, site, "trust")
	testkit.Write(t, filepath.Join(home, ".copilot/config.json"), "// managed\n"+`{"trustedFolders": [`+parent+`]}`)
	expectObstacle(t, site, "")
}

func TestAFileThatItsHostWouldSkip(t *testing.T) {
	home := testkit.Home(t)
	for _, c := range []struct {
		host       *host.Host
		text, word string
	}{
		{host.Claude, "\uFEFF{}", ""}, {host.Claude, "{} // mine", "comments"}, {host.Gemini, "{} // mine", ""},
		{host.Gemini, `{"a":[1,]}`, "trailing comma"}, {host.Copilot, "\uFEFF{}", "byte-order mark"}, {host.Codex, `{"version":1}`, "version"},
	} {
		site := Site{c.host, User, filepath.Join(home, "project"), home}
		testkit.Write(t, site.File(), c.text)
		expectObstacle(t, site, c.word)
	}
}
