package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/proc"
)

// This file finds the binary of pawl's npm package. The command that npm puts on the PATH is a Node
// script, which is too slow for a hook, and a project's dev dependency is not on the PATH at all.
// One search is written for sh, for PowerShell, and in Go for init and doctor. scripts/ask.js has it
// too, so change them together.
//
// It takes the nearest folder that has node_modules/pawl, from the project upwards, or else npm's
// global folder, which lies beside the command or in ../lib. The binary is in a package of its own
// there, of which a package manager installs only the one that fits the machine.

// FromNPM is the program to install where npm has the binary. It falls back on [OnPath], so a
// teammate who has pawl from elsewhere is served too.
const FromNPM = "npm:pawl"

// ThroughNPX is how the agent runs a project's dev dependency. It never fetches a package.
const ThroughNPX = "npx --no-install pawl"

// npmScopes lists the places in node_modules that may hold the binary's package: where it is
// hoisted to, where pnpm keeps it, and inside a global installation. The last one found is taken.
const npmScopes = "@pawl .pnpm/node_modules/@pawl pawl/node_modules/@pawl"

// Committed is the program for hooks that a team shares. A file that looks for npm's binary keeps
// doing so, whoever runs init next.
func (s *Settings) Committed() string {
	fromNPM := func(hook Hook) bool { return hook.Program == FromNPM }
	if s.Site.npmBinary() != "" || slices.ContainsFunc(s.Own(), fromNPM) {
		return FromNPM
	}
	return OnPath
}

// Locate returns the file that one of the site's hooks would start for a program, or "".
func (s Site) Locate(program string) string {
	if program == FromNPM {
		if binary := s.npmBinary(); binary != "" {
			return binary
		}
	}
	if program == FromNPM || program == OnPath {
		return proc.OnPath()
	}
	path, _ := exec.LookPath(program) // It is "" on failure.
	return path
}

// IsDependency reports whether npm has installed pawl for the site's project.
func (s Site) IsDependency() bool { return dependencyRoot(s.Project) != "" }

func hasNPMPackage(dir string) bool {
	return fspath.Exists(filepath.Join(dir, "node_modules", "pawl", "package.json"))
}

// dependencyRoot returns the nearest folder at or above dir that has the npm package, or "".
func dependencyRoot(dir string) string {
	for ; !hasNPMPackage(dir); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}

func (s Site) npmBinary() (binary string) {
	root := dependencyRoot(s.Project)
	if command := proc.OnPath(); root == "" && command != "" {
		if root = filepath.Dir(command); !hasNPMPackage(root) {
			root = filepath.Join(root, "..", "lib")
		}
	}
	if root == "" {
		return ""
	}
	for scope := range strings.FieldsSeq(npmScopes) {
		folder := filepath.Join(root, "node_modules", scope)
		platforms, _ := os.ReadDir(folder) // Most of these places do not exist.
		for _, platform := range platforms {
			path, err := exec.LookPath(filepath.Join(folder, platform.Name(), "bin", "pawl"))
			if err == nil {
				binary = path
			}
		}
	}
	return binary
}

// The searches below leave the program in the variable pawl. They hold no single quote, and for
// hosts other than Claude Code they name no environment variable, since Gemini CLI would paste its
// value into the text. Only Claude Code runs hooks outside the project, after the agent's cd.

func (l launcher) searchInPOSIX() string {
	start := `$(pwd)`
	if l.hostFlag == "" {
		start = `${CLAUDE_PROJECT_DIR:-$PWD}`
	}
	const found = `[ -d "$root/node_modules/pawl" ]`
	return strings.Join([]string{
		`[ -z "$ZSH_VERSION" ] || emulate sh`, // In zsh a pattern that matches nothing is an error.
		`pawl=pawl`,
		`root=` + start,
		`until ` + found + ` || [ "$root" = "${root%/*}" ]; do root=${root%/*}; done`,
		found + ` || { root=$(command -v pawl); root=${root%/*}; }`,
		found + ` || root=$root/../lib`,
		`for scope in ` + npmScopes,
		`do for binary in "$root"/node_modules/$scope/*/bin/pawl*`,
		`do [ -x "$binary" ] && pawl=$binary; done; done; `,
	}, "; ")
}

func (l launcher) searchInPowerShell() string {
	start := `$root = (Get-Location).Path`
	if l.hostFlag == "" {
		start += `; if ($env:CLAUDE_PROJECT_DIR) { $root = $env:CLAUDE_PROJECT_DIR }`
	}
	const missing = `!(Test-Path -LiteralPath "$root/node_modules/pawl")`
	return strings.Join([]string{
		`$pawl = Get-Command pawl -ErrorAction Ignore`,
		start,
		`while ($root -and ` + missing + `) { $root = Split-Path $root }`,
		`if (!$root -and $pawl.Source) { $root = Split-Path $pawl.Source`,
		`if (` + missing + `) { $root += "/../lib" } }`,
		`foreach ($scope in -split "` + npmScopes + `") { foreach ($platform in ` +
			`Get-ChildItem -LiteralPath "$root/node_modules/$scope" -ErrorAction Ignore) ` +
			`{ $pawl = $platform.FullName + "/bin/pawl" } }; `,
	}, "; ")
}

// runInCmd runs a dev dependency's binary under cmd.exe, if the project's own folder has one.
func (l launcher) runInCmd() (statements string) {
	for _, scope := range []string{`@pawl`, `.pnpm\node_modules\@pawl`} {
		for _, platform := range []string{"win32-x64", "win32-arm64"} {
			binary := `node_modules\` + scope + `\` + platform + `\bin\pawl.exe`
			statements += "(if exist " + binary + " (" + binary + l.arguments() + " & exit 0)) & "
		}
	}
	return statements
}
