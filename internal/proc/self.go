package proc

import (
	"os"
	"os/exec"
	"path/filepath"
)

const name = "pawl"

// Self is the word that runs pawl in a shell: its name if the PATH finds it, else its quoted path.
func Self() string {
	if _, err := exec.LookPath(name); err == nil {
		return name
	}
	// Git Bash, PowerShell and cmd.exe all take forward slashes.
	return Quote(filepath.ToSlash(Executable()))
}

// Executable is the running binary's absolute path. Package managers keep each version in a folder
// of its own behind a link that stays, so a link that leads here is preferred to its target.
func Executable() string {
	target, err := os.Executable()
	if err != nil {
		return name
	}
	return stableSpelling(target, name, os.Args[0])
}

// stableSpelling returns the path of the first command that is the file target, or else target.
func stableSpelling(target string, commands ...string) string {
	want, err := os.Stat(target)
	if err != nil {
		return target
	}
	for _, command := range commands {
		found, err := exec.LookPath(command)
		if err != nil {
			continue
		}
		if info, err := os.Stat(found); err == nil && os.SameFile(want, info) {
			if path, err := filepath.Abs(found); err == nil {
				return path
			}
		}
	}
	return target
}
