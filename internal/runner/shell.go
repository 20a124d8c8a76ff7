package runner

import (
	"strings"

	"pawl/internal/proc"
	"pawl/internal/scan"
)

// shellTool is a shell that is given some text or a script file to run.
func shellTool() *tool {
	return &tool{
		name: "sh",
		syntax: &language{
			name: "shell", extensions: ".sh .bats", incidental: true, comment: "#", quotes: `"'`,
			skips: []string{"^skip ", "^skip$"},
			tests: []string{"^@test "},
		},
		commands: []string{"sh", "bash"},
		expand:   expandShell,
	}
}

func expandShell(p *plan, c call, at scope) bool {
	args := c.words[1:]
	if len(args) == 2 && args[0].text == "-c" && !args[1].dynamic {
		p.read(args[1].text, at.inside(c, c.dir, func(text string) string {
			return c.words[0].source + " -c " + proc.QuotePOSIX(text)
		}))
		return true
	}
	for _, arg := range args {
		if !strings.HasPrefix(arg.text, "-") {
			p.read(folder{}.read(c.path(arg.text)), at.inside(c, c.dir, nil))
			break
		}
	}
	return false
}

// readScriptFile adds what a program would run, if it is a shell script of the project's.
func readScriptFile(p *plan, c call, at scope) {
	if !strings.Contains(c.words[0].text, "/") {
		return
	}
	text := folder{}.read(c.path(c.words[0].text))
	first, _, _ := strings.Cut(text, "\n")
	if strings.HasPrefix(first, "#!") && scan.Contains(first, "/sh", "bash", " sh") {
		p.read(text, at.inside(c, c.dir, nil))
	}
}
