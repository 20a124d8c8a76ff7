package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/jsonfile"
)

// maxScriptBytes bounds a script file that is followed.
const maxScriptBytes = 256 << 10

// open returns the stream that stands for what the line writes into a file, so that a later
// command can run it as a script. It is nil for a device or an unknown path.
func (w *walker) open(path string, appends bool) *stream {
	if path == "" || strings.HasPrefix(filepath.ToSlash(path), "/dev/") {
		return nil
	}
	if w.files[path] == nil || !appends {
		w.files[path] = &stream{}
	}
	return w.files[path]
}

// noteCopies keeps what tee writes.
func (w *walker) noteCopies(tee Command) {
	o := Read(tee.Args, "a|append", 0)
	for _, name := range o.Operands {
		if file := w.open(tee.Path(name), o.Has("append")); file != nil {
			w.spend(tee.stdin.size())
			file.text = append(file.text, tee.stdin.String()...)
		}
	}
}

// scriptText returns the text of a script file that the line wrote or that [Env.Follows] picks.
// A script that is being followed already has none, so that recursion ends.
func (w *walker) scriptText(path string) (string, bool) {
	if path == "" || slices.Contains(w.scripts, path) {
		return "", false
	}
	if written := w.files[path]; written != nil {
		return written.String(), true
	}
	if follows := w.script.env.Follows; follows == nil || w.where == Remote || !follows(path) {
		return "", false
	}
	text := Command{reads: &w.reads}.readFile(path, maxScriptBytes)
	return strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"), text != Hole
}

// follow runs f on the text of a script file, and reports whether that text is known.
func (w *walker) follow(c Command, file Word, f func(text string)) bool {
	path := c.Path(file)
	text, ok := w.scriptText(path)
	if ok {
		w.scripts = append(w.scripts, path)
		f(strings.ToValidUTF8(text, "\uFFFD"))
		w.scripts = w.scripts[:len(w.scripts)-1]
	}
	return ok
}

// runScript follows a file that a new shell is given, and reports whether it could.
func (w *walker) runScript(c Command, file Word, args []Word) bool {
	return w.follow(c, file, func(text string) { w.runScriptText(c, file, text, args) })
}

func (w *walker) runScriptText(c Command, file Word, text string, args []Word) {
	w.subshell(func() {
		w.stdin = nil
		if strings.EqualFold(filepath.Ext(file.Text), ".ps1") {
			w.set("psscriptroot", Literal(filepath.Dir(c.Path(file))))
			w.powerShell(text)
			return
		}
		w.set("0", file)
		w.set("BASH_SOURCE", file)
		w.runText(Literal(text), append([]Word{}, args...))
	})
}

// runProgramFile follows a shell script that is run by its path, as in ./tidy.sh, and reports
// whether the command is one.
func (w *walker) runProgramFile(c Command) (isShell bool) {
	if !strings.ContainsAny(c.Program, `/\`) {
		return false
	}
	file := Literal(c.Program)
	w.follow(c, file, func(text string) {
		first, _, _ := strings.Cut(text, "\n")
		isShell = OneOf(filepath.Ext(c.Name), ".sh .bash .ps1")
		if interpreter, ok := strings.CutPrefix(first, "#!"); ok {
			isShell = slices.ContainsFunc(strings.Fields(interpreter), func(word string) bool {
				return OneOf(programName(word), "sh bash zsh dash ksh pwsh")
			})
		}
		if isShell {
			w.runScriptText(c, file, text, c.Args)
		}
	})
	return isShell
}

// source follows a file that this shell reads into itself.
func (w *walker) source(c Command) {
	file := c.Args[0]
	if strings.Contains(filepath.Base(file.Text), ".env") {
		w.set(EnvFile, file)
	}
	if !w.follow(c, file, func(text string) { w.eval(Literal(text)) }) {
		w.eval(Literal(c.contentOf(file).String()))
	}
}

// packageManagerOptions is the grammar that npm, pnpm, yarn and bun have in common.
const packageManagerOptions = "package= c|call|command= C|dir|prefix|cwd|chdir= F|filter= " +
	"w|workspace="

// packageVerbs are the package managers' own commands, and the scripts that most packages have.
// None of them stands for the program of that name.
const packageVerbs = "add audit build ci clean config create dev env help i info init install " +
	"link lint list ls outdated pack patch prune publish remove rm set start test uninstall " +
	"unlink up update upgrade version why"

// packageProgram follows the shorthand by which a package manager runs an installed program, as
// in pnpm prisma generate or npm run prisma -- generate, and reports whether c is that.
func (w *walker) packageProgram(c Command) bool {
	o := Read(c.Args, packageManagerOptions, Leading)
	words := o.Operands
	if o.Begins("workspace") {
		words = o.After(2)
	}
	if len(words) > 0 && words[0].Text == "run" {
		words = Read(words[1:], packageManagerOptions, Leading).Operands
	} else if c.Name == "npm" {
		return false
	}
	if len(words) == 0 || OneOf(words[0].Text, packageVerbs) {
		return false
	}
	name, args := words[0], words[1:]
	if len(args) > 0 && args[0].Text == "--" {
		args = args[1:]
	}
	follows := false
	w.apart(func() {
		if dir, ok := o.Value("chdir"); ok {
			w.dir = c.Path(dir)
		}
		follows = w.runPackageScript(name.Text, args)
		if !follows && len(args) > 0 {
			w.runApart(append([]Word{name}, args...))
			follows = true
		}
	})
	return follows
}

// withoutVersion makes prisma of prisma@latest, and leaves the @ of a scope.
func withoutVersion(pkg Word) Word {
	if at := strings.LastIndexByte(pkg.Text, '@'); at > 0 {
		return Literal(pkg.Text[:at])
	}
	return pkg
}

// runPackageScript follows a script of package.json, and reports whether it did. To spare everyday
// calls the reading, it does so only for a script whose name says that it destroys something.
func (w *walker) runPackageScript(name string, args []Word) bool {
	const destructive = "reset drop fresh wipe nuke purge destroy flush truncate"
	says := func(word string) bool { return strings.Contains(name, word) }
	path := filepath.Join(w.dir, "package.json")
	if !slices.ContainsFunc(strings.Fields(destructive), says) || w.dir == "" ||
		w.where == Remote || slices.Contains(w.scripts, path+name) {
		return false
	}
	var manifest struct {
		Scripts map[string]string `json:"scripts"`
	}
	text := Command{reads: &w.reads}.readFile(path, maxScriptBytes)
	_, err := jsonfile.Decode([]byte(text), &manifest)
	if err != nil || manifest.Scripts[name] == "" {
		return false
	}
	w.scripts = append(w.scripts, path+name)
	w.runText(Literal(manifest.Scripts[name]+` "$@"`), append([]Word{}, args...))
	w.scripts = w.scripts[:len(w.scripts)-1]
	return true
}
