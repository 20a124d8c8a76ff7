package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
)

// wrapper describes a program that runs the rest of its arguments as a command.
// In its grammar, the option named chdir sets the folder, the one named command
// hands text to a shell, and the one named inert means that nothing is run.
type wrapper struct {
	grammar string
	// verb, if any, is the subcommand that wraps.
	verb string
	// skip counts the operands that come before the command.
	skip int
	// packages means that the command is named as a package, which may carry a version.
	packages bool
}

func wrapperNamed(name string) (wrapper, bool) {
	switch name {
	case "nohup", "setsid", "builtin", "busybox", "unbuffer", "chronic", "noglob", "nocorrect",
		"winpty", "cross-env", "microk8s", "k3s", "fakeroot", "arch", "xcrun", "unshare":
		return wrapper{}, true
	case "pkexec", "run0", "systemd-run", "nsenter", "sshpass":
		return wrapper{grammar: "user= unit= p|property= E|setenv= t|target= f="}, true
	case "sudo", "doas":
		return wrapper{grammar: "u|user= g|group= h|host= p|prompt= C|close-from= D|chdir= " +
			"R|chroot= r|role= t|type= T|command-timeout= U|other-user= l|list|e|edit|inert"}, true
	case "env":
		return wrapper{grammar: "u|unset= C|chdir= S|split-string= a|argv0= P="}, true
	case "command":
		return wrapper{grammar: "v|V|inert"}, true
	case "exec":
		return wrapper{grammar: "a="}, true
	case "nice", "ionice":
		return wrapper{grammar: "n|adjustment|classdata= c|class="}, true
	case "stdbuf":
		return wrapper{grammar: "i|input= o|output= e|error="}, true
	case "time", "gtime":
		return wrapper{grammar: "f|format= o|output="}, true
	case "strace", "ltrace", "caffeinate", "xvfb-run":
		return wrapper{grammar: "e= o= p= s= t= w= u= n="}, true
	case "timeout", "gtimeout":
		return wrapper{grammar: "s|signal= k|kill-after=", skip: 1}, true
	case "taskset", "chrt", "chroot", "gosu", "su-exec":
		return wrapper{skip: 1}, true
	case "flock":
		return wrapper{grammar: "w|timeout|wait= E|conflict-exit-code= c|command=", skip: 1}, true
	case "npx", "bunx", "pnpx", "uvx":
		return wrapper{grammar: "p|package= c|call|command= from= with=", packages: true}, true
	case "dotenv", "env-cmd":
		return wrapper{grammar: "e|f|c|env-file= v="}, true
	case "wsl":
		return wrapper{grammar: "d|distribution= u|user= cd|chdir="}, true
	case "npm", "pnpm", "yarn", "bun":
		return wrapper{verb: "exec dlx x", packages: true, grammar: packageManagerOptions}, true
	case "bundle", "asdf", "rbenv", "pyenv", "composer":
		return wrapper{verb: "exec"}, true
	case "uv", "poetry", "pipenv", "pdm", "hatch", "conda", "pipx", "op", "doppler", "railway",
		"infisical", "dotenvx", "pixi", "devbox":
		return wrapper{verb: "run", grammar: "with= p|python= project= directory|chdir= " +
			"group= extra= f|env-file= n|name="}, true
	case "direnv", "aws-vault":
		return wrapper{verb: "exec", skip: 1}, true
	}
	return wrapper{}, false
}

// unwrap follows the command that c runs in turn, and reports whether it is a program that does so.
func (w *walker) unwrap(c Command) bool {
	switch c.Name {
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "fish":
		w.shell(c)
	case "su", "runuser", "script", "nix-shell", "vagrant":
		o := Read(c.Args, "c|run|command= s|shell= g|group= u|user=", 0)
		if !w.runOption(o) && o.Has("user") {
			w.runApart(o.Operands)
		}
	case "nix":
		if i := Index(c.Args, "-c --command"); i >= 0 {
			w.runApart(c.Args[i+1:])
		}
	case "minikube":
		if o := Read(c.Args, "p|profile=", 0); o.Begins("kubectl") {
			w.runApart(o.Operands)
		}
	case "tmux":
		o := Read(c.Args, "L= S= f= s= n= t= c= e= x= y= l=", 0)
		if o.Begins("new new-session new-window neww split-window") {
			w.runText(joined(o.After(1)), nil)
		}
	case "fd", "fdfind":
		w.fd(c)
	case "watch":
		w.runText(joined(Read(c.Args, "n|interval= d|differences?", Leading).Operands), nil)
	case "pwsh", "powershell":
		w.powerShellProgram(c)
	case "cmd":
		w.cmd(c)
	case "ssh":
		w.ssh(c)
	case "heroku", "fly", "flyctl":
		return w.platform(c)
	case "xargs", "parallel":
		w.xargs(c)
	case "find", "gfind":
		w.find(c)
	case "docker", "podman", "nerdctl", "docker-compose", "podman-compose":
		return w.docker(c)
	case "kubectl", "oc":
		return w.kubectl(c)
	case "git":
		return w.git(c)
	case "go":
		return w.goRun(c)
	case pawlName, "mise":
		o := Read(c.Args, "", 0)
		if o.Dashes < 0 || !c.Pawl().Begins("workflow", "run") && !o.Begins("exec x") {
			return false
		}
		w.runApart(o.After(o.Dashes))
	default:
		wrapper, ok := wrapperNamed(c.Name)
		return ok && (w.wrapped(c, wrapper) || wrapper.packages && w.packageProgram(c))
	}
	return true
}

func (w *walker) wrapped(c Command, wrapper wrapper) bool {
	args, style := c.Args, Leading|Abbreviated
	if wrapper.verb != "" {
		style = Leading
		o := Read(args, wrapper.grammar, Leading)
		if !o.Begins(wrapper.verb) {
			return false
		}
		verb := len(args) - len(o.Operands)
		args = slices.Concat(args[:verb], args[verb+1:])
	}
	o := Read(args, wrapper.grammar, style)
	words := o.After(wrapper.skip)
	if wrapper.skip > 0 {
		later := Read(words, wrapper.grammar, Leading)
		if w.runOption(later) {
			return true
		}
		words = later.Operands
	}
	if wrapper.packages && len(words) > 0 {
		words = append([]Word{withoutVersion(words[0])}, words[1:]...)
	}
	if split, ok := o.Value("split-string"); ok {
		words = append(w.splitWords(split), words...)
	}
	switch {
	case o.Has("inert"):
		return false
	case c.Name == "command" || c.Name == "builtin":
		w.nested(func() { w.run(words) })
	case c.Name == "sudo" && len(words) == 0:
		w.runInput(c.stdin, nil)
	case !w.runOption(o):
		w.subshell(func() {
			if dir, ok := o.Value("chdir"); ok {
				w.dir = c.Path(dir)
			}
			w.noteEnvFile(o)
			w.nested(func() { w.run(w.pastAssignments(words)) })
		})
	}
	return true
}

func (w *walker) noteEnvFile(o Options) {
	if file, ok := o.Value("env-file"); ok {
		w.set(EnvFile, file)
	}
}

// pastAssignments applies the NAME=VALUE words that come first, and returns the rest.
func (w *walker) pastAssignments(words []Word) []Word {
	for ; len(words) > 0; words = words[1:] {
		name, _, assigns := strings.Cut(words[0].Text, "=")
		if assigns {
			w.set(name, words[0].from(len(name)+1))
		} else if name != "-" {
			break
		}
	}
	return words
}

// git follows the commands that git runs: an alias given in the line, and those
// for each submodule, each commit or each step.
func (w *walker) git(c Command) bool {
	git := c.Subcommand()
	for _, arg := range c.Args[:len(c.Args)-len(git.Args)] {
		if alias, ok := strings.CutPrefix(arg.Text, "alias."+git.Name+"="); ok {
			text, isShell := strings.CutPrefix(alias, "!")
			if !isShell {
				text = "git " + text
			}
			w.runText(Literal(text+` "$@"`), git.Args)
		}
	}
	switch git.Name {
	case "submodule":
		if o := Read(git.Args, "", Leading); o.Begins("foreach") {
			o = Read(o.After(1), "recursive", Leading)
			dirs := submodules(git.Dir, o.Has("recursive"))
			if len(dirs) == 0 || c.Where != Local {
				dirs = []string{""} // They may be anywhere.
			}
			for _, dir := range dirs {
				w.apart(func() {
					w.dir = dir
					w.runText(joined(o.Operands), nil)
				})
			}
		}
	case "rebase":
		for _, text := range Read(git.Args, "x|exec=", 0).Values("exec") {
			w.runText(text, nil)
		}
	case "bisect":
		if o := Read(git.Args, "", Leading); o.Begins("run") {
			w.runApart(o.After(1))
		}
	}
	return false
}

// submodules lists the folders of the submodules that are checked out in the work tree at root.
func submodules(root string, recursive bool) (dirs []string) {
	if root == "" {
		return nil
	}
	list, _ := os.ReadFile(filepath.Join(root, ".gitmodules")) // Without it there are none.
	for line := range strings.Lines(string(list)) {
		key, value, _ := strings.Cut(line, "=")
		if strings.TrimSpace(key) != "path" {
			continue
		}
		dir := filepath.Join(root, strings.Trim(value, " \t\r\n\""))
		// Git follows no link to a submodule.
		isBelow := len(dir) > len(root) && !fspath.IsLink(dir)
		if isBelow && fspath.Exists(filepath.Join(dir, ".git")) {
			if dirs = append(dirs, dir); recursive {
				dirs = append(dirs, submodules(dir, true)...)
			}
		}
	}
	return dirs
}
