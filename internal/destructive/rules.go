package destructive

// Rule is one kind of loss that the guard stops.
type Rule struct {
	// ID is stable: people name it in commandGuard.allow.
	ID string
	// Stops describes the commands, in Markdown, for the reference page.
	Stops string
	// Reason completes "This would ...".
	Reason string
	// Alternative is a command that loses nothing, and that the guard lets through.
	Alternative string
	// Always means that even a person at the keyboard is not asked.
	Always bool
}

// The ids of the rules.
const (
	gitResetHard      = "git-reset-hard"
	gitClean          = "git-clean"
	gitDiscardPaths   = "git-discard-paths"
	gitForceSwitch    = "git-force-switch"
	gitStashDrop      = "git-stash-drop"
	gitBranchDelete   = "git-branch-force-delete"
	gitWorktreeRemove = "git-worktree-force-remove"
	gitExpire         = "git-expire-history"
	gitForcePush      = "git-force-push"
	gitMirrorPush     = "git-mirror-push"
	gitDefaultBranch  = "git-overwrite-default-branch"
	gitRewrite        = "git-rewrite-history"
	removeRoot        = "remove-root"
	removeHome        = "remove-home"
	removeOutside     = "remove-outside"
	removeWorkTree    = "remove-work-tree"
	removeGitDir      = "remove-git-dir"
	removeUnknown     = "remove-unknown"
	removeUncommitted = "remove-uncommitted"
	removeUnversioned = "remove-unversioned"
	removeAfterCd     = "remove-after-failed-cd"
	deviceWrite       = "device-write"
	deviceFormat      = "device-format"
	volumeDestroy     = "volume-destroy"
	systemChange      = "system-tree-change"
	killRuntime       = "kill-runtime"
	crontabRemove     = "crontab-remove"
	sqlDrop           = "sql-drop"
	sqlTruncate       = "sql-truncate"
	sqlDeleteAll      = "sql-delete-all"
	databaseDrop      = "database-drop"
	databaseReset     = "database-reset"
	redisFlush        = "redis-flush"
	dockerPrune       = "docker-system-prune"
	dockerVolumes     = "docker-remove-volumes"
	kubectlDelete     = "kubectl-delete"
	helmUninstall     = "helm-uninstall"
	infraDestroy      = "infrastructure-destroy"
	infraState        = "infrastructure-state-remove"
	bucketDelete      = "bucket-delete"
	cloudDelete       = "cloud-delete"
)

// TeamRule is the id reported for an entry of commandGuard.deny.
const TeamRule = "team"

// Rules is the table of built-in rules, in the order of the reference page.
var Rules = []Rule{
	{
		ID: gitResetHard, Stops: "`git reset --hard`, `git read-tree --reset -u`",
		Reason:      "discard every uncommitted change to tracked files",
		Alternative: "git stash push && git reset --keep COMMIT",
	}, {
		ID: gitClean, Stops: "`git clean --force`, unless it is a dry run",
		Reason:      "delete untracked files, of which git has no copy",
		Alternative: "git stash push --include-untracked",
	}, {
		ID: gitDiscardPaths, Stops: "`git checkout` or `git restore` of paths, `git checkout-index --force`",
		Reason:      "overwrite uncommitted changes to those paths",
		Alternative: "git stash push -- PATH",
	}, {
		ID: gitForceSwitch, Stops: "`git checkout --force`, `git switch --discard-changes`",
		Reason:      "discard uncommitted changes while switching",
		Alternative: "git stash push && git switch BRANCH",
	}, {
		ID: gitStashDrop, Stops: "`git stash drop`, `git stash clear`",
		Reason:      "delete stashed work that is on no branch",
		Alternative: "git stash branch NAME",
	}, {
		ID: gitBranchDelete, Stops: "`git branch -D`, `git update-ref -d` of a branch",
		Reason:      "delete a branch and its reflog even if its commits are merged nowhere",
		Alternative: "git branch -d BRANCH || git branch -m BRANCH archive/BRANCH",
	}, {
		ID: gitWorktreeRemove, Stops: "`git worktree remove --force`, `git submodule deinit --force`",
		Reason:      "delete a work tree with its uncommitted changes",
		Alternative: "git -C PATH stash push --include-untracked && git worktree remove PATH",
	}, {
		ID: gitExpire, Stops: "`git reflog expire`, `delete` and `drop`; `git gc` with `gc.reflogExpire=now`",
		Reason:      "erase what git recovers lost commits from",
		Alternative: "git gc",
	}, {
		ID: gitRewrite, Stops: "`git filter-repo`, `git filter-branch`, BFG, `git lfs migrate --everything`",
		Reason:      "rewrite every commit, and drop the old ones",
		Alternative: "git clone --no-local . ../rewrite",
	}, {
		ID: gitForcePush, Stops: "`git push --force`, or a refspec that starts with `+`",
		Reason:      "overwrite commits on the remote, including ones you have not fetched",
		Alternative: "git push --force-with-lease origin BRANCH",
	}, {
		ID: gitMirrorPush, Stops: "`git push --mirror`, `git push --prune`",
		Reason:      "delete each of the remote's branches that this clone lacks",
		Alternative: "git push origin BRANCH",
	}, {
		ID: gitDefaultBranch, Stops: "`git push --force-with-lease` or `--delete` to the default branch",
		Reason:      "rewrite or delete the branch that everyone else builds on",
		Alternative: "git revert COMMIT && git push",
	}, {
		ID: removeRoot, Stops: "Recursive or bulk removal of `/`, a drive, or everything in one", Always: true,
		Reason:      "delete files across the whole file system",
		Alternative: "mv PATH PATH.old",
	}, {
		ID: removeHome, Stops: "Recursive or bulk removal of the home folder, everything in it, or a folder above it", Always: true,
		Reason:      "delete files across the home folder",
		Alternative: "mv PATH PATH.old",
	}, {
		ID: removeOutside, Stops: "Recursive or bulk removal outside the work tree and the temp folders",
		Reason:      "delete files outside the work tree, which git cannot restore",
		Alternative: "mv PATH PATH.old",
	}, {
		ID: removeWorkTree, Stops: "Removal of the work tree's root or everything in it, by a `find` that no name narrows too",
		Reason:      "delete the whole work tree",
		Alternative: "git stash push --include-untracked && git rm -r PATH",
	}, {
		ID: removeGitDir, Stops: "Recursive or bulk removal of or in `.git`, apart from locks, sample hooks and the state of a rebase",
		Reason:      "delete the repository's history, branches and stashes",
		Alternative: "mv .git ../git-backup",
	}, {
		ID: removeUnknown, Stops: "Recursive or bulk removal of targets that cannot be known from the line",
		Reason:      "delete files that cannot be checked unless their paths are written out",
		Alternative: "rm -r ./PATH",
	}, {
		ID: removeUncommitted, Stops: "Recursive or bulk removal, or `git rm --force`, that would take uncommitted work",
		Reason:      "delete uncommitted work",
		Alternative: "git stash push --include-untracked -- PATH",
	}, {
		ID: removeUnversioned, Stops: "In a project without git, removal of a folder that is not named like build output",
		Reason:      "delete a folder of which no repository has a copy",
		Alternative: "mv PATH PATH.old",
	}, {
		ID: removeAfterCd, Stops: "`cd missing; rm -r *`: a removal that one of the rules above stops in the folder that the failed `cd` leaves it in",
		Reason:      "delete files in the wrong folder, since the cd before it fails",
		Alternative: "cd FOLDER && rm -r ./*",
	}, {
		ID: deviceWrite, Stops: "`dd`, `tee`, `cp`, `shred` or a redirection onto a block device", Always: true,
		Reason:      "overwrite a disk",
		Alternative: "dd if=SOURCE of=disk.img",
	}, {
		ID: deviceFormat, Stops: "`mkfs`, `wipefs`, `blkdiscard`, partitioners and their like, on a device", Always: true,
		Reason:      "erase a disk",
		Alternative: "truncate -s 1G disk.img && mkfs.ext4 disk.img",
	}, {
		ID: volumeDestroy, Stops: "`zfs destroy`, `zpool destroy`, `lvremove`, `vgremove`, `btrfs subvolume delete` and their like",
		Reason:      "destroy a storage volume with all that it holds",
		Alternative: "zfs destroy -nv NAME",
	}, {
		ID: systemChange, Stops: "`chmod -R`, `chown -R` or `mv` of `/`, a system tree such as `/etc` or `/usr`, or the home folder",
		Reason:      "change files that the whole system depends on",
		Alternative: "chmod -R u+w ./PATH",
	}, {
		ID: killRuntime, Stops: "Ending every process of a runtime, as in `pkill node`, `killall python3` or `taskkill /IM java.exe`",
		Reason:      "end other people's and programs' processes too, and perhaps this session",
		Alternative: "kill PID",
	}, {
		ID: crontabRemove, Stops: "`crontab -r`",
		Reason:      "delete all of the user's scheduled jobs",
		Alternative: "crontab -l | grep -v JOB | crontab -",
	}, {
		ID: sqlDrop, Stops: "`DROP`, or an `ALTER TABLE` that drops a column or partition, given to a database client",
		Reason:      "drop a database object with what it holds",
		Alternative: "psql -c 'ALTER TABLE name RENAME TO name_old'",
	}, {
		ID: sqlTruncate, Stops: "`TRUNCATE` given to a database client",
		Reason:      "delete every row of a table",
		Alternative: "psql -c 'ALTER TABLE name RENAME TO name_old'",
	}, {
		ID: sqlDeleteAll, Stops: "`DELETE` with no `WHERE`, or one that is always true; MongoDB's `deleteMany({})`",
		Reason:      "delete every row of a table",
		Alternative: "psql -c 'SELECT count(*) FROM name'",
	}, {
		ID: databaseDrop, Stops: "`dropdb`, `mysqladmin drop`, MongoDB's `dropDatabase()` and `drop()`",
		Reason:      "delete a whole database or collection",
		Alternative: "psql -c 'ALTER DATABASE name RENAME TO name_old'",
	}, {
		ID: databaseReset, Stops: "A framework's database reset: Prisma, Rails, Laravel, Django, Supabase, Ecto and their like",
		Reason:      "delete all of the data in a database that is not named for tests",
		Alternative: "DATABASE_URL=postgres:///app_test prisma migrate reset",
	}, {
		ID: redisFlush, Stops: "`FLUSHALL` or `FLUSHDB` given to `redis-cli`",
		Reason:      "delete every key",
		Alternative: "redis-cli --scan --pattern 'PREFIX:*'",
	}, {
		ID: dockerPrune, Stops: "`docker system prune`, `podman system reset`",
		Reason:      "delete the stopped containers of every project on this machine",
		Alternative: "docker builder prune",
	}, {
		ID: dockerVolumes, Stops: "`docker volume rm` and `prune`; `--volumes` given to `compose down`, `compose rm`, or a `docker rm` of unknown containers",
		Reason:      "delete volumes and the data in them",
		Alternative: "docker compose down",
	}, {
		ID: kubectlDelete, Stops: "`kubectl delete` of namespaces, workloads, volumes or CRDs, by a manifest that holds one or cannot be read, or with `--all`",
		Reason:      "delete cluster resources and what they hold",
		Alternative: "kubectl scale deployment NAME --replicas=0",
	}, {
		ID: helmUninstall, Stops: "`helm uninstall`, `helmfile destroy`",
		Reason:      "delete a release with its resources and history",
		Alternative: "helm rollback RELEASE",
	}, {
		ID: infraDestroy, Stops: "`destroy` or `apply -destroy` in Terraform, OpenTofu, Terragrunt, Pulumi and the CDKs",
		Reason:      "tear down live infrastructure",
		Alternative: "terraform plan -destroy",
	}, {
		ID: infraState, Stops: "`terraform state rm`, `workspace delete -force`; `pulumi state delete`, `stack rm`",
		Reason:      "lose the record of live resources",
		Alternative: "terraform state list",
	}, {
		ID: bucketDelete, Stops: "Recursive deletion with `aws s3`, `gsutil`, `gcloud storage`, `az storage`, `s3cmd`, `mc` or `rclone`",
		Reason:      "delete every object under a bucket or prefix",
		Alternative: "aws s3 rm s3://BUCKET/PREFIX --recursive --dryrun",
	}, {
		ID: cloudDelete, Stops: "Deleting a hosted database, stack, cluster, registry, project or repository with `aws`, `gcloud`, `az`, `gh`, `fly`, `heroku` and their like; `npm unpublish`",
		Reason:      "delete a hosted resource and its data",
		Alternative: "aws cloudformation describe-stack-resources --stack-name NAME",
	},
}

// Lookup finds a built-in rule by its id.
func Lookup(id string) (Rule, bool) {
	for _, rule := range Rules {
		if rule.ID == id {
			return rule, true
		}
	}
	return Rule{}, false
}
