package host

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pawl/internal/testkit"
)

// installAt writes a site's file, for a program that need not be pawl's real binary.
func installAt(t *testing.T, site Site, program string) {
	t.Helper()
	doc := peek(site.File())
	testkit.Must(t, site.Host.Install(doc, program))
	testkit.Write(t, site.File(), string(doc.Bytes()))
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
	if out, code := launch(t, newLauncher(&claude, Stop, program), ""); out != "hook\n" || code != 2 {
		t.Errorf("Claude Code: exit %d, %q", code, out)
	}
	if out, code := launch(t, newLauncher(&gemini, Stop, program), ""); out != "hook --host gemini\n" || code != 0 {
		t.Errorf("Gemini: exit %d, %q", code, out)
	}
}

func TestAMissingBinaryPassesAndIsMentionedOnce(t *testing.T) {
	for _, h := range All() {
		for _, kind := range h.Kinds() {
			for _, program := range []string{OnPath, "/gone/pawl"} {
				out, code := launch(t, newLauncher(h, kind, program), `{"source":"startup"}`)
				told := strings.Contains(out, "checks are off")
				if code != 0 || (Reply{Stdout: []byte(out)}).Objects() || told != (kind == SessionStart && h != &cursor) {
					t.Errorf("%s %s: exit %d, %q", h.Name, h.EventName(kind), code, out)
				}
			}
		}
	}
	if out, _ := launch(t, newLauncher(&claude, SessionStart, OnPath), `{"source":"compact"}`); out != "" {
		t.Errorf("after a compaction: %q", out)
	}
}

func TestWindowsLaunchers(t *testing.T) {
	const program = `C:\Users\O'Neil $x\pawl.exe`
	for h, want := range map[*Host]string{
		&claude: `if [ -x 'C:/Users/O'\''Neil $x/pawl.exe' ]; then exec 'C:/Users/O'\''Neil $x/pawl.exe' hook; fi`,
		&gemini: `if (Test-Path -LiteralPath 'C:\Users\O''Neil $x\pawl.exe') { & 'C:\Users\O''Neil $x\pawl.exe' hook --host gemini }; exit 0`,
	} {
		if got := newLauncher(h, Stop, program).forSystem(true); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestALauncherReadsBack(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", " ", "'", "’", `"`, "$", ";", "(", " hook", "; else ", "; fi", " }", "=", "é"})
	testkit.Property(t, 100, func(t *rapid.T) {
		h := rapid.SampledFrom(All()).Draw(t, "host")
		l := newLauncher(h, rapid.SampledFrom(h.Kinds()).Draw(t, "kind"), "/"+strings.Join(rapid.SliceOf(pieces).Draw(t, "folder"), "")+"/pawl")
		command := l.forSystem(rapid.Bool().Draw(t, "windows"))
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
	for h, payload := range map[*Host]string{
		&copilot: `{"hook_event_name":"Stop","timestamp":"now","cwd":` + quote(repo.Path("sub")) + `}`,
		&cursor:  `{"hook_event_name":"stop","cursor_version":"3","workspace_roots":[` + quote(repo.Root) + `]}`,
	} {
		expect := func(when, flag string, want Kind) {
			if got, e, _ := Read(strings.NewReader(payload), flag); got != h || e.Kind != want {
				t.Errorf("%s, %s: %s's event %d", h.Name, when, got.Name, e.Kind)
			}
		}
		site := Site{Host: h, Scope: Project, Project: repo.Root}
		expect("alone", "", Stop)
		installAt(t, site, "/gone/pawl")
		expect("beside a dead hook", "", Stop)
		installAt(t, site, fakePawl(t, "bin", ""))
		expect("beside a live hook", "", Other)
		expect("as that hook", h.Name, Stop)
	}
}

func expectObstacle(t *testing.T, site Site, word string) {
	t.Helper()
	got := site.Obstacles(peek(site.File()))
	if word == "" && len(got) > 0 || word != "" && (len(got) != 1 || !strings.Contains(got[0].Problem, word)) {
		t.Errorf("%s: got %+v, want %q", site.Host.Name, got, word)
	}
}

func TestCodexsTrust(t *testing.T) {
	repo := testkit.NewRepo(t)
	site := Site{&codex, Project, repo.Root, os.Getenv("HOME")}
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
	home, parent := os.Getenv("HOME"), quote(filepath.Dir(repo.Root))
	site := Site{&gemini, Project, repo.Root, home}
	installAt(t, site, OnPath)
	for rules, word := range map[string]string{
		`{}`: "trust", `{` + parent + `:"TRUST_FOLDER"}`: "", `{` + quote(repo.Path("sub")) + `:"TRUST_PARENT"}`: "",
		`{` + parent + `:"TRUST_FOLDER",` + quote(repo.Root) + `:"DO_NOT_TRUST"}`: "trust",
	} {
		testkit.Write(t, filepath.Join(home, ".gemini/trustedFolders.json"), rules)
		expectObstacle(t, site, word)
	}
	t.Setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
	testkit.Write(t, site.in(User).File(), `{"hooksConfig": {"enabled": false}}`)
	expectObstacle(t, site, "hooksConfig.enabled")

	site.Host = &copilot
	installAt(t, site, OnPath)
	expectObstacle(t, site, "trust")
	testkit.Write(t, filepath.Join(home, ".copilot/config.json"), "// managed\n"+`{"trustedFolders": [`+parent+`]}`)
	expectObstacle(t, site, "")
}

func TestAFileThatItsHostWouldSkip(t *testing.T) {
	home := testkit.Home(t)
	for _, c := range []struct {
		host       *Host
		text, word string
	}{
		{&claude, "\uFEFF{}", ""}, {&claude, "{} // mine", "comments"}, {&gemini, "{} // mine", ""},
		{&gemini, `{"a":[1,]}`, "trailing comma"}, {&copilot, "\uFEFF{}", "byte-order mark"}, {&codex, `{"version":1}`, "version"},
	} {
		site := Site{c.host, User, filepath.Join(home, "project"), home}
		testkit.Write(t, site.File(), c.text)
		expectObstacle(t, site, c.word)
	}
}
