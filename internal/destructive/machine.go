package destructive

import (
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/shell"
)

// deviceRule returns the rule that a command meets by overwriting or erasing a disk, or "".
func deviceRule(c shell.Command) string {
	switch {
	case c.Where == shell.Throwaway:
		return ""
	case shell.OneOf(c.Name, "> dd ddrescue tee cp shred truncate curl wget"):
		return when(writesDevice(c), deviceWrite)
	case shell.OneOf(c.Name, "format-volume clear-disk"):
		return when(!shell.Read(c.Args, "whatif", shell.Cmdlet).Has("whatif"), deviceFormat)
	case c.Name == "diskutil" && len(c.Args) > 0:
		verbs := "erasedisk erasevolume zerodisk randomdisk secureerase partitiondisk reformat"
		return when(shell.OneOf(strings.ToLower(c.Args[0].Text), verbs), deviceFormat)
	}
	return when(formats(c) && namesDevice(c), deviceFormat)
}

// namesDevice reports whether an argument is a device, or is unknown with no image file after it.
func namesDevice(c shell.Command) bool {
	unknown := false
	for _, arg := range c.Args {
		if strings.HasPrefix(arg.Text, "/dev/") || c.Dir == "/dev" && isBlockDevice(c.Path(arg)) {
			return true
		}
		unknown = arg.Text == shell.Hole || unknown && filepath.Ext(arg.Text) == ""
	}
	return unknown
}

func writesDevice(c shell.Command) bool {
	if c.Dir != "/dev" && !strings.Contains(shell.Join(c.Args), "dev/") {
		return false
	}
	c.Args = slices.Clone(c.Args)
	for i, arg := range c.Args {
		if !arg.Known { // /dev/sd$letter is a disk whichever it is
			c.Args[i] = shell.Literal(arg.String())
		}
	}
	onDevice := func(w shell.Write) bool { return isBlockDevice(w.Path) }
	return slices.ContainsFunc(c.Writes(), onDevice)
}

// isBlockDevice goes by name, since the device may be another machine's.
func isBlockDevice(path string) bool {
	name, ok := strings.CutPrefix(filepath.ToSlash(path), "/dev/")
	const prefixes = "sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/ loop nbd rbd block/ " +
		"zvol/ root vg"
	for prefix := range strings.FieldsSeq(prefixes) {
		if ok && strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// formats reports whether the command erases the device or image that it is given.
func formats(c shell.Command) bool {
	has := c.HasArg
	switch name, _, _ := strings.Cut(c.Name, "."); name {
	case "mke2fs":
		return !has("-n")
	case "mkfs":
		return !has("-n") || !strings.HasPrefix(c.Name, "mkfs.ext") // elsewhere -n gives a label
	case "mkswap", "mkdosfs", "mkntfs", "newfs", "blkdiscard", "pvcreate":
		return true
	case "wipefs":
		o := shell.Read(c.Args, "a|all o|offset= n|no-act t|types=", shell.Abbreviated)
		return o.Has("all", "offset") && !o.Has("no-act")
	case "sgdisk":
		return has("-Z -z -o -d --zap --zap-all --clear --delete")
	case "sfdisk", "fdisk":
		return has("--delete") || c.Stdin() != "" && !has("-l -d -n --list --dump --no-act")
	case "parted":
		return has("mklabel mktable rm")
	case "cryptsetup":
		return has("luksFormat erase luksErase")
	}
	return false
}

// systemTrees are the folders below the root that the system cannot run without.
const systemTrees = "/bin /boot /dev /etc /home /lib /lib32 /lib64 /opt /root /sbin /srv /sys " +
	"/usr /var /usr/bin /usr/lib /usr/lib64 /usr/local /usr/sbin /usr/share /var/lib /etc/ssh " +
	"/Applications /Library /System /Users /private /private/etc"

// systemChange judges a recursive chmod, chown or chgrp, and a move, of a system tree or the home
// folder. A container's own trees come back with its image.
func (j *judgement) systemChange(c shell.Command) {
	if c.Where == shell.Container || c.Where == shell.Throwaway {
		return
	}
	for _, w := range c.Writes() {
		path := filepath.ToSlash(strings.TrimPrefix(w.Path, filepath.VolumeName(w.Path)))
		// Taking back one's own home folder with chown is the usual cure for a stray sudo.
		isHome := w.Path == j.Env.Home && c.Name != "chown"
		if w.Recursive && w.Removes == (c.Name == "mv") &&
			(path == "/" || isHome || shell.OneOf(path, systemTrees)) {
			j.report(systemChange, w.Path)
		}
	}
}

// crontabRule returns the rule that a command meets by piping in a crontab that was not made from
// the present one, or "".
func crontabRule(c shell.Command, earlier []shell.Command) string {
	lists := func(c shell.Command) bool { return c.Name == "crontab" && c.HasArg("-l") }
	replaces := c.HasArg("-") && c.Where != shell.Throwaway
	return when(replaces && !slices.ContainsFunc(earlier, lists), crontabRemove)
}

// runtimes are the programs that many unrelated processes run as, the agent's own host among them.
const runtimes = "node nodejs npm bun deno python pythonw java javaw ruby php perl dotnet " +
	"beam.smp electron code bash sh zsh pwsh powershell claude codex"

func isRuntime(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(strings.Trim(name, "^$*")), ".exe")
	return shell.OneOf(strings.TrimRight(name, "0123456789."), runtimes)
}

// killRule returns the rule that a command meets by ending every process of a runtime, or "".
// The earlier commands of the line are where kill's unknown ids come from.
func killRule(c shell.Command, earlier []shell.Command) string {
	if c.Where == shell.Container || c.Where == shell.Throwaway || c.HasArg("-0 -l --help") {
		return ""
	}
	if c.Name == "kill" && len(c.Args) > 1 && c.Args[len(c.Args)-1].Text == "-1" {
		return killRuntime
	}
	if selectsRuntime(c) {
		return killRuntime
	}
	known := !strings.Contains(shell.Join(c.Args), shell.Hole) && c.Stdin() == ""
	if known || !shell.OneOf(c.Name, "kill stop-process") {
		return ""
	}
	// The nearest command that picks processes decides, as in ps | grep node | grep vite.
	const pipelineLength = 6
	for _, source := range slices.Backward(earlier[max(0, len(earlier)-pipelineLength):]) {
		picks := shell.OneOf(source.Name, "pgrep pidof get-process where-object lsof") ||
			source.Name == "grep" && !source.HasArg("-v")
		if picks {
			return when(selectsRuntime(source), killRuntime)
		}
	}
	return ""
}

// selectsRuntime reports whether a command picks processes by nothing but a runtime's name, or
// their user.
func selectsRuntime(c shell.Command) bool {
	var names []shell.Word
	switch c.Name {
	case "pkill", "pgrep", "killall", "pidof", "grep":
		// A signal such as -TERM is no cluster of options.
		args := slices.DeleteFunc(slices.Clone(c.Args), func(arg shell.Word) bool {
			return len(arg.Text) > 2 && arg.Text == strings.ToUpper(arg.Text) && isOption(arg.Text)
		})
		o := shell.Read(args, "u|U|euid|uid|user= s|signal= P|g|t|F|parent|pgroup|narrow= "+
			"n|o|newest|oldest|one", 0)
		if c.Name != "grep" && o.Has("narrow", "one") {
			return false
		}
		if len(o.Operands) == 0 {
			return o.Has("user")
		}
		names = o.Operands
	case "taskkill":
		if i := shell.Index(c.Args, "/IM /im //IM //im -IM -im"); i >= 0 && i+1 < len(c.Args) {
			names = c.Args[i+1 : i+2]
		}
	case "stop-process", "get-process":
		o := shell.Read(c.Args, "processname|name= id= ea|erroraction=", shell.Cmdlet)
		names = append(o.Values("name"), o.Operands...)
	}
	return slices.ContainsFunc(names, func(name shell.Word) bool {
		return slices.ContainsFunc(strings.Split(name.Text, "|"), isRuntime)
	})
}
