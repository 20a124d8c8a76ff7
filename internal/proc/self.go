package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const name = "pawl"

// Self is the word that runs pawl in a shell: its name if the PATH finds it, else its quoted path.
func Self() string {
	if OnPath() != "" {
		return name
	}
	// Git Bash, PowerShell and cmd.exe all take forward slashes.
	return Quote(filepath.ToSlash(Executable()))
}

// OnPath returns the file that the PATH gives for pawl, or "". It passes over node_modules/.bin,
// which npx and package scripts put on the PATH of their own command, and a hook's PATH lacks.
func OnPath() string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) || strings.HasSuffix(dir, filepath.Join("node_modules", ".bin")) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return ""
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

// IsPawl reports whether a program, given by name or path, is pawl: it is named so, or it is
// the running binary, under whatever name or link.
func IsPawl(program string) bool {
	if NamedPawl(program) {
		return true
	}
	self, err := os.Executable()
	return err == nil && leadsTo(program, self) != ""
}

// NamedPawl is the part of [IsPawl] that reads no file. The name may carry a version or a
// platform, as a download's does: pawl-1.2, pawl_linux_amd64, PAWL.EXE.
func NamedPawl(program string) bool {
	base := strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:])
	rest, found := strings.CutPrefix(strings.TrimSuffix(base, ".exe"), name)
	rest = strings.TrimLeft(rest, "-_.@v")
	isVersion := rest != "" && '0' <= rest[0] && rest[0] <= '9'
	isPlatform := strings.HasPrefix(rest, runtime.GOOS)
	return found && (rest == "" || rest == "cmd" || isVersion || isPlatform)
}

// stableSpelling returns the path of the first command that is the file target, or else target.
func stableSpelling(target string, commands ...string) string {
	for _, command := range commands {
		if path := leadsTo(command, target); path != "" {
			return path
		}
	}
	return target
}

// leadsTo returns the absolute path of a command if it is the file target, and otherwise "".
func leadsTo(command, target string) string {
	found, err := exec.LookPath(command)
	if err != nil {
		return ""
	}
	want, err := os.Stat(target)
	if err != nil {
		return ""
	}
	if info, err := os.Stat(found); err != nil || !os.SameFile(want, info) {
		return ""
	}
	path, _ := filepath.Abs(found) // It is "" on failure.
	return path
}
