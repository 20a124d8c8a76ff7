package destructive

import (
	"slices"
	"strings"

	"pawl/internal/shell"
)

// sqlClient reads every text that a client is given as SQL. Clients differ in
// their options, but no host, user or database name reads as a statement.
func (j *judgement) sqlClient(c shell.Command) {
	o := shell.Read(c.Args, "c|e|q|Q|command|execute|query|sql= f|file= dry-run dry_run help", 0)
	if o.Has("help", "dry-run", "dry_run") || o.Begins(":memory:") {
		return
	}
	texts := []string{c.Stdin()}
	for _, word := range slices.Concat(o.Values("sql"), c.Args) {
		if !strings.HasPrefix(word.Text, "-") || strings.Contains(word.Text, "\n") {
			texts = append(texts, word.Text)
		}
	}
	for _, file := range o.Values("file") {
		texts = append(texts, c.Content(file))
	}
	mysql := shell.OneOf(c.Name, "mysql mariadb mycli mysqlsh")
	for _, text := range texts {
		for _, statement := range sqlStatements(text, mysql) {
			j.report(statement.rule())
		}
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
	commands := []string{o.Word(0)}
	if o.Has("cluster") {
		commands = []string{o.Word(1)}
	}
	if len(o.Operands) == 0 {
		for line := range strings.Lines(c.Stdin()) {
			first, _, _ := strings.Cut(strings.TrimSpace(line), " ")
			commands = append(commands, first)
		}
	}
	flushes := func(command string) bool { return shell.OneOf(strings.ToUpper(command), "FLUSHALL FLUSHDB") }
	return when(slices.ContainsFunc(commands, flushes), redisFlush)
}
