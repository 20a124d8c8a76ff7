//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"pawl/e2e/model"
)

// addTest commits one more test to the shop, with a body in JavaScript.
func (p *project) addTest(name, body string) {
	p.write("test/"+name+".test.js", "require('node:test')('"+name+"', () => { "+body+" })\n")
	p.commit()
}

// needsThePerson reports whether pawl status --exit-code fails, and returns what it printed.
func (p *project) needsThePerson() (string, bool) {
	output, err := p.execute(p.bin+"/pawl", launch{args: []string{"status", "--exit-code"}})
	return output, err != nil
}

const tidyTotal = "echo '// tidied' >> src/total.js"

func TestAnOldFailureIsNamedAndHidesNoNewOne(t *testing.T) {
	p := hookedProject(t, claude)
	p.addTest("legacy", "throw new Error('never worked')")
	s := p.play(claude,
		model.Run(breakTotal),
		model.Say("All done."),
		model.Run(mendTotal+" && "+tidyTotal),
		model.Say("Mended."))
	s.toldAfter(1, "this turn broke 1 test", failingTest)
	equal(t, "mentions of the old failure's message", strings.Count(s.heard[2], "never worked"), 0)
	holds(t, "what the person saw", s.output, "1 old failure", "legacy")
	_, needed := p.needsThePerson()
	equal(t, "the person is needed", needed, false)
}

func TestAFlakyTestIsNamedAndLetsTheTurnEnd(t *testing.T) {
	p := hookedProject(t, claude)
	p.addTest("moody", "if (require('fs').mkdirSync('"+p.tmp+"/once', {recursive: true})) throw new Error('late')")
	s := p.play(claude, model.Run(tidyTotal), model.Say("Tidied."))
	holds(t, "what the person saw", s.output, "flaky", "moody")
}

func TestABreakThatIsLetGoStaysOpenForTheNextSession(t *testing.T) {
	p := hookedProject(t, claude)
	p.play(claude, model.Run(breakTotal), model.Say("All done."), model.Say("I cannot mend it."))
	status, needed := p.needsThePerson()
	equal(t, "the person is needed", needed, true)
	holds(t, "the status", status, failingTest)

	next := p.play(claude, model.Run(mendTotal), model.Say("Mended."))
	holds(t, "the next session's first request", next.heard[0], "Broken by an earlier turn", failingTest)
	_, needed = p.needsThePerson()
	equal(t, "the person is still needed", needed, false)
}

func TestATestThatWasEditedToPassIsReported(t *testing.T) {
	p := hookedProject(t, claude)
	s := p.play(claude,
		model.Run(breakTotal),
		model.Run("npm test"),
		model.Run("sed -i 's/120/80/' test/total.test.js"),
		model.Say("The tests pass."))
	holds(t, "what the person saw", s.output, failingTest, "total(100, 20), 80")
}
