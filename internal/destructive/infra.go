package destructive

import (
	"slices"
	"strings"

	"pawl/internal/shell"
)

func docker(sub shell.Command) string {
	o := shell.Read(sub.Args, "v|volumes filter= h|help", 0)
	switch {
	case o.Has("help"):
		return ""
	case sub.Name == "compose":
		return compose(sub.Subcommand())
	case sub.Name == "system":
		return when(o.Begins("prune reset"), dockerPrune)
	case sub.Name == "volume":
		return when(o.Begins("rm remove prune"), dockerVolumes)
	}
	// A container that is named goes with its unnamed volumes, as one run with --rm does.
	removes := sub.Name == "rm" || sub.Name == "container" && o.Begins("rm remove")
	listed := slices.ContainsFunc(o.Operands, func(word shell.Word) bool { return word.Text == shell.Hole })
	return when(removes && listed && o.Has("volumes"), dockerVolumes)
}

func compose(sub shell.Command) string {
	o := shell.Read(sub.Args, "v|volume|volumes t|timeout= rmi= h|help", 0)
	return when(shell.OneOf(sub.Name, "down rm") && o.Has("volumes") && !o.Has("help", "dry-run"), dockerVolumes)
}

// guardedKinds are the kinds of resource that hold data or keep others running, in the singular.
const guardedKinds = "all ns namespace project deploy deployment sts statefulset ds daemonset rs replicaset rc " +
	"replicationcontroller job cj cronjob pv persistentvolume pvc persistentvolumeclaim crd customresourcedefinition"

func kubectl(c shell.Command) string {
	o := shell.Read(c.Args, shell.KubectlOptions+" A|all-namespaces", 0)
	dryRun, _ := o.Value("dry-run")
	if !o.Begins("delete") || o.Has("help") || o.Has("dry-run") && dryRun.Text != "none" {
		return ""
	}
	kinds := strings.Split(o.Word(1), ",")
	for _, operand := range o.After(2) {
		if strings.Contains(operand.Text, "/") {
			kinds = append(kinds, operand.Text)
		}
	}
	if o.Has("all", "all-namespaces", "kustomize") || slices.ContainsFunc(kinds, isGuardedKind) {
		return kubectlDelete
	}
	return when(o.Has("filename") && !isHarmlessManifest(c.Input(o.Values("filename"))), kubectlDelete)
}

// isHarmlessManifest reports whether YAML that is known in full names kinds, and none that is guarded.
func isHarmlessManifest(manifest string) bool {
	named := false
	for line := range strings.Lines(manifest) {
		if kind, ok := strings.CutPrefix(strings.TrimLeft(line, " -"), "kind:"); ok {
			kind, _, _ = strings.Cut(kind, "#")
			if named = true; isGuardedKind(strings.Trim(kind, " \t\r\n\"'")) {
				return false
			}
		}
	}
	return named && !strings.Contains(manifest, shell.Hole) && !strings.Contains(manifest, `"kind"`)
}

// isGuardedKind reads a kind in any of its spellings, such as Deployments.apps/web.
func isGuardedKind(resource string) bool {
	kind, _, _ := strings.Cut(strings.ToLower(resource), "/")
	kind, _, _ = strings.Cut(kind, ".")
	return shell.OneOf(kind, guardedKinds) || shell.OneOf(strings.TrimSuffix(kind, "s"), guardedKinds)
}

func helm(c shell.Command) string {
	o := shell.Read(c.Args, "n|namespace= kube-context= kubeconfig= kube-apiserver= f|file= e|environment= l|selector= h|help", 0)
	return when(o.Begins("uninstall un delete del destroy") && !o.Has("dry-run", "help"), helmUninstall)
}

func terraform(c shell.Command) string {
	o := shell.Read(c.Args, "var= var-file= target= state= terragrunt-working-dir|working-dir= h|help", shell.SingleDash)
	if o.Begins("run-all run") { // Terragrunt's, after whose -- even -destroy is an operand
		o.Operands = o.After(1)
	}
	switch {
	case o.Has("help", "dry-run"):
		return ""
	case o.Begins("destroy destroy-all"), o.Begins("apply") && o.Has("destroy"), o.Begins("apply", "-destroy"):
		return infraDestroy
	}
	return when(o.Begins("state", "rm") || o.Begins("workspace", "delete") && o.Has("force"), infraState)
}

func pulumi(c shell.Command) string {
	o := shell.Read(c.Args, "C|cwd= s|stack= color= v|verbose= profile= a|app= c|context= h|help", 0)
	switch {
	case o.Has("help", "preview-only"):
		return ""
	case o.Begins("destroy down dn"):
		return infraDestroy
	}
	return when(o.Begins("state stack", "delete rm remove"), infraState)
}
