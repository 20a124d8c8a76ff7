package runner

import (
	"path"
	"runtime"
	"slices"
	"strings"

	"pawl/internal/scan"
	"pawl/internal/text"
)

const justfileNames = "justfile Justfile .justfile JUSTFILE"

func justTool() *tool {
	return &tool{
		name: "just",
		detect: func(f folder) []project {
			if recipes, _ := readJustfile(f); !recipes.has("test") {
				return nil
			}
			return []project{{command: "just test", taskRunner: true}}
		},
		definition: func(name string) definitionReader {
			return definitionIf(scan.OneOf(name, justfileNames), func(_, content string) string {
				recipes := rules{}
				parseJustfile(content, recipes)
				return text.Squeeze(strings.Join(recipes.reachedFrom("test"), "\n"))
			})
		},
		commands: []string{"just"},
		expand:   expandJust,
	}
}

func expandJust(p *plan, c call, at scope) bool {
	recipes, intricate := readJustfile(openFolder(c.dir))
	spell := func(line string) (string, bool) {
		sure := !strings.Contains(line, "{{") && !strings.HasPrefix(line, "-") &&
			!strings.HasSuffix(line, `\`)
		return strings.TrimPrefix(line, "-"), sure
	}
	inner := at.inside(c, c.dir, func(text string) string { return text })
	exact := recipes.follow(p, c.arguments().operands(), "just", spell, inner)
	return exact && !intricate && len(c.words) == 2 && len(c.launch) == 0 && runtime.GOOS != "windows"
}

// readJustfile returns a folder's recipes, and whether its files change how recipes run: by
// settings, exports, attributes or a recipe that is a script.
func readJustfile(f folder) (recipes rules, intricate bool) {
	recipes = rules{}
	files := []string{f.first(strings.Fields(justfileNames)...)}
	for i := 0; i < min(len(files), maxIncludes); i++ {
		content := f.read(files[i])
		intricate = intricate || scan.Contains("\n"+content, "\nset ", "\nexport ", "\n[", "#!", " $")
		for _, file := range parseJustfile(content, recipes) {
			if file = path.Join(path.Dir(files[i]), file); !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return recipes, intricate
}

// parseJustfile adds the recipes that run without arguments, and returns the files imported.
func parseJustfile(text string, recipes rules) (imports []string) {
	var current []string
	for line := range strings.Lines(text) {
		if strings.ContainsAny(line[:1], " \t\n") {
			recipes.add(current, nil, line)
			continue
		}
		current = nil
		head, tail, isRecipe := strings.Cut(withoutQuoted(withoutComment(line, "#")), ":")
		words := strings.Fields(strings.TrimPrefix(head, "@"))
		target, isAssignment := strings.CutPrefix(tail, "=")
		switch {
		case len(words) == 0:
		case !isRecipe && strings.TrimSuffix(words[0], "?") == "import":
			imports = append(imports, quotedStrings(line)...)
		case isAssignment && words[0] == "alias":
			recipes.add(words[1:], strings.Fields(target), "")
		case isRecipe && !isAssignment && !slices.ContainsFunc(words[1:], isRequiredParameter):
			current = words[:1]
			recipes.add(current, strings.Fields(tail), "")
		}
	}
	return imports
}

func isRequiredParameter(word string) bool {
	return !strings.ContainsAny(word, "=*")
}

func withoutQuoted(line string) string {
	for _, value := range quotedStrings(line) {
		line = strings.NewReplacer(`"`+value+`"`, "", "'"+value+"'", "").Replace(line)
	}
	return line
}
