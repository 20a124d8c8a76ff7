package shell

import (
	"path"
	"slices"
	"strings"
)

func (l *writeList) download() {
	grammar := "o|output|D|dump-header|c|cookie-jar|output= O|remote-name output-dir|folder= H|header= d|data= X|request= " +
		"u|user= A|user-agent= e|referer= F|form= T|upload-file= b|cookie= m|max-time= w|write-out= x|proxy= retry= C="
	if l.Name == "wget" {
		grammar = "O|output-document|o|output-file|output= P|directory-prefix|folder= t|tries= T|timeout= U= header="
	}
	o := Read(l.Args, grammar, 0)
	if folder, ok := o.Value("folder"); ok && (l.Name == "curl" || !o.Has("output")) {
		l.Dir = l.Path(folder)
	}
	l.addOutputs(o)
	if o.Has("remote-name") || l.Name == "wget" && !o.Has("output", "spider") {
		for _, url := range o.Operands {
			if address, _, _ := strings.Cut(url.Text, "?"); strings.Contains(address, "://") {
				l.add(Write{}, Literal(path.Base(address)))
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
		o := Read(args, "f|file|output= C|directory= x|get|extract c|r|u|append|update|create O|to-stdout", 0)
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
