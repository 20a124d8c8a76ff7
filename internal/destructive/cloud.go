package destructive

import (
	"strings"

	"pawl/internal/shell"
)

func cloud(c shell.Command) string {
	grammar := "r|R|recursive n|dryrun|dry-run help profile= region= endpoint-url= output= project= account= configuration= config= " +
		"color= query= ca-bundle= cli-read-timeout= cli-connect-timeout="
	if c.Name == "az" {
		grammar = "recursive dryrun|dry-run h|help"
	}
	if c.Name == "gsutil" {
		grammar += " o= h= u= i="
	}
	o := shell.Read(c.Args, grammar, 0)
	if o.Begins("alpha beta") {
		o.Operands = o.After(1)
	}
	switch {
	case o.Has("help", "dry-run") || len(o.Operands) > 0 && o.Word(len(o.Operands)-1) == "help":
		return ""
	case deletesBucket(c.Name, o):
		return bucketDelete
	}
	return when(deletesResource(c.Name, o), cloudDelete)
}

func deletesBucket(program string, o shell.Options) bool {
	switch {
	case program == "rclone":
		return o.Begins("purge delete")
	case program == "az":
		return o.Begins("storage", "blob file", "delete-batch") || o.Begins("storage", "container account", "delete") ||
			o.Begins("storage", "remove") && o.Has("recursive")
	case program == "aws" && o.Begins("s3"), program == "gcloud" && o.Begins("storage"):
		o.Operands = o.After(1)
	case !shell.OneOf(program, "gsutil s3cmd mc"):
		return false
	}
	everything := strings.HasSuffix(shell.Join(o.Operands), "/**")
	return o.Begins("rm del rb") && (o.Has("recursive") || everything) || o.Begins("rb") && o.Has("force")
}

func deletesResource(program string, o shell.Options) bool {
	switch program {
	case "aws":
		return o.Begins("rds dynamodb cloudformation eks redshift ec2",
			"delete-db-instance delete-db-cluster delete-table delete-stack delete-cluster delete-volume")
	case "gcloud":
		return o.Begins("projects", "delete") || o.Begins("sql container compute", "instances databases clusters disks", "delete")
	case "az":
		return o.Begins("group aks", "delete") || o.Begins("sql", "db server", "delete")
	}
	return program == "gh" && o.Begins("repo", "delete")
}
