package cli

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"pawl/internal/testkit"
)

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		eachCommand(sub, visit)
	}
}

// commandLines returns the pawl commands that start lines of a text, with
// their placeholders filled in and without any here-document.
func commandLines(s string) []string {
	s = strings.NewReplacer("\\\n", " ", "$USER", "me", "OUTCOME", "pass").Replace(s)
	var lines []string
	for _, match := range regexp.MustCompile(`(?m)^\s*(?:\$ )?(pawl [^<|\n]*)`).FindAllStringSubmatch(s, -1) {
		lines = append(lines, match[1])
	}
	return lines
}

func TestEveryCommandHasHelpThatFitsAndExamplesThatParse(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	testkit.Must(t, err)
	eachCommand((&app{stdout: io.Discard, stderr: io.Discard}).root(), func(cmd *cobra.Command) {
		if strings.HasPrefix(cmd.CommandPath(), "pawl completion ") {
			return // cobra writes these
		}
		if !strings.Contains(cmd.Example, "pawl ") {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		if !strings.Contains(string(manual), "`"+cmd.CommandPath()) {
			t.Errorf("docs/commands.md leaves out %s", cmd.CommandPath())
		}
		for _, line := range commandLines(cmd.Example) {
			mustParse(t, line)
		}
		var help strings.Builder
		cmd.SetOut(&help)
		testkit.Must(t, cmd.Help())
		for line := range strings.Lines(help.String()) {
			if len([]rune(line)) > 81 {
				t.Errorf("%s --help is wider than 80 columns: %s", cmd.CommandPath(), line)
			}
		}
	})
}

// In a shell block of a skill or a page a command is whole. In running text it may be only named.
func TestCommandsInSkillsAndDocsParse(t *testing.T) {
	blocks, mentions := regexp.MustCompile("(?s)```sh\n(.*?)```"), regexp.MustCompile("`(pawl [a-z][^`]*)`")
	pages := []string{"../../README.md"}
	for _, dir := range []string{"../../plugin", "../../docs"} {
		testkit.Must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if filepath.Ext(path) == ".md" {
				pages = append(pages, path)
			}
			return err
		}))
	}
	checked := 0
	for _, page := range pages {
		data, err := os.ReadFile(page)
		testkit.Must(t, err)
		for _, block := range blocks.FindAllStringSubmatch(string(data), -1) {
			for _, line := range commandLines(block[1]) {
				mustParse(t, line)
				checked++
			}
		}
		for _, mention := range mentions.FindAllStringSubmatch(string(data), -1) {
			mustExist(t, page, mention[1])
		}
	}
	if checked < 20 {
		t.Errorf("found only %d commands to check", checked)
	}
}

// mustExist fails unless the subcommands and flags that a mention names are real.
func mustExist(t *testing.T, page, mention string) {
	t.Helper()
	mention, _, _ = strings.Cut(mention, " -- ")
	cmd, rest, err := (&app{}).root().Find(strings.Fields(mention)[1:])
	if err != nil || cmd.HasSubCommands() && len(rest) > 0 && regexp.MustCompile(`^[a-z]+$`).MatchString(rest[0]) {
		t.Errorf("%s names %q, which is no command", page, mention)
		return
	}
	for _, flag := range regexp.MustCompile(`[ \[|]--([a-z-]+)`).FindAllStringSubmatch(regexp.MustCompile(`'.*'`).ReplaceAllString(mention, ""), -1) {
		if cmd.Flag(flag[1]) == nil && flag[1] != "help" {
			t.Errorf("%s names %q, but there is no --%s", page, mention, flag[1])
		}
	}
}
