package runner

import (
	"cmp"
	"strings"

	"pawl/internal/scan"
	"pawl/internal/text"
)

const taskfileNames = "Taskfile.yml taskfile.yml Taskfile.yaml taskfile.yaml " +
	"Taskfile.dist.yml taskfile.dist.yml Taskfile.dist.yaml taskfile.dist.yaml"

// taskTool is Task, of taskfile.dev.
func taskTool() *tool {
	read := func(f folder) rules { return parseTaskfile(f.text(strings.Fields(taskfileNames)...)) }
	return &tool{
		name:   "task",
		detect: func(f folder) []project { return detectTask(f, read(f), "task test") },
		definition: func(name string) definitionReader {
			return definitionIf(scan.OneOf(name, taskfileNames), taskDefinition(parseTaskfile))
		},
		commands: []string{"task", "go-task"},
		expand: func(p *plan, c call, at scope) bool {
			return read(openFolder(c.dir)).lookInto(p, c, at)
		},
	}
}

// detectTask is the detector of a task runner that many of a project's users do without. Where it
// is not installed, it yields to any suite that a language's own tool finds.
func detectTask(f folder, tasks rules, command string) []project {
	if !tasks.has("test") {
		return nil
	}
	program, _, _ := strings.Cut(command, " ")
	if !isInstalled(f.dir, program) && hasOtherSuite(f, program) {
		return nil
	}
	return []project{{command: command, taskRunner: true}}
}

func taskDefinition(parse func(content string) rules) definitionReader {
	return func(_, content string) string {
		return text.Squeeze(strings.Join(parse(content).reachedFrom("test"), "\n"))
	}
}

// lookInto is the [tool.expand] of a task runner that gives its commands variables and tools of its
// own. They show what the call tests, but are never run in its place.
func (r rules) lookInto(p *plan, c call, at scope) bool {
	asWritten := func(line string) (string, bool) { return line, false }
	inner := at.inside(c, c.dir, func(text string) string { return text })
	r.follow(p, c.arguments().operands(), spell(c.words[:c.head]), asWritten, inner)
	return false
}

// parseTaskfile reads the tasks by their indentation. A YAML library would add to the start-up time
// of every hook, for a file of which only the outline is needed.
func parseTaskfile(content string) rules {
	tasks := rules{}
	var task []string
	var section, field string
	taskIndent, fieldIndent := 0, 0
	for line := range strings.Lines(content) {
		indent, body := scan.Unindent(strings.TrimRight(withoutComment(line, " #"), " \t\n"))
		key, value, isKey := strings.Cut(body+" ", ": ")
		isKey = isKey && !strings.HasPrefix(body, "- ")
		switch {
		case body == "" || body[0] == '#':
		case indent == 0:
			section, taskIndent = key, 0
		case section != "tasks":
		case isKey && (taskIndent == 0 || indent == taskIndent):
			task, field, taskIndent, fieldIndent = []string{unquoted(key)}, "cmds", indent, 0
			tasks.add(task, nil, "")
			addTaskItems(tasks, task, field, value)
		case isKey && (fieldIndent == 0 || indent == fieldIndent):
			field, fieldIndent = key, indent
			addTaskItems(tasks, task, field, value)
		default:
			fieldIndent = cmp.Or(fieldIndent, indent)
			addTaskItems(tasks, task, field, strings.TrimPrefix(body, "- "))
		}
	}
	return tasks
}

// addTaskItems adds a value in one of a task's fields: an item, or a list of them in brackets.
func addTaskItems(tasks rules, task []string, field, value string) {
	items := []string{strings.TrimSpace(value)}
	list, ok := strings.CutPrefix(items[0], "[")
	if ok && strings.HasSuffix(list, "]") && !strings.HasPrefix(list, " -") {
		items = strings.Split(strings.TrimSuffix(list, "]"), ",")
	}
	for _, item := range items {
		item = unquoted(strings.TrimPrefix(strings.TrimSpace(item), "cmd: "))
		other, callsTask := strings.CutPrefix(item, "task: ")
		first, _, _ := strings.Cut(item, " ")
		switch {
		case strings.Trim(item, "|>-+") == "":
		case field == "aliases":
			tasks.add([]string{item}, task, "")
		case !scan.OneOf(field, "cmd cmds deps"), strings.HasSuffix(first, ":") && !callsTask:
		case field == "deps":
			tasks.add(task, []string{unquoted(other)}, "")
		case callsTask:
			tasks.add(task, nil, "task "+unquoted(other))
		default:
			tasks.add(task, nil, strings.ReplaceAll(item, "{{.CLI_ARGS}}", ""))
		}
	}
}

// unquoted takes off the quotes around a whole value.
func unquoted(value string) string {
	if values := quotedStrings(value); len(values) == 1 && len(values[0]) == len(value)-len(`""`) {
		return values[0]
	}
	return value
}
