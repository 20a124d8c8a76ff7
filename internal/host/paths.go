package host

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// absolute reads a path as the hosts' file tools do: from dir, with ~ for the home folder.
func absolute(dir, path string) string {
	if onWindows {
		path = windowsPath(path, filepath.VolumeName(dir))
	}
	if len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1]) {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, path[2:])
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

const onWindows = runtime.GOOS == "windows"

// windowsPath respells a rooted path for Windows: Cursor's /C:/x, Git Bash's
// /c/x, and \x, which lies on the current volume.
func windowsPath(path, volume string) string {
	path = strings.ReplaceAll(path, "/", `\`)
	if !strings.HasPrefix(path, `\`) || strings.HasPrefix(path, `\\`) {
		return path
	}
	first, rest, _ := strings.Cut(path[1:], `\`)
	if drive := strings.ToUpper(strings.TrimSuffix(first, ":")); len(drive) == 1 && "A" <= drive && drive <= "Z" {
		return drive + `:\` + rest
	}
	return volume + path
}
