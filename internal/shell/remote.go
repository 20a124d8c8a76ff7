package shell

import (
	"path"
	"strings"
)

// dockerRunOptions lists the options of run and exec that take a value.
const dockerRunOptions = "e|env= env-file= u|user= w|workdir= v|volume|mount|volumes-from|mounts= name= network|net= " +
	"p|publish= entrypoint= platform= l|label= h|hostname= m|memory= cpus= add-host= cap-add= cap-drop= device= dns= " +
	"gpus= ipc= link= log-driver= log-opt= pid= pull= restart= security-opt= shm-size= tmpfs= ulimit= userns= " +
	"a|attach= expose= group-add= health-cmd= detach-keys= index="

func (w *walker) docker(c Command) bool {
	sub := c.Subcommand()
	composed := sub.Name == "compose" || OneOf(c.Name, "docker-compose podman-compose")
	if sub.Name == "compose" || sub.Name == "container" {
		sub = sub.Subcommand()
	}
	if sub.Name != "exec" && sub.Name != "run" {
		return false
	}
	o := Read(sub.Args, dockerRunOptions, Leading)
	where := Container
	if sub.Name == "run" && !composed && !o.Has("mounts") {
		where = Throwaway
	}
	words := append(o.Values("entrypoint"), o.After(1)...)
	for _, mount := range o.Values("mounts") {
		if w.spend(8 * len(words)); w.err == nil {
			c.unmount(words, mount)
		}
	}
	w.elsewhere(where, func() { w.runApart(words) })
	return true
}

// unmount respells each word that lies in a bind mount, given as HOST:CONTAINER, as the path on this machine.
func (c Command) unmount(words []Word, mount Word) {
	outer, inner, _ := strings.Cut(mount.Text, ":")
	inner, _, _ = strings.Cut(inner, ":")
	folder := c.Path(Literal(outer))
	if folder == "" || !strings.ContainsAny(outer[:1], "./") || !strings.HasPrefix(inner, "/") {
		return
	}
	for i, word := range words {
		if rest, ok := strings.CutPrefix(word.Text+"/", strings.TrimSuffix(inner, "/")+"/"); ok {
			words[i] = Literal(path.Join(folder, rest))
		}
	}
}

func (w *walker) kubectl(c Command) bool {
	o := Read(c.Args, KubectlOptions, 0)
	if !o.Begins("exec run") {
		return false
	}
	where := Remote
	if o.Begins("run") {
		where = Throwaway
	}
	w.elsewhere(where, func() { w.runApart(o.After(max(o.Dashes, 2))) })
	return true
}

func (w *walker) ssh(c Command) {
	const grammar = "B= b= c= D= E= e= F= I= i= J= L= l= m= O= o= p= Q= R= S= W= w="
	words := Read(Read(c.Args, grammar, Leading).After(1), grammar, Leading).Operands
	w.elsewhere(Remote, func() {
		if len(words) == 0 {
			w.runInput(c.stdin, nil)
		} else {
			w.runText(joined(words), nil)
		}
	})
}

// elsewhere follows f on another file system, where the line's variables are not set.
func (w *walker) elsewhere(where Where, f func()) {
	w.apart(func() {
		w.where, w.vars = max(w.where, where), nil
		if where == Remote {
			w.dir = ""
		}
		f()
	})
}
