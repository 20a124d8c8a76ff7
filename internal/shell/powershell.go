package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// powerShell follows the simple commands of PowerShell text. Each bracket ends
// a command, so what a block or a subexpression holds is seen as well.
func (w *walker) powerShell(text string) {
	w.nested(func() {
		w.spend(len(text))
		s := psScanner{walker: w, rest: text}
		for end := byte(0); s.rest != "" && w.err == nil; {
			if !s.foreach() {
				end = s.statement(end == '&')
			}
		}
	})
}

// statement follows one command or assignment, and returns the character that ends it. Unless the
// call operator precedes it, one that begins with a string or a variable is a list of values.
func (s *psScanner) statement(called bool) (end byte) {
	s.rest = strings.TrimLeft(s.rest, psSpace)
	assigned := s.assignment()
	isValue := !called && strings.IndexAny(s.rest, `"'@$`) == 0
	words, end := s.command(isValue)
	stdout, piped := s.stdout, (*stream)(nil)
	if end == '|' || assigned != "" {
		piped = &stream{}
		s.stdout = piped
	}
	if isValue {
		s.printValues(words)
		s.stdout = nil
	}
	s.powerShellCommand(words)
	s.stdin, s.stdout = piped, stdout
	if assigned != "" && end != '|' {
		s.stdin = nil
		if isValue && Index(words, "+ -f -join -replace") < 0 {
			s.set(assigned, words...)
		} else if !isValue && (piped.size() > 0 || piped.onlyNames()) {
			s.set(assigned, piped.substituted()...)
		}
	}
	return end
}

// printValues prints each value on a line of its own.
func (w *walker) printValues(values []Word) {
	for _, value := range values {
		switch {
		case w.stdout == nil:
		case OneOf(value.Text, Redirect+" "+psAppend):
			return
		case value.search != nil:
			w.stdout.names = append(w.stdout.names, value)
		default:
			w.write(value.Text + "\n")
		}
	}
}

// foreach reads the head of a loop, as in foreach ($d in 'bin', 'obj'), if the text begins with
// one. The variable then holds all of the items at once, which for the body comes to the same.
func (s *psScanner) foreach() bool {
	const keyword = "foreach"
	rest := strings.TrimLeft(s.rest, psSpace)
	if len(rest) < len(keyword) || !strings.EqualFold(rest[:len(keyword)], keyword) {
		return false
	}
	rest = strings.TrimLeft(rest[len(keyword):], psSpace)
	if !strings.HasPrefix(rest, "(") {
		return false
	}
	s.rest = rest
	head := strings.TrimLeft(s.bracketed(), psSpace+"$")
	name := variableName(head)
	list := strings.TrimLeft(head[len(name):], psSpace)
	list = list[min(len("in"), len(list)):]
	s.set(strings.ToLower(name), s.captured(func() { s.powerShell(list) }).items("\n")...)
	return true
}

func (w *walker) powerShellProgram(c Command) {
	const grammar = "command executionpolicy|ep= file= workingdirectory= windowstyle="
	o := Read(c.Args, grammar, Cmdlet|Leading)
	if file, ok := o.Value("file"); ok {
		w.runScript(c, file, nil)
		return
	}
	text := Join(o.Operands)
	if text == "" || text == "-" {
		text = c.Stdin()
	}
	w.subshell(func() { w.powerShell(text) })
}

// cmd follows cmd /c as PowerShell, whose aliases cover cmd's commands. Git Bash doubles the
// slash of each switch, lest it be taken for a path.
func (w *walker) cmd(c Command) {
	start := Index(c.Args, "/c /C /k /K //c //C //k //K")
	if start < 0 {
		return
	}
	words := texts(c.Args[start+1:])
	for i, word := range words {
		if len(words) > 1 && strings.Contains(word, " ") {
			words[i] = `"` + word + `"`
		}
	}
	text := cmdVariable().ReplaceAllString(strings.Join(words, " "), "$${env:$1}")
	w.subshell(func() { w.powerShell(text) })
}

var cmdVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%(\w+)%`) })

func (w *walker) powerShellCommand(words []Word) {
	const operators = Redirect + " " + psAppend
	for i := Index(words, operators); i >= 0; i = Index(words, operators) {
		end := min(i+2, len(words))
		if end > i+1 {
			c := w.newCommand(Redirect, []Word{words[i+1]})
			c.PowerShell, c.Appends = true, words[i].Text == psAppend
			w.record(c)
		}
		words = slices.Concat(words[:i], words[end:])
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
		c := w.recordCmdlet(name, words[1:])
		isScript := strings.HasSuffix(name, ".ps1") && w.runScript(c, words[0], nil)
		if !isScript && !w.unwrap(c) && w.stdout != nil {
			w.printCmdlet(c)
		}
	}
}

func (w *walker) printCmdlet(c Command) {
	switch {
	case c.Name == "get-childitem":
		w.stdout.names = append(w.stdout.names, c.childItems())
	case c.Name == "new-item" && !c.HasArg("-Name -name"):
		o := Read(c.Args, "path= itemtype= value= force", Cmdlet)
		w.write(orUnknown(Join(append(o.Values("path"), o.Operands...))).Text)
	case c.Name == "join-path":
		w.write(strings.Join(texts(Read(c.Args, "", Cmdlet).Operands), "/"))
	case OneOf(c.Name, "where-object select-object sort-object"):
		w.copyOut(w.stdin)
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
