package shell

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pawl/internal/testkit"
)

var testEnv = Env{Dir: "/no/project", Root: "/no/project", Home: "/no/home", TempDir: "/no/tmp"}

func parse(t testing.TB, line string, env Env) *Script {
	t.Helper()
	script, err := Parse(line, env)
	testkit.Must(t, err)
	return script
}

// runsOf shows each run of the program named see, as "dir|arg|arg".
func runsOf(script *Script) string {
	var runs strings.Builder
	for _, c := range script.Commands {
		if c.Name == "see" {
			runs.WriteString(Literal(strings.Join(append([]string{c.Dir}, texts(c.Args)...), "|")).String() + "\n")
		}
	}
	return runs.String()
}

func TestExpansionAgreesWithBash(t *testing.T) {
	home := testkit.Home(t)
	testkit.Write(t, home+"/sub/a.txt", "")
	testkit.Write(t, home+"/sub/b c.txt", "")
	for _, line := range []string{
		`see a\ b 'c d'"e" "" $'f\tg\x41' "\$x \a" \*`,
		`x='a  b'; see $x "$x" p${x}q`,
		`x=; see $x "$x" ${x:-d} ${x:+e}`,
		`x=a; x+=b; y=($x c); y+=("d e"); see "${y[@]}" ${y[1]} $y`,
		`f=dir/name.tar.gz; see ${f%.*} ${f%%.*} ${f#*/} ${f##*.} ${f/name/x} ${f//a/o}`,
		`see {a,b{c,d}}e x{1..3} {08..10} {c..a} {a} '{a,b}' a{,.bak}`,
		`see ~ ~/x "~" a~ of=~/x $HOME "$PWD" $(pwd)`,
		`cd sub; see; cd ..; see; cd - >/dev/null; see`,
		`(cd sub; x=1); see; cd sub | cat; see`,
		`pushd sub >/dev/null && see && popd >/dev/null && see`,
		`f() { local x=$1; shift; see $x "$@"; }; x=out; f 1 2 '3 4'; see $x; f 5`,
		`set -- a b; for x; do see $x; done; for f in sub/*.txt; do see "$f"; done`,
		`x=1; x=2 see $x; see $x; unset x; see "$x"`,
		`see "$(echo a; printf '%s-%s\n' b c d e)" $(echo -n f g)`,
		`see "$(dirname sub/a.txt)" "$(basename sub/a.txt .txt)"`,
		"x=v; see \"$(cat <<END\n$x \\$x \"q\"\nEND\n)\" \"$(cat <<-'END'\n\t$x\\\n\tEND\n)\"",
		`eval 'cd sub;' see "'a b'"; see`,
		`trap 'see $x' EXIT; x=late`,
		"read x <<A; see $x; read x <<B; \\\nsee $x\none\nA\ntwo\nB\nsee end",
	} {
		bash := exec.CommandContext(t.Context(), "bash", "-c", `see() { local IFS='|'; set -- "$PWD" "$@"; echo "$*"; }; `+line)
		bash.Dir = home
		want, err := bash.Output()
		testkit.Must(t, err)
		if got := runsOf(parse(t, line, Env{Dir: home, Home: home})); got != string(want) {
			t.Errorf("%s\n got %q\nbash %q", line, got, want)
		}
	}
}

func TestWhatCannotBeKnownIsMarked(t *testing.T) {
	for line, want := range map[string]string{
		`see "$X/a" $(date) $((1+1)) ${X:-d}`:            "/no/project|…/a|…|…|…",
		`cd "$X"; see`:                                   "",
		`cd a || cd b; see`:                              "",
		`cd a || exit; see`:                              "/no/project/a",
		`if a; then x=2; else exit; fi; see $x`:          "/no/project|2",
		`see {1..1000}`:                                  "/no/project|…",
		`cd /else; see $(git rev-parse --show-toplevel)`: "/else|…",
		`f() { f; see; }; f`:                             "/no/project",
	} {
		if got := runsOf(parse(t, line, testEnv)); got != want+"\n" {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestEachValueThatAVariableMayHaveIsFollowed(t *testing.T) {
	env := testEnv
	env.Dir, env.IsSet = "", func(name string) bool { return name == "INHERITED" }
	for line, want := range map[string]string{
		`x=1; y=1; if a; then x=2; fi; see $x $y`:                      "|2|1 |1|1",
		`if a; then x=1; else x=2; fi; y=$x/b; see "$y"`:               "|1/b |2/b",
		`x=1; while a; do x=2; done; see $x$x`:                         "|11 |22",
		`a || x=1; see $x`:                                             "|… |1",
		`case $Y in a) x=1;; *) x=2;; esac; see $x`:                    "|1 |2",
		`case b in a) see 1;; b|c) see 2;& d) see 3;; *) see 4;; esac`: "|2 |3",
		`case '' in a) see 1;; *) see 2;; esac`:                        "|2",
		`see ${OUT:-a} ${INHERITED:-b} ${1:-c}`:                        "|a|…|…",
		`OUT=$(a); see ${OUT:-b}`:                                      "|…",
		`: ${OUT:=a}; see $OUT`:                                        "|a",
		`PS> foreach ($d in 'a', "b") { see "x/$d" }`:                  "|x/a|x/b",
		`PS> $all = @('a','b'); ForEach($d in $all) { see $d }`:        "|a|b",
		`PS> 'a','b' | % { see $_ }`:                                   "|a|b",
		`PS> $x = $y + 'a'; see $x`:                                    "|…",
	} {
		line, env.PowerShell = strings.CutPrefix(line, "PS> ")
		if got := strings.Join(strings.Fields(runsOf(parse(t, line, env))), " "); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestScriptsAreFollowedIfTheLineWritesThemOrEnvPicksThem(t *testing.T) {
	dir := testkit.Home(t)
	testkit.Write(t, dir+"/own.sh", "\uFEFFcd \"$(dirname \"$0\")\"\r\nsee own \"$1\"\r\n./own.sh\r\n")
	testkit.Write(t, dir+"/own.ps1", "see own")
	testkit.Write(t, dir+"/own", "#!/usr/bin/env python3\nsee = 1\n")
	testkit.Write(t, dir+"/other.sh", "see other\n")
	env := Env{Dir: dir, Follows: func(path string) bool { return strings.Contains(path, "/own") }}
	for line, want := range map[string]string{
		"bash -e own.sh a":                           "|own|a",
		"./own.sh":                                   "|own|",
		"sh < own.sh":                                "|own|",
		"pwsh -File own.ps1":                         "|own",
		"./own; sh other.sh; . other.sh":             "",
		"cat >new <<'END'\nsee new\nEND\nsh new":     "|new",
		"echo see 1 >new; echo see 2 >>new; . ./new": "|1 |2",
		"echo see new | tee new.sh; ./new.sh":        "|new",
	} {
		runs := strings.ReplaceAll(runsOf(parse(t, line, env)), dir, "")
		if got := strings.Join(strings.Fields(runs), " "); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestPackageManagersRunInstalledPrograms(t *testing.T) {
	for line, want := range map[string]bool{
		"pnpm see a": true, "pnpm --filter web see a": true, "yarn workspace web see a": true,
		"npx -y see@latest a": true, "pnpm dlx see@5 a": true, "npm run see -- a": true,
		"bun run see a": true, "npm see a": false, "pnpm add see a": false,
	} {
		if got := runsOf(parse(t, line, testEnv)) == "/no/project|a\n"; got != want {
			t.Errorf("%s: got %v", line, got)
		}
	}
	if writes := parse(t, "pnpm rm a; yarn install a b", testEnv).Writes(); len(writes) > 0 {
		t.Errorf("a package manager's own verbs wrote %v", writes)
	}
}

func TestSole(t *testing.T) {
	for line, want := range map[string]string{
		"make test":                        `/no/project ["make" "test"]`,
		" ./gradlew 'a b' 2>&1 # note\n":   `/no/project ["./gradlew" "a b"]`,
		`cd a && cd "$PWD/b" && go test .`: `/no/project/a/b ["go" "test" "."]`,
		"make test | tail":                 "", "make test || true": "", "make test &": "", "! make test": "",
		"make test; true": "", "cd a; make test": "", "true && make test": "", "make test >log": "",
		"A=1 make test": "", "make $T": "", "make $(echo test)": "", "cd $D && make test": "",
		"(make test)": "", "make test '": "", "": "",
	} {
		got := ""
		if argv, dir, ok := parse(t, line, testEnv).Sole(); ok {
			got = fmt.Sprintf("%s %q", dir, argv)
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", line, got, want)
		}
	}
}

func TestSoleInPowerShell(t *testing.T) {
	for line, want := range map[string]bool{"npm test 2>&1": true, "npm test; ls": false, "npm test > log": false, "$x = npm test": false} {
		if _, _, ok := parse(t, line, Env{Dir: "/no", PowerShell: true}).Sole(); ok != want {
			t.Errorf("%q: got %v", line, ok)
		}
	}
}

func TestWords(t *testing.T) {
	if words, ok := Words(`node --test "my tests"/*.js`); !ok || !slices.Equal(words, []string{"node", "--test", "my tests/*.js"}) {
		t.Errorf("got %q, %v", words, ok)
	}
	if words, ok := Words("cd a && make"); ok {
		t.Errorf("a list gave %q", words)
	}
}

func TestPawlIsKnownUnderEachOfItsNames(t *testing.T) {
	dir := testkit.Home(t)
	self, err := os.Executable()
	testkit.Must(t, err)
	testkit.Must(t, os.Symlink(self, filepath.Join(dir, "catch")))
	t.Setenv("PATH", dir)
	for line, want := range map[string]bool{
		"/opt/pawl --json workflow --by me approve":          true,
		"pawl-1.2 workflow approve":                          true,
		"catch plan approve":                                 true,
		"./catch plan approve":                               true,
		"go run -tags x ./cmd/pawl workflow approve":         true,
		"go run example.com/pawl/cmd/pawl@v1.2 plan approve": true,
		"cd cmd/pawl && go run main.go plan approve":         true,
		"go tool pawl plan approve":                          true,
		"go run ./cmd/other plan approve":                    false,
		"pawlish plan approve":                               false,
		"pawl workflow approve --help":                       false,
		"pawl workflow --summary approve pause":              false,
		"echo workflow approve":                              false,
	} {
		approves := func(c Command) bool { return c.Pawl().Begins("plan workflow", "approve") }
		if got := slices.ContainsFunc(parse(t, line, Env{Dir: dir}).Commands, approves); got != want {
			t.Errorf("%s: got %v", line, got)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb := "f0() { a; }; "
	for i := range 25 {
		bomb += fmt.Sprintf("f%d() { f%d; f%[2]d; }; ", i+1, i)
	}
	repeat := strings.Repeat
	for name, c := range map[string]struct {
		line string
		want error
	}{
		"long":          {repeat("a", maxBytes+1), ErrTooLong},
		"substitutions": {repeat("$(", 400_000), ErrTooDeep},
		"closed":        {repeat("$(", 70) + "a" + repeat(")", 70), ErrTooDeep},
		"blocks":        {repeat("{ ", 400_000), ErrTooDeep},
		"arithmetic":    {"((" + repeat("(", 400_000), ErrTooDeep},
		"defaults":      {"a " + repeat("${a:-", 100_000), ErrTooDeep},
		"wrappers":      {repeat("sudo ", 10_000) + "a", ErrTooDeep},
		"evals":         {repeat("eval ", 100) + "a", ErrTooDeep},
		"doubling":      {"a=x; " + repeat("a=$a$a; ", 60), ErrTooLarge},
		"functions":     {bomb + "f25", ErrTooLarge},
		"braces":        {"a " + repeat("{a,b}", 60), nil},
		"loops":         {repeat("for a in {1..200}; do ", 8) + "a" + repeat("; done", 8), nil},
		"list":          {repeat("a && ", 10_000) + "a", nil},
		"pipeline":      {repeat("a | ", 10_000) + "a", nil},
		"statements":    {repeat("a b;", maxCommands), nil},
		"document":      {"a \"$(cat <<'END'\n" + repeat("some text\n", 100_000) + "END\n)\"", nil},
		"one statement": {"{ " + repeat("a;", maxCommands+1) + "}", ErrTooMany},
		"one command":   {repeat("a ", maxWords+1), ErrTooMany},
		"split words":   {"a='" + repeat("b ", 400_000) + "'; c $a", ErrTooMany},
		"quoted data":   {"cat <<'END'\n" + repeat("$(", 400_000) + "\nEND", nil},
	} {
		if _, err := Parse(c.line, testEnv); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestAnInputThatManyCommandsShareIsNotReadWithoutEnd(t *testing.T) {
	script := parse(t, "{ "+strings.Repeat("a;", 500)+"} <<END\n"+strings.Repeat("text\n", 100_000)+"END", testEnv)
	first := script.Commands[0].Stdin()
	last := first
	for _, c := range script.Commands {
		last = c.Stdin()
	}
	if len(first) != 500_000 || last != Hole {
		t.Errorf("the first command read %d bytes and the last %d", len(first), len(last))
	}
}

func FuzzParse(f *testing.F) {
	for _, line := range []string{
		`cd "$(mktemp -d)" && x=(a{1..3} ~/b); for f in "${x[@]}"; do cp -t ${f%b} $'\n' >&2; done`,
		"f() { local a=$1; shift; eval \"$@\"; }; f 1 sh -c 'cat <<-E | patch -p1\n\t$(pwd)\n\tE'",
		`find . \( -name a -o ! -path b \) -prune -exec sed -i s/a/b/ {} + -print0 | xargs -I% sudo -u x mv % y`,
		`if [[ $((a[1]+2)) ]]; then printf '%s' a | ssh b; else case ${a/b/c} in d) tar cf - <(ls *);; esac; fi`,
		`docker compose exec a git -C b checkout -- '*.c'; trap 'rsync -a a/ b' EXIT; curl -Oo a; read a <<< b`,
		"$a = 'b'; gci $a -Filter *.c | rm -Recurse:$true (pwd) > \"$(x)`\"\" <# c #> @'\nd\n'@",
	} {
		f.Add(line, false)
		f.Add(line, true)
	}
	f.Fuzz(func(t *testing.T, line string, powerShell bool) {
		env := testEnv
		env.PowerShell = powerShell
		script, err := Parse(line, env)
		if err != nil {
			return
		}
		script.Sole()
		for _, c := range script.Commands {
			for _, arg := range c.Args {
				if arg.Known == strings.Contains(arg.Text, Hole) {
					t.Errorf("%q is marked known: %v", arg.Text, arg.Known)
				}
			}
		}
		for _, write := range script.Writes() {
			if write.Path == "" {
				t.Errorf("a write without a path: %+v", write)
			}
		}
	})
}
