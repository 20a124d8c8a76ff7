package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"pawl/internal/proc"
	"pawl/internal/testkit"
)

func TestEveryAnswerOfARunFitsAndEndsInACommand(t *testing.T) {
	main := testkit.NewRepo(t)
	work := main.Worktree("work")
	long := strings.Repeat("many words ", 20) + "\x1b[2J"
	plan := fmt.Sprintf(`{"goal": "%s", "shared": ["core/**"], "workstreams": [{"id": "cart", "write": ["cart/**"], "tasks": ["%[1]s"]},
		{"id": "pay", "write": ["pay/**"], "dependsOn": ["cart"]}]}`, strings.ReplaceAll(long, "\x1b", `\u001b`))
	run := func(in *testkit.Repo, want int, line string, more ...string) {
		t.Helper()
		t.Chdir(in.Root)
		var out strings.Builder
		if code := Main(append(strings.Fields(line), more...), strings.NewReader(plan), &out, &out); code != want {
			t.Fatalf("%s: exit %d\n%s", line, code, &out)
		}
		said := strings.Split(strings.TrimSpace(strings.ReplaceAll(out.String(), proc.Self(), "pawl")), "\n")
		for _, l := range said {
			if utf8.RuneCountInString(l) > 80 && !strings.Contains(l, filepath.Dir(main.Root)) || strings.Contains(l, "\x1b") {
				t.Errorf("%s: unfit for a terminal: %q", line, l)
			}
		}
		// A worker that has reported has no command left to run.
		if want != exitUsage && !strings.HasSuffix(said[len(said)-1], "orchestrator.") {
			mustParse(t, strings.TrimPrefix(strings.TrimSpace(said[len(said)-1]), "Next: "))
		}
	}
	run(main, exitFailed, "plan status")
	run(main, exitFailed, "plan set missing.json")
	run(main, exitDone, "plan set -")
	run(main, exitUsage, "plan approve --by", " ")
	run(work, exitFailed, "worker claim cart")
	run(main, exitDone, "plan approve --by", long)
	run(main, exitFailed, "worker start pay")
	run(main, exitFailed, "worker start", long)
	run(main, exitFailed, "audit")
	run(work, exitDone, "worker claim cart")
	for i, decision := range []string{"approve-exclusive-lock", "create-shared-workstream", "defer-until-next-wave", "replan-dependencies"} {
		run(work, exitDone, "lock request --path core/a --reason", long)
		run(work, exitDone, "lock list")
		run(main, exitDone, fmt.Sprint("lock decide ", i+1, " --by me --decision ", decision))
	}
	run(main, exitUsage, "lock decide 1 --by me --decision yes")
	run(main, exitFailed, "lock release 99")
	run(work, exitDone, "lock release 1")
	run(work, exitUsage, "worker complete cart done")
	run(work, exitDone, "worker complete cart test-failure --summary", long)
	run(main, exitDone, "plan status")
	run(main, exitFailed, "worker merge cart")
	run(main, exitDone, "worker start cart")
	work.Write("cart/a.txt", "mine\n")
	work.Write("pay/a.txt", "stray\n")
	work.Commit()
	run(work, exitFailed, "audit")
	run(main, exitFailed, "worker complete cart pass")
	run(main, exitDone, "audit --revert --worker cart")
	run(work, exitDone, "worker complete cart pass")
	run(main, exitDone, "worker merge cart")
}
