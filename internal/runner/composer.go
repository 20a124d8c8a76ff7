package runner

import (
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/scan"
	"pawl/internal/testreport"
)

// composerTool runs the scripts of a composer.json.
func composerTool() *tool {
	return &tool{
		name: "composer",
		detect: func(f folder) []project {
			if len(composerScripts(f.text("composer.json"))["test"]) == 0 ||
				!isInstalled(f.dir, "composer") && detectPHPUnit(f) != nil {
				return nil
			}
			return []project{{command: "composer test", languages: []string{"PHP"}}}
		},
		definition: func(name string) definitionReader {
			return definitionIf(name == "composer.json", func(_, content string) string {
				return strings.Join(composerLines(composerScripts(content), "test", 0), "\n")
			})
		},
		install:  installComposer,
		commands: []string{"composer", "composer run", "composer run-script"},
		expand:   expandComposer,
	}
}

// composerScripts returns each script's lines.
func composerScripts(content string) map[string][]string {
	var manifest struct {
		Scripts map[string]any `json:"scripts"` // a line, or a list of lines
	}
	// Composer will say what is wrong with it.
	_ = json.Unmarshal([]byte(content), &manifest, jsontext.AllowDuplicateNames(true))
	scripts := map[string][]string{}
	for name, value := range manifest.Scripts {
		scripts[name] = stringsOf(value)
	}
	return scripts
}

// composerLines returns a script's lines, with those of each script that it names as "@name".
func composerLines(scripts map[string][]string, name string, depth int) []string {
	var lines []string
	for _, line := range scripts[name] {
		other, refers := strings.CutPrefix(line, "@")
		switch {
		case len(lines) > maxIncludes, strings.HasSuffix(line, "::disableProcessTimeout"):
		case refers && scripts[other] != nil && depth < maxDepth/2:
			lines = append(lines, composerLines(scripts, other, depth+1)...)
		default:
			lines = append(lines, line)
		}
	}
	return lines
}

func expandComposer(p *plan, c call, at scope) bool {
	args := texts(c.words[c.head:])
	if len(args) == 0 {
		return false
	}
	f := folder{dir: c.dir}
	lines := composerLines(composerScripts(f.read("composer.json")), args[0], 0)
	for _, line := range lines {
		// Composer puts vendor/bin on the PATH, and runs a PHP script there as the script itself would.
		line = strings.TrimPrefix(line, "@")
		if strings.HasPrefix(strings.Replace(line, "./", "", 1), "php vendor/bin/") {
			line = strings.TrimPrefix(line, "php ")
		}
		if program, _, _ := strings.Cut(line, " "); program != "" && f.holds("vendor/bin/"+program) {
			line = "vendor/bin/" + line
		}
		p.readScript(line, at.inside(c, c.dir, func(text string) string { return text }))
	}
	isPlainCall := func(s step) bool {
		return s.plain && s.calls[0].tool != nil && len(s.calls[0].launch) == 0
	}
	exact := len(lines) > 0 && len(p.steps) == len(lines) &&
		!scan.Contains(strings.Join(lines, " "), "$", " @")
	return exact && len(args) == 1 && runtime.GOOS != "windows" &&
		!slices.ContainsFunc(p.steps, func(s step) bool { return !isPlainCall(s) })
}

// installComposer is a [tool.install] for a project that has no vendor folder.
func installComposer(f folder, r testreport.Report, programMissing bool) string {
	lacked := programMissing || r.Output.Last("vendor/autoload.php") != ""
	if lacked && f.has("composer.json") && !f.holds("vendor/autoload.php") {
		return "composer install"
	}
	return ""
}
