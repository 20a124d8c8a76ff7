package undo

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/project"
	"pawl/internal/snapshot"
	"pawl/internal/testkit"
	"pawl/internal/turn"
)

// work is a repository in which turns happen.
type work struct {
	*testkit.Repo
	t *testing.T
}

func newWork(t *testing.T) work {
	w := work{testkit.NewRepo(t), t}
	w.Write(".gitignore", ".env\n*.db\ndata\nbuild\n")
	w.Commit()
	return w
}

func (w work) project() *project.Project { return project.Find(w.Root, "") }

func (w work) now() *snapshot.Snapshot {
	now, err := w.project().Snapshot(w.t.Context())
	testkit.Must(w.t, err)
	return now
}

func (w work) begin(session string) {
	_, err := Begin(w.t.Context(), w.project(), session, "go on", w.now())
	testkit.Must(w.t, err)
}

func (w work) end(session string) *Loss {
	loss, err := End(w.t.Context(), w.project(), session, "", w.now())
	testkit.Must(w.t, err)
	return loss
}

// turn makes one whole turn, in which each path gets the content that follows it, or goes for "".
func (w work) turn(edits ...string) *Loss {
	w.begin("s1")
	w.edit(edits...)
	return w.end("s1")
}

func (w work) edit(edits ...string) {
	for pair := range slices.Chunk(edits, 2) {
		if pair[1] == "" {
			testkit.Must(w.t, os.RemoveAll(w.Path(pair[0])))
		} else {
			w.Write(pair[0], pair[1])
		}
	}
}

func (w work) save(paths ...string) {
	testkit.Must(w.t, Save(w.t.Context(), w.project(), "s1", "a command", paths))
}

func (w work) run(request Request) *Plan {
	w.t.Helper()
	plan, err := Run(w.t.Context(), w.project(), request)
	testkit.Must(w.t, err)
	return plan
}

// want checks pairs of a path and its content, which is "" for no file.
func (w work) want(pairs ...string) {
	w.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got, _ := os.ReadFile(absolute(w.project(), pair[0])); string(got) != pair[1] {
			w.t.Errorf("%s holds %.40q, want %.40q", pair[0], got, pair[1])
		}
	}
}

func (w work) wantLeft(plan *Plan, want ...Left) {
	w.t.Helper()
	if !slices.EqualFunc(plan.Left, want, func(a, b Left) bool { return a.Path == b.Path && a.Reason == b.Reason }) {
		w.t.Errorf("left %+v, want %+v", plan.Left, want)
	}
}

// old makes a file that was last written an hour ago.
func old(t *testing.T, path, content string) {
	testkit.Write(t, path, content)
	testkit.Must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
}

// randomStep makes one random edit, move, removal or git command.
func randomStep(rt *rapid.T, w work) {
	names := rapid.SampledFrom([]string{
		"README.md", "a", "a/b", "a/b/c", "a.txt", ".env", "dev.db", "data/x", "data/y/z", "-é \"x\"\n\xff",
	})
	path := w.Path(names.Draw(rt, "path"))
	makeRoom := func(path string) {
		_ = os.RemoveAll(path)
		for dir := filepath.Dir(path); dir != w.Root; dir = filepath.Dir(dir) {
			if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
				_ = os.Remove(dir)
			}
		}
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	steps := []string{"write", "write", "remove", "move", "link", "chmod", "stage", "commit", "ignore"}
	switch rapid.SampledFrom(steps).Draw(rt, "step") {
	case "write":
		makeRoom(path)
		testkit.Must(w.t, os.WriteFile(path, rapid.SliceOfN(rapid.Byte(), 0, 12).Draw(rt, "bytes"), 0o644))
	case "remove":
		_ = os.RemoveAll(path)
	case "move":
		to := w.Path(names.Draw(rt, "to"))
		makeRoom(to)
		_ = os.Rename(path, to)
	case "link":
		makeRoom(path)
		testkit.Must(w.t, os.Symlink("nowhere", path))
	case "chmod":
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			testkit.Must(w.t, os.Chmod(path, info.Mode()^0o111))
		}
	case "stage":
		w.Git("add", "-A")
	case "commit":
		w.Commit()
	case "ignore":
		w.Write(".gitignore", rapid.SampledFrom([]string{"", "a\n", ".env\ndata\n"}).Draw(rt, "rules"))
	}
}

func TestUndoRestoresEveryByte(t *testing.T) {
	testkit.Home(t)
	testkit.Property(t, 10, func(rt *rapid.T) {
		w := work{testkit.RepoAt(t, testkit.TempDir(t)), t}
		w.Git("init", "-q")
		w.Write(".gitignore", ".env\n*.db\ndata\n")
		for range 6 {
			randomStep(rt, w)
		}
		states := []map[string]string{testkit.Files(t, w.Root)}
		for range 3 {
			w.begin("s1")
			for range 4 {
				randomStep(rt, w)
			}
			w.end("s1")
			if files := testkit.Files(t, w.Root); !maps.Equal(files, states[len(states)-1]) {
				states = append(states, files)
			}
		}
		gitState := func() string { return w.Git("for-each-ref") + w.Git("ls-files", "--stage") }
		before := gitState()
		reach := func(request Request, want map[string]string) {
			plan, err := Run(t.Context(), w.project(), request)
			if got := testkit.Files(t, w.Root); err != nil || !maps.Equal(got, want) {
				rt.Fatalf("%+v gave %+v, %v\n got %q\nwant %q", request, plan, err, got, want)
			}
		}
		for _, want := range slices.Backward(states[:len(states)-1]) {
			reach(Request{}, want)
		}
		if _, err := Run(t.Context(), w.project(), Request{}); !errors.Is(err, ErrNothing) {
			rt.Fatalf("one more undo gave %v", err)
		}
		for _, want := range states[1:] {
			reach(Request{Redo: true}, want)
		}
		if len(states) > 1 {
			points := Points(t.Context(), w.project())
			reach(Request{Point: points[len(points)-1].Name}, states[0])
		}
		if gitState() != before {
			rt.Fatal("the refs or the index changed")
		}
	})
}

func TestAFileThatChangedSinceIsLeftUnlessForced(t *testing.T) {
	w := newWork(t)
	w.turn("README.md", "the agent's", "new", "new")
	w.edit("README.md", "the person's")
	plan := w.run(Request{})
	w.wantLeft(plan, Left{Path: "README.md", Reason: ChangedSince})
	w.want("README.md", "the person's", "new", "")
	w.run(Request{Point: plan.Point, Force: true})
	w.want("README.md", "hello\n")
	w.run(Request{Redo: true})
	w.want("README.md", "the person's")
}

func TestAPathGoesBackToTheLastTurnThatChangedIt(t *testing.T) {
	w := newWork(t)
	w.Write(".env", "KEY=1")
	testkit.Must(t, os.Chmod(w.Path(".env"), 0o600))
	w.turn(".env", "", "a", "1")
	w.turn("b", "2")
	w.run(Request{Paths: []string{w.Path(".env")}})
	w.want(".env", "KEY=1", "a", "1", "b", "2")
	if info, err := os.Stat(w.Path(".env")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("it came back as %v, %v", info, err)
	}
	if losses := Losses(w.project()); len(losses) > 0 {
		t.Errorf("still lost: %+v", losses)
	}
}

func TestAnotherSessionsFilesAreLeft(t *testing.T) {
	w := newWork(t)
	w.begin("s1")
	turn.NoteWrites(w.project(), "s2", "", []string{"theirs"})
	w.edit("mine", "1", "theirs", "2")
	w.end("s1")
	w.wantLeft(w.run(Request{}), Left{Path: "theirs", Reason: WrittenByOther})
	w.want("mine", "", "theirs", "2")
}

func TestAnAgentsUndoKnowsItsOwnTurn(t *testing.T) {
	w := newWork(t)
	w.turn("a", "1")
	w.turn("b", "2")
	w.begin("s1")
	w.edit("c", "3")
	for i, own := range []bool{true, false, false} {
		if plan := w.run(Request{Session: "s1"}); plan.OwnTurn != own {
			t.Errorf("undo %d: own turn = %v", i, plan.OwnTurn)
		}
	}
	w.want("a", "", "b", "", "c", "")
	if loss := w.end("s1"); loss != nil {
		t.Errorf("the undos count as the turn's doing: %+v", loss)
	}
}

func TestAnInterruptedTurnCanBeUndone(t *testing.T) {
	w := newWork(t)
	w.begin("s1")
	w.edit("README.md", "half done")
	if plan := w.run(Request{}); !plan.Unfinished {
		t.Error("it should say that the turn has not ended")
	}
	w.want("README.md", "hello\n")
}

func TestNothingGoesThatWasOnlyOutOfSight(t *testing.T) {
	w := newWork(t)
	w.Write("build/handmade", "older")
	big := strings.Repeat("x", snapshot.MaxFileSize+1)
	old(t, w.Path("big"), big)
	w.begin("s1")
	w.edit(".gitignore", "\n")
	testkit.Must(t, os.Rename(w.Path("big"), w.Path("moved")))
	if loss := w.end("s1"); loss != nil {
		t.Errorf("a move counts as a loss: %+v", loss)
	}
	w.wantLeft(w.run(Request{}), Left{Path: "big", Reason: NotKept},
		Left{Path: "build/handmade", Reason: NotKept}, Left{Path: "moved", Reason: OnlyCopy})
	w.want("build/handmade", "older", "moved", big)
}

func TestSavedFilesComeBack(t *testing.T) {
	w := newWork(t)
	outside, big := filepath.Join(filepath.Dir(w.Root), "notes.txt"), strings.Repeat("x", snapshot.MaxFileSize+1)
	old(t, outside, "outside")
	old(t, w.Path("big"), big)
	old(t, w.Path("build/key"), "in an unknown folder")
	w.begin("s1")
	w.edit("scratch", "this turn's")
	w.save(outside, w.Path("big"), w.Path("build"), w.Path("scratch"), w.Path("absent"))
	w.edit("../notes.txt", "", "big", "", "build/key", "", "scratch", "")
	if loss := w.end("s1"); loss == nil || !slices.Contains(loss.Files, "big") || loss.NotKept > 0 {
		t.Errorf("lost %+v", loss)
	}
	w.run(Request{})
	w.want(outside, "outside", "big", big, "build/key", "in an unknown folder", "scratch", "")
	w.run(Request{Redo: true})
	w.want(outside, "", "big", "", "build/key", "")
	w.run(Request{Point: "1.1", Paths: []string{w.Path("scratch")}})
	w.want("scratch", "this turn's")
}

func TestSaveSaysWhenItCannot(t *testing.T) {
	w := newWork(t)
	w.Write("huge", "")
	testkit.Must(t, os.Truncate(w.Path("huge"), snapshot.MaxSavedBytes+1))
	save := func(name string) error {
		return Save(t.Context(), w.project(), "s1", "rm", []string{w.Path(name)})
	}
	if err := CanSave(t.Context(), w.project(), []string{w.Root}); !errors.Is(err, git.ErrTooLarge) {
		t.Errorf("a dry run gave %v", err)
	}
	if err := save("huge"); !errors.Is(err, git.ErrTooLarge) {
		t.Errorf("a huge file gave %v", err)
	}
	t.Setenv("XDG_STATE_HOME", w.Path("README.md"))
	if err := save("README.md"); err == nil {
		t.Error("an unwritable state folder gave no error")
	}
	w.Write(".claude/pawl.json", `{"undo": {"enabled": false}}`)
	if err := save("README.md"); !errors.Is(err, snapshot.ErrOff) {
		t.Errorf("switched off, it gave %v", err)
	}
}

func TestAnUndoThatWasKilledIsFinishedOrTakenBack(t *testing.T) {
	for _, redo := range []bool{false, true} {
		w := newWork(t)
		w.turn("first", "1")
		start := testkit.Files(t, w.Root)
		w.turn("a", "2", "README.md", "2")
		end := testkit.Files(t, w.Root)
		plan, err := Prepare(t.Context(), w.project(), Request{})
		testkit.Must(t, err)
		testkit.Must(t, plan.recordStart(t.Context()))
		plan.putBack(t.Context())
		w.Write("elsewhere/.pawl-restore.tmp", "half a file")

		w.run(Request{Redo: redo})
		if !redo {
			if got := testkit.Files(t, w.Root); !maps.Equal(got, start) {
				t.Errorf("finishing it gave %q", got)
			}
			w.run(Request{Redo: true})
		}
		if got := testkit.Files(t, w.Root); !maps.Equal(got, end) {
			t.Errorf("taking it back gave %q", got)
		}
	}
}

func TestWhatCountsAsALoss(t *testing.T) {
	long := strings.Repeat("a line that took thought\n", 20)
	for name, c := range map[string]struct {
		earlierTurn, person, turn []string
		lost                      string
	}{
		"removed":           {person: []string{"notes", long}, turn: []string{"notes", ""}, lost: "notes"},
		"ignored":           {person: []string{".env", "KEY=1"}, turn: []string{".env", "PORT=2"}, lost: ".env"},
		"discarded edit":    {person: []string{"README.md", long}, turn: []string{"README.md", "hello\n"}, lost: "README.md"},
		"an earlier turn's": {earlierTurn: []string{"a", long}, turn: []string{"a", "gone"}, lost: "a"},
		"added to":          {person: []string{"notes", long}, turn: []string{"notes", long + "more"}},
		"reformatted":       {person: []string{"notes", long}, turn: []string{"notes", strings.ReplaceAll(long, " ", "\r\n")}},
		"moved":             {person: []string{"notes", long}, turn: []string{"notes", "", "docs/notes", long}},
		"committed":         {turn: []string{"README.md", ""}},
		"edit edited":       {person: []string{"README.md", "one"}, turn: []string{"README.md", "two"}},
		"build output":      {person: []string{"build/a", long}, turn: []string{"build", ""}},
		"database in use":   {person: []string{"dev.db", "\x00one"}, turn: []string{"dev.db", "\x00two"}},
		"own edit undone":   {earlierTurn: []string{"README.md", long}, turn: []string{"README.md", "hello\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWork(t)
			w.turn(c.earlierTurn...)
			w.edit(c.person...)
			before, got := testkit.Files(t, w.Root), ""
			if loss := w.turn(append(c.turn, "other", "new")...); loss != nil {
				got = strings.Join(loss.Files, " ")
				w.run(Request{Lost: true})
				w.want("other", "new")
			}
			if got != c.lost || testkit.Files(t, w.Root)[got] != before[got] {
				t.Errorf("lost %q, want %q and to have it back", got, c.lost)
			}
		})
	}
}

func TestWhatGitStillLeadsToIsNoLoss(t *testing.T) {
	for commands, lost := range map[string]bool{
		"stash -u": false, "switch -c topic; add -A; commit -m notes; switch main": false,
		"add -A": true,
	} {
		w := newWork(t)
		w.edit("notes", "the person's")
		w.begin("s1")
		for command := range strings.SplitSeq(commands, ";") {
			w.Git(strings.Fields(command)...)
		}
		w.edit("notes", "")
		if loss := w.end("s1"); (loss != nil) != lost {
			t.Errorf("after git %s, lost %+v", commands, loss)
		}
	}
}

func TestOrigins(t *testing.T) {
	w := newWork(t)
	w.edit("persons", "p", "README.md", "the person's edit", "build/unknown", "x")
	w.turn("earlier", "e", "README.md", "and the agent's on top", "retouched", "r")
	w.turn("earlier", "e, continued")
	w.begin("s2")
	w.edit("other-session", "o")
	w.end("s2")
	w.edit("retouched", "by the person")
	w.begin("s1")
	turn.NoteWrites(w.project(), "s1", "", []string{"before-the-interrupt"})
	w.edit("before-the-interrupt", "the agent's", "after-the-interrupt", "the person's")
	w.begin("s1")
	w.edit("mine", "m", "earlier", "e, continued again", ".gitignore", "edited")

	origins := Origins(w.project(), "s1", "")
	for path, want := range map[string]Origin{
		".gitignore": ThisTurn, "mine": ThisTurn, "earlier": EarlierTurn, "other-session": OtherSession,
		"persons": Person, "README.md": Person, "retouched": Person, "build/unknown": Person,
		"before-the-interrupt": EarlierTurn, "after-the-interrupt": Person,
	} {
		if got := origins.Of(t.Context(), w.Path(path)); got != want {
			t.Errorf("%s has origin %d, want %d", path, got, want)
		}
	}
	if got := Origins(w.project(), "unheard of", "").Of(t.Context(), "mine"); got != Person {
		t.Errorf("without a turn, a file has origin %d", got)
	}
}

func TestForceFinishesTheLastUndoAndGoesNoFurther(t *testing.T) {
	w := newWork(t)
	w.turn("first", "1")
	w.turn("second", "2")
	w.turn("third", "3")
	w.edit("second", "later", "third", "later")
	w.wantLeft(w.run(Request{Point: "2"}),
		Left{Path: "second", Reason: ChangedSince}, Left{Path: "third", Reason: ChangedSince})
	w.wantLeft(w.run(Request{Force: true}))
	w.want("first", "1", "second", "", "third", "")
	w.run(Request{Force: true})
	w.want("first", "")
}

func TestAFolderThatWasEmptyBeforeTheTurnStays(t *testing.T) {
	w := newWork(t)
	if _, known := fspath.Born(w.Root); !known {
		t.Skip("the file system does not record when a file was created")
	}
	w.Write("notes/idea.txt", "older")
	testkit.Must(t, os.Mkdir(w.Path("uploads"), 0o755))
	time.Sleep(3 * clockTick)
	w.begin("s1")
	testkit.Must(t, os.Rename(w.Path("notes"), w.Path("moved")))
	w.edit("uploads/new/a.txt", "x", "moved/z.txt", "x")
	w.end("s1")
	w.run(Request{})
	for folder, want := range map[string]bool{"uploads": true, "uploads/new": false, "moved": false} {
		if fspath.Exists(w.Path(folder)) != want {
			t.Errorf("%s: want it there to be %v", folder, want)
		}
	}
}
