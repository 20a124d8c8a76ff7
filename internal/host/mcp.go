package host

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// mcpArguments holds the arguments by which an unknown tool shows what it does. Servers spell them
// in snake case or in camel case, and "case:ignore" takes both.
type mcpArguments struct {
	SQL           string   `json:"sql,case:ignore"`
	SQLQuery      string   `json:"sql_query,case:ignore"`
	SQLStatement  string   `json:"sql_statement,case:ignore"`
	SQLStatements []string `json:"sql_statements,case:ignore"`
	Query         string   `json:"query,case:ignore"`
	Statement     string   `json:"statement,case:ignore"`
	Statements    []string `json:"statements,case:ignore"`
	// Params holds all of the arguments, for the servers that wrap them so.
	Params jsontext.Value `json:"params"`

	Path          string `json:"path"`
	FilePath      string `json:"file_path,case:ignore"`
	RelativePath  string `json:"relative_path,case:ignore"`
	PathInProject string `json:"path_in_project,case:ignore"`
	Source        string `json:"source"`
	Destination   string `json:"destination"`
	Mode          string `json:"mode"`
	DryRun        bool   `json:"dry_run,case:ignore"`

	// Any of these means that the file is not on this machine.
	Repo       jsontext.Value `json:"repo"`
	Repository jsontext.Value `json:"repository"`
	Branch     jsontext.Value `json:"branch"`
	Bucket     jsontext.Value `json:"bucket"`
	Host       jsontext.Value `json:"host"`
	URL        jsontext.Value `json:"url"`
}

// mcpCall reads a call of a tool that is not the host's own, such as an MCP server's. It goes by
// the words in the tool's name and by its arguments, and finds only what is plain: SQL that would
// be run, or a write to a local file. A search for "DROP TABLE" is neither.
func mcpCall(name string, input jsontext.Value, cwd string) Tool {
	if input.Kind() == '"' {
		input = jsontext.Value(textOf(input))
	}
	args := decode[mcpArguments](input)
	if args.DryRun {
		return Tool{}
	}
	words := wordsOf(name)
	t := args.fileCall(words, cwd)
	if t.SQL = args.sql(words); t.SQL == "" && args.Params.Kind() == '{' {
		t.SQL = mcpCall(name, args.Params, cwd).SQL
	}
	return t
}

func (args *mcpArguments) sql(name words) string {
	if name.has("search docs documentation explain validate lint format parse translate save") {
		return ""
	}
	statements := []string{cmp.Or(args.SQL, args.SQLQuery, args.SQLStatement)}
	statements = append(statements, args.SQLStatements...)
	// Many tools that have nothing to do with databases take a query.
	if name.has("sql query execute exec migration transaction ddl") ||
		name.has("db database postgres mysql sqlite") {
		statements = append(statements, args.Statements...)
		statements = append(statements, cmp.Or(args.Query, args.Statement))
	}
	statements = slices.DeleteFunc(statements, func(s string) bool { return s == "" })
	return strings.Join(statements, ";\n")
}

func (args *mcpArguments) fileCall(name words, cwd string) Tool {
	remote := slices.Concat(
		args.Repo, args.Repository, args.Branch, args.Bucket, args.Host, args.URL)
	if len(remote) > 0 || name.has("remote ssh sftp container sandbox directory folder") {
		return Tool{}
	}
	path := cmp.Or(args.FilePath, args.Path)
	// A bare "path" may as well name a wiki's page, a secret or a route.
	if !name.has("file files filesystem fs") && !filepath.IsAbs(args.FilePath) {
		path = ""
	}
	path = cmp.Or(args.RelativePath, args.PathInProject, path)
	switch {
	case name.has("file") && name.has("move rename"):
		return replaceCall(cwd, args.Source, args.Destination, path)
	case name.has("file") && name.has("copy"):
		return replaceCall(cwd, args.Destination)
	case path == "":
		return Tool{}
	case name.has("edit replace insert append patch modify") || args.Mode == "append":
		return editCall(cwd, path)
	case name.has("write overwrite"),
		name.has("file") && name.has("create update save delete remove"):
		return replaceCall(cwd, path)
	}
	return Tool{}
}

// words are the words of a tool's name, in lower case.
type words []string

// wordsOf splits a name such as mcp__shop-db__runQuery at its punctuation and its capitals.
func wordsOf(name string) words {
	var spaced []rune
	previous := ' '
	for _, r := range name {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced = append(spaced, ' ')
		}
		if unicode.IsLetter(r) {
			spaced = append(spaced, unicode.ToLower(r))
		}
		previous = r
	}
	return strings.Fields(string(spaced))
}

// has reports whether any of the space-separated choices is among the words.
func (w words) has(choices string) bool {
	return slices.ContainsFunc(strings.Fields(choices), func(choice string) bool {
		return slices.Contains(w, choice)
	})
}
