package shell

import (
	"path/filepath"
	"strings"

	"pawl/internal/proc"
)

// Subcommand reads past the options of git, docker and their like to the
// subcommand, which becomes the Name. It is in the folder that git's -C gives.
func (c Command) Subcommand() Command {
	grammar := ""
	switch c.Name {
	case "git":
		grammar = "C= c= git-dir= work-tree= namespace= config-env= attr-source="
	case "docker", "podman", "nerdctl":
		grammar = "H|host= c|context= config= l|log-level= tlscacert= tlscert= " +
			"tlskey= connection= url= n|namespace="
	case "compose", "docker-compose", "podman-compose":
		grammar = "f|file= p|project-name= profile= env-file= project-directory= ansi= " +
			"progress= parallel= H|host= c|context="
	}
	o := Read(c.Args, grammar, Leading)
	for _, dir := range o.Values("C") {
		c.Dir = c.Path(dir)
	}
	c.Name, c.Args = o.Word(0), o.After(1)
	if o.Has("help", "version", "dry-run") {
		c.Name = ""
	}
	return c
}

// KubectlOptions is the grammar of the options that take a value in the kubectl commands that
// pawl reads.
const KubectlOptions = "n|namespace= context= cluster= user= kubeconfig= s|server= token= as= " +
	"as-group= v= request-timeout= certificate-authority= c|container= f|filename= " +
	"k|kustomize= l|selector= field-selector= o|output= grace-period= timeout= h|help"

// pawlName is the Name of each command that runs pawl, whatever the line calls it.
const pawlName = "pawl"

// IsPawl reports whether the command runs pawl itself, by the rule of [proc.IsPawl] or through
// go run.
func (c Command) IsPawl() bool { return c.Name == pawlName }

// runsPawl applies [proc.IsPawl] to the command's program. Finding a program's file costs a
// search of the PATH, so that is done only where the arguments could be ones that a gate asks
// about.
func (c Command) runsPawl() bool {
	const guarded = "workflow plan lock worker audit check undo"
	if !c.HasArg(guarded) {
		return proc.NamedPawl(c.Program)
	}
	if path := c.Path(Literal(c.Program)); path != "" && strings.ContainsAny(c.Program, `/\`) {
		return proc.IsPawl(path)
	}
	return proc.IsPawl(c.Program)
}

// goRun follows go run or go tool if the package is pawl's, and reports whether it is.
func (w *walker) goRun(c Command) bool {
	const grammar = "C= exec= tags= ldflags= gcflags= mod= modfile= overlay= p="
	verb := Read(c.Args, grammar, Leading|SingleDash)
	if !verb.Begins("run tool") {
		return false
	}
	o := Read(verb.After(1), grammar, Leading|SingleDash)
	pkg, _, _ := strings.Cut(o.Word(0), "@")
	args := o.After(1)
	if strings.HasSuffix(pkg, ".go") {
		pkg = filepath.Dir(pkg)
		for len(args) > 0 && strings.HasSuffix(args[0].Text, ".go") {
			args = args[1:]
		}
	}
	if pkg == "" || !proc.NamedPawl(filepath.Join(c.Dir, pkg)) {
		return false
	}
	w.runApart(append([]Word{Literal(pawlName)}, args...))
	return true
}

// Pawl reads a pawl command's arguments, so that its subcommand's words come
// first among the operands: c.Pawl().Begins("workflow", "approve"). Any other
// command, and a call for help, has none.
func (c Command) Pawl() Options {
	if c.IsPawl() {
		o := Read(c.Args, "h|help by= summary= reason= decision= path= kind= result= "+
			"command= waive= signature= goal= source= graph= task= host= manifest= base=", 0)
		if !o.Has("help") {
			return o
		}
	}
	return Options{Dashes: -1}
}
