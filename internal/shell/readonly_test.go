package shell

import (
	"strings"
	"testing"
)

func TestReadOnly(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {
			`cd src && ls -la "$X" | head -5; cat a 2>/dev/null || echo none >&2`,
			`git -C web --no-pager log -5 && git diff HEAD~1 -- a; git status --short`,
			`git branch -a; git stash list; git remote -v; git config --get user.name`,
			`find . -name '*.go' | xargs grep -n TODO | sort -k2 | uniq -c`,
			`find . -type f -exec wc -l {} +`,
			`for f in a b; do sed -n '1,20p;/^func/,/^}/p' "$f"; done`,
			`awk -F: '{print $1}' a | sed -e 's/a/b/g'`,
			`bash -c 'grep -n "$(cat word)" a; rg TODO' 2>&1`,
			`PS> Get-ChildItem -Recurse | Select-String TODO`,
		},
		false: {
			`ls > list`, `cat a >> "$LOG"`, `cat a | tee b`, `echo "$(touch a)"`, `make`, `./test`,
			`$TOOL a`, `bash script.sh`, `. ./env.sh`, `PATH=bin ls`, `ls; echo 'open`,
			`git diff --output=a`, `git -c core.pager=x log`, `git stash`, `git pull`,
			`git checkout a`, `git branch topic`, `git log $OPTIONS`,
			`find . -delete`, `find . -exec rm {} +`, `ls | xargs touch`, `sort -o a a`, `uniq a b`,
			`sed -i s/a/b/ a`, `sed -n 'w out' a`, `sed s/a/b/e a`, `sed -f edit.sed a`,
			`awk '{print > "out"}' a`, `awk -f edit.awk a`, `trap 'rm a' EXIT`,
			`PS> Get-Content a > b`, `PS> Get-Item a | Remove-Item`,
		},
	} {
		for _, line := range lines {
			env := testEnv
			line, env.PowerShell = strings.CutPrefix(line, "PS> ")
			if got := parse(t, line, env).ReadOnly(); got != want {
				t.Errorf("%s: got %v", line, got)
			}
		}
	}
}
