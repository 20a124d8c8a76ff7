package destructive

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/shell"
)

// gitLine is what the git commands so far in a line would have done. It is only noted, so that a
// line that destroys nothing never has to ask git.
type gitLine struct {
	effects []effect
	// branch is the one that the line has switched to, if any, from previousBranch.
	branch, previousBranch string
	// kept lists the revisions that the line has merged, pushed or given another name, and gone the
	// refs that it has deleted.
	kept, gone []string
	// unstashed lists the older files that it takes out of a stash; see [stashPlace].
	unstashed []Move
	// rewoundTo is the target of a reset that left the work tree alone.
	rewoundTo string
	// These tell that it has done so.
	fetches, appliesStash, dropsStash bool
}

// effect is what one command does to the uncommitted files of the work tree that holds dir.
type effect struct {
	dir   string
	apply func(*workTree)
}

// gitCommand is a git command with its subcommand as the Name.
type gitCommand struct {
	shell.Command
	// located means that the folder tells which repository it acts on.
	located bool
}

func (g gitCommand) read(grammar string) shell.Options {
	return shell.Read(g.Args, grammar, shell.Abbreviated)
}

// git judges a git command.
func (j *judgement) git(c shell.Command) {
	g := gitCommand{Command: c.Subcommand()}
	help := shell.Index(g.Args, "-h --help --")
	if help >= 0 && g.Args[help].Text != "--" || c.Where == shell.Throwaway || !j.Settings.Enabled {
		return
	}
	options := c.Args[:len(c.Args)-len(g.Args)]
	redirected := matchesAny("--git-dir|--work-tree", options)
	g.located = g.Dir != "" && c.Where != shell.Remote && !redirected
	settings := strings.ToLower(shell.Join(options))

	switch g.Name {
	case "reset":
		j.reset(g)
	case "read-tree":
		if o := g.read("n|dry-run reset"); o.Has("reset") && o.Has("u") && !o.Has("dry-run") {
			j.discard(g, gitResetHard, discard{index: true})
		}
	case "clean":
		j.clean(g, strings.Contains(settings, "clean.requireforce=false"))
	case "checkout", "switch":
		j.checkout(g)
	case "restore":
		j.restore(g)
	case "checkout-index":
		if o := g.read("f|force prefix= temp"); o.Has("force") && !o.Has("prefix", "temp") {
			j.discard(g, gitDiscardPaths, discard{pathspecs: o.Operands})
		}
	case "rm":
		if o := g.read("f|force n|dry-run cached"); o.Has("force") && !o.Has("dry-run", "cached") {
			d := discard{pathspecs: o.Operands, index: true, removes: true}
			j.discard(g, removeUncommitted, d)
		}
	case "worktree", "submodule":
		j.removeCheckout(g)
	case "add", "commit":
		j.line.noteStaging(g)
	case "stash":
		j.stash(g)
	case "push":
		j.push(g)
	case "gc":
		j.report(when(shell.Match("*gc.reflogexpire*=now*", settings), gitExpire))
	case "reflog":
		o := g.read("n|dry-run")
		j.report(when(o.Begins("expire delete drop") && !o.Has("dry-run"), gitExpire))
	default:
		j.changeRefs(g)
	}
}

// inspect runs look on the work tree that a git command acts on. Where pawl cannot look, the
// command is stopped under the rule; where there is nothing to lose yet, or only scratch, it
// passes.
func (j *judgement) inspect(g gitCommand, rule string, look func(*workTree)) {
	if _, redirected := g.Variables()["GIT_DIR"]; !g.located || redirected {
		j.report(rule)
		return
	}
	dir := g.Dir
	if !fspath.Exists(dir) {
		dir = g.Fallback // Unless a cd fails, an earlier command makes the folder.
	}
	if dir == "" {
		j.report(when(g.Where == shell.Container, rule))
		return
	}
	tree := git.Find(dir)
	if tree == nil {
		return
	}
	if !j.isProjects(tree) && j.placeOf(tree.Root) == inTemp {
		return
	}
	t := j.open(tree)
	look(t)
	if t.err != nil || j.outOfTime() {
		j.report(rule)
	}
}

// note records what a command does to its work tree's uncommitted files.
func (l *gitLine) note(g gitCommand, apply func(*workTree)) {
	if g.located {
		l.effects = append(l.effects, effect{g.Dir, apply})
	}
}

// noteStaging follows git add, after which a reset takes new files too, and git commit.
func (l *gitLine) noteStaging(g gitCommand) {
	o := g.read("a|A|all u|update f|force n|dry-run m|message= F|file= C= c= author= date= p|patch")
	if o.Has("patch") || g.HasArg("--dry-run") || g.Name == "add" && o.Has("dry-run") {
		return
	}
	l.note(g, func(t *workTree) {
		selects := t.pathspecs(g, o.Operands)
		var left []file
		for _, f := range t.changes {
			selected, _ := selects(f.path)
			isNew := f.untracked || f.ignored
			if g.Name == "add" {
				if selected && !f.ignored && (!isNew || !o.Has("update")) {
					f.staged, f.untracked, f.conflicted = true, false, false
				}
			} else if selected && !isNew && (f.staged || o.Has("all") || len(o.Operands) > 0) {
				t.committed = append(t.committed, f)
				continue
			}
			left = append(left, f)
		}
		t.changes = left
	})
}

// uncommit takes back what the line has committed, as a reset to another commit does.
func (t *workTree) uncommit() { t.changes = append(t.changes, t.committed...) }

// pathspecs returns a test of whether git's pathspecs select a file, and whether one of them is
// that file's own name. No pathspec selects everything, and so does one that is not known.
func (t *workTree) pathspecs(g gitCommand, specs []shell.Word) func(string) (selected, named bool) {
	var wanted, unwanted []string
	names := map[string]bool{}
	var searches []*shell.Search
	for _, spec := range specs {
		search := spec.Search()
		if search != nil && len(search.Roots) == 1 && search.Find.Path(search.Roots[0]) != "" {
			searches = append(searches, search)
			continue
		}
		list, dir := &wanted, resolved(g.Dir)
		if rest, ok := cutAnyPrefix(spec.Text, ":! :^ :(exclude)"); ok {
			list, spec = &unwanted, shell.Literal(rest)
		} else if rest, ok := cutAnyPrefix(spec.Text, ":/ :(top)"); ok {
			dir, spec = t.root, shell.Literal(cmp.Or(rest, "."))
		}
		g.Dir = dir
		paths := realPaths(g.Command, spec)
		if len(paths) == 0 && list == &wanted || strings.HasPrefix(spec.Text, ":") {
			paths = []string{t.root}
		}
		for _, path := range paths {
			names[path] = spec.Known && !spec.Many && spec.Pattern == ""
			*list = append(*list, filepath.ToSlash(path))
		}
	}
	covers := func(patterns []string, path string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			return holds(filepath.FromSlash(pattern), path) ||
				shell.Match(pattern, filepath.ToSlash(path))
		})
	}
	return func(path string) (selected, named bool) {
		finds := func(search *shell.Search) bool {
			root := search.Roots[0]
			rel, below := fspath.Within(resolved(search.Find.Path(root)), path)
			return !below && root.Pattern != "" || below && search.Selects(root, rel, 0, true)
		}
		selected = len(wanted)+len(searches) == 0 || covers(wanted, path) ||
			slices.ContainsFunc(searches, finds)
		return selected && !covers(unwanted, path), names[path]
	}
}

// cutAnyPrefix cuts whichever of the space-separated prefixes the text has.
func cutAnyPrefix(text, prefixes string) (string, bool) {
	for prefix := range strings.FieldsSeq(prefixes) {
		if rest, ok := strings.CutPrefix(text, prefix); ok {
			return rest, true
		}
	}
	return text, false
}
