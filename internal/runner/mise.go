package runner

import (
	"maps"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pawl/internal/scan"
)

const (
	// miseSettings lists the files in the order in which they override each other.
	miseSettings = ".config/mise/config.toml .config/mise.toml .mise/config.toml mise/config.toml " +
		".mise.toml mise.toml"
	miseScripts = "{mise-tasks,.mise-tasks,mise/tasks,.mise/tasks,.config/mise/tasks}/*"
)

// miseTool runs the tasks of mise, which are entries in its settings or scripts in certain folders.
func miseTool() *tool {
	return &tool{
		name:   "mise",
		detect: func(f folder) []project { return detectTask(f, miseTasks(f), "mise run test") },
		definition: func(name string) definitionReader {
			return definitionIf(scan.OneOf(name, "mise.toml .mise.toml"), taskDefinition(parseMise))
		},
		commands: []string{"mise run", "mise r"},
		expand: func(p *plan, c call, at scope) bool {
			return miseTasks(folder{dir: c.dir}).lookInto(p, c, at)
		},
	}
}

func miseTasks(f folder) rules {
	tasks := rules{}
	for file := range strings.FieldsSeq(miseSettings) {
		maps.Copy(tasks, parseMise(f.read(file)))
	}
	for _, script := range f.glob(miseScripts) {
		tasks.add([]string{strings.TrimSuffix(path.Base(script), ".sh")}, nil, "./"+script)
	}
	return tasks
}

func parseMise(content string) rules {
	// A task is a command, a list of commands, or a table whose keys are either of those too.
	var settings struct{ Tasks map[string]any }
	_ = toml.Unmarshal([]byte(content), &settings) // mise will say what is wrong with it
	tasks := rules{}
	for name, task := range settings.Tasks {
		table, isTable := task.(map[string]any)
		if isTable {
			task = table["run"]
		}
		tasks.add([]string{name}, stringsOf(table["depends"]), "")
		tasks.add(stringsOf(table["alias"]), []string{name}, "")
		for _, command := range stringsOf(task) {
			tasks.add([]string{name}, nil, command)
		}
	}
	return tasks
}

// stringsOf returns a decoded value that is a string, or the strings in one that is a list.
func stringsOf(value any) []string {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	var all []string
	for _, item := range list {
		if text, ok := item.(string); ok {
			all = append(all, text)
		}
	}
	return all
}
