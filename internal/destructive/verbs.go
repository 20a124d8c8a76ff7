package destructive

import (
	"path"
	"slices"
	"strings"

	"pawl/internal/shell"
)

// verb is a family of commands that destroy something which pawl can neither look at nor save,
// such as a hosted database. Their words alone decide.
type verb struct {
	rule string
	// programs lists the programs' names, with spaces between.
	programs string
	// stops lists the patterns that meet the rule, and unless the patterns of the harmless
	// look-alikes among them. Commas separate patterns; see [pattern] for the rest.
	stops, unless string
}

// verbs is the table of commands that are judged by their words. Asking for help and a dry run
// are harmless everywhere, and so is a test database under the rules for databases.
var verbs = []verb{
	{databaseReset, "prisma", "migrate reset, db push --force-reset|--accept-data-loss", ""},
	{databaseReset, "rw redwood blitz", "prisma migrate reset", ""},
	{databaseReset, "rails rake", "... db:drop*|db:reset*|db:purge*|db:migrate:reset, " +
		"... db:schema:load*|db:structure:load|db:truncate_all|db:seed:replant", "-T|-D|--tasks"},
	{databaseReset, "artisan ace", "migrate:fresh|migrate:refresh|migrate:reset|db:wipe, " +
		"migration:fresh|migration:refresh|migration:reset|db:truncate", "--pretend"},
	{databaseReset, "sail", "artisan|art migrate:fresh|migrate:refresh|migrate:reset|db:wipe", ""},
	{databaseReset, "manage.py django-admin django",
		"flush|reset_db|reset_schema, migrate * zero", "--plan"},
	{databaseReset, "supabase", "db reset", ""},
	{databaseReset, "mix", "ecto.drop|ecto.reset|ash.reset, do ... ecto.drop*|ecto.reset*, " +
		"ecto.rollback --all", ""},
	{databaseReset, "sequelize sequelize-cli", "db:drop|db:migrate:undo:all", ""},
	{databaseReset, "typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm", "schema:drop", ""},
	{databaseReset, "mikro-orm", "schema:drop|schema:fresh -r|--run, migration:fresh", ""},
	{databaseReset, "knex", "migrate:rollback --all", ""},
	{databaseReset, "drizzle-kit", "push --force", ""},
	{databaseReset, "alembic flask", "downgrade base, db downgrade base", "--sql"},
	{databaseReset, "console symfony", "... doctrine:database:drop|doctrine:schema:drop " +
		"-f|--force, ... doctrine:fixtures:load", "--append"},
	{databaseReset, "dotnet", "ef database drop, ef database update 0", ""},
	{databaseReset, "flyway", "clean", ""},
	{databaseReset, "mvn mvnw gradle gradlew",
		"... flyway:clean|*flywayClean|liquibase:dropAll", ""},
	{databaseReset, "liquibase", "drop-all|dropAll", ""},
	{databaseReset, "diesel sqlx cargo", "database|db drop|reset, sqlx database|db drop|reset", ""},
	{databaseReset, "dbmate migrate", "drop, down -all", ""},
	{databaseReset, "goose", "... reset", "create"},
	{databaseReset, "atlas", "schema clean", ""},
	{databaseReset, "wp drush", "db reset|drop|clean, site empty, sql-drop|sql:drop", ""},
	{databaseDrop, "dropdb", "*", "-V|--version"},
	{databaseDrop, "mysqladmin mariadb-admin", "drop", ""},

	{gitRewrite, "git", "filter-repo|filter-branch, lfs migrate import|export --everything",
		"--analyze|--version"},
	{gitRewrite, "git-filter-repo bfg", "*, --*", "--analyze|--version"},
	{gitRewrite, "java", "*bfg*.jar -jar", ""},

	{crontabRemove, "crontab", "-r, /dev/null", ""},
	{volumeDestroy, "zfs zpool", "destroy|labelclear, rollback -r|-R", "-n"},
	{volumeDestroy, "lvremove vgremove pvremove lvreduce", "*", "-t|--test"},
	{volumeDestroy, "lvresize", "-[0-9]*|-[lL]-[0-9]*|--size=-*|--extents=-*", "-t|--test"},
	{volumeDestroy, "lvm", "lvremove|vgremove|pvremove|lvreduce", "-t|--test"},
	{volumeDestroy, "btrfs", "subvolume|subvol|sub delete|del", ""},
	{volumeDestroy, "mdadm", "--zero-superblock", ""},

	{dockerPrune, "docker podman nerdctl", "system prune|reset", ""},
	{dockerVolumes, "docker podman nerdctl", "volume rm|remove|prune, " +
		"compose down|rm -v|--volume|--volumes, " +
		// A container that is named goes with its unnamed volumes, as one run with --rm does.
		"rm ... " + shell.Hole + " -v|--volumes, " +
		"container rm ... " + shell.Hole + " -v|--volumes", ""},
	{dockerVolumes, "docker-compose podman-compose", "down|rm -v|--volume|--volumes", ""},
	{helmUninstall, "helm helmfile", "uninstall|un|delete|del|destroy", ""},

	{infraDestroy, "terraform tofu terragrunt", "destroy|destroy-all, apply -destroy|--destroy, " +
		"run-all|run destroy, run-all|run apply -destroy|--destroy", ""},
	{infraState, "terraform tofu terragrunt", "state rm, workspace delete -force|--force", ""},
	{infraDestroy, "pulumi cdk aws-cdk cdktf", "destroy|down|dn", "--preview-only"},
	{infraState, "pulumi", "state|stack delete|rm|remove", ""},
	{infraDestroy, "serverless sls sst", "remove", ""},
	{infraDestroy, "sam amplify azd", "delete|down", ""},

	{bucketDelete, "aws", "s3 rm --recursive, s3 rb --force", ""},
	{bucketDelete, "gcloud", "... storage rm -r|-R|--recursive, ... storage rm */[*][*]", ""},
	{bucketDelete, "gsutil s3cmd mc",
		"rm|del|rb -r|-R|--recursive, rm */[*][*], rb --force", ""},
	{bucketDelete, "az", "storage blob|file delete-batch, storage container|account delete, " +
		"storage remove --recursive", ""},
	{bucketDelete, "rclone", "purge|delete", "-n"},

	{cloudDelete, "aws", "rds|docdb|neptune delete-db-instance|delete-db-cluster, " +
		"rds delete-db-snapshot|delete-db-cluster-snapshot, " +
		"dynamodb|keyspaces|timestream-write delete-table|delete-keyspace|delete-database, " +
		"eks|ecs|redshift|kafka|memorydb|dsql delete-cluster, " +
		"redshift-serverless delete-namespace, " +
		"elasticache delete-cache-cluster|delete-replication-group|delete-serverless-cache, " +
		"opensearch|es delete-domain|delete-elasticsearch-domain, cloudformation delete-stack, " +
		"ecr|ecr-public|codecommit|codeartifact delete-repository, efs|fsx delete-file-system, " +
		"ec2 delete-volume|terminate-instances, lightsail delete-relational-database, " +
		"cognito-idp delete-user-pool, route53 delete-hosted-zone, kms schedule-key-deletion, " +
		"secretsmanager delete-secret --force-delete-without-recovery", "--generate-cli-skeleton"},
	{cloudDelete, "gcloud", "... projects|instances|databases|clusters|disks|tables delete, " +
		"... artifacts repositories|packages delete", ""},
	{cloudDelete, "bq", "rm", ""},
	{cloudDelete, "az", "group|aks|acr|redis|cosmosdb|vm|disk delete, acr repository delete, " +
		"sql|postgres|mysql|mariadb db|server|flexible-server|mi|midb delete, " +
		"postgres|mysql flexible-server db delete, keyvault purge, " +
		"cosmosdb * database|container|collection|keyspace|table delete", ""},
	{cloudDelete, "gh glab", "repo delete", ""},
	{cloudDelete, "gh", "api -XDELETE|--method=DELETE *repos/*/*, api DELETE *repos/*/*, " +
		"api *repos/*/* DELETE", "... *repos/*/*/*"},
	{cloudDelete, "eksctl kops", "delete cluster", ""},
	{cloudDelete, "doctl", "databases|db|registry delete|rm, databases db delete|rm, " +
		"kubernetes|k8s|compute cluster|droplet|volume delete|rm", ""},
	{cloudDelete, "hcloud linode-cli",
		"server|volume|linodes|volumes delete, lke cluster-delete", ""},
	{cloudDelete, "fly flyctl", "destroy, apps|volumes|volume|vol|mpg|redis destroy|delete", ""},
	{cloudDelete, "heroku", "destroy|apps:destroy|apps:delete|addons:destroy|pg:reset", ""},
	{cloudDelete, "supabase neon neonctl vercel", "projects|project delete|rm|remove, " +
		"databases delete", ""},
	{cloudDelete, "vercel", "remove|rm", "--safe|-s"},
	{cloudDelete, "pscale turso", "database|db|group delete|destroy", ""},
	// Other branches of a database are copies, which come and go with pull requests.
	{cloudDelete, "neon neonctl pscale", "branch|branches delete ... main|master|prod*", ""},
	{cloudDelete, "ccloud confluent", "cluster delete, kafka cluster delete", ""},
	{cloudDelete, "avn", "service terminate|database-delete", ""},
	{cloudDelete, "scw", "rdb|k8s|registry instance|database|cluster|namespace delete", ""},
	{cloudDelete, "atlas", "clusters|cluster|projects delete|rm", ""},
	{cloudDelete, "wrangler", "d1|vectorize delete, r2|kv bucket|namespace delete", ""},
	{cloudDelete, "firebase", "firestore:databases:delete|database:remove, " +
		"firestore:delete -r|--recursive|--all-collections", ""},
	{cloudDelete, "railway netlify", "delete|sites:delete, volume delete", ""},
	{cloudDelete, "npm pnpm gem", "unpublish|yank", ""},
}

// verbRule returns the id of the first rule in the table that a command meets, or "".
func verbRule(c shell.Command) string {
	c = pastInterpreter(c)
	for _, v := range verbs {
		if shell.OneOf(c.Name, v.programs) && matchesAny(v.stops, c.Args) &&
			!matchesAny(v.unless, c.Args) && !onlyAsks(c.Args) {
			return v.rule
		}
	}
	return ""
}

// pastInterpreter makes artisan of php artisan, and django of python -m django.
func pastInterpreter(c shell.Command) shell.Command {
	if !shell.OneOf(strings.TrimRight(c.Name, "0123456789."), "python py php ruby node spring") {
		return c
	}
	o := shell.Read(c.Args, "d= W= X= I= r|require=", shell.Leading)
	c.Name = strings.TrimSuffix(path.Base(strings.ReplaceAll(o.Word(0), `\`, "/")), ".js")
	c.Args = o.After(1)
	return c
}

// onlyAsks reports whether the arguments ask for help or for a dry run.
func onlyAsks(args []shell.Word) bool {
	if len(args) > 0 && shell.OneOf(args[len(args)-1].Text, "help -h") {
		return true
	}
	return matchesAny("--help|-help|--dry-run|--dryrun|--dry_run", args)
}

// pattern describes a command's arguments, a word at a time. Each word lists its spellings, in
// which the shell's wildcards count.
//
// A word that starts with a dash is an option, which may stand anywhere. The other words are
// operands, which must come first and in order; anyOperands among them stands for any number of
// others. The program's grammar is unknown, so a word that follows an option may be that option's
// value, and is stepped over.
type pattern [][]string

const anyOperands = "..."

// matchesAny reads patterns as the table writes them, with | between a word's spellings.
func matchesAny(patterns string, args []shell.Word) bool {
	for text := range strings.SplitSeq(patterns, ",") {
		var p pattern
		for word := range strings.FieldsSeq(text) {
			p = append(p, strings.Split(word, "|"))
		}
		if len(p) > 0 && p.matches(args) {
			return true
		}
	}
	return false
}

func (p pattern) matches(args []shell.Word) bool {
	var operands pattern
	for _, spellings := range p {
		isGiven := func(option string) bool { return hasOption(args, option) }
		if !isOption(spellings[0]) {
			operands = append(operands, spellings)
		} else if !slices.ContainsFunc(spellings, isGiven) {
			return false
		}
	}
	return operands.leads(args, false)
}

// leads reports whether the pattern's operands come first among the arguments, or with skips
// set, after any number of others.
func (p pattern) leads(args []shell.Word, skips bool) bool {
	if len(p) == 0 {
		return true
	}
	if p[0][0] == anyOperands {
		return p[1:].leads(args, true)
	}
	mayBeValue := false
	for i, arg := range args {
		text, option := arg.Text, isOption(arg.Text)
		_, value, attached := strings.Cut(text, "=")
		if option {
			text = value
		}
		matches := func(spelling string) bool { return text != "" && shell.Match(spelling, text) }
		if slices.ContainsFunc(p[0], matches) && p[1:].leads(args[i+1:], false) {
			return true
		}
		if !option && !attached && !mayBeValue && !skips {
			return false
		}
		mayBeValue = option && !attached
	}
	return false
}

// hasOption reports whether an option is given and not turned off. A letter may be one of a few
// behind one dash, as -v is in -fv.
func hasOption(args []shell.Word, option string) bool {
	const longestCluster = len("-abcd")
	return slices.ContainsFunc(args, func(arg shell.Word) bool {
		name, value, _ := strings.Cut(arg.Text, "=")
		isCluster := isOption(name) && !strings.HasPrefix(name, "--") && len(name) <= longestCluster
		given := shell.Match(option, name) || shell.Match(option, arg.Text) ||
			len(option) == 2 && isCluster && strings.Contains(name, option[1:])
		return given && (value != "false" && value != "none" || arg.Text == option)
	})
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }
