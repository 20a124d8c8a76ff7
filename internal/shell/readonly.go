package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// readers are the programs and builtins that write no file, whatever their arguments. Those that
// run other commands are among them, since what they run is in the script and judged by itself.
const readers = ": [ test true false echo printf pwd cd pushd popd exit return break continue " +
	"set unset shift read wait sleep type which whereis command builtin eval sh bash dash zsh " +
	"env nice timeout xargs ls cat head tail wc grep egrep fgrep cut tr nl tac rev paste column " +
	"fold comm cmp diff od hexdump strings stat du df basename dirname realpath readlink jq seq " +
	"expr date uname hostname whoami id printenv nproc uptime free ps pgrep lsof cksum md5sum " +
	"sha1sum sha256sum shasum get-childitem get-content get-item get-command select-string " +
	"test-path resolve-path join-path where-object select-object sort-object measure-object " +
	"format-table format-list out-string write-host"

// gitReaders are git's subcommands that change nothing in a work tree, given no --output.
const gitReaders = "status log diff show blame grep shortlog describe rev-parse rev-list " +
	"ls-files ls-tree cat-file merge-base for-each-ref show-ref name-rev check-ignore diff-tree " +
	"range-diff cherry count-objects version"

// ReadOnly reports whether every command of the line provably changes no file: each is a known
// reader such as ls, grep or git log, and output is redirected into no file. Any doubt, such as
// an unknown program or text that does not parse, makes it false.
func (s *Script) ReadOnly() bool {
	mayWrite := func(c Command) bool { return !c.readOnly() }
	return !s.Partial && !s.altersPrograms && !slices.ContainsFunc(s.Commands, mayWrite)
}

func (c Command) readOnly() bool {
	// A project's own ./test is not the system's.
	folder := strings.TrimSuffix(c.Program, c.Name)
	if folder != "" && !OneOf(folder, "/bin/ /usr/bin/") {
		return false
	}
	if OneOf(c.Name, readers) {
		return true
	}
	if !allKnown(c.Args) {
		return false // An unknown word may be an option that writes.
	}
	switch c.Name {
	case Redirect:
		return OneOf(c.Args[0].Text, "/dev/null /dev/stdout /dev/stderr /dev/tty")
	case "git":
		return c.gitReadOnly()
	case "find":
		return !c.HasArg("-delete -fprint -fprint0 -fprintf -fls")
	case "rg":
		return !Read(c.Args, "pre=", 0).Has("pre")
	case "sort", "tree":
		return !Read(c.Args, "o|output= k= t=", Abbreviated).Has("output", "compress-program")
	case "file":
		return !Read(c.Args, "C|compile", 0).Has("compile")
	case "uniq":
		return len(Read(c.Args, "f= s= w=", 0).Operands) < 2
	case "sed":
		return c.sedReadOnly()
	case "awk":
		o := Read(c.Args, "F= v=", Leading)
		acts := strings.ContainsAny(o.Word(0), ">|@") || strings.Contains(o.Word(0), "system")
		return !acts && len(o.given) == len(o.Values("F"))+len(o.Values("v"))
	}
	return false
}

func (c Command) gitReadOnly() bool {
	git := c.Subcommand()
	// A setting given with -c can name a program for git to run.
	c.Args = c.Args[:len(c.Args)-len(git.Args)]
	if c.HasArg("-c") {
		return false
	}
	o := Read(git.Args, "O|open-files-in-pager|output=", Abbreviated)
	switch git.Name {
	case "branch", "tag", "remote":
		lists := o.Has("list", "l", "contains", "merged")
		return lists || len(o.Operands) == 0 || o.Begins("get-url")
	case "stash", "worktree":
		return o.Begins("list show") && !o.Has("output")
	case "reflog":
		return !o.Begins("expire delete drop") && !o.Has("output")
	case "config":
		return o.Has("get", "get-all", "get-regexp", "list", "l")
	}
	return OneOf(git.Name, gitReaders) && !o.Has("output")
}

// printingSed matches the sed scripts that only select and substitute lines. The rest of sed's
// language can write files and run commands.
var printingSed = sync.OnceValue(func() *regexp.Regexp {
	const (
		text    = `([^/\\\n]|\\.)*`
		address = `([0-9$+]+|/` + text + `/)`
		action  = `([pdq=]|s/` + text + `/` + text + `/[gpiI0-9]*)`
		lines   = `(` + address + `(,` + address + `)?)?`
	)
	return regexp.MustCompile(`^( *` + lines + ` *!?` + action + ` *(;|$))+$`)
})

func (c Command) sedReadOnly() bool {
	o := Read(c.Args, "e|expression= f|file= i|I|in-place?", Abbreviated)
	scripts := texts(o.Values("expression"))
	if len(scripts) == 0 {
		scripts = []string{o.Word(0)}
	}
	return !o.Has("in-place", "file") && printingSed().MatchString(strings.Join(scripts, ";"))
}
