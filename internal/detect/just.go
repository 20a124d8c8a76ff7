package detect

import (
	"path"
	"slices"
	"strings"
)

func justProject(f folder) *project {
	name := f.first("justfile", "Justfile", ".justfile", "JUSTFILE")
	if name == "" {
		return nil
	}
	recipes := rules{}
	files := []string{name}
	for i := 0; i < min(len(files), maxIncludes); i++ {
		for _, file := range parseJustfile(f.read(files[i]), recipes) {
			if file = path.Join(path.Dir(files[i]), file); !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	if !recipes.has("test") {
		return nil
	}
	return &project{kind: Just, argv: []string{"just", "test"}, recipe: strings.Join(recipes.reachedFrom("test"), "\n")}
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
