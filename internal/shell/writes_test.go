package shell

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/testkit"
)

const diff = "--- a/d/x.c\n+++ b/d/x.c\n@@ -1 +1 @@\n-old\n+new\n"

// scratch is a repository of throwaway files, all dated long ago so that any write shows.
func scratch(t *testing.T) string {
	r := testkit.NewRepo(t)
	for _, name := range []string{"a", "b", "d/x.c", "d/y.c", "d/.z.c", "d/deep/w.c", "e/keep", "[id]/page"} {
		r.Write(name, "old\n")
	}
	r.Write("fix.diff", diff)
	r.Commit()
	for name := range files(t, r.Root) {
		testkit.Must(t, os.Chtimes(name, time.Time{}, time.Unix(1e9, 0)))
	}
	r.Git("status")
	return r.Root
}

// files maps each path to what a write would change about it.
func files(t *testing.T, root string) map[string]string {
	states := map[string]string{}
	testkit.Must(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		switch {
		case err != nil:
			return err
		case info.Name() == ".git":
			return fs.SkipDir
		case info.IsDir():
			states[path] = info.Mode().String()
		default:
			states[path] = fmt.Sprint(info.Mode(), info.ModTime())
		}
		return nil
	}))
	return states
}

// Each line really runs, in a scratch folder, on files made for it.
func TestWritesAgreeWithBash(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the lines use GNU options")
	}
	for _, line := range []string{
		"echo >>a; echo >n1 2>n2 &>n3 >|n4 2>&1 >&n5 <b",
		"{ echo; } >n1; for f in n2 n3; do : >$f; done; >n4",
		"cd d && echo | tee -a x.c ../n >/dev/null",
		"sed -n p a; sed -i s/o/n/ b; sed -Ei -e s/o/n/ d/*.c; sed --in-pl --expression=p e/keep",
		"perl -pi -e s/o/n/ a; perl -ne print b; perl -0777 -i -pe s/o/n/ d/x.c",
		"cp a n; cp a b e; cp -t d a; cp -r d/deep e/; cp -a d copy",
		"cp -r d/. e",
		"mkdir -p -m 755 n && cp a n && mv b n",
		"mv a n; mv d/*.c e; mv -T d/deep n2",
		"rm a; rm -r d/deep; unlink b; rm d/?.c",
		"touch -d yesterday a n{1,2} '[id]'/*; truncate -s 0 b",
		"ln -s a n; ln -s ../a e; cd d; ln -s ../b",
		"dd if=a of=n status=none; install -m 600 a e; install -d n2; sort -o n3 a; uniq a n4",
		"chmod 600 a; chmod -w b; chmod -R g+w d",
		"find d -name '*.c' -not -name 'y*' -exec sed -i s/o/n/ {} +",
		"find . -path ./d -prune -o -name 'k*' -print0 | xargs -0 touch; find d -mindepth 2 -type f -delete",
		"echo a b | xargs -n1 touch; env -C d sh -c 'touch \"$1\"' sh n",
		"git mv a e; git -C d rm -q '*y.c'",
		"git apply --check fix.diff; git diff --output=n",
		"git apply fix.diff",
		"cat fix.diff | git apply -",
		"patch -sp1 <<'END'\n" + diff + "END",
		"patch -s -d d <fix.diff",
		"tar czf n.tgz d; tar tf n.tgz; gzip -c a >/dev/null",
	} {
		t.Run(line, func(t *testing.T) {
			root := scratch(t)
			before, writes := files(t, root), parse(t, line, Env{Dir: root}).Writes()
			bash := exec.CommandContext(t.Context(), "bash", "-ec", line)
			bash.Dir = root
			if out, err := bash.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			after := files(t, root)
			changed := slices.DeleteFunc(slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))),
				func(path string) bool { return before[path] == after[path] })
			for _, path := range changed {
				if !slices.ContainsFunc(writes, func(w Write) bool { return covers(w, path) }) {
					t.Errorf("missed %s", path)
				}
			}
			for _, w := range writes {
				if w.Path != os.DevNull && !slices.ContainsFunc(changed, func(path string) bool { return covers(w, path) }) {
					t.Errorf("predicted %s", w.Path)
				}
			}
		})
	}
}

func covers(w Write, path string) bool {
	rel, ok := fspath.Within(w.Path, path)
	return ok && (rel == "." || w.Recursive)
}

func TestWritesOfLinesThatAreNotRun(t *testing.T) {
	root := scratch(t)
	for line, want := range map[string]string{
		"apply_patch <<'END'\n*** Begin Patch\n*** Update File: a\n*** Move to: n\n*** End Patch\nEND": "a n",
		"cd d && apply_patch '*** Begin Patch\n*** Delete File: x.c\n*** End Patch'":                   "d/x.c",
		"curl -sSLo n http://h/f; curl -o - http://h/f; curl -O 'http://h/g?q'; wget -P d http://h/i":  "n g d/i",
		"git rm --cached a; git worktree remove -f d; git worktree move e n":                           "a d e n",
		"sed -i .orig s/a/b/ a; ed -s b <<< $'1d\\nw'; ed -s d/x.c <<< p":                              "a b",
		"find d -type f | grep y | xargs touch; git ls-files -m | xargs touch":                         "d/y.c",
		"wget -qO- http://h/f": "",
		"rsync -a --exclude x d/ e; rsync -a d n; rsync -an d e; rsync a host:b": "e n/d",
		"git checkout main; git checkout -- a; git restore -S b; git restore d":  "a d",
		"sed -i '' s/a/b/ a; gawk -i inplace 1 b; gofmt -w d d/x.c":              "a b d/x.c",
		`touch "$X" "d/$X"; cd "$X"; touch a`:                                    "",
		"docker exec c touch a; ssh h 'touch /a'":                                "",
		`PS> "x" > n; Set-Content -Path d\x.c -Value y; Move-Item a e`:           "n d/x.c a e/a",
	} {
		text, powerShell := strings.CutPrefix(line, "PS> ")
		var got []string
		for _, w := range parse(t, text, Env{Dir: root, PowerShell: powerShell}).Writes() {
			got = append(got, strings.TrimPrefix(w.Path, root+"/"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
