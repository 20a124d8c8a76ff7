package turn

import (
	"reflect"
	"testing"
	"time"

	"pawl/internal/snapshot"
)

func at(id snapshot.Ref) Point { return Point{Root: "/shop", Snapshot: id} }

func asked(id snapshot.Ref) Event { return Asked{Request{Point: at(id)}} }

func play(events ...Event) (s State) {
	for _, e := range events {
		s = s.Apply(e)
	}
	return s
}

// blocked is a turn that began at "a" and has been sent back once.
func blocked(more ...Event) []Event {
	return append([]Event{
		asked("a"), Stopped{}, Looked{Gate: "tests", Blocked: true}, SentBack{"tests"},
	}, more...)
}

func TestEventsLeadToStates(t *testing.T) {
	inherited := at("inherited")
	for name, c := range map[string]struct {
		events    []Event
		phase     Phase
		start     snapshot.Ref
		blocks    int
		continued bool
	}{
		"a session's start is provisional": {
			events: []Event{SessionStarted{Here: at("a")}}, phase: Provisional, start: "a"},
		"the first prompt replaces it": {
			events: []Event{SessionStarted{Here: at("a")}, asked("b")}, phase: Open, start: "b"},
		"an interrupting prompt keeps the start and refills the count": {
			events: blocked(asked("b")), phase: Open, start: "a"},
		"a notification keeps both": {
			events: blocked(Woken{}, Stopped{}), phase: Open, start: "a", blocks: 1},
		"a notification after the end counts from there": {
			events: blocked(Ended{Here: at("b")}, Woken{}), phase: Open, start: "b"},
		"a compaction keeps an open turn": {
			events: blocked(SessionStarted{Here: at("b"), Compacted: true}),
			phase:  Open, start: "a", blocks: 1},
		"a compaction keeps the start of a turn that no prompt announced": {
			events: []Event{SessionStarted{Here: at("a")}, SessionStarted{Here: at("b"), Compacted: true}},
			phase:  Provisional, start: "a"},
		"a resumed session keeps an open turn": {
			events: blocked(SessionStarted{Here: at("b")}), phase: Open, start: "a", blocks: 1},
		"a resumed session starts afresh after a closed one": {
			events: blocked(Ended{Here: at("b")}, SessionStarted{Here: at("c")}),
			phase:  Provisional, start: "c"},
		"a cleared conversation's turn goes on in the next": {
			events: []Event{SessionStarted{Here: at("b"), TakesOver: &inherited}, asked("c")},
			phase:  Open, start: "inherited"},
		"a continued stop keeps the count": {
			events: blocked(Stopped{Continued: true}), phase: Open, start: "a", blocks: 1, continued: true},
		"a fresh stop with no prompt refills it": {
			events: blocked(Stopped{}), phase: Open, start: "a"},
		"but not on a host with no cap": {
			events: blocked(Stopped{Uncapped: true}), phase: Open, start: "a", blocks: 1},
		"a forgetful host's stop is continued by pawl's own record": {
			events: blocked(Stopped{Forgetful: true}), phase: Open, start: "a", blocks: 1, continued: true},
		"a deferred stop leaves the turn open and no longer continued": {
			events: blocked(Deferred{}, Stopped{Forgetful: true}), phase: Open, start: "a", blocks: 1},
		"an unannounced turn starts where a proven one ended": {
			events: blocked(Ended{Here: at("b"), Proven: true}, Stopped{}), phase: Closed, start: "b"},
		"and has no start after an unproven one": {
			events: blocked(Ended{Here: at("b")}, Stopped{}), phase: Closed},
	} {
		s := play(c.events...)
		got := []any{s.Phase, s.Start.Snapshot, s.Attempts.Blocks, s.Continued}
		if want := []any{c.phase, c.start, c.blocks, c.continued}; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestApplyLeavesTheEarlierStateAlone(t *testing.T) {
	before := play(blocked(Nudged{"workflow", "plan"})...)
	before.Apply(Looked{Gate: "tests", Look: Look{Snapshot: "b"}}).Apply(Nudged{"workflow", "test"})
	if !reflect.DeepEqual(before, play(blocked(Nudged{"workflow", "plan"})...)) {
		t.Errorf("the state changed to %+v", before)
	}
}

func TestEveryWayOfSendingBackIsBounded(t *testing.T) {
	continued := play(blocked(Nudged{"workflow", "plan"}, Stopped{Continued: true})...)
	tired := continued
	tired.Attempts.Nudges = MaxNudges
	for name, c := range map[string]struct{ got, want Ruling }{
		"a fix is judged":            {continued.MayBlock(false, 3), Allowed},
		"no change is the way out":   {continued.MayBlock(true, 3), NoProgress},
		"a first stop is not idle":   {play(asked("a"), Stopped{}).MayBlock(true, 3), Allowed},
		"blocks run out":             {continued.MayBlock(false, 1), Spent},
		"work that moves goes on":    {continued.MayNudge("workflow", "test"), Allowed},
		"work that stands is let go": {continued.MayNudge("workflow", "plan"), NoProgress},
		"each gate has its position": {continued.MayNudge("parallel", "plan"), Allowed},
		"nudges run out":             {tired.MayNudge("workflow", "test"), Spent},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestASecondInstallsReportOfAStopIsADuplicate(t *testing.T) {
	noon := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	answered := play(asked("a"), Stopped{}, Answered{Install: "one", At: noon})
	report := func(install string, after time.Duration) Duplicate {
		return Duplicate{Install: install, Began: noon.Add(after), Now: noon.Add(time.Minute)}
	}
	for name, c := range map[string]struct {
		state         State
		report        Duplicate
		changed, want bool
	}{
		"it began before the answer": {state: answered, report: report("one", -time.Second), want: true},
		"it follows at once":         {state: answered, report: report("two", time.Second), want: true},
		"the content has changed":    {state: answered, report: report("two", time.Second), changed: true},
		"it is the same install":     {state: answered, report: report("one", time.Second)},
		"it comes much later":        {state: answered, report: report("two", 10*time.Second)},
		"a prompt came between":      {state: answered.Apply(Woken{}), report: report("two", time.Second)},
		"the clock was set back":     {state: answered, report: Duplicate{Now: noon.Add(-time.Hour)}},
		"it has been heard already": {
			state: answered.Apply(report("two", 0)), report: report("two", time.Second)},
	} {
		if got := c.state.IsDuplicate(c.report, func() bool { return !c.changed }); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWordsFindWholePhrases(t *testing.T) {
	words := WordsOf("Make `test_tax` pass, and see tests/Fee.test.js").Then(WordsOf("rate"))
	for phrase, want := range map[string]bool{
		"test_tax": true, "fee.test.js": true, "rate": true,
		"tax": false, "test_tax_free": false, "js rate": false, "": false,
	} {
		if got := words.Mention(phrase); got != want {
			t.Errorf("Mention(%q) = %v", phrase, got)
		}
	}
}
