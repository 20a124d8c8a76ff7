package detect

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pawl/internal/jsonfile"
)

// manifest is a package.json or a deno.json. Values that take several shapes stay raw.
type manifest struct {
	PackageManager string                    `json:"packageManager"`
	Scripts        map[string]jsontext.Value `json:"scripts"`
	Workspaces     jsontext.Value            `json:"workspaces"`
	Tasks          map[string]jsontext.Value `json:"tasks"`
	Workspace      jsontext.Value            `json:"workspace"`
	Jest           jsontext.Value            `json:"jest"`
	Mocha          jsontext.Value            `json:"mocha"`
	Ava            jsontext.Value            `json:"ava"`
	Test           jsontext.Value            `json:"test"`
}

func parseManifest(text string) (m manifest, ok bool) {
	root, err := jsonfile.Parse([]byte(text))
	if err == nil {
		root.Standardize()
		err = json.Unmarshal(root.Pack(), &m, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	}
	return m, err == nil
}

func nodeProject(f folder) *project {
	text := f.text("package.json")
	m, parsed := parseManifest(text)
	recipe := scriptRecipe(m.Scripts)
	// A manifest that an edit has just broken must fail its check, not switch it off.
	if broken := !parsed && strings.Contains(text, `"test"`); recipe == "" && !broken {
		return nil
	}
	argv := []string{packageManager(f), "test"}
	if argv[0] == "bun" { // "bun test" is bun's own runner
		argv = []string{"bun", "run", "test"}
	}
	members := nodeMembers(f, m)
	return &project{kind: Node, argv: argv, recipe: recipe, member: func(rel string) bool { return listed(members, rel) }}
}

// packageManager is the one that the package names or has a lockfile of, or else its workspace's.
func packageManager(f folder) string {
	for at, rel := range f.upward() {
		m, _ := parseManifest(at.text("package.json"))
		manager := ownManager(at, m)
		// Only pnpm runs the scripts of a package that lies in a project without being its member.
		if manager != "" && (rel == "." || manager == "pnpm" || listed(nodeMembers(at, m), rel)) {
			return manager
		}
	}
	return "npm"
}

func ownManager(f folder, m manifest) string {
	switch named, _, _ := strings.Cut(m.PackageManager, "@"); {
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, named):
		return named
	case f.has("pnpm-lock.yaml"):
		return "pnpm"
	case f.has("yarn.lock"):
		return "yarn"
	case f.has("bun.lock", "bun.lockb"):
		return "bun"
	case f.has("package-lock.json", "npm-shrinkwrap.json"):
		return "npm"
	case f.has("pnpm-workspace.yaml"):
		return "pnpm"
	}
	return ""
}

func nodeMembers(f folder, m manifest) []string {
	return append(yamlList(f.text("pnpm-workspace.yaml"), "packages"), memberList(m.Workspaces)...)
}

// memberList reads a list of patterns that stands alone or inside an object.
func memberList(raw jsontext.Value) []string {
	var object struct {
		Packages []string `json:"packages"`
		Members  []string `json:"members"`
	}
	if raw.Kind() == '[' {
		raw = jsontext.Value(`{"packages":` + string(raw) + `}`)
	}
	_ = json.Unmarshal(raw, &object) // any other shape lists nothing
	return append(object.Packages, object.Members...)
}

// scriptRecipe is the test script followed by the scripts that run with it, or "" if there is none.
func scriptRecipe(scripts map[string]jsontext.Value) string {
	if test := scriptText(scripts["test"]); test == "" || strings.Contains(test, "no test specified") {
		return ""
	}
	names := slices.Sorted(maps.Keys(scripts))
	reached := []string{"test"}
	var lines []string
	for i := 0; i < len(reached); i++ {
		script := scriptText(scripts[reached[i]])
		lines = append(lines, script)
		patterns := append(calledScripts(script), "pre"+reached[i], "post"+reached[i])
		for _, name := range names {
			matches := func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }
			if slices.ContainsFunc(patterns, matches) && !slices.Contains(reached, name) {
				reached = append(reached, name)
			}
		}
	}
	return strings.Join(lines, "\n")
}

// calledScripts returns the words of a script that may name other scripts.
func calledScripts(script string) []string {
	var names []string
	calling := false
	for word := range strings.FieldsSeq(script) {
		switch word {
		case "run", "run-script", "task", "yarn", "pnpm", "run-s", "run-p", "npm-run-all":
			calling = true
		case "&&", "||", "|", "--":
			calling = false
		default:
			if name, prefixed := strings.CutPrefix(strings.Trim(word, `"';`), "npm:"); calling || prefixed {
				names = append(names, name)
			}
		}
	}
	return names
}

// scriptText is a script's command, or the JSON of a Deno task written as an object.
func scriptText(raw jsontext.Value) string {
	if raw.Kind() == '{' {
		return squeeze(string(raw))
	}
	text, _ := jsontext.AppendUnquote(nil, raw)
	return squeeze(string(text))
}

func denoProject(f folder) *project {
	if !f.has("deno.json", "deno.jsonc") {
		return nil
	}
	m, _ := parseManifest(f.text("deno.json", "deno.jsonc"))
	members := memberList(m.Workspace)
	p := &project{kind: Deno, argv: []string{"deno", "test"}, member: func(rel string) bool { return listed(members, rel) }}
	if p.recipe = scriptRecipe(m.Tasks); p.recipe != "" {
		p.argv = []string{"deno", "task", "test"}
	}
	return p
}
