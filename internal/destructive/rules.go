package destructive

import (
	"cmp"
	"fmt"

	"pawl/internal/fspath"
	"pawl/internal/redact"
	"pawl/internal/text"
)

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
	gitDropCommits    = "git-drop-commits"
	gitStashOthers    = "git-stash-others-work"
	gitStashForeign   = "git-stash-pop-foreign"
	gitPushBreak      = "git-push-open-break"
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
	cannotSave        = "cannot-save"
	deviceWrite       = "device-write"
	deviceFormat      = "device-format"
	volumeDestroy     = "volume-destroy"
	systemChange      = "system-tree-change"
	killRuntime       = "kill-runtime"
	crontabRemove     = "crontab-remove"
	sqlDrop           = "sql-drop"
	sqlTruncate       = "sql-truncate"
	sqlDeleteAll      = "sql-delete-all"
	sqlUpdateAll      = "sql-update-all"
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
		ID: gitResetHard,
		Stops: "`git reset --hard` or `git read-tree --reset -u` over older work, or off" +
			" older commits that no other branch has",
		Reason:      "discard work that is not this turn's",
		Alternative: "git restore -- FILES-THAT-YOU-CHANGED",
	}, {
		ID:          gitClean,
		Stops:       "`git clean --force` that takes older untracked or ignored files",
		Reason:      "delete files from before this turn, of which git has no copy",
		Alternative: "rm FILES-THAT-YOU-MADE",
	}, {
		ID: gitDiscardPaths,
		Stops: "`git checkout`, `git restore` or `git checkout-index --force` over the " +
			"person's or another agent's edits, or over a folder with an earlier " +
			"turn's",
		Reason:      "overwrite uncommitted edits that are not this turn's",
		Alternative: "git diff -- FILE  # then edit your own lines back",
	}, {
		ID:          gitForceSwitch,
		Stops:       "`git checkout --force` or `git switch --discard-changes` over older work",
		Reason:      "discard uncommitted edits that are not this turn's",
		Alternative: "git switch --merge BRANCH",
	}, {
		ID:          gitStashDrop,
		Stops:       "`git stash drop` or `clear` of older work that is not applied",
		Reason:      "delete stashed work that is nowhere else",
		Alternative: "git branch NAME stash@{0}",
	}, {
		ID:          gitStashOthers,
		Stops:       "`git stash` of what another agent has written in the same checkout",
		Reason:      "take away edits that another agent is working on",
		Alternative: "git worktree add --detach ../clean HEAD",
	}, {
		ID:          gitStashForeign,
		Stops:       "`git stash pop` of an entry that was made in another worktree",
		Reason:      "take away a stash that belongs to another worktree",
		Alternative: "git show stash@{0}",
	}, {
		ID: gitBranchDelete,
		Stops: "`git branch -D`, `git update-ref -d` or `git push --delete` of a branch " +
			"with older commits that no other has",
		Reason:      "delete commits from before this turn that are on no other branch",
		Alternative: "git branch -m BRANCH archive/BRANCH",
	}, {
		ID: gitDropCommits,
		Stops: "`git branch -f` or `-M`, `git checkout -B`, `git switch -C` or `git " +
			"reset --keep` off older commits that no other branch has",
		Reason:      "leave commits from before this turn on no branch",
		Alternative: "git branch archive/BRANCH BRANCH  # then try again",
	}, {
		ID: gitWorktreeRemove,
		Stops: "`git worktree remove --force`, `git submodule deinit --force` or an " +
			"`ExitWorktree` that discards, with older work there",
		Reason:      "delete a work tree with work from before this turn",
		Alternative: "git -C PATH add -A && git -C PATH commit -m MESSAGE  # then try again",
	}, {
		ID: gitExpire,
		Stops: "`git reflog expire`, `delete` and `drop`; `git gc` with " +
			"`gc.reflogExpire=now`",
		Reason:      "erase what git recovers lost commits from",
		Alternative: "git gc",
	}, {
		ID: gitRewrite,
		Stops: "`git filter-repo`, `git filter-branch`, BFG, `git lfs migrate " +
			"--everything`",
		Reason:      "rewrite every commit, and drop the old ones",
		Alternative: "git clone --no-local . ../rewrite",
	}, {
		ID:          gitForcePush,
		Stops:       "`git push --force`, or a refspec that starts with `+`",
		Reason:      "overwrite commits on the remote, including ones you have not fetched",
		Alternative: "git push --force-with-lease origin BRANCH",
	}, {
		ID:          gitMirrorPush,
		Stops:       "`git push --mirror`, `git push --prune`",
		Reason:      "delete each of the remote's branches that this clone lacks",
		Alternative: "git push origin BRANCH",
	}, {
		ID:          gitDefaultBranch,
		Stops:       "`git push --force-with-lease` or `--delete` to the default branch",
		Reason:      "rewrite or delete the branch that everyone else builds on",
		Alternative: "git revert COMMIT && git push",
	}, {
		ID: gitPushBreak,
		Stops: "`git push` to the default branch while a test that a turn broke has not " +
			"been seen to pass",
		Reason:      "put a break on the default branch",
		Alternative: "git push origin HEAD:OTHER-BRANCH  # or mend it, and run: pawl check",
	}, {
		ID: removeRoot, Always: true,
		Stops:       "Recursive or bulk removal of `/`, a drive, or everything in one",
		Reason:      "delete files across the whole file system",
		Alternative: "mv PATH PATH.old",
	}, {
		ID: removeHome, Always: true,
		Stops: "Recursive or bulk removal of the home folder, everything in it, or a " +
			"folder above it",
		Reason:      "delete files across the home folder",
		Alternative: "mv PATH PATH.old",
	}, {
		ID: removeOutside,
		Stops: "Recursive or bulk removal outside work trees, temp folders and caches, " +
			"but for a folder that the turn made",
		Reason:      "delete files outside the work tree, which git cannot restore",
		Alternative: "mv PATH PATH.old",
	}, {
		ID: removeWorkTree,
		Stops: "Removal of the work tree's root, or of everything in it where that takes" +
			" older work",
		Reason:      "delete the whole work tree",
		Alternative: "git rm -r PATH",
	}, {
		ID: removeGitDir,
		Stops: "Recursive or bulk removal of or in `.git`, apart from locks, sample " +
			"hooks and the state of a rebase",
		Reason:      "delete the repository's history, branches and stashes",
		Alternative: "mv .git ../git-backup",
	}, {
		ID:          removeUnknown,
		Stops:       "Recursive or bulk removal of targets that cannot be known from the line",
		Reason:      "delete files that cannot be checked unless their paths are written out",
		Alternative: "rm -r ./PATH",
	}, {
		ID: removeUncommitted,
		Stops: "Recursive or bulk removal, or `git rm --force`, that takes older work of" +
			" which git has no copy",
		Reason:      "delete work from before this turn, of which git has no copy",
		Alternative: "rm FILES-THAT-YOU-MADE",
	}, {
		ID:          removeUnversioned,
		Stops:       "In a project without git, recursive or bulk removal of older files",
		Reason:      "delete files of which no repository has a copy",
		Alternative: "mv PATH PATH.old",
	}, {
		ID: removeAfterCd,
		Stops: "`cd missing; rm -r *`: a removal that one of the rules above stops in " +
			"the folder that the failed `cd` leaves it in",
		Reason:      "delete files in the wrong folder, since the cd before it fails",
		Alternative: "cd FOLDER && rm -r ./*",
	}, {
		ID: cannotSave,
		Stops: "Deleting or overwriting an uncommitted file that pawl cannot save: it is" +
			" too large, or the store is off or full",
		Reason:      "destroy the only copy of a file that pawl cannot save",
		Alternative: "mv FILE FILE.old",
	}, {
		ID: deviceWrite, Always: true,
		Stops:       "`dd`, `tee`, `cp`, `shred` or a redirection onto a block device",
		Reason:      "overwrite a disk",
		Alternative: "dd if=SOURCE of=disk.img",
	}, {
		ID: deviceFormat, Always: true,
		Stops:       "`mkfs`, `wipefs`, `blkdiscard`, partitioners and their like, on a device",
		Reason:      "erase a disk",
		Alternative: "truncate -s 1G disk.img && mkfs.ext4 disk.img",
	}, {
		ID: volumeDestroy,
		Stops: "`zfs destroy`, `zpool destroy`, `lvremove`, `vgremove`, `btrfs subvolume" +
			" delete` and their like",
		Reason:      "destroy a storage volume with all that it holds",
		Alternative: "zfs destroy -nv NAME",
	}, {
		ID: systemChange,
		Stops: "`chmod -R`, `chown -R` or `mv` of `/`, a system tree such as `/etc` or " +
			"`/usr`, or the home folder",
		Reason:      "change files that the whole system depends on",
		Alternative: "chmod -R u+w ./PATH",
	}, {
		ID: killRuntime,
		Stops: "Ending every process of a runtime, as in `pkill node`, `killall python3`" +
			" or `taskkill /IM java.exe`",
		Reason:      "end other people's and programs' processes too, and perhaps this session",
		Alternative: "kill PID",
	}, {
		ID:          crontabRemove,
		Stops:       "`crontab -r`, or piping in a crontab without reading the present one",
		Reason:      "delete all of the user's scheduled jobs",
		Alternative: "crontab -l | grep -v JOB | crontab -",
	}, {
		ID: sqlDrop,
		Stops: "`DROP` of anything but an index, or an `ALTER TABLE` that drops a column or" +
			" partition, given to a database client",
		Reason:      "drop a database object with what it holds",
		Alternative: "psql -c 'ALTER TABLE name RENAME TO name_old'",
	}, {
		ID:          sqlTruncate,
		Stops:       "`TRUNCATE` given to a database client",
		Reason:      "delete every row of a table",
		Alternative: "psql -c 'ALTER TABLE name RENAME TO name_old'",
	}, {
		ID: sqlDeleteAll,
		Stops: "`DELETE` with no `WHERE`, or one that is always true; MongoDB's " +
			"`deleteMany({})`",
		Reason:      "delete every row of a table",
		Alternative: "psql -c 'SELECT count(*) FROM name'",
	}, {
		ID:          sqlUpdateAll,
		Stops:       "`UPDATE` with no `WHERE`, or one that is always true",
		Reason:      "overwrite a column in every row of a table",
		Alternative: "psql -c 'UPDATE name SET field = 0 WHERE field IS NULL'",
	}, {
		ID:          databaseDrop,
		Stops:       "`dropdb`, `mysqladmin drop`, MongoDB's `dropDatabase()` and `drop()`",
		Reason:      "delete a whole database or collection",
		Alternative: "psql -c 'ALTER DATABASE name RENAME TO name_old'",
	}, {
		ID: databaseReset,
		Stops: "A framework's database reset: Prisma, Rails, Laravel, Django, Supabase, " +
			"Ecto and their like",
		Reason:      "delete all of the data in a database that is not named for tests",
		Alternative: "DATABASE_URL=postgres:///app_test prisma migrate reset",
	}, {
		ID:          redisFlush,
		Stops:       "`FLUSHALL` or `FLUSHDB` given to `redis-cli`",
		Reason:      "delete every key",
		Alternative: "redis-cli --scan --pattern 'PREFIX:*'",
	}, {
		ID:          dockerPrune,
		Stops:       "`docker system prune`, `podman system reset`",
		Reason:      "delete the stopped containers of every project on this machine",
		Alternative: "docker builder prune",
	}, {
		ID: dockerVolumes,
		Stops: "`docker volume rm` and `prune`; `--volumes` given to `compose down`, " +
			"`compose rm`, or a `docker rm` of unknown containers",
		Reason:      "delete volumes and the data in them",
		Alternative: "docker compose down",
	}, {
		ID: kubectlDelete,
		Stops: "`kubectl delete` of namespaces, workloads, volumes or CRDs, by a " +
			"manifest that holds one or cannot be read, or with `--all`",
		Reason:      "delete cluster resources and what they hold",
		Alternative: "kubectl scale deployment NAME --replicas=0",
	}, {
		ID:          helmUninstall,
		Stops:       "`helm uninstall`, `helmfile destroy`",
		Reason:      "delete a release with its resources and history",
		Alternative: "helm rollback RELEASE",
	}, {
		ID: infraDestroy,
		Stops: "`destroy` or `apply -destroy` in Terraform, OpenTofu, Terragrunt, Pulumi" +
			" and the CDKs",
		Reason:      "tear down live infrastructure",
		Alternative: "terraform plan -destroy",
	}, {
		ID: infraState,
		Stops: "`terraform state rm`, `workspace delete -force`; `pulumi state delete`, " +
			"`stack rm`",
		Reason:      "lose the record of live resources",
		Alternative: "terraform state list",
	}, {
		ID: bucketDelete,
		Stops: "Recursive deletion with `aws s3`, `gsutil`, `gcloud storage`, `az " +
			"storage`, `s3cmd`, `mc` or `rclone`",
		Reason:      "delete every object under a bucket or prefix",
		Alternative: "aws s3 rm s3://BUCKET/PREFIX --recursive --dryrun",
	}, {
		ID: cloudDelete,
		Stops: "Deleting a hosted database, stack, cluster, registry, project or " +
			"repository with `aws`, `gcloud`, `az`, `gh`, `fly`, `heroku` and their " +
			"like; `npm unpublish`",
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

const (
	shownCommandBytes = 200
	shownPaths        = 5
)

// Message gives the rule's id, its reason and its alternative, to the person
// who is asked or else to the agent. Paths below root are shown relative to it.
func (f *Finding) Message(asks bool, root string) string {
	verdict, otherwise := "COMMAND DENIED", " If it must be done, ask the user to run it."
	if asks {
		verdict, otherwise = "CONFIRM COMMAND", ""
	}
	command := text.Line(text.Clip(redact.String(f.Command.String()), shownCommandBytes))
	heading := fmt.Sprintf("%s (%s): %s\n", verdict, f.Rule.ID, command)
	if f.Rule.ID == TeamRule {
		reason := text.Line(cmp.Or(f.Rule.Reason, "no reason is given"))
		return heading + fmt.Sprintf("commandGuard.deny lists %q: %s", f.Rule.Stops, reason)
	}
	lost := ""
	if len(f.Lost) > 0 {
		lost = " (" + text.List(relativeTo(root, f.Lost), shownPaths) + ")"
	}
	return heading + fmt.Sprintf("This would %s%s.%s\nInstead:\n  %s",
		f.Rule.Reason, lost, otherwise, f.Rule.Alternative)
}

// relativeTo shortens the paths among the items, and leaves out repeats.
func relativeTo(root string, items []string) (shown []string) {
	seen := map[string]bool{}
	for _, item := range items {
		if rel, ok := fspath.Within(root, item); ok && rel != "." {
			item = rel
		}
		if !seen[item] {
			shown = append(shown, item)
		}
		seen[item] = true
	}
	return shown
}
