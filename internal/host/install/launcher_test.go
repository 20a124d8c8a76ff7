package install

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pawl/internal/host"
	"pawl/internal/testkit"
)

// shell is one way in which a host hands a command and its payload to a shell.
type shell struct {
	name string
	argv []string
	// wrap puts the payload in the command line, for a host that does not use stdin.
	wrap func(command, payload string) string
}

// eachShell runs a test under each shell that is installed. PowerShell runs on Linux too.
func eachShell(t *testing.T, test func(t *testing.T, s shell)) {
	t.Helper()
	powerShell := []string{"pwsh", "-NoProfile", "-NonInteractive", "-Command"}
	for _, s := range []shell{
		{name: "sh", argv: []string{"sh", "-c"}},
		{name: "bash", argv: []string{"bash", "-c"}},
		{name: "zsh", argv: []string{"zsh", "-c"}},
		{name: "PowerShell", argv: powerShell},
		{"Cursor's sh", []string{"sh", "-c"}, func(command, payload string) string {
			return command + " <<'EOF'\n" + payload + "\nEOF"
		}},
		{"Cursor's PowerShell", powerShell, func(command, payload string) string {
			return "'" + payload + "' | & { $input | " + command + " }"
		}},
	} {
		t.Run(s.name, func(t *testing.T) {
			if exec.CommandContext(t.Context(), s.argv[0], append(s.argv[1:], "exit 0")...).Run() != nil {
				t.Skip(s.argv[0], "is not installed")
			}
			test(t, s)
		})
	}
}

// run starts a command with only bin on its PATH.
func (s shell) run(t *testing.T, command, payload, bin string) (host.Reply, string) {
	t.Helper()
	stdin := payload + "\n"
	if s.wrap != nil {
		command, stdin = s.wrap(command, payload), ""
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), s.argv[0], append(s.argv[1:], command)...)
	cmd.Env = []string{"PATH=" + bin + ":/usr/bin:/bin", "HOME=" + t.TempDir(), "DOTNET_ROOT=" + os.Getenv("DOTNET_ROOT")}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	_ = cmd.Run()
	return host.Reply{Stdout: stdout.Bytes(), Stderr: stderr.Bytes(), Code: cmd.ProcessState.ExitCode()}, stdout.String()
}

func fakePawl(t *testing.T, folder, script string) string {
	t.Helper()
	program := filepath.Join(testkit.TempDir(t), folder, "pawl")
	testkit.Write(t, program, "#!/bin/sh\n"+script+"\n")
	testkit.Must(t, os.Chmod(program, 0o755))
	return program
}

func TestACommittedLauncherRunsUnderEveryShellAndOnlyClaudeHearsItsCode(t *testing.T) {
	const payload = `{"prompt":"é $(echo no)"}`
	bin := filepath.Dir(fakePawl(t, "bin", `echo "$@"; cat; echo why >&2; exit 2`))
	eachShell(t, func(t *testing.T, s shell) {
		for _, h := range withSettings() {
			want, code := "hook --host "+h.Name, 0
			if h == host.Claude {
				want, code = "hook", 2
			}
			got, out := s.run(t, newLauncher(h, host.Stop, OnPath).command(), payload, bin)
			if out != want+"\n"+payload+"\n" || string(got.Stderr) != "why\n" || got.Code != code {
				t.Errorf("%s: exit %d, %q, %q", h.Name, got.Code, out, got.Stderr)
			}
		}
	})
}

func TestALauncherRunsAnyPath(t *testing.T) {
	program := fakePawl(t, "o'd \"d\" ’„ $HOME; `x` (x86) hook", `echo "$@"`)
	eachShell(t, func(t *testing.T, s shell) {
		if got, out := s.run(t, newLauncher(host.Gemini, host.Stop, program).portable(), "{}", ""); out != "hook --host gemini\n" {
			t.Errorf("exit %d, %q, %q", got.Code, out, got.Stderr)
		}
	})
}

func TestAMissingBinaryPassesAndIsMentionedAsTheSessionStarts(t *testing.T) {
	eachShell(t, func(t *testing.T, s shell) {
		launchers := []launcher{newLauncher(host.Claude, host.SessionStart, "/gone/pawl")}
		for _, h := range withSettings() {
			launchers = append(launchers, newLauncher(h, host.SessionStart, OnPath), newLauncher(h, host.BeforeTool, OnPath))
		}
		for _, l := range launchers {
			got, out := s.run(t, l.portable(), `{"source":"startup"}`, "")
			told := strings.Contains(out, "checks are off")
			if got.Code != 0 || len(got.Stderr) > 0 || Objects(got) || strings.TrimSpace(out) != l.whenMissing ||
				told != (l.kind == host.SessionStart && l.hostFlag != "cursor") {
				t.Errorf("%+v: exit %d, %q, %q", l, got.Code, out, got.Stderr)
			}
		}
	})
	sh := shell{argv: []string{"sh", "-c"}}
	if _, out := sh.run(t, newLauncher(host.Claude, host.SessionStart, OnPath).command(), `{"source":"compact"}`, ""); out != "" {
		t.Errorf("after a compaction: %q", out)
	}
}

// withSettings lists the hosts that run commands from a settings file.
func withSettings() []*host.Host {
	return slices.DeleteFunc(host.All(), func(h *host.Host) bool { return formatOf(h).script != "" })
}

func TestALauncherReadsBack(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", " ", "'", "’", `"`, "$", ";", "(", " hook", "; else ", "; fi", " }", "=", "é"})
	testkit.Property(t, 100, func(t *rapid.T) {
		h := rapid.SampledFrom(withSettings()).Draw(t, "host")
		l := newLauncher(h, rapid.SampledFrom(h.Kinds()).Draw(t, "kind"), "/"+strings.Join(rapid.SliceOf(pieces).Draw(t, "folder"), "")+"/pawl")
		command := rapid.SampledFrom([]string{l.posix(), l.portable()}).Draw(t, "form")
		if program, name := pawlCommand(command); program != l.program || name != l.hostFlag {
			t.Fatalf("read %q for %q from %s", program, name, command)
		}
	})
}

func TestOnlyPawlsOwnCommandsAreTakenForItsOwn(t *testing.T) {
	for command, want := range map[string]bool{
		"pawl hook": true, "/opt/pawl-1.2 hook --host=codex": true, `"C:\My Tools\pawl.exe" hook`: true, "~/bin/pawl hook": true,
		`if (Test-Path -LiteralPath 'C:\O''N\pawl.exe') { & 'C:\O''N\pawl.exe' hook --host gemini }; exit 0`:      true,
		`if (Get-Command 'pawl' -ErrorAction Ignore) { & 'pawl' hook --host codex } else { '{"a":"b"}' }; exit 0`: true,
		`if (Get-Command 'pawl' -ErrorAction Ignore) { & 'pawl' hook --host codex; lint }; exit 0`:                false,
		strings.Replace(newLauncher(host.Claude, host.Stop, OnPath).portable(), "exit 0", "lint", 1):              false,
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
