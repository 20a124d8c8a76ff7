package runner

// cargo builds a dependency once, with every feature that the chosen packages ask of it. With fewer
// packages it may have fewer features, and then the code that uses it may compile in another way.

import (
	"slices"
	"strings"
)

// withFeatureGivers adds to the chosen crates those that ask more of their dependencies than they do.
func withFeatureGivers(chosen, all []crate) []crate {
	manifests := map[string]cargoManifest{}
	for _, c := range all {
		manifests[c.name] = readCargoManifest(folder{dir: c.dir})
	}
	for {
		used, given := map[string]bool{}, map[string]bool{}
		var build func(name string)
		build = func(name string) {
			if used[name] {
				return
			}
			used[name] = true
			for _, feature := range manifests[name].featuresAsked(slices.ContainsFunc(chosen, named(name))) {
				dependency, _, _ := strings.Cut(feature, "/")
				given[feature] = true
				build(dependency)
			}
		}
		for _, c := range chosen {
			given[c.name+"/default"] = true
		}
		for _, c := range chosen {
			build(c.name)
		}
		at := slices.IndexFunc(all, func(c crate) bool {
			return !slices.ContainsFunc(chosen, named(c.name)) &&
				slices.ContainsFunc(manifests[c.name].featuresItMayAsk(), func(feature string) bool {
					dependency, _, _ := strings.Cut(feature, "/")
					return used[dependency] && !given[feature]
				})
		})
		if at < 0 {
			return chosen
		}
		chosen = append(chosen, all[at])
	}
}

func named(name string) func(crate) bool { return func(c crate) bool { return c.name == name } }

// featuresAsked lists what a package surely asks of its dependencies, as in "serde/derive". A name
// with nothing after its slash stands for the dependency itself.
func (m cargoManifest) featuresAsked(isTested bool) (asked []string) {
	tables := []map[string]any{m.Dependencies}
	if isTested {
		tables = append(tables, m.DevDependencies)
	}
	for _, table := range tables {
		for name, dependency := range table {
			details, _ := dependency.(map[string]any)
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
	asked := append(m.featuresAsked(true), m.Package.Name+"/default")
	for _, target := range m.Target {
		asked = append(asked, target.featuresAsked(true)...)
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
