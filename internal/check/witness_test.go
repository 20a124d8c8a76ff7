package check

import "testing"

// agentPasses tells pawl that a line of the agent's has passed in a turn, and reports whether that counted.
func (s *shop) agentPasses(stop Executor, line string) bool {
	p := s.project()
	sighting := Sighting{Check: Configured(p)[0], Sighting: recognised(s.t, p, line)}
	Executor{Project: p}.Witness(s.t.Context(), []Sighting{sighting}, Seen{
		Before: Present(s.t.Context(), p), TurnStart: stop.Start.Snapshot,
		Output: "...    [100%]\n3 passed in 0.01s\n",
	})
	return Runs(p)[0].By == ByAgent
}

func TestAPassWithTheFolderOnThePathCountsUnlessAnEditMayNeedThat(t *testing.T) {
	for name, c := range map[string]struct {
		edit   files
		counts bool
	}{
		"code":                        {files{"tax.py": "def rate():\n    return 10 + 10\n"}, true},
		"an import of Python's own":   {files{"fee.py": "import json\n"}, true},
		"an import from the folder":   {files{"fee.py": "import json, tax\n"}, false},
		"a file that decides on that": {files{"unit/__init__.py": ""}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newPytestShop(t, "pass", "pass")
			stop := s.begin()
			s.writeAll(c.edit)
			if counted := s.agentPasses(stop, "python3 -m pytest"); counted != c.counts {
				t.Errorf("counted = %v, want %v", counted, c.counts)
			}
		})
	}
}

func TestAPassCountsOnlyWithTheVariablesOfTheSettings(t *testing.T) {
	s := newShop(t, "")
	s.configure(`"command": "sh suite.sh", "env": {"SHOP_DATABASE": "test"}`)
	s.run(Executor{})
	stop := s.begin()
	if s.agentPasses(stop, "sh suite.sh") {
		t.Error("a run without the variable counted")
	}
	t.Setenv("SHOP_DATABASE", "test")
	if !s.agentPasses(stop, "sh suite.sh") {
		t.Error("a run with the variable did not count")
	}
}
