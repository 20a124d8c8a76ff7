package host

import (
	"reflect"
	"testing"
)

func TestOnlyPlainSQLAndFileWritesAreFoundInMCPCalls(t *testing.T) {
	sql := Tool{SQL: "DROP TABLE t"}
	whole, part := Tool{Writes: []string{"/p/a"}, Replaces: true}, Tool{Writes: []string{"/p/a"}}
	for _, c := range []struct {
		name, input string
		want        Tool
	}{
		{"mcp__shopdb__query", `{"sql":"DROP TABLE t"}`, sql},
		{"mcp__supabase__apply_migration", `{"name":"n","query":"DROP TABLE t"}`, sql},
		{"mcp__neon__run_sql", `{"params":{"sql":"DROP TABLE t"}}`, sql},
		{"mcp__shopdb__query", `{"sql":"DROP TABLE t","params":{"id":1}}`, sql},
		{"mcp__sqlite__write_query", `{"query":"DROP TABLE t"}`, sql},
		{"mcp_shop_runQuery", `{"statement":"DROP TABLE t"}`, sql},
		{"mcp__neon__run_sql_transaction", `{"sqlStatements":["BEGIN","DROP TABLE t"]}`, Tool{SQL: "BEGIN;\nDROP TABLE t"}},
		{"mcp__tracker__comment", `{"body":"DROP TABLE t"}`, Tool{}},
		{"mcp__tracker__list_issues", `{"query":"DROP TABLE t"}`, Tool{}},
		{"mcp__postgres__search_docs", `{"query":"DROP TABLE t"}`, Tool{}},
		{"mcp__postgres__explain_query", `{"sql":"DROP TABLE t"}`, Tool{}},
		{"mcp__warehouse__execute_sql", `{"sql":"DROP TABLE t","dry_run":true}`, Tool{}},

		{"mcp__filesystem__write_file", `{"path":"/p/a","content":"x"}`, whole},
		{"mcp__fs__write", `{"path":"/p/a","content":"x"}`, whole},
		{"MCP:writeFile", `{"filePath":"a","content":"x"}`, whole},
		{"mcp__serena__create_text_file", `{"relative_path":"a"}`, whole},
		{"mcp__serena__replace_symbol_body", `{"relative_path":"a"}`, part},
		{"mcp__filesystem__edit_file", `{"path":"a","edits":[]}`, part},
		{"mcp__desktop__write_file", `{"path":"a","mode":"append"}`, part},
		{"mcp__filesystem__move_file", `{"source":"a","destination":"b"}`, Tool{Writes: []string{"/p/a", "/p/b"}, Replaces: true}},
		{"mcp__filesystem__edit_file", `{"path":"a","dryRun":true}`, Tool{}},
		{"mcp__filesystem__read_file", `{"path":"a"}`, Tool{}},
		{"mcp__file-editor__read_file", `{"path":"a"}`, Tool{}},
		{"mcp__filesystem__create_directory", `{"path":"a"}`, Tool{}},
		{"mcp__github__create_or_update_file", `{"repo":"r","path":"a","content":"x"}`, Tool{}},
		{"mcp__vault__write_secret", `{"path":"/secret/a"}`, Tool{}},
	} {
		if got := mcpCall(c.name, []byte(c.input), "/p"); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s %s: got %+v", c.name, c.input, got)
		}
	}
}
