package destructive

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"pawl/internal/shell"
)

// sqlClients are the programs that are given SQL in their arguments or their input.
const sqlClients = "psql pgcli mysql mariadb mycli mysqlsh sqlite3 sqlite litecli duckdb sqlcmd " +
	"invoke-sqlcmd sqlplus clickhouse clickhouse-client cockroach cqlsh usql snowsql trino bq " +
	"turso wrangler heroku prisma"

// databaseRules are the rules that do not hold for a test database. Nor do those for SQL, which
// [sqlRules] sees to.
const databaseRules = databaseDrop + " " + databaseReset + " " + redisFlush + " " + dockerVolumes

// sqlClient reads every text that a client is given as SQL. Clients differ in their options, but
// no host, user or database name reads as a statement.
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
	texts := []string{c.Stdin()}
	for _, word := range slices.Concat(o.Values("sql"), c.Args) {
		if !isOption(word.Text) || strings.Contains(word.Text, "\n") {
			texts = append(texts, word.Text)
		}
	}
	for _, file := range o.Values("file") {
		texts = append(texts, c.Content(file))
	}
	var rules []string
	onTest := usesTestDatabase(c)
	for _, text := range texts {
		rules = append(rules, sqlRules(text, mysql, onTest)...)
	}
	isFile := shell.OneOf(c.Name, "sqlite3 sqlite litecli duckdb") && len(o.Operands) > 0
	if len(rules) > 0 && isFile && j.isScratch(c.Path(o.Operands[0])) {
		return
	}
	for _, rule := range rules {
		j.report(rule)
	}
}

// databaseTool judges the SQL that a tool such as an MCP server's is given. The server's name is
// all that tells which database it is.
func (j *judgement) databaseTool(call Call) {
	for _, rule := range sqlRules(call.SQL, false, namedForTests(call.Tool)) {
		j.report(rule)
	}
}

// isScratch reports whether a path lies in a temp folder or was created in this turn.
func (j *judgement) isScratch(path string) bool {
	return path != "" && (j.placeOf(resolved(path)) == inTemp || j.isNew(path))
}

// resetsScratchProject reports whether a framework's command acts on a project that is itself
// scratch, such as one that reproduces a bug, and on no database that the line names.
func (j *judgement) resetsScratchProject(c shell.Command) bool {
	if _, names := c.Variables()["DATABASE_URL"]; names || c.Where != shell.Local {
		return false
	}
	isScript := len(c.Args) > 0 && path.Base(c.Args[0].Text) == "manage.py"
	return isScript && j.isScratch(c.Path(c.Args[0])) ||
		resolved(c.Dir) != j.folders().root && j.isScratch(c.Dir)
}

// mongoRule reads the calls in a script for MongoDB's shell, outside its strings and comments.
func mongoRule(c shell.Command) string {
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
	has := func(call string) bool { return strings.Contains(code.String(), call) }
	if has(".dropDatabase(") || has(".drop(") {
		return databaseDrop
	}
	deletesAll := has(".deleteMany({})") || has(".deleteMany()") || has(".remove({})")
	return when(deletesAll && !usesTestDatabase(c), sqlDeleteAll)
}

func redisRule(c shell.Command) string {
	const grammar = "h= p= s= a|pass= u= n= r= i= d= t= user= cacert= cert= key= sni= pattern= " +
		"cluster="
	o := shell.Read(c.Args, grammar, shell.Leading)
	commands := o.Word(0)
	if o.Has("cluster") {
		commands = o.Word(1)
	} else if len(o.Operands) == 0 {
		commands = c.Stdin()
	}
	for line := range strings.Lines(commands) {
		first, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		if shell.OneOf(strings.ToUpper(first), "FLUSHALL FLUSHDB") {
			return redisFlush
		}
	}
	return ""
}

// usesTestDatabase reports whether a command is plainly aimed at a test database. Of all that picks
// its database, something must be named for tests and nothing for production.
func usesTestDatabase(c shell.Command) bool {
	names := databaseArguments(c)
	for variable, value := range c.Variables() {
		if !picksDatabase(c.Name, variable) {
			continue
		}
		// An address wins over an environment's name, which is how RAILS_ENV=test loses real data.
		if variable == "DATABASE_URL" && !isTestAddress(value.Text) {
			return false
		}
		names = append(names, value.Text)
	}
	isLive := func(name string) bool { return hasWord(name, "prod production live staging") }
	return slices.ContainsFunc(names, isTestAddress) && !slices.ContainsFunc(names, isLive)
}

// databaseArguments returns the arguments that may name a database, its host or its environment.
func databaseArguments(c shell.Command) (names []string) {
	others := "-U -u --user --username --password --seeder --class --schema"
	if shell.OneOf(c.Name, sqlClients) {
		others += " -f --file -p"
	}
	for i, arg := range c.Args {
		option, value, attached := strings.Cut(arg.Text, "=")
		if !attached || strings.Contains(option, "://") {
			option, value = "", arg.Text
			if i > 0 {
				option = c.Args[i-1].Text
			}
		} else if !isOption(option) && !picksDatabase(c.Name, option) {
			continue
		}
		isName := !isOption(value) && !strings.ContainsAny(value, " \n(")
		if isName && !shell.OneOf(option, others) {
			names = append(names, value)
		}
	}
	return names
}

// picksDatabase reports whether a program goes by a variable for its database. Plain clients know
// nothing of a framework's environment, and neither does Prisma.
func picksDatabase(program, variable string) bool {
	isAddress := hasWord(variable, "database db") &&
		!hasWord(variable, "user username pass password")
	switch {
	case shell.OneOf(program, "prisma drizzle-kit"):
		return isAddress || variable == shell.EnvFile
	case shell.OneOf(program, sqlClients),
		shell.OneOf(program, "dropdb mysqladmin mongo mongosh redis-cli supabase docker"):
		return variable == "PGDATABASE"
	}
	return isAddress || hasWord(variable, "env environment settings")
}

// isTestAddress reports whether a name, a path or a URL is a test database's. Of a URL only the
// last part tells, since test may be the user or the password.
func isTestAddress(name string) bool {
	name, _, _ = strings.Cut(name, "?")
	if _, address, isURL := strings.Cut(name, "://"); isURL {
		_, name, _ = strings.Cut(address, "/")
	}
	return namedForTests(path.Base(name))
}

func namedForTests(name string) bool { return hasWord(name, "test tests testing testdb e2e") }

// hasWord reports whether one of the words stands in a name, between any punctuation.
func hasWord(name, words string) bool {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(name), separates) {
		if shell.OneOf(strings.TrimRightFunc(word, unicode.IsDigit), words) {
			return true
		}
	}
	return false
}
