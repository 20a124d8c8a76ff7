package runner

// cargo builds a dependency once, with every feature that the chosen packages ask of it. With fewer
// packages it may have fewer features, and then the code that uses it may compile in another way.

import (
	"slices"
	"strings"
)

// withFeatureGivers adds to the chosen crates those that may switch on more of their dependencies.
func withFeatureGivers(chosen, all []crate) []crate {
	w := cargoWorkspace{}
	for _, c := range all {
		w[c.name] = readCargoManifest(folder{dir: c.dir})
	}
	for {
		given := w.gather(chosen, cargoManifest.featuresAsked)
		used := map[string]bool{}
		for feature := range w.gather(chosen, func(m cargoManifest, _ bool) []string { return m.featuresItMayAsk() }) {
			used[w.ownerOf(feature)] = true
		}
		isLacking := func(feature string) bool { return used[w.ownerOf(feature)] && !given[feature] }
		at := slices.IndexFunc(all, func(c crate) bool {
			return !slices.Contains(chosen, c) && slices.ContainsFunc(w[c.name].featuresItMayAsk(), isLacking)
		})
		if at < 0 {
			return chosen
		}
		chosen = append(chosen, all[at])
	}
}

// cargoWorkspace holds the manifests of the crates that a command tests, by their names.
type cargoWorkspace map[string]cargoManifest

// ownerOf returns the crate that a feature belongs to, or "" for any outside one. Those count as one,
// since each may switch on features of the others.
func (w cargoWorkspace) ownerOf(feature string) string {
	name, _, _ := strings.Cut(feature, "/")
	if _, isOwn := w[name]; !isOwn {
		return ""
	}
	return name
}

// gather returns what the chosen crates ask for, and what those that they depend on ask in turn.
func (w cargoWorkspace) gather(chosen []crate, asks func(m cargoManifest, isTested bool) []string) map[string]bool {
	var queue []string
	for _, c := range chosen {
		queue = append(append(queue, c.name+"/default"), asks(w[c.name], true)...)
	}
	features := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if owner := w.ownerOf(queue[0]); owner != "" && !features[queue[0]] {
			queue = append(queue, asks(w[owner], false)...)
		}
		features[queue[0]] = true
	}
	return features
}

// featuresAsked lists what a package surely asks of its dependencies.
func (m cargoManifest) featuresAsked(isTested bool) []string {
	if isTested {
		return featuresIn(false, m.Dependencies, m.DevDependencies)
	}
	return featuresIn(false, m.Dependencies)
}

// featuresIn lists what tables of dependencies ask for, as in "serde/derive". A name with nothing
// after its slash stands for the dependency itself.
func featuresIn(withOptional bool, tables ...map[string]any) (asked []string) {
	for _, table := range tables {
		for name, dependency := range table {
			details, _ := dependency.(map[string]any)
			if details["optional"] == true && !withOptional {
				continue
			}
			if renamed, ok := details["package"].(string); ok {
				name = renamed
			}
			asked = append(asked, name+"/")
			if details["default-features"] != false {
				asked = append(asked, name+"/default")
			}
			features, _ := details["features"].([]any)
			for _, feature := range features {
				text, _ := feature.(string)
				asked = append(asked, name+"/"+text)
			}
		}
	}
	return asked
}

// featuresItMayAsk lists all that testing a package may switch on, in itself too.
func (m cargoManifest) featuresItMayAsk() []string {
	asked := append(featuresIn(true, m.Dependencies, m.DevDependencies, m.BuildDependencies), m.Package.Name+"/default")
	for _, target := range m.Target {
		asked = append(asked, featuresIn(true, target.Dependencies, target.DevDependencies, target.BuildDependencies)...)
	}
	for _, enabled := range m.Features {
		for _, feature := range enabled {
			if strings.Contains(feature, "/") {
				asked = append(asked, strings.Replace(feature, "?/", "/", 1))
			}
		}
	}
	return asked
}
