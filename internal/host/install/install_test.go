package install

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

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
	testkit.Write(t, filepath.Join(home, ".gemini/trustedFolders.json"), `{`+parent+`:"TRUST_FOLDER"}`)
	t.Setenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH", filepath.Join(home, "moved.json"))
	expectObstacle(t, site, "trust")
	testkit.Write(t, filepath.Join(home, "moved.json"), `{`+parent+`:"TRUST_FOLDER"}`)
	expectObstacle(t, site, "")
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
		{host.Qwen, "\uFEFF{}", ""}, {host.Qwen, "\xFF\xFE{\x00}\x00", "byte-order mark"},
		{host.Claude, "\uFEFF{}", ""}, {host.Claude, "{} // mine", "comments"}, {host.Gemini, "{} // mine", ""},
		{host.Gemini, `{"a":[1,]}`, "trailing comma"}, {host.Copilot, "\uFEFF{}", "byte-order mark"}, {host.Codex, `{"version":1}`, "version"},
	} {
		site := Site{c.host, User, filepath.Join(home, "project"), home}
		testkit.Write(t, site.File(), c.text)
		expectObstacle(t, site, c.word)
	}
}

func TestMatchersAreReadAsEachHostReadsThem(t *testing.T) {
	for _, c := range []struct {
		host            *host.Host
		matcher, missed string
	}{
		{host.Claude, "Bash, PowerShell , Write,Edit|MultiEdit|NotebookEdit", ""},
		{host.Claude, "Bash|PowerShell|Write|Edit", "MultiEdit NotebookEdit"},
		{host.Claude, "Bash|Power.*|Write|Edit", ""},
		{host.Claude, "^(Bash|PowerShell|Write|Edit)$", "MultiEdit NotebookEdit"},
		{host.Claude, "*", ""},
		{host.Codex, "Bash|Edit", ""},
		{host.Codex, "Bash|patch", "apply_patch"},
		{host.Codex, "Bash|(", "Bash apply_patch"},
		{host.Gemini, "shell|write|replace", ""},
		{host.Copilot, "Bas|Write|Edit", "Bash"},
	} {
		missed, _ := Site{Host: c.host}.Unmatched(host.BeforeTool, []Hook{{Matcher: c.matcher}})
		if got := strings.Join(missed, " "); got != c.missed {
			t.Errorf("%s, %q: misses %q", c.host.Name, c.matcher, got)
		}
	}
}

func TestInitMendsAHandlerThatCannotBlockAndKeepsALongerTimeout(t *testing.T) {
	site := Site{Host: host.Claude, Scope: Project}
	install := func(file string) string {
		settings, err := site.Parse([]byte(file))
		testkit.Must(t, err)
		data, err := settings.With(OnPath)
		testkit.Must(t, err)
		return strings.Join(strings.Fields(string(data)), " ")
	}
	fresh := install("")
	for _, key := range []string{`"async": true`, `"asyncRewake": true`, `"if": "Bash(git *)"`} {
		edited := strings.Replace(fresh, `"timeout"`, key+`, "timeout"`, 1)
		settings, err := site.Parse([]byte(edited))
		testkit.Must(t, err)
		if settings.Own()[0].Unreliable() == "" || strings.Contains(install(edited), key) {
			t.Errorf("%s is overlooked", key)
		}
	}
	if longer := strings.ReplaceAll(fresh, "3600", "7200"); install(longer) != longer {
		t.Error("a longer timeout is not kept")
	}
}

func TestTheFirstReleasesHooksAreKnownAndReplacedInPlace(t *testing.T) {
	for h, lacks := range map[*host.Host]int{host.Claude: 5, host.Codex: 4, host.Gemini: 3, host.Copilot: 2, host.Cursor: 3} {
		data, err := os.ReadFile("testdata/first-release/" + h.Name + ".json")
		testkit.Must(t, err)
		site := Site{Host: h, Scope: Project}
		old, err := site.Parse(data)
		testkit.Must(t, err)
		if len(old.Own()) != len(old.All()) || len(old.Lacks()) != lacks {
			t.Errorf("%s: %d of %d hooks are known, and lack %q", h.Name, len(old.Own()), len(old.All()), old.Lacks())
		}
		data, err = old.With(OnPath)
		testkit.Must(t, err)
		renewed, err := site.Parse(data)
		testkit.Must(t, err)
		if len(renewed.All()) != len(h.Kinds()) || renewed.Lacks() != nil {
			t.Errorf("%s: init leaves %d hooks, which lack %q", h.Name, len(renewed.All()), renewed.Lacks())
		}
	}
}

func TestALinkedWorktreeRunsTheMainCheckoutsHooks(t *testing.T) {
	repo := testkit.NewRepo(t)
	home, linked := os.Getenv("HOME"), filepath.Join(testkit.TempDir(t), "linked")
	repo.Git("commit", "--allow-empty", "-m", "Begin")
	repo.Git("worktree", "add", linked)
	if !slices.Contains(InForce(host.Claude, linked, home), Site{host.Claude, Local, repo.Root, home}) {
		t.Error("Claude Code's local settings are left out")
	}
	if got := InForce(host.Codex, linked, home)[0].Project; got != linked {
		t.Errorf("without a .codex folder, Codex looks in %s", got)
	}
	testkit.Write(t, filepath.Join(linked, ".codex/hooks.json"), "{}")
	if got := InForce(host.Codex, linked, home)[0].Project; got != repo.Root {
		t.Errorf("Codex looks in %s", got)
	}
}

func TestVSCodeAnswersThroughOneOfThreeFiles(t *testing.T) {
	repo, program := testkit.NewRepo(t), fakePawl(t, "bin", "")
	payload := `{"hookEventName":"Stop","cwd":` + strconv.Quote(repo.Root) + `}`
	var installed []*host.Host
	for _, h := range []*host.Host{host.Claude, host.Copilot, host.VSCode} {
		installAt(t, Site{Host: h, Scope: Project, Project: repo.Root}, program)
		installed = append(installed, h)
		for _, through := range installed {
			sender, e, _ := host.Read(strings.NewReader(payload), through.Name)
			if Duplicate(sender, e) != (through != h) {
				t.Errorf("with %s's file, the call through %s's is misjudged", h.Name, through.Name)
			}
		}
	}
}

func TestAScriptIsPawlsUntilItIsEdited(t *testing.T) {
	for _, h := range []*host.Host{host.Pi, host.OpenCode} {
		site := Site{Host: h, Scope: Project, Project: testkit.TempDir(t)}
		const program = `C:\HOST "x"\pawl.exe`
		installAt(t, site, program)
		script := string(mustRead(t, site).Data)

		testkit.Write(t, site.File(), strings.ReplaceAll(script, "\n", "\r\n"))
		settings := mustRead(t, site)
		same, err := settings.With(program)
		if err != nil || !bytes.Equal(same, settings.Data) || settings.Own()[0].Program != program || settings.Lacks() != nil {
			t.Errorf("%s, as git checks it out on Windows: %v, %+v", h.Name, err, settings.Own())
		}

		testkit.Write(t, site.File(), strings.Replace(script, "import", "// Ours.\nimport", 1))
		_, errWith := mustRead(t, site).With(OnPath)
		_, _, errWithout := mustRead(t, site).Without()
		if !errors.Is(errWith, errNotPawls) || !errors.Is(errWithout, errNotPawls) {
			t.Errorf("%s, edited: %v, %v", h.Name, errWith, errWithout)
		}
	}
}

func TestQwensTrustAndTimeouts(t *testing.T) {
	repo := testkit.NewRepo(t)
	site := Site{host.Qwen, Project, repo.Root, os.Getenv("HOME")}
	testkit.Write(t, site.File(), `{"hooks":{"Stop":[{"hooks":[{"command":"pawl hook","timeout":600},{"command":"pawl hook","timeout":6000}]}]}}`)
	if own := mustRead(t, site).Own(); own[0].Timeout != 10*time.Minute || own[1].Timeout != 6*time.Second {
		t.Errorf("got %+v", own)
	}
	expectObstacle(t, site, "")
	testkit.Write(t, site.in(User).File(), `{"security":{"folderTrust":{"enabled":true}}}`)
	expectObstacle(t, site, "trust")
}
