package setup

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"pawl/internal/host"
	"pawl/internal/host/install"
	"pawl/internal/jsonedit"
	"pawl/internal/testkit"
	"pawl/plugin"
)

// tree maps each name under dir to its mode and content.
func tree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	testkit.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, _ := os.ReadFile(path)
		files[path] = info.Mode().String() + string(data)
		return nil
	}))
	return files
}

func expectSame(t *testing.T, got, want map[string]string) {
	t.Helper()
	for path := range maps.Keys(got) {
		if got[path] != want[path] {
			t.Errorf("%s is %q, want %q", path, got[path], want[path])
		}
	}
	if len(got) < len(want) {
		t.Errorf("%d names are left of %d", len(got), len(want))
	}
}

func carryOut(t *testing.T, planner func([]install.Site) (Plan, error), sites ...install.Site) Plan {
	t.Helper()
	plan, err := planner(sites)
	testkit.Must(t, err)
	testkit.Must(t, plan.Apply())
	return plan
}

func scratchSite(t *testing.T, h *host.Host, scope install.Scope) install.Site {
	t.Helper()
	home := testkit.Home(t)
	site := install.Site{Host: h, Scope: scope, Project: filepath.Join(home, "project"), Home: home}
	testkit.Must(t, os.Mkdir(site.Project, 0o755))
	return site
}

func TestUninstallGivesEveryByteBack(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{\r\n  \"name\": \"é\"\r\n}\r\n")
	testkit.Must(t, err)
	files := map[string]string{
		"empty": "", "blank": " \n", "empty object": "{}", "roomy object": "{\n}\n", "only a comment": "// soon\n", "only a mark": "\uFEFF",
		"empty hooks": `{"hooks": {}, "a": 1}`, "null hooks": `{"hooks": null}`, "only a version": `{"version": 1}`,
		"empty lists": "{\n  \"hooks\": {\n    \"Stop\": [],\n    \"stop\": [ ],\n    \"AfterAgent\": [\n    ]\n  }\n}\n",
		"minified":    `{"hooks":{"Stop":[{"hooks":[{"command":"lint"}]}],"stop":[{"command":"lint"}]}}`,
		"commented":   "\uFEFF// top\n{\n\t\"hooks\": { // none yet\n\t},\n\t\"a\": 1, /* last */\n}\n// end", "UTF-16": utf16, "Latin-1": "{\"a\": \"\xe9\"}",
	}
	for _, h := range host.All() {
		for name, content := range files {
			if filepath.Ext(install.Sites(h, "", "/home")[0].File()) != ".json" {
				break
			}
			t.Run(h.Name+"/"+name, func(t *testing.T) {
				site := scratchSite(t, h, install.Project)
				testkit.Write(t, site.File(), content)
				testkit.Must(t, os.Chmod(site.File(), 0o600))
				roundTrip(t, site)
			})
		}
		t.Run(h.Name+"/no file", func(t *testing.T) { roundTrip(t, scratchSite(t, h, install.User)) })
		t.Run(h.Name+"/empty folders", func(t *testing.T) {
			site := scratchSite(t, h, install.User)
			testkit.Must(t, os.MkdirAll(filepath.Dir(site.File()), 0o755))
			testkit.Must(t, os.MkdirAll(site.Skills(), 0o755))
			roundTrip(t, site)
		})
	}
}

func roundTrip(t *testing.T, site install.Site) {
	t.Helper()
	before := tree(t, site.Home)
	carryOut(t, Install, site)
	settings, err := site.Read()
	testkit.Must(t, err)
	if got, want := len(settings.Own()), len(site.Host.Kinds()); got != want {
		t.Errorf("%d hooks for %d events", got, want)
	}
	if again := carryOut(t, Install, site); again.Changes() {
		t.Errorf("a second init changes %+v", again)
	}
	carryOut(t, Uninstall, site)
	expectSame(t, tree(t, site.Home), before)
}

func TestWhatTheUserAddsLaterStays(t *testing.T) {
	site := scratchSite(t, host.Claude, install.Project)
	carryOut(t, Install, site)
	data, err := os.ReadFile(site.File())
	testkit.Must(t, err)
	doc, err := jsonedit.Parse(data)
	testkit.Must(t, err)
	testkit.Must(t, doc.Append(jsonedit.Path{"hooks", "Stop", "0", "hooks"}, map[string]string{"command": "lint"}))
	testkit.Write(t, site.File(), string(doc.Bytes()))
	edited := filepath.Join(site.Skills(), "deliver/SKILL.md")
	skill, err := os.ReadFile(edited)
	testkit.Must(t, err)
	testkit.Write(t, edited, "Ours first.\n"+string(skill))

	if again := carryOut(t, Install, site); again.Changes() {
		t.Errorf("init changes %+v", again)
	}
	carryOut(t, Uninstall, site)
	left := tree(t, site.Project)
	if got := strings.Join(strings.Fields(left[site.File()]), ""); !strings.HasSuffix(got, `{"hooks":{"Stop":[{"hooks":[{"command":"lint"}]}]}}`) {
		t.Errorf("the settings are %s", got)
	}
	if !strings.Contains(left[edited], "Ours first.") {
		t.Error("the edited skill is gone")
	}
}

func TestHostsThatShareSkillsThroughALink(t *testing.T) {
	claude := scratchSite(t, host.Claude, install.Project)
	codex := claude
	codex.Host = host.All()[1]
	testkit.Must(t, os.MkdirAll(codex.Skills(), 0o755))
	testkit.Must(t, os.MkdirAll(filepath.Dir(claude.Skills()), 0o755))
	testkit.Must(t, os.Symlink(codex.Skills(), claude.Skills()))
	before := tree(t, claude.Project)
	carryOut(t, Install, claude, codex)
	carryOut(t, Uninstall, claude, codex)
	expectSame(t, tree(t, claude.Project), before)

	carryOut(t, Install, claude, codex)
	carryOut(t, Uninstall, claude)
	if again := carryOut(t, Install, codex); again.Changes() {
		t.Errorf("Codex lost %+v", again)
	}
	carryOut(t, Uninstall, codex)
	expectSame(t, tree(t, claude.Project), before)
}

func TestOneBadFileStopsTheWholePlan(t *testing.T) {
	good := scratchSite(t, host.Claude, install.Project)
	bad := good
	bad.Host = host.All()[1]
	for content, want := range map[string]string{`{"hooks": []}`: "hooks must be an object", `{"hooks": {"Stop": {}}}`: "hooks.Stop must be a list", `{"a"`: "not valid JSON",
		`{"a":` + strings.Repeat("[", 900_000): "the file is nested over"} {
		testkit.Write(t, bad.File(), content)
		if plan, err := Install([]install.Site{good, bad}); plan != nil || err == nil || !strings.Contains(err.Error(), bad.File()+": "+want) {
			t.Errorf("%.40s: got %v", content, err)
		}
	}
}

func TestCommandsAreSpelledOutOnlyInCode(t *testing.T) {
	const text = "An approved pawl plan. Run `pawl check`:\n  pawl plan status\ncat x | pawl handoff write\npawl adds the rest.\n"
	const want = "An approved pawl plan. Run `'/$1/pawl' check`:\n  '/$1/pawl' plan status\ncat x | '/$1/pawl' handoff write\npawl adds the rest.\n"
	if got := spellOut(text, "'/$1/pawl'"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestThePluginsHooksAreThoseThatInitCommits(t *testing.T) {
	empty, err := install.Site{Host: host.Claude, Scope: install.Project}.Parse(nil)
	testkit.Must(t, err)
	want, err := empty.With(install.OnPath)
	testkit.Must(t, err)
	if got, _ := plugin.Files.ReadFile("hooks/hooks.json"); install.WithLF(string(got)) != string(want) {
		t.Errorf("plugin/hooks/hooks.json should be:\n%s", want)
	}
}
