package shell

// Subcommand reads past the options of git, docker and their like to the
// subcommand, which becomes the Name. It is in the folder that git's -C gives.
func (c Command) Subcommand() Command {
	grammar := ""
	switch c.Name {
	case "git":
		grammar = "C= c= git-dir= work-tree= namespace= config-env= attr-source="
	case "docker", "podman", "nerdctl":
		grammar = "H|host= c|context= config= l|log-level= tlscacert= tlscert= tlskey= connection= url= n|namespace="
	case "compose", "docker-compose", "podman-compose":
		grammar = "f|file= p|project-name= profile= env-file= project-directory= ansi= progress= parallel= H|host= c|context="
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

// KubectlOptions is the grammar of the options that take a value in the kubectl commands that pawl reads.
const KubectlOptions = "n|namespace= context= cluster= user= kubeconfig= s|server= token= as= as-group= v= " +
	"request-timeout= certificate-authority= c|container= f|filename= k|kustomize= l|selector= field-selector= " +
	"o|output= grace-period= timeout= h|help"

// IsPawl reports whether the command runs pawl itself.
func (c Command) IsPawl() bool { return c.Name == "pawl" }

// Pawl reads a pawl command's arguments, so that its subcommand's words come
// first among the operands: c.Pawl().Begins("workflow", "approve"). Any other
// command, and a call for help, has none.
func (c Command) Pawl() Options {
	if c.IsPawl() {
		o := Read(c.Args, "h|help by= summary= reason= decision= path= kind= result= command= waive= signature= "+
			"goal= source= graph= task= host= manifest= base=", 0)
		if !o.Has("help") {
			return o
		}
	}
	return Options{Dashes: -1}
}
