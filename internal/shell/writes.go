package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// Write is one path that a line would create, change or delete.
type Write struct {
	// Path is absolute, with symbolic links left as they are.
	Path string
	// Recursive means that, if Path is a folder, anything below it may change too.
	Recursive bool
	// Removes means that Path itself goes. A link is removed, not followed.
	Removes bool
	// Folder means that only an empty folder is made or removed.
	Folder bool
	// Replaces means that a file at Path loses all that it held, as it does not in an edit.
	Replaces bool
	// From is the source of a copy or a move, where that is known.
	From string
	// Moves means that From is moved here.
	Moves bool
}

// Writes lists the known paths that the line would write on this machine, with
// wildcards and searches matched against the files that are there now.
// It looks once, and callers share the list.
func (s *Script) Writes() []Write {
	s.listWrites.Do(s.collectWrites)
	return s.writes
}

// WritesOf returns the part of [Script.Writes] that the command at an index makes.
func (s *Script) WritesOf(command int) []Write {
	return s.Writes()[s.firstWrite[command]:s.firstWrite[command+1]]
}

func (s *Script) collectWrites() {
	l := writeList{made: map[string]bool{}}
	s.firstWrite = make([]int, len(s.Commands)+1)
	for i, c := range s.Commands {
		if c.Where == Local {
			l.Command = c
			l.collect()
		}
		s.firstWrite[i+1] = len(l.writes)
	}
	s.writes = slices.Clip(l.writes)
}

// Writes lists what this one command would write.
func (c Command) Writes() []Write {
	l := writeList{Command: c, made: map[string]bool{}}
	l.collect()
	return l.writes
}

// writeList gathers the writes of one command after another.
type writeList struct {
	Command
	writes []Write
	// made holds the folders that the commands so far have made.
	made map[string]bool
}

func (l *writeList) add(kind Write, words ...Word) {
	for _, word := range words {
		for _, kind.Path = range l.Paths(word) {
			l.writes = append(l.writes, kind)
			if kind.Folder {
				l.made[kind.Path] = !kind.Removes
			}
		}
	}
}

// addOutputs adds the values of the option named output, where "-" is no file.
func (l *writeList) addOutputs(o Options) {
	for _, file := range o.Values("output") {
		if file.Text != "-" {
			l.add(Write{Replaces: true}, file)
		}
	}
}

func (l *writeList) read(grammar string) Options { return Read(l.Args, grammar, Abbreviated) }

func (l *writeList) collect() {
	for _, removal := range l.Removals() {
		l.add(Write{Removes: true, Recursive: removal.Recursive}, removal.Target)
	}
	switch l.Name {
	case Redirect:
		l.add(Write{Replaces: !l.Appends}, l.Args...)
	case "tee", "sponge":
		o := l.read("a|append")
		l.add(Write{Replaces: !o.Has("append")}, o.Operands...)
	case "dos2unix", "unix2dos":
		l.add(Write{}, l.read("").Operands...)
	case "touch":
		l.add(Write{}, l.read("d|date= r|reference= t= time=").Operands...)
	case "truncate":
		l.add(Write{Replaces: true}, l.read("s|size= r|reference=").Operands...)
	case "mkdir", "rmdir":
		l.add(Write{Folder: true, Removes: l.Name == "rmdir"}, l.read("m|mode=").Operands...)
	case "ddrescue":
		l.add(Write{}, l.read("b= c= i= o= r= s=").After(1)...)
	case "dd":
		for _, arg := range l.Args {
			if strings.HasPrefix(arg.Text, "of=") {
				l.add(Write{Replaces: true}, arg.from(len("of=")))
			}
		}
	case "chmod", "chown", "chgrp":
		l.changeMode()
	case "cp", "mv", "ln", "install":
		l.copy()
	case "rsync", "scp":
		l.sync()
	case "git":
		l.git()
	case "patch", "apply_patch", "applypatch":
		l.patch()
	case "curl", "wget":
		l.download()
	case "tar", "unzip", "zip", "gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz":
		l.archive()
	default:
		l.edit()
	}
}

func (l *writeList) changeMode() {
	o := l.read("R|recursive reference= from=")
	files := o.After(1)
	if o.Has("reference") || l.Name == "chmod" && o.Has("r", "w", "x") { // -x is the mode
		files = o.Operands
	}
	l.add(Write{Recursive: o.Has("recursive")}, files...)
}

// edit covers the programs that change their input in place or name an output.
func (l *writeList) edit() {
	switch l.Name {
	case "sed", "gsed":
		o := l.read("e|expression|f|file|script= i|I|in-place? l|line-length=")
		// BSD's -i takes the backup's suffix as a word of its own.
		first := o.Word(0)
		if first == "" || first == ".bak" || strings.HasPrefix(first, ".") && !o.Has("script") {
			o.Operands = o.After(1)
		}
		l.inPlace(o)
	case "perl", "ruby":
		l.inPlace(Read(l.Args, "e|E|script= i|in-place? I= M= m= r= F? x? C?", Leading))
	case "awk", "gawk":
		o := Read(l.Args, "i|include= f|file|e|source|script= v|assign= F=", Leading)
		if Join(o.Values("include")) == "inplace" {
			l.add(Write{}, scriptInputs(o)...)
		}
	case "yq":
		if o := l.read("i|inplace"); o.Has("inplace") && len(o.Operands) > 1 {
			l.add(Write{}, o.After(len(o.Operands)-1)...)
		}
	case "gofmt", "goimports", "gofumpt", "shfmt", "prettier":
		o := Read(l.Args, "w|write r= i= local= config= ignore-path= log-level=", SingleDash)
		if o.Has("write") {
			l.addFiles(o.Operands)
		}
	case "ed":
		script := l.Stdin() + "\n"
		if strings.Contains(script, "\nw\n") || strings.Contains(script, "\nwq\n") {
			l.add(Write{}, l.read("p=").Operands...)
		}
	case "sort":
		l.addOutputs(l.read("o|output= k|key= t|field-separator= S= T="))
	case "uniq":
		l.add(Write{}, l.read("f= s= w=").After(1)...)
	default:
		l.cmdlet()
	}
}

// addFiles leaves out folders, in which a formatter changes only what it finds untidy.
func (l *writeList) addFiles(words []Word) {
	for _, word := range words {
		for _, path := range l.Paths(word) {
			if !leadsToFolder(path) && filepath.Base(path) != "..." {
				l.writes = append(l.writes, Write{Path: path})
			}
		}
	}
}

func (l *writeList) inPlace(o Options) {
	if o.Has("in-place") {
		l.add(Write{}, scriptInputs(o)...)
	}
}

// scriptInputs are the operands, less the first if that is the script.
func scriptInputs(o Options) []Word {
	if len(o.Values("script")) > 0 {
		return o.Operands
	}
	return o.After(1)
}

// cmdlet covers PowerShell's writers, whose first operand is the path.
func (l *writeList) cmdlet() {
	if !l.PowerShell {
		return
	}
	const grammar = "literalpath|filepath|path= destination= value= encoding= itemtype= name= force"
	o := Read(l.Args, grammar, Cmdlet)
	paths := slices.Concat(o.Values("path"), o.Operands, o.Values("destination"))
	switch {
	case len(paths) == 0:
	case OneOf(l.Name, "set-content add-content clear-content out-file tee-object new-item"):
		isFolder := strings.EqualFold(Join(o.Values("itemtype")), "directory")
		adds := l.Name == "add-content" || o.Has("append") ||
			l.Name == "new-item" && !o.Has("force")
		l.add(Write{Folder: isFolder, Replaces: !isFolder && !adds}, paths[0])
	case l.Name == "rename-item":
		l.add(Write{Removes: true, Recursive: true}, paths[0])
	case l.Name == "copy-item" || l.Name == "move-item":
		l.transfer(transfer{operands: paths, recursive: true, moves: l.Name == "move-item"})
	}
}
