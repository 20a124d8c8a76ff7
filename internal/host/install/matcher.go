package install

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"pawl/internal/host"
)

// tool is one of a host's tools, or a family of them, that pawl must be told of.
type tool struct {
	// name is the tool's name, or an example of the family's.
	name string
	// pattern stands for a family in a matcher, and label names it for the user.
	pattern, label string
	// aliases are other names by which a matcher selects the tool.
	aliases []string
}

// tools lists the tools that a host's hooks are installed for.
type tools struct {
	// The gates cannot do without shell and write. The first of each serves in a self-test.
	shell, write []tool
	// Without extra, the guards only see less.
	extra []tool
	// unmatched means that the host ignores matchers, and runs a hook for every tool.
	unmatched bool
}

// named lists tools that are known by their names alone.
func named(names ...string) (list []tool) {
	for _, name := range names {
		list = append(list, tool{name: name})
	}
	return list
}

// mcpTools is the family of MCP servers' tools, as a matcher's pattern and an example.
func mcpTools(pattern, example string) tool {
	return tool{name: example, pattern: pattern, label: "MCP tools"}
}

// at lists the tools whose calls pawl needs at an event, and those that it also wants. After a
// write it only looks at how full the context is.
func (t tools) at(kind host.Kind) (needed, wanted []tool) {
	if t.unmatched {
		return nil, nil
	}
	switch kind {
	case host.BeforeTool:
		return slices.Concat(t.shell, t.write), t.extra
	case host.AfterTool:
		return t.shell, t.write
	case host.ToolFailure:
		return t.shell, nil
	}
	return nil, nil
}

// matcher is the matcher that init writes for an event.
func (t tools) matcher(kind host.Kind) string {
	var patterns []string
	for _, tool := range slices.Concat(t.at(kind)) {
		patterns = append(patterns, cmp.Or(tool.pattern, tool.name))
	}
	return strings.Join(patterns, "|")
}

// Unmatched names the tools that none of an event's hooks is run for: those that the gates need,
// and those that they only want.
func (s Site) Unmatched(kind host.Kind, hooks []Hook) (needed, wanted []string) {
	f := s.format()
	missed := func(list []tool) (labels []string) {
		for _, t := range list {
			selects := func(hook Hook) bool { return f.selects(hook.Matcher, t) }
			if !slices.ContainsFunc(hooks, selects) {
				labels = append(labels, cmp.Or(t.label, t.name))
			}
		}
		return labels
	}
	neededTools, wantedTools := f.tools.at(kind)
	return missed(neededTools), missed(wantedTools)
}

// selects reads a matcher as the host does. For some hosts, one that holds only names and
// separators is a list of exact names. Any other is a regular expression.
func (f format) selects(matcher string, t tool) bool {
	if matcher == "" || matcher == "*" {
		return true
	}
	names := append([]string{t.name}, t.aliases...)
	isList, _ := regexp.MatchString(`^[\w`+f.listMarks+`]+$`, matcher)
	if isList && f.listMarks != "" {
		listed := strings.Fields(strings.NewReplacer("|", " ", ",", " ").Replace(matcher))
		isListed := func(name string) bool { return slices.Contains(listed, name) }
		return slices.ContainsFunc(names, isListed)
	}
	if f.anchored {
		matcher = "^(?:" + matcher + ")$"
	}
	pattern, err := regexp.Compile(matcher) // A host skips a matcher that it cannot compile.
	return err == nil && slices.ContainsFunc(names, pattern.MatchString)
}
