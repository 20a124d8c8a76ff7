package shell

import (
	"slices"
	"strings"
)

// powerShell follows the simple commands of PowerShell text. Each bracket ends
// a command, so what a block or a subexpression holds is seen as well.
func (w *walker) powerShell(text string) {
	w.nested(func() {
		w.spend(len(text))
		s := psScanner{walker: w, rest: text}
		for s.rest != "" && w.err == nil {
			assigned := s.assignment()
			isString := s.rest != "" && strings.ContainsAny(s.rest[:1], `"'@$`)
			words, end := s.command()
			stdout, piped := w.stdout, (*stream)(nil)
			if end == '|' || assigned != "" {
				piped = &stream{}
				w.stdout = piped
			}
			w.powerShellCommand(words)
			w.stdin, w.stdout = piped, stdout
			if assigned != "" && end != '|' {
				w.stdin = nil
				if isString && len(words) == 1 {
					w.set(assigned, words[0])
				} else if piped.size() > 0 || piped.onlyNames() {
					w.set(assigned, piped.substituted()...)
				}
			}
		}
	})
}

func (w *walker) powerShellProgram(c Command) {
	const grammar = "command executionpolicy|ep= file= workingdirectory= windowstyle="
	o := Read(c.Args, grammar, Cmdlet|Leading)
	if text := Join(o.Operands); !o.Has("file") {
		if text == "" || text == "-" {
			text = c.Stdin()
		}
		w.subshell(func() { w.powerShell(text) })
	}
}

func (w *walker) powerShellCommand(words []Word) {
	for i := Index(words, Redirect); i >= 0; i = Index(words, Redirect) {
		end := min(i+2, len(words))
		if end > i+1 {
			w.recordCmdlet(Redirect, []Word{words[i+1]})
		}
		words = slices.Delete(words, i, end)
		w.spend(len(words))
	}
	if len(words) == 0 {
		return
	}
	name := cmdletName(words[0])
	if (Command{Program: words[0].Text, Args: words[1:], Dir: w.dir}).runsPawl() {
		name = pawlName
	}
	switch name {
	case "cd", "pushd", "popd":
		o := Read(words[1:], "literalpath|path=", Cmdlet)
		w.changeDir(w.recordCmdlet(name, append(o.Values("path"), o.Operands...)))
	case "invoke-expression":
		w.powerShell(Join(Read(words[1:], "", Cmdlet).Operands) + w.stdin.String())
	case "foreach-object", "foreach", "%":
		w.set("_", w.stdin.items("\n")...)
	default:
		if c := w.recordCmdlet(name, words[1:]); !w.unwrap(c) && w.stdout != nil {
			w.printCmdlet(c, words[0])
		}
	}
}

func (w *walker) printCmdlet(c Command, first Word) {
	switch {
	case c.Name == "get-childitem":
		w.stdout.names = append(w.stdout.names, c.childItems())
	case c.Name == "join-path":
		w.write(strings.Join(texts(Read(c.Args, "", Cmdlet).Operands), "/"))
	case OneOf(c.Name, "where-object select-object sort-object"):
		w.copyOut(w.stdin)
	case len(c.Args) == 0 && strings.ContainsAny(first.Text, ` /\`): // a bare string prints itself
		w.write(first.Text)
	default:
		w.print(c)
	}
}

func (w *walker) recordCmdlet(name string, args []Word) Command {
	c := w.newCommand(name, args)
	c.PowerShell = true
	w.record(c)
	return c
}

// itemParameters is the grammar that Get-ChildItem and Remove-Item share.
const itemParameters = "force whatif literalpath|lp|path= filter= include= exclude= " +
	"ea|erroraction= ev|errorvariable= ov|outvariable= wa|warningaction="

// childItems gives Get-ChildItem's results as those of the find command that is like it.
func (c Command) childItems() Word {
	o := Read(c.Args, "recurse "+itemParameters+" depth= file directory", Cmdlet)
	roots := append(o.Values("path"), o.Operands...)
	names := slices.Concat(o.Values("filter"), o.Values("include"), after(roots, 1))
	roots = roots[:min(1, len(roots))]
	if len(roots) == 1 && roots[0].Pattern != "" && !strings.Contains(roots[0].Pattern, "/") {
		if len(names) == 0 || roots[0].Text != "*" {
			names = append(names, roots[0])
		}
		roots = nil
	}
	args := append(slices.Clone(roots), Literal("-mindepth"), Literal("1"))
	if !o.Has("recurse") {
		args = append(args, Literal("-maxdepth"), Literal("1"))
	}
	for i, name := range names {
		if i > 0 {
			args = append(args, Literal("-o"))
		}
		args = append(args, Literal("-iname"), name)
	}
	c.Args = args
	return readFind(c).results(-1)
}

// cmdletName gives one name to each command's aliases and spellings.
func cmdletName(word Word) string {
	name := programName(strings.ToLower(word.Text))
	switch name {
	case "rm", "ri", "del", "erase", "rd", "rmdir":
		return "remove-item"
	case "set-location", "sl", "chdir":
		return "cd"
	case "get-location", "gl":
		return "pwd"
	case "push-location":
		return "pushd"
	case "pop-location":
		return "popd"
	case "gci", "ls", "dir":
		return "get-childitem"
	case "iex":
		return "invoke-expression"
	case "write-output":
		return "echo"
	case "cp", "copy", "cpi":
		return "copy-item"
	case "mv", "move", "mi":
		return "move-item"
	case "ren", "rni":
		return "rename-item"
	case "ni":
		return "new-item"
	}
	return name
}
