package destructive

import (
	"slices"
	"strings"

	"pawl/internal/shell"
)

// sqlClient reads every text that a client is given as SQL. Clients differ in
// their options, but no host, user or database name reads as a statement.
func (j *judgement) sqlClient(c shell.Command) {
	mysql := shell.OneOf(c.Name, "mysql mariadb mycli mysqlsh")
	grammar := "c|e|q|Q|command|execute|query|sql= f|file="
	if mysql {
		grammar = "e|execute|sql= u= p? h= D= S="
	} else if c.Name == "psql" {
		grammar = "c|command|sql= f|file= U= h= d= v="
	}
	o := shell.Read(c.Args, grammar+" dry-run dry_run help", 0)
	if o.Has("help", "dry-run", "dry_run") || o.Begins(":memory:") {
		return
	}
	judge := func(text string) {
		for statement := range sqlStatements(text, mysql) {
			j.report(statement.rule())
		}
	}
	judge(c.Stdin())
	for _, word := range slices.Concat(o.Values("sql"), c.Args) {
		if !strings.HasPrefix(word.Text, "-") || strings.Contains(word.Text, "\n") {
			judge(word.Text)
		}
	}
	for _, file := range o.Values("file") {
		judge(c.Content(file))
	}
}

func dropCommand(c shell.Command) string {
	o := shell.Read(c.Args, "u|user= h|host= p? P|port= S|socket= help V|version", 0)
	return when(!o.Has("help", "version", "?") && (c.Name == "dropdb" || o.Begins("drop")), databaseDrop)
}

func mongo(c shell.Command) string {
	script := shell.Join(shell.Read(c.Args, "eval=", 0).Values("eval")) + "\n" + c.Stdin()
	var code strings.Builder
	for script != "" {
		n := 1
		switch {
		case strings.HasPrefix(script, "//"):
			n = lengthThrough(script, 2, "\n")
		case script[0] == '"' || script[0] == '\'':
			n = quotedLength(script, true)
		case script[0] > ' ':
			code.WriteByte(script[0])
		}
		script = script[n:]
	}
	calls := func(calls ...string) bool {
		return slices.ContainsFunc(calls, func(call string) bool { return strings.Contains(code.String(), call) })
	}
	if calls(".dropDatabase(", ".drop(") {
		return databaseDrop
	}
	return when(calls(".deleteMany({})", ".deleteMany()", ".remove({})"), sqlDeleteAll)
}

func redis(c shell.Command) string {
	o := shell.Read(c.Args, "h= p= s= a|pass= u= n= r= i= d= t= user= cacert= cert= key= sni= pattern= cluster=", shell.Leading)
	commands := o.Word(0)
	if o.Has("cluster") {
		commands = o.Word(1)
	} else if len(o.Operands) == 0 {
		commands = c.Stdin()
	}
	for line := range strings.Lines(commands) {
		if first, _, _ := strings.Cut(strings.TrimSpace(line), " "); shell.OneOf(strings.ToUpper(first), "FLUSHALL FLUSHDB") {
			return redisFlush
		}
	}
	return ""
}
