package destructive

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/snapshot"
	"pawl/internal/testkit"
)

// testTurn is a turn whose start is a real snapshot, and whose other facts a test states.
type testTurn struct {
	root            string
	began           time.Time
	start           *snapshot.Snapshot
	earlier, others map[string]bool
	moves           []Move
	breaks          []string
	// storeOff makes each save fail, and saved lists the others.
	storeOff bool
	saved    []string
}

func (u *testTurn) Began() time.Time                  { return u.began }
func (u *testTurn) ByEarlierTurn(_, path string) bool { return u.earlier[path] }
func (u *testTurn) ByOthers(string) map[string]bool   { return u.others }
func (u *testTurn) Moves() []Move                     { return u.moves }
func (u *testTurn) HasCopy(string) bool               { return false }
func (u *testTurn) OpenBreaks() []string              { return u.breaks }

func (u *testTurn) Start(root string) *snapshot.Snapshot {
	if root != u.root {
		return nil
	}
	return u.start
}

func (u *testTurn) Save(paths []string) error {
	if u.storeOff {
		return snapshot.ErrOff
	}
	u.saved = append(u.saved, paths...)
	return nil
}

// clockTick is longer than the step of the clock that file systems use.
const clockTick = 20 * time.Millisecond

// begin starts a turn in the repository as it is now.
func begin(t *testing.T, r *testkit.Repo) (Guard, *testTurn) {
	store := &snapshot.Store{Root: r.Root, Tree: git.Find(r.Root), Dir: t.TempDir()}
	turn := &testTurn{root: r.Root, began: time.Now()}
	var err error
	turn.start, err = store.Take(t.Context())
	testkit.Must(t, err)
	time.Sleep(clockTick)
	g := guardIn(r.Root)
	g.Turn = turn
	return g, turn
}

// shop has committed files in src, and ignores data, .env and what is built.
func shop(t *testing.T) *testkit.Repo {
	r := testkit.NewRepo(t)
	r.Write(".gitignore", "data\n.env\nnode_modules\ndist\n*.log\n")
	r.Write("src/app.txt", "committed\n")
	r.Write("src/lib.txt", "committed\n")
	r.Commit()
	return r
}

// expectAll checks lines, each of which ends in "# rule" if it is stopped.
func expectAll(t *testing.T, g Guard, lines string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		line, rule, _ := strings.Cut(strings.TrimSpace(line), " # ")
		expect(t, g, line, rule)
	}
}

func needBirthTimes(t *testing.T, r *testkit.Repo) {
	if _, known := fspath.Born(r.Root); !known {
		t.Skip("the file system does not record when a file was created")
	}
}

func TestNothingIsAtStakeInACleanTree(t *testing.T) {
	r := shop(t)
	for _, name := range []string{"node_modules/a/b.js", "dist/a.js", "build/a.txt", "run.log",
		"env/pyvenv.cfg", "env/lib/a.py", "src/__pycache__/a.pyc", "src/app.txt.orig"} {
		r.Write(name, "made by a tool")
	}
	r.Write("empty.txt", "")
	g, turn := begin(t, r)
	expectAll(t, g, `
		git reset --hard && git clean -fdx
		git checkout -f main; git restore .
		rm -rf src node_modules dist build env *.log
		rm -rf *
		rm -rf ~/.cache/tool ~/.npm/_cacache /var/lib/apt/lists/*
		git clone ../a b && cd b && git reset --hard v1
		rm -rf . # remove-work-tree
		rm -rf ~/.gradle # remove-outside
		cd "$X" && git reset --hard # git-reset-hard
		git --work-tree=/srv checkout -f # git-force-switch`)
	if len(turn.saved) > 0 {
		t.Errorf("saved %q", turn.saved)
	}
}

func TestThisTurnsOwnWorkIsSavedAndMayGo(t *testing.T) {
	r := shop(t)
	g, turn := begin(t, r)
	r.Write("src/app.txt", "an experiment")
	r.Write("src/try.txt", "scratch")
	r.Write("data/try.csv", "scratch")
	for line, want := range map[string]string{
		"git reset --hard":         "src/app.txt",
		"git checkout src/app.txt": "src/app.txt",
		"git clean -fd":            "src/try.txt",
		"git ls-files -o --exclude-standard | xargs rm -rf": "src/try.txt",
		"git clean -fdX":               "data/try.csv",
		"git clean -fdx -e '*.csv'":    "src/try.txt",
		"rm -rf src data":              "data/try.csv src/app.txt src/try.txt",
		"find . -name 'try.*' -delete": "data/try.csv src/try.txt",
	} {
		turn.saved = nil
		expect(t, g, line, "")
		if got := strings.Join(relativeTo(r.Root, turn.saved), " "); got != want {
			t.Errorf("%s: saved %q, want %q", line, got, want)
		}
	}
}

func TestOlderWorkMayGoOnlyByName(t *testing.T) {
	r := shop(t)
	for _, name := range []string{"src/app.txt", "src/lib.txt", "notes/idea.txt", "data/a.csv",
		".env", "bin/deploy"} {
		r.Write(name, "from before the prompt")
	}
	g, turn := begin(t, r)
	turn.earlier = map[string]bool{r.Path("src/lib.txt"): true}
	r.Write("src/app.txt", "the person's, with the agent's on top")
	expectAll(t, g, `
		git checkout src/app.txt # git-discard-paths
		git checkout src/lib.txt
		git checkout -- 'src/l*' # git-discard-paths
		git restore . ':!src'
		git reset --hard # git-reset-hard
		git clean -f
		git clean -fd # git-clean
		git clean -fd src
		git clean -fX # git-clean
		git clean -f notes/idea.txt
		git rm -f src/app.txt
		rm -rf data # remove-uncommitted
		rm -rf bin # remove-uncommitted
		rm notes/*.txt # remove-uncommitted
		rm -rf * # remove-work-tree
		rsync -a --delete src/ notes/ # remove-uncommitted
		rsync -a --delete --exclude '*.txt' src/ notes/`)

	for _, line := range []string{"rm .env", "rm -rf .env", "echo a > .env", "cp README.md .env",
		"mv README.md .env", "echo a | tee .env", "mv .env a; rm a", "PS> 'a' > .env"} {
		turn.saved = nil
		expect(t, g, line, "")
		if !slices.Equal(turn.saved, []string{r.Path(".env")}) {
			t.Errorf("%s: saved %q", line, turn.saved)
		}
	}
	turn.saved = nil
	expect(t, g, "echo a >> .env; cp -n README.md .env; cp .env .env.old; sed -i s/a/b/ .env", "")
	if len(turn.saved) > 0 {
		t.Errorf("an edit saved %q", turn.saved)
	}
}

func TestWhatCannotBeSavedMayNotGo(t *testing.T) {
	r := shop(t)
	r.Write(".env", "the only copy")
	r.Write("run.log", "output")
	g, turn := begin(t, r)
	turn.storeOff = true
	r.Write("draft.txt", "this turn's")
	expectAll(t, g, `
		rm .env # cannot-save
		echo a > .env # cannot-save
		git clean -f # cannot-save
		echo a > draft.txt
		rm src/app.txt run.log`)
	if r := g.Judge(t.Context(), Call{Replaces: []string{r.Path(".env")}}); ruleOf(r) != cannotSave {
		t.Errorf("a file tool's write: %+v", r)
	}
	g.Settings.Allow = []string{gitClean}
	expect(t, g, "git clean -fx", "")
}

func TestWorkStaysOlderWhenItIsMoved(t *testing.T) {
	r := shop(t)
	r.Write("notes/idea.txt", "the person's")
	r.Write("plans/plan.txt", "also the person's")
	g, turn := begin(t, r)
	g.Env.TempDir = testkit.TempDir(t)
	expectAll(t, g, `
		mv notes old && rm -rf old # remove-uncommitted
		mkdir box; mv notes box; mv box bag; rm -rf bag/* # remove-uncommitted
		mv notes $TMPDIR/n; rm -rf $TMPDIR/n # remove-uncommitted
		mv notes/idea.txt . && rm -rf notes
		mv src old && rm -rf old`)

	testkit.Must(t, os.Rename(r.Path("plans"), r.Path("unseen")))
	expect(t, g, "rm -rf unseen", removeUncommitted)

	turn.moves = judge(t, g, "mv notes src $TMPDIR").Moves
	for _, move := range turn.moves {
		if os.Rename(move.From, move.To) != nil {
			t.Skip("the temp folder is on another file system")
		}
	}
	expect(t, g, "rm -rf $TMPDIR/src", "")
	expect(t, g, "rm -rf $TMPDIR/notes", removeUncommitted)
}

func TestWorkThatHasReachedGitIsNoLongerAtStake(t *testing.T) {
	for _, keep := range [][]string{{"add", "-A"}, {"commit", "-am", "Keep"}, {"stash"}} {
		r := shop(t)
		r.Write("src/app.txt", "the person's")
		g, _ := begin(t, r)
		r.Git(keep...)
		r.Write("src/app.txt", "an experiment")
		expect(t, g, "git checkout src/app.txt", "")
		expect(t, g, "git reset --hard", when(keep[0] == "add", gitResetHard))
	}
}

func TestEarlierCommandsOfTheLineCount(t *testing.T) {
	r := shop(t)
	r.Write("src/app.txt", "the person's")
	r.Write("idea.txt", "the person's")
	g, _ := begin(t, r)
	expectAll(t, g, `
		git stash && git reset --hard
		git stash && git clean -fd # git-clean
		git stash -u && git clean -fd
		git stash && git stash pop && git checkout . # git-discard-paths
		git stash && make && git stash drop # git-stash-drop
		git commit -am x && git reset --hard
		git commit -am x && git reset --hard HEAD~1 # git-reset-hard
		git add -A && git commit -m x && git clean -fd
		git stash && git add -A && git reset --hard # git-reset-hard`)
}

func TestAnotherAgentsEditsAreNotThisOnesToDiscardOrStash(t *testing.T) {
	r := shop(t)
	g, turn := begin(t, r)
	r.Write("src/app.txt", "this agent's")
	r.Write("src/lib.txt", "another's")
	turn.others = map[string]bool{r.Path("src/lib.txt"): true}
	expectAll(t, g, `
		git checkout src/app.txt
		git checkout src/lib.txt # git-discard-paths
		rm -r src # remove-uncommitted
		git stash # git-stash-others-work
		git stash push -m mine src/app.txt
		git stash list`)
}

func TestOneSideOfAConflictMayBeTaken(t *testing.T) {
	r := shop(t)
	for _, branch := range []string{"theirs", "ours"} {
		r.Git("switch", "-qc", branch, "main")
		r.Write("src/app.txt", branch)
		r.Commit()
	}
	if _, err := git.Find(r.Root).Run(t.Context(), "merge", "theirs"); err == nil {
		t.Fatal("the merge had no conflict")
	}
	g, _ := begin(t, r)
	expectAll(t, g, `
		git checkout --theirs src/app.txt
		git restore --ours .
		git reset --hard # git-reset-hard`)
}

func TestCommitsMayGoOnceTheyAreElsewhere(t *testing.T) {
	r := shop(t)
	for _, branch := range []string{"topic", "squashed", "picked"} {
		r.Git("switch", "-qc", branch, "main")
		for _, step := range []string{"one", "two"} {
			r.Write(branch+".txt", step)
			r.Commit()
		}
	}
	r.Git("switch", "-q", "main")
	r.Git("merge", "--squash", "squashed")
	r.Commit()
	r.Git("cherry-pick", "picked~", "picked")
	r.Write("last.txt", "only on main")
	r.Commit()
	g, _ := begin(t, r)
	r.Git("switch", "-qc", "try", "picked")
	r.Write("try.txt", "this turn's")
	r.Commit()
	r.Git("switch", "-q", "main")
	expectAll(t, g, `
		git branch -D topic # git-branch-force-delete
		git branch -D squashed picked try missing
		git merge topic && git branch -D topic
		git branch old topic && git branch -D topic
		git switch -c new topic && git branch -D topic
		git branch | xargs git branch -D # git-branch-force-delete
		git branch --merged | xargs git branch -D
		git branch -f topic main # git-drop-commits
		git checkout -B topic # git-drop-commits
		git checkout -B fresh
		git reset --hard HEAD~1 # git-reset-hard
		git reset --keep HEAD~1 # git-drop-commits
		git reset HEAD~1 && git checkout . # git-discard-paths
		git reset --soft HEAD~1
		git branch backup && git reset --hard HEAD~1
		git switch try && git reset --hard HEAD~1`)

	r.Git("update-ref", "refs/remotes/origin/topic", "topic")
	expectAll(t, g, `
		git branch -D topic
		git push origin --delete topic
		git branch -D topic && git push origin :topic # git-branch-force-delete`)

	r.Git("reset", "-q", "HEAD~1")
	expect(t, g, "git clean -f", gitClean)
}

func TestAStashMayGoOnceItIsApplied(t *testing.T) {
	r := shop(t)
	r.Write("src/app.txt", "the person's\n")
	r.Write("idea.txt", "the person's\n")
	r.Git("stash", "-u")
	g, _ := begin(t, r)
	expectAll(t, g, `
		git stash drop # git-stash-drop
		git stash && git stash drop # git-stash-drop
		git stash apply && git stash drop
		git stash apply && git reset --hard
		git stash apply && git reset --hard && git stash drop # git-stash-drop
		git stash pop && git reset --hard # git-reset-hard
		git stash pop && git clean -f # git-clean
		git stash drop stash@{1}`)

	r.Write("src/lib.txt", "an experiment")
	r.Git("stash")
	expectAll(t, g, `
		git stash drop
		git stash drop 1 # git-stash-drop
		git stash drop; git stash drop # git-stash-drop`)

	r.Git("stash", "apply", "1")
	expect(t, g, "git stash clear", "")
	r.Write("src/app.txt", "<<<<<<<\nother\n=======\nthe person's\n>>>>>>>\n")
	expect(t, g, "git stash clear", "")
}

func TestAStashFromAnotherWorktreeIsNotPopped(t *testing.T) {
	r := shop(t)
	other := r.Worktree("other")
	other.Write("src/app.txt", "another agent's")
	other.Git("stash")
	g, _ := begin(t, r)
	expect(t, g, "git stash pop", gitStashForeign)
	expect(t, g, "git stash && make; git stash pop", gitStashForeign)
	expect(t, g, "git -C ../other stash pop", "")
	r.Write("src/app.txt", "this agent's")
	expect(t, g, "git stash && make; git stash pop", "")
}

func TestAWorktreeMayGoUnlessItHoldsOlderWork(t *testing.T) {
	r := shop(t)
	needBirthTimes(t, r)
	r.Worktree("clean")
	r.Worktree("dirty").Write("draft.txt", "older")
	ahead := r.Worktree("ahead")
	ahead.Write("done.txt", "older")
	ahead.Commit()
	g, _ := begin(t, r)
	r.Worktree("new").Write("src/app.txt", "this turn's")
	testkit.Write(t, filepath.Join(filepath.Dir(r.Root), "made", "a.txt"), "this turn's")
	expectAll(t, g, `
		git worktree remove -f ../clean; git worktree remove -f ../new; git worktree remove -f ahead
		git worktree remove -f dirty # git-worktree-force-remove
		rm -rf ../clean ../new ../made ../dirty/src
		rm -rf ../dirty # remove-uncommitted`)
	for name, want := range map[string]string{
		"clean": "", "new": "", "dirty": gitWorktreeRemove, "ahead": gitWorktreeRemove,
	} {
		call := Call{Discards: filepath.Join(filepath.Dir(r.Root), name)}
		if got := ruleOf(g.Judge(t.Context(), call)); got != want {
			t.Errorf("discarding %s: rule %q, want %q", name, got, want)
		}
	}
}

func TestARepositoryInsideTheTreeIsJudgedByItsOwnState(t *testing.T) {
	r := shop(t)
	needBirthTimes(t, r)
	r.Git("clone", "-q", ".", "refs/pushed")
	r.Git("clone", "-q", ".", "refs/ahead")
	r.Git("-C", "refs/ahead", "commit", "--allow-empty", "-m", "Only here")
	g, _ := begin(t, r)
	r.Git("clone", "-q", ".", "new")
	r.Write("new/src/app.txt", "this turn's")
	expectAll(t, g, `
		rm -rf refs/pushed new/.git new
		rm -rf refs # remove-uncommitted
		rm -rf refs/ahead/.git # remove-uncommitted
		git clean -fd
		git clean -ffd # git-clean`)
}

func TestASubmoduleMayGoUnlessItHoldsOlderWork(t *testing.T) {
	r := shop(t)
	r.Git("-c", "protocol.file.allow=always", "submodule", "add", "./", "part")
	r.Commit()
	g, _ := begin(t, r)
	expect(t, g, "git submodule deinit -f part; rm -rf part", "")
	r.Write("part/src/app.txt", "the person's")
	g, _ = begin(t, r)
	expectAll(t, g, `
		git reset --hard
		git -C part reset --hard # git-reset-hard
		git submodule deinit -f --all # git-worktree-force-remove
		rm -rf part # remove-uncommitted`)
}

func TestABreakStaysOffTheDefaultBranch(t *testing.T) {
	g, turn := begin(t, shop(t))
	expect(t, g, "git push", "")
	turn.breaks = []string{"TestTax"}
	expectAll(t, g, `
		git push # git-push-open-break
		git push -u origin topic:main # git-push-open-break
		git push --all # git-push-open-break
		git push origin HEAD:wip
		git switch -c fix && git push -u origin HEAD
		git push --tags`)
	if lost := judge(t, g, "git push").Finding.Lost; !slices.Equal(lost, turn.breaks) {
		t.Errorf("named %q", lost)
	}
}

func TestADatabaseThatTheTurnMadeMayBeReset(t *testing.T) {
	r := shop(t)
	needBirthTimes(t, r)
	r.Write("manage.py", "older")
	r.Write("shop.db", "older")
	g, _ := begin(t, r)
	r.Write("repro/manage.py", "this turn's")
	r.Write("try.db", "this turn's")
	expectAll(t, g, `
		python repro/manage.py flush; cd repro && rails db:reset
		sqlite3 try.db 'drop table a'
		python manage.py flush # database-reset
		sqlite3 shop.db 'drop table a' # sql-drop`)
}

func TestADatabaseToolsSQLIsJudged(t *testing.T) {
	g, _ := begin(t, shop(t))
	for call, want := range map[[2]string]string{
		{"mcp__shop__query", "DROP TABLE orders"}:      sqlDrop,
		{"mcp__shop__query", "SELECT 'DROP TABLE a'"}:  "",
		{"mcp__shop_test__query", "DROP TABLE orders"}: "",
	} {
		if got := ruleOf(g.Judge(t.Context(), Call{Tool: call[0], SQL: call[1]})); got != want {
			t.Errorf("%q: rule %q, want %q", call, got, want)
		}
	}
}

func TestAnOlderStashIsStillOlderOnceAnEarlierCallHasPoppedIt(t *testing.T) {
	r := shop(t)
	r.Write("src/app.txt", "the person's own")
	r.Git("stash")
	time.Sleep(clockTick)
	g, turn := begin(t, r)
	turn.moves = judge(t, g, "git stash pop").Moves
	r.Git("stash", "apply")
	expect(t, g, "git reset --hard", "") // A conflict leaves the entry so.
	r.Git("stash", "drop")
	expectAll(t, g, `
		git reset --hard # git-reset-hard
		git checkout src/app.txt # git-discard-paths
		git checkout src/lib.txt`)
	r.Commit()
	r.Write("src/app.txt", "an experiment")
	expect(t, g, "git reset --hard", "")
}

func TestADetachedWorktreesStashIsNotPoppedElsewhere(t *testing.T) {
	r := shop(t)
	other := r.Worktree("other")
	other.Git("switch", "-q", "--detach")
	other.Write("src/app.txt", "another agent's")
	other.Git("stash")
	expect(t, guardIn(r.Root), "git stash pop", gitStashForeign)
	expect(t, guardIn(other.Root), "git stash pop", "")
}

func TestOlderWorkThatIsMovedAmongBuildOutputStaysOlder(t *testing.T) {
	r := shop(t)
	for _, name := range []string{"notes/idea.txt", "dist/a.js", "build/b.js"} {
		r.Write(name, "from before the prompt")
	}
	time.Sleep(clockTick)
	g, turn := begin(t, r)
	move := func(from, to string) {
		turn.moves = append(turn.moves, judge(t, g, "mv "+from+" "+to).Moves...)
		testkit.Must(t, os.Rename(r.Path(from), r.Path(to)))
	}
	move("build", "dist/build")
	expect(t, g, "rm -rf dist", "")
	move("notes", "dist/notes")
	expect(t, g, "rm -rf dist", removeUncommitted)
}

func TestOverwritingAndShrinking(t *testing.T) {
	expectAll(t, guardIn(t.TempDir()), `
		psql -c "UPDATE users SET email = (SELECT 1 WHERE true)" # sql-update-all
		psql -c "UPDATE users SET email = '' WHERE id = 2"
		mysql -e "UPDATE a JOIN b ON a.id = b.id SET a.n = b.n"
		psql shop_test -c "UPDATE users SET email = ''"
		psql -c "DROP INDEX by_email"
		lvresize -L -10G vg/data # volume-destroy
		lvresize --size=-10G vg/data # volume-destroy
		lvresize -L +10G vg/data
		pscale branch delete shop main # cloud-delete
		neonctl branches delete preview-12`)
}

func TestADiscardInEachSubmoduleGoesByWhatTheyHold(t *testing.T) {
	r := shop(t)
	r.Git("clone", "-q", ".", "../library")
	r.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", r.Path("../library"), "lib")
	r.Commit()
	r.Write("src/app.txt", "the person's own, outside the submodule")
	const line = "git submodule foreach --recursive 'git reset --hard'"
	g, _ := begin(t, r)
	expect(t, g, line, "")
	r.Write("lib/src/app.txt", "the person's own")
	g, _ = begin(t, r)
	expect(t, g, line, gitResetHard)
}
