package destructive

import (
	"slices"
	"strings"

	"pawl/internal/shell"
)

// guardedKinds are the kinds of resource that hold data or keep others running, in the singular.
const guardedKinds = "all ns namespace project deploy deployment sts statefulset ds daemonset " +
	"rs replicaset rc replicationcontroller cj cronjob pv persistentvolume pvc " +
	"persistentvolumeclaim crd customresourcedefinition"

func kubectlRule(c shell.Command) string {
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
	files := o.Values("filename")
	return when(len(files) > 0 && !isHarmlessManifest(c.Input(files)), kubectlDelete)
}

// isHarmlessManifest reports whether YAML that is known in full names kinds, and none that is
// guarded.
func isHarmlessManifest(manifest string) bool {
	named := false
	for line := range strings.Lines(manifest) {
		if kind, ok := strings.CutPrefix(strings.TrimLeft(line, " -"), "kind:"); ok {
			kind, _, _ = strings.Cut(kind, "#")
			named = true
			if isGuardedKind(strings.Trim(kind, " \t\r\n\"'")) {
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
	return shell.OneOf(kind, guardedKinds) ||
		shell.OneOf(strings.TrimSuffix(kind, "s"), guardedKinds)
}
