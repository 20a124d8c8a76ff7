package reach

// pytest runs one test at a time. This file finds the test files that could as well run in a second
// process beside the others, because nothing shows that they share anything outside their own.

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pawl/internal/scan"
)

// independent returns those of the units that use no service, and whose test code neither starts a
// process nor writes a file outside a temporary folder. It returns none if the change may make one
// test spoil another, which only a common process would show.
func (s *selection) independent(units []string) []string {
	if s.runner != "pytest" || s.needsOneProcess || s.demandsCoverage() ||
		rulesOutProcesses(s.language.configuration()) || s.overrulesIgnore() {
		return nil
	}
	tied := []map[string]int{
		s.graph.able(usesServices), s.graph.ableInTests(startsProcesses | writesFiles),
	}
	return filter(units, func(unit string) bool {
		return !slices.ContainsFunc(tied, func(units map[string]int) bool { return has(units, unit) })
	})
}

// overrulesIgnore reports whether a hook may have pytest collect the files that it is told not to.
func (s *selection) overrulesIgnore() bool {
	return slices.ContainsFunc(s.tree.named["conftest.py"], func(file string) bool {
		return strings.Contains(s.tree.read(file), "pytest_ignore_collect")
	})
}

// mayConfigurePytest reports whether a change may be to pytest's own settings.
func (s *selection) mayConfigurePytest(c change) bool {
	base := path.Base(c.path)
	if base != "pyproject.toml" {
		return scan.OneOf(base, pytestSettingsFiles)
	}
	var before, after struct{ Tool struct{ Pytest any } }
	source, err := s.before(c.path)
	return err != nil || toml.Unmarshal([]byte(source), &before) != nil ||
		toml.Unmarshal([]byte(s.tree.read(c.path)), &after) != nil || !reflect.DeepEqual(before, after)
}

// rulesOutProcesses reports whether pytest's settings have it start several processes by itself, or
// write to one place in each run.
func rulesOutProcesses(settings string) bool {
	const options = "--numprocesses --dist --basetemp --junit --html --log-file log_file " +
		"--report --json-report --alluredir --benchmark --testmon --stepwise DJANGO_"
	return containsAny(settings, options) || scan.Contains(settings, " -n", `"-n`, "'-n", "=-n")
}

// sharedInPython says what two processes may both be using, if they use the thing with a full
// dotted name. A fixture of a plug-in counts by its name.
func sharedInPython(name string) ability {
	const services = "socket socketserver smtplib ftplib imaplib requests urllib3 httpx aiohttp " +
		"grpc zmq websockets paramiko uvicorn boto3 botocore google azure kubernetes docker " +
		"testcontainers playwright selenium sqlite3 aiosqlite duckdb shelve dbm lmdb sqlalchemy " +
		"sqlmodel flask_sqlalchemy peewee tortoise pony databases django psycopg psycopg2 asyncpg " +
		"pymysql MySQLdb mysql aiomysql pyodbc oracledb pymongo motor mongoengine beanie redis " +
		"valkey pymemcache elasticsearch opensearchpy cassandra neo4j celery kombu pika kafka " +
		"confluent_kafka nats keyring winreg torch tensorflow jax cupy pyspark ray " +
		"db transactional_db live_server postgresql mongodb redisdb benchmark"
	const writers = "write_text write_bytes mkdir makedirs touch unlink rmdir rmtree symlink " +
		"symlink_to rename chmod truncate to_csv savefig"
	module, member, _ := strings.Cut(name, ".")
	switch {
	case scan.OneOf(module, services),
		scan.OneOf(lastName(name), "urlopen HTTPServer HTTPConnection start_server open_connection"):
		return usesServices
	case scan.OneOf(lastName(name), writers), module == "shutil" && member != "which",
		module == "os" && scan.OneOf(member, "remove rename replace link open"):
		return writesFiles
	}
	return 0
}
