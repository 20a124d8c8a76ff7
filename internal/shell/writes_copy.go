package shell

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
)

// transfer is a copy, move or link of sources to the last operand.
type transfer struct {
	operands []Word
	// into and onto settle whether the last operand is a folder to put things in.
	into, onto       bool
	recursive, moves bool
	// keeps means that files that are there already are not overwritten.
	keeps bool
	// slashMeansContent is rsync's rule that "a/" copies what a holds.
	slashMeansContent bool
}

func (l *writeList) copy() {
	grammar := "t|target-directory= T|no-target-directory S|suffix= r|R|a|archive|recursive"
	if l.Name == "install" {
		grammar += " d|directory m|mode= o|owner= g|group="
	}
	o := l.read(grammar)
	t := transfer{operands: o.Operands, onto: o.Has("no-target-directory"), moves: l.Name == "mv"}
	t.recursive = t.moves || l.Name == "cp" && o.Has("recursive")
	t.keeps = o.Has("no-clobber", "b", "backup") || l.Name == "ln" && !o.Has("f", "force")
	if l.Name != "ln" {
		t.keeps = t.keeps || o.Has("n")
	}
	if folder, ok := o.Value("target-directory"); ok {
		t.operands, t.into = append(t.operands, folder), true
	}
	switch {
	case o.Has("directory"):
		l.add(Write{Folder: true}, o.Operands...)
		return
	case l.Name == "ln" && len(t.operands) == 1:
		t.operands = append(t.operands, Literal("."))
	case l.Name == "ln" && o.Has("n") && len(t.operands) == 2:
		t.onto = !strings.HasSuffix(o.Word(1), "/") && fspath.IsLink(l.Path(o.Operands[1]))
	}
	l.transfer(t)
}

func (l *writeList) sync() {
	grammar := "n|dry-run r|a|archive|recursive e|rsh= exclude= include= exclude-from= " +
		"include-from= files-from= f|filter= chmod= chown= rsync-path= link-dest= backup-dir= " +
		"log-file= bwlimit= timeout= port= T|temp-dir="
	if l.Name == "scp" {
		grammar = "r|recursive P= i= o= F= J= l= c="
	}
	o := Read(l.Args, grammar, 0)
	if len(o.Operands) < 2 || o.Has("dry-run", "list-only") {
		return
	}
	host, _, remote := strings.Cut(o.Word(len(o.Operands)-1), ":")
	if remote && len(host) > 1 && !strings.Contains(host, "/") {
		return
	}
	recursive, rsync := o.Has("recursive"), l.Name == "rsync"
	l.transfer(transfer{
		operands: o.Operands, recursive: recursive, moves: o.Has("remove-source-files"),
		into: rsync && recursive && leadsToFolder(l.Path(o.Operands[0])), slashMeansContent: rsync,
	})
}

func (l *writeList) transfer(t transfer) {
	if len(t.operands) < 2 {
		return
	}
	sources, last := t.operands[:len(t.operands)-1], t.operands[len(t.operands)-1]
	if t.moves {
		l.add(Write{Removes: true, Recursive: true}, sources...)
	}
	targets := l.Paths(last)
	if len(targets) == 0 {
		return
	}
	target := targets[len(targets)-1]
	isFolder := strings.HasSuffix(last.Text, "/") || l.willBeFolder(target)
	into := !t.onto && (t.into || len(sources) > 1 || isFolder)
	for _, source := range sources {
		whole := path.Base(source.Text) == "." ||
			t.slashMeansContent && strings.HasSuffix(source.Text, "/")
		paths := l.Paths(source)
		if !into && len(paths) == 0 {
			paths = []string{""}
		}
		for _, from := range paths {
			write := Write{Path: target, Replaces: !t.keeps, From: from}
			write.Moves = t.moves && from != ""
			write.Recursive = t.recursive && (from == "" || whole || l.willBeFolder(from))
			if into && !whole {
				write.Path = filepath.Join(target, filepath.Base(from))
			}
			l.writes = append(l.writes, write)
		}
	}
}

// willBeFolder reports whether path is a folder, or one that the line has made by now.
func (l *writeList) willBeFolder(path string) bool {
	return l.made[path] || leadsToFolder(path)
}

func (l *writeList) download() {
	grammar := "o|output|D|dump-header|c|cookie-jar|output= O|remote-name output-dir|folder= " +
		"H|header= d|data= X|request= u|user= A|user-agent= e|referer= F|form= T|upload-file= " +
		"b|cookie= m|max-time= w|write-out= x|proxy= retry= C="
	if l.Name == "wget" {
		grammar = "O|output-document|o|output-file|output= P|directory-prefix|folder= t|tries= " +
			"T|timeout= U= header="
	}
	o := Read(l.Args, grammar, 0)
	if folder, ok := o.Value("folder"); ok && (l.Name == "curl" || !o.Has("output")) {
		l.Dir = l.Path(folder)
	}
	l.addOutputs(o)
	if o.Has("remote-name") || l.Name == "wget" && !o.Has("output", "spider") {
		for _, url := range o.Operands {
			if address, _, _ := strings.Cut(url.Text, "?"); strings.Contains(address, "://") {
				l.add(Write{Replaces: l.Name == "curl"}, Literal(path.Base(address)))
			}
		}
	}
}

// archive covers packing and unpacking. An archive's content is unknown, so
// unpacking counts only where a folder is named for it.
func (l *writeList) archive() {
	switch l.Name {
	case "tar":
		args := slices.Clone(l.Args)
		if len(args) > 0 && !strings.HasPrefix(args[0].Text, "-") {
			args[0] = Literal("-" + args[0].Text)
		}
		o := Read(args, "f|file|output= C|directory= x|get|extract "+
			"c|r|u|append|update|create O|to-stdout", 0)
		if o.Has("create") {
			l.addOutputs(o)
		} else if o.Has("extract") && !o.Has("to-stdout") {
			l.add(Write{Recursive: true}, o.Values("directory")...)
		}
	case "unzip":
		l.add(Write{Recursive: true}, l.read("d=").Values("d")...)
	case "zip":
		if o := l.read(""); len(o.Operands) > 1 {
			l.add(Write{}, o.Operands[0])
		}
	default:
		if o := l.read("c|stdout|t|test|l|list|k|keep S|suffix="); !o.Has("keep") {
			l.add(Write{Removes: true}, o.Operands...)
		}
	}
}
