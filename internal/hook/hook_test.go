package hook

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"pawl/internal/gate"
	"pawl/internal/host"
	"pawl/internal/journal"
	"pawl/internal/project"
	"pawl/internal/testkit"
)

func payload(event, cwd string) io.Reader {
	return strings.NewReader(fmt.Sprintf(
		`{"session_id": "s1", "hook_event_name": %q, "cwd": %q}`, event, cwd))
}

func TestAPanicLetsTheAgentGoOnAndTellsThePerson(t *testing.T) {
	repo := testkit.NewRepo(t)
	for _, event := range []string{"Stop", "PreToolUse", "UserPromptSubmit"} {
		reply := answer(nil, payload(event, repo.Root),
			func(*gate.Call) host.Verdict { panic("out of range") })
		told := bytes.Contains(reply.Stdout, []byte(`"systemMessage"`)) &&
			bytes.Contains(reply.Stdout, []byte("out of range"))
		if reply.Code != 0 || len(reply.Stderr) > 0 || !told {
			t.Errorf("%s: exit %d, stdout %s, stderr %s", event, reply.Code, reply.Stdout, reply.Stderr)
		}
	}
}

func TestUnreadableInputReachesNoGate(t *testing.T) {
	testkit.Home(t)
	for _, input := range []string{"", "not json", `{"hook_event_name":"St`, `{"hook_event_name":"New"}`} {
		reply := answer(nil, strings.NewReader(input), func(*gate.Call) host.Verdict {
			return host.Verdict{Action: host.Block, Reason: "reached"}
		})
		if reply.Code != 0 || len(reply.Stdout)+len(reply.Stderr) > 0 {
			t.Errorf("%q: exit %d, stdout %s", input, reply.Code, reply.Stdout)
		}
	}
}

func TestEachNoticeIsLoggedUnderItsOwnGate(t *testing.T) {
	repo := testkit.NewRepo(t)
	answer(nil, payload("Stop", repo.Root), func(*gate.Call) host.Verdict {
		carryOn := host.Verdict{Action: host.Continue, Gate: "workflow", Code: "unfinished", Reason: "Go on."}
		return host.Tell("tests", "flaky", "A test is flaky.").And(carryOn)
	})
	logged, err := journal.Read(project.Find(repo.Root, ""), journal.Filter{})
	testkit.Must(t, err)
	var got []string
	for _, e := range logged {
		got = append(got, e.Kind+" "+e.Gate+" "+e.Code)
	}
	if want := []string{"continue workflow unfinished", "notice tests flaky"}; !slices.Equal(got, want) {
		t.Errorf("logged %q, want %q", got, want)
	}
}

func TestHostFlag(t *testing.T) {
	for args, want := range map[string]string{
		"": "", "--host=codex": "codex", "--later --host gemini": "gemini", "--host": "",
	} {
		if got := hostFlag(strings.Fields(args)); got != want {
			t.Errorf("hostFlag(%q) = %q, want %q", args, got, want)
		}
	}
}

func TestAPayloadThatFallsSilentIsLetThrough(t *testing.T) {
	testkit.Home(t)
	stdin, host, err := os.Pipe()
	testkit.Must(t, err)
	defer func() { _, _ = stdin.Close(), host.Close() }()
	_, err = host.WriteString(`{"hook_event_name": "Stop", "cwd": `)
	testkit.Must(t, err)
	var output bytes.Buffer
	if code := Main(nil, stdin, &output, &output); code != 0 || output.Len() > 0 {
		t.Errorf("exit %d, with %q", code, output.String())
	}
}
