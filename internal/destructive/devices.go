package destructive

import (
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/shell"
)

func device(c shell.Command) string {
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
		if path := c.Path(arg); strings.HasPrefix(arg.Text, "/dev/") || c.Dir == "/dev" && isBlockDevice(path) {
			return true
		}
		unknown = arg.Text == shell.Hole || unknown && filepath.Ext(arg.Text) == ""
	}
	return unknown
}

func writesDevice(c shell.Command) bool {
	if c.Dir != "/dev" && !slices.ContainsFunc(c.Args, func(arg shell.Word) bool { return strings.Contains(arg.Text, "dev/") }) {
		return false
	}
	c.Args = slices.Clone(c.Args)
	for i, arg := range c.Args {
		if !arg.Known { // /dev/sd$letter is a disk whichever it is
			c.Args[i] = shell.Literal(arg.String())
		}
	}
	return slices.ContainsFunc(c.Writes(), func(w shell.Write) bool { return isBlockDevice(w.Path) })
}

// isBlockDevice goes by name, since the device may be another machine's.
func isBlockDevice(path string) bool {
	name, ok := strings.CutPrefix(filepath.ToSlash(path), "/dev/")
	for prefix := range strings.FieldsSeq("sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/ loop nbd rbd block/ zvol/ root vg") {
		if ok && strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// formats reports whether the command erases the device or image that it is given.
func formats(c shell.Command) bool {
	has := func(words string) bool {
		return slices.ContainsFunc(c.Args, func(arg shell.Word) bool { return shell.OneOf(arg.Text, words) })
	}
	switch name, _, _ := strings.Cut(c.Name, "."); name {
	case "mke2fs":
		return !has("-n")
	case "mkfs":
		return !has("-n") || !strings.HasPrefix(c.Name, "mkfs.ext") // elsewhere -n gives a label
	case "mkswap", "mkdosfs", "mkntfs", "newfs", "blkdiscard":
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
