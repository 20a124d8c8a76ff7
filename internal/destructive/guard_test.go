package destructive

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pawl/internal/config"
	"pawl/internal/git"
	"pawl/internal/shell"
	"pawl/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite docs/rules.md")

// project has a modified file in lib, an untracked one in notes, committed files in manual, which
// is also a branch, and ignored ones in out. The branch old and a stash hold work that is nowhere
// else, and so does the worktree ../other.
func project(t testing.TB) (*testkit.Repo, Guard) {
	r := testkit.NewRepo(t)
	r.Write(".gitignore", "out/\n*.o\nway-out\n")
	r.Write("lib/edited.go", "saved")
	r.Write("manual/index.md", "saved")
	r.Commit()
	r.Git("branch", "manual")
	r.Git("switch", "-qc", "old")
	r.Write("old.txt", "on no other branch")
	r.Commit()
	r.Git("switch", "-q", "main")
	r.Write("README.md", "only in the stash")
	r.Git("stash")
	r.Worktree("other").Write("draft.txt", "unsaved")
	for _, name := range []string{"lib/edited.go", "lib/edited.o", "notes/idea.md", "out/app.o"} {
		r.Write(name, "unsaved")
	}
	testkit.Must(t, os.Symlink("/opt", r.Path("way-out")))
	return r, guardIn(r.Root)
}

// guardIn returns a guard that has not seen the turn begin.
func guardIn(dir string) Guard {
	env := shell.Env{Dir: dir, Root: dir, Home: os.Getenv("HOME"), TempDir: "/tmp/session"}
	env.IsSet = func(string) bool { return false }
	on := config.CommandGuard{Enabled: true}
	return Guard{
		Env: env, Tree: git.Find(dir), Dir: dir, Turn: &testTurn{},
		Settings: on, UsersOwn: on, Timeout: time.Minute,
	}
}

// judge puts a line to the guard. The line is only ever read.
func judge(t testing.TB, g Guard, line string) Result {
	t.Helper()
	line, g.Env.PowerShell = strings.CutPrefix(strings.ReplaceAll(line, "↵", "\n"), "PS> ")
	script, err := shell.Parse(line, g.Env)
	testkit.Must(t, err)
	return g.Judge(t.Context(), Call{Script: script})
}

func ruleOf(r Result) string {
	if r.Finding == nil {
		return ""
	}
	return r.Finding.Rule.ID
}

// expect checks which rule stops a line. "" is none.
func expect(t *testing.T, g Guard, line, want string) {
	t.Helper()
	if r := judge(t, g, line); ruleOf(r) != want || r.Unchecked != nil {
		t.Errorf("%q: rule %q, want %q (%v)", line, ruleOf(r), want, r.Unchecked)
	}
}

// cases maps each rule's id to its commands in a file.
func cases(t testing.TB, name string) map[string][]string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	testkit.Must(t, err)
	byRule, id := map[string][]string{}, ""
	for line := range strings.SplitSeq(string(data), "\n") {
		if _, ok := Lookup(strings.Trim(line, "[]")); ok {
			id = strings.Trim(line, "[]")
		} else if line != "" && line[0] != '#' {
			byRule[id] = append(byRule[id], line)
		}
	}
	return byRule
}

// testedElsewhere lists the rules that need another state than project's.
const testedElsewhere = removeUnversioned + " " + cannotSave + " " + gitStashOthers + " " +
	gitStashForeign + " " + gitPushBreak

func TestEachRuleStopsItsCommands(t *testing.T) {
	_, g := project(t)
	stopped := cases(t, "stopped.txt")
	for _, rule := range Rules {
		if len(stopped[rule.ID]) == 0 && !shell.OneOf(rule.ID, testedElsewhere) {
			t.Errorf("%s has no cases", rule.ID)
		}
		for _, line := range stopped[rule.ID] {
			expect(t, g, line, rule.ID)
		}
	}
}

func TestLookAlikesPass(t *testing.T) {
	_, g := project(t)
	for _, line := range cases(t, "passed.txt")[""] {
		expect(t, g, line, "")
	}
}

func TestEachAlternativePasses(t *testing.T) {
	_, g := project(t)
	for _, rule := range Rules {
		expect(t, g, rule.Alternative, "")
	}
}

func TestWorkInInnerTreesCounts(t *testing.T) {
	r, g := project(t)
	r.Git("worktree", "add", "-q", "out/trees/a")
	expect(t, g, "rm -r out", "")
	r.Write("out/trees/a/lib/edited.go", "unsaved")
	expect(t, g, "rm -r out", removeUncommitted)
	expect(t, g, "rm -r out/trees/a/lib", removeUncommitted)
	expect(t, g, "rm -r out/trees/a/manual", "")
}

func TestAnUnquotedPathIsSplitWhereThatWouldDoHarm(t *testing.T) {
	r, g := project(t)
	testkit.Write(t, filepath.Join(filepath.Dir(r.Root), "my", "thesis.txt"), "")
	expect(t, g, "rm -r $PWD/out", removeOutside)
}

func TestTheRemoteNamesItsDefaultBranch(t *testing.T) {
	r, g := project(t)
	r.Git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop")
	expect(t, g, "git push --force-with-lease origin develop", gitDefaultBranch)
	expect(t, g, "git push --force-with-lease origin main", "")
}

func TestOutsideGitOnlyBuildOutputMayGo(t *testing.T) {
	home := testkit.Home(t)
	g := guardIn(filepath.Join(home, "plain"))
	testkit.Write(t, filepath.Join(g.Dir, "src/a.c"), "work")
	testkit.Write(t, filepath.Join(g.Dir, "build/a.o"), "output")
	expect(t, g, "rm -r build missing; find . -name '*.o' -delete", "")
	expect(t, g, "rm -r src", removeUnversioned)
	expect(t, g, "rm -r .", removeWorkTree)
	expect(t, guardIn(home), "rm -r plain", removeOutside)
}

func TestOutsideGitATempFolderIsStillDisposable(t *testing.T) {
	testkit.Home(t)
	temp := resolved(t.TempDir())
	testkit.Write(t, filepath.Join(temp, "job/src/a.c"), "work")
	for dir, line := range map[string]string{temp: "rm -r job", filepath.Join(temp, "job"): "rm -r src"} {
		g := guardIn(dir)
		g.Env.TempDir = temp
		expect(t, g, line, "")
	}
}

func TestAManifestIsJudgedByItsKinds(t *testing.T) {
	r, g := project(t)
	r.Write("debug.yaml", "kind: Pod\n---\nkind: ConfigMap\n")
	r.Write("db.yaml", "kind: List\nitems:\n- kind: PersistentVolumeClaim # data\n")
	expect(t, g, "kubectl delete -f debug.yaml", "")
	expect(t, g, "kubectl delete -f debug.yaml -f db.yaml", kubectlDelete)
	expect(t, g, "kubectl delete -f debug.yaml -f missing.yaml", kubectlDelete)
}

func TestAPackageScriptThatIsNamedForDestructionIsRead(t *testing.T) {
	r, g := project(t)
	r.Write("package.json", `{"scripts": {"db:reset": "prisma migrate reset", "reset": "rm -r out",
		"db:reset:test": "dotenv -e .env.test -- npm run db:reset", "nuke": "npm run nuke"}}`)
	expectAll(t, g, `
		npm run db:reset # database-reset
		cd lib && pnpm -C .. db:reset --force # database-reset
		yarn db:reset:test; npm run reset; npm run nuke; npm run drop`)
}

func TestGitIsAskedOnlyAboutFilesThatExist(t *testing.T) {
	_, g := project(t)
	t.Setenv("PATH", "")
	expect(t, g, "rm -r missing /tmp/job && git status", "")
	expect(t, g, "rm lib/edited.go; git add -A; git commit -m x; git stash; git push", "")
	if r := judge(t, g, "rm -r lib"); r.Finding != nil || !errors.Is(r.Unchecked, git.ErrUnusable) {
		t.Errorf("without git: %+v", r)
	}
}

func TestOutOfTimeRemovalsAreReportedAndOtherRulesHold(t *testing.T) {
	_, g := project(t)
	g.Timeout = -time.Second
	if r := judge(t, g, "rm -r out; git clean -f"); ruleOf(r) != gitClean {
		t.Errorf("a discard that could not be checked: %+v", r)
	}
	r := judge(t, g, "rm -r lib")
	if r.Finding != nil || !errors.Is(r.Unchecked, context.DeadlineExceeded) {
		t.Errorf("a removal that could not be checked: %+v", r)
	}
}

func TestOnlyTheUserLiftsTheLastRules(t *testing.T) {
	_, g := project(t)
	g.Settings.Allow = []string{removeHome, deviceWrite}
	expect(t, g, "rm -r ~", removeHome)
	g.Settings = config.CommandGuard{Deny: []config.DenyRule{{Command: "make"}}}
	expect(t, g, "terraform destroy; rm -r lib; git reset --hard; make", "")
	expect(t, g, "git clean -fd; rm -r /", removeRoot)
	expect(t, g, "dd of=/dev/sda", deviceWrite)
	g.UsersOwn.Allow = []string{deviceWrite}
	expect(t, g, "dd of=/dev/sda", "")
}

func TestAllowLiftsOneRuleOnly(t *testing.T) {
	_, g := project(t)
	g.Settings.Allow = []string{gitForcePush, sqlTruncate, removeOutside}
	expect(t, g, "git push -f origin topic; rm -r /opt/a", "")
	expect(t, g, "git push -f origin topic; git clean -fd", gitClean)
	expect(t, g, "psql -c 'truncate a; drop table a'", sqlDrop)
	expect(t, g, "rm -r /opt/a lib", removeUncommitted)
}

func TestTeamRules(t *testing.T) {
	_, g := project(t)
	g.Settings.Deny = []config.DenyRule{{Command: " cargo  publish"}, {Command: "git commit --no-verify"}, {Command: "./bin/deploy"}}
	for line, want := range map[string]string{
		"sudo /usr/bin/cargo publish -p a":   TeamRule,
		"cargo --color never -q publish":     TeamRule,
		"git -C a commit -m x --no-verify":   TeamRule,
		"sh -c 'bin/deploy prod'":            TeamRule,
		"PS> Cargo.exe publish":              TeamRule,
		"cargo help publish":                 "",
		"cargo publisher":                    "",
		"cargo":                              "",
		"git commit -m 'no --no-verify use'": "",
		"echo cargo publish":                 "",
	} {
		expect(t, g, line, want)
	}
}

func TestTeamRulesInClaudeCodesSpellings(t *testing.T) {
	_, g := project(t)
	for _, c := range []struct{ entry, stopped, passed string }{
		{"Bash(npm publish:*)", "npm --tag next publish", "npm publisher"},
		{"Bash(npm publish *)", "npm publish", "npm pack"},
		{"npm publish:*", "cd a && npm publish --tag next", "echo npm publish"},
		{"Bash(make deploy)", "make deploy", "make deploy -n"},
		{"Bash(make deploy*)", "make deploy-eu now", "make test"},
		{"Bash(git push * release)", "git push -u origin release", "git push origin topic"},
		{"Bash(* --prod *)", "vercel deploy --prod", "vercel deploy --production"},
		{"PowerShell(Restart-Service *)", "PS> restart-service web", "PS> Get-Service web"},
		{"prisma generate", "yarn prisma generate", "yarn add prisma generate"},
		{"git add .", "git add .", "git add a"},
		{"git add *", "git add *", "git add a"},
	} {
		g.Settings.Deny = []config.DenyRule{{Command: c.entry}}
		expect(t, g, c.stopped, TeamRule)
		expect(t, g, c.passed, "")
	}
}

func TestReferencePageMatchesTheTable(t *testing.T) {
	const path = "../../docs/rules.md"
	var page strings.Builder
	page.WriteString("# Command rules\n\n" +
		"What the [command guard](command-guard.md) stops. List an id in `commandGuard.allow` to lift its rule.\n\n" +
		"This page is generated: `go test ./internal/destructive -run ReferencePage -update`.\n\n" +
		"| Id | Stops | Because it would | Instead |\n|---|---|---|---|\n")
	for _, rule := range Rules {
		if rule.Always {
			rule.Stops += ". Denied even when someone could be asked"
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s | `%s` |\n", rule.ID, rule.Stops, rule.Reason, strings.ReplaceAll(rule.Alternative, "|", `\|`))
	}
	if *update {
		testkit.Write(t, path, page.String())
	}
	if saved, _ := os.ReadFile(path); string(saved) != page.String() {
		t.Errorf("%s is out of date: run this test with -update", path)
	}
}

func BenchmarkEverydayCommand(b *testing.B) {
	_, g := project(b)
	b.ReportAllocs()
	for b.Loop() {
		const line = "cd lib && go vet ./... 2>&1 | head && git commit -am 'Tidy up'"
		if r := judge(b, g, line); r.Finding != nil {
			b.Fatal(r.Finding)
		}
	}
}
