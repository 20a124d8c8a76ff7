package reach

import (
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"pawl/internal/fspath"
	"pawl/internal/scan"
)

// spellings returns the files that an import of a path may load.
func spellings(base string) []string {
	stem := base
	if scan.OneOf(path.Ext(base), ".js .mjs .cjs .jsx") {
		stem = strings.TrimSuffix(base, path.Ext(base))
	}
	all := []string{base}
	for extension := range strings.FieldsSeq(javascriptExtensions + " .json .d.ts") {
		all = append(all, stem+extension, path.Join(base, "index"+extension))
	}
	return all
}

func (js *javascript) modulesAt(base string) []string {
	files, known := js.modules[base]
	if !known && base != "" {
		files = slices.Clip(filter(spellings(base), js.tree.has))
		js.modules[base] = files
	}
	return files
}

func (js *javascript) modulesNamed(suffix string) (files []string) {
	for _, spelling := range spellings(suffix) {
		files = append(files, js.tree.endingWith(spelling)...)
	}
	return files
}

// resolve returns the files that a specifier may stand for, and what importing it lets code do.
// An alias is matched by the end of its path, in any folder. What is neither installed nor found,
// such as a bundle that git ignores, may be made of anything.
func (js *javascript) resolve(from, specifier string) (files []string, does ability) {
	specifier, _, _ = strings.Cut(specifier, "?")
	name, inside := splitPackage(specifier)
	local, isLocal := js.packages[name]
	if !isLocal && !strings.HasPrefix(specifier, ".") {
		local, isLocal = js.linkedPackage(from, name)
	}
	for _, a := range js.aliases {
		files = append(files, js.modulesAt(a.expand(specifier))...)
	}
	if helper, found := js.testPackages[name]; found {
		files = append(files, js.entries(helper, inside)...)
	}
	switch {
	case strings.HasPrefix(specifier, "."):
		base := path.Join(path.Dir(from), specifier)
		files = js.modulesAt(base)
		if file := path.Join(base, "package.json"); js.tree.has(file) {
			files = append(files, js.entries(readManifest(file, js.tree.read(file)), "")...)
		}
		for _, platform := range []string{".native", ".ios", ".android", ".web"} {
			files = append(files, js.modulesAt(base+platform)...)
		}
	case isLocal:
		files = append(files, js.entries(local, inside)...)
	case js.isInstalled(from, name):
		// baseUrl or modulePaths may put a file of the project's ahead of the package.
		roots := []string{js.tree.dir, path.Join(js.tree.dir, "src")}
		if strings.Contains(specifier, "/") || containsAny(js.options, "moduleDirectories modulePaths") {
			roots = slices.AppendSeq(roots, folders(from))
		}
		for _, root := range roots {
			files = append(files, js.modulesAt(path.Join(root, specifier))...)
		}
		return files, packageAbility(name)
	default:
		files = append(files, js.modulesNamed(strings.TrimLeft(specifier, "@~#$/"))...)
		if _, rest, _ := strings.Cut(specifier, "/"); rest != "" {
			files = append(files, js.modulesNamed(rest)...)
		}
	}
	if len(files) == 0 {
		return nil, loadsCode
	}
	return files, 0
}

// alias is one of the paths of a tsconfig.json or the imports of a package.json. Its pattern and its
// target may each hold a star.
type alias struct{ pattern, target string }

func readAliases(t *tree) (aliases []alias) {
	for _, file := range t.files {
		if !scan.HasPrefix(path.Base(file), "tsconfig", "jsconfig") {
			continue
		}
		var settings struct {
			Options struct {
				BaseURL string              `json:"baseUrl"`
				Paths   map[string][]string `json:"paths"`
			} `json:"compilerOptions"`
		}
		// Without them, an alias is still found by the end of its path.
		if plain, err := hujson.Standardize([]byte(t.read(file) + "\n")); err == nil {
			_ = json.Unmarshal(plain, &settings)
		}
		for pattern, targets := range settings.Options.Paths {
			for _, target := range targets {
				target = path.Join(path.Dir(file), settings.Options.BaseURL, target)
				aliases = append(aliases, alias{pattern, target})
			}
		}
	}
	return aliases
}

// aliases returns a package's imports, with the targets of all their conditions.
func (m manifest) aliases() (aliases []alias) {
	for pattern, targets := range m.Imports {
		for _, target := range commandWords(string(targets)) {
			if strings.HasPrefix(target, "./") {
				aliases = append(aliases, alias{pattern, path.Join(m.folder, target)})
			}
		}
	}
	return aliases
}

// expand returns the path that a specifier stands for, or "" if the alias does not match it.
func (a alias) expand(specifier string) string {
	start, end, hasStar := strings.Cut(a.pattern, "*")
	if rest, matches := strings.CutPrefix(specifier, start); matches && (hasStar || rest == "") {
		return path.Clean(strings.Replace(a.target, "*", strings.TrimSuffix(rest, end), 1))
	}
	return ""
}

// splitPackage splits a specifier such as "@shop/tax/rates" into a package and a path inside it.
func splitPackage(specifier string) (name, inside string) {
	name, inside, _ = strings.Cut(specifier, "/")
	if strings.HasPrefix(name, "@") {
		scoped, rest, _ := strings.Cut(inside, "/")
		return name + "/" + scoped, rest
	}
	return name, inside
}

// entries returns the files that importing a path of one of the project's own packages may load:
// those that its manifest names, and the sources from which they are usually built.
func (js *javascript) entries(m manifest, inside string) (files []string) {
	exported := m.Exports
	var byPath map[string]jsontext.Value
	key := strings.TrimSuffix("./"+inside, "/")
	if json.Unmarshal(exported, &byPath) == nil && byPath[key] != nil {
		exported = byPath[key]
	}
	named := append(commandWords(string(exported)), inside, "src/"+inside)
	if inside == "" {
		named = append(named, m.Main, m.Module)
	}
	for _, name := range named {
		files = append(files, js.modulesAt(path.Join(m.folder, name))...)
	}
	if inside != "" {
		isOwn := func(file string) bool { return within(file, m.folder) }
		files = append(files, filter(js.modulesNamed(inside), isOwn)...)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// linkedPackage returns the package of the project's own that is installed under another name.
func (js *javascript) linkedPackage(from, name string) (manifest, bool) {
	for folder := range folders(from) {
		place := path.Join(folder, "node_modules", name)
		linked, known := js.links[place]
		if !known {
			linked = js.packageAt(place)
			js.links[place] = linked
		}
		if linked != nil {
			return *linked, true
		}
	}
	return manifest{}, false
}

func (js *javascript) packageAt(place string) *manifest {
	if !js.tree.onDisk(place) {
		return nil
	}
	folder, _ := fspath.Within(fspath.Resolve(js.tree.root), fspath.Resolve(js.tree.absolute(place)))
	for _, m := range js.packages {
		if m.folder == folder {
			return &m
		}
	}
	return nil
}

func (js *javascript) isInstalled(from, name string) bool {
	const builtin = "assert async_hooks buffer child_process cluster console constants crypto " +
		"dgram diagnostics_channel dns domain events fs http http2 https inspector module net os " +
		"path perf_hooks process punycode querystring readline repl stream string_decoder timers " +
		"tls tty url util v8 vm worker_threads zlib vitest @jest/globals"
	if scan.OneOf(name, builtin) || scan.HasPrefix(name, "node:", "bun:") {
		return true
	}
	for folder := range folders(from) {
		place := path.Join(folder, "node_modules", name)
		found, known := js.installed[place]
		if !known {
			found = js.tree.onDisk(place + "/package.json")
			js.installed[place] = found
		}
		if found {
			return true
		}
	}
	return false
}

// packageAbility says what importing an installed package lets code do.
func packageAbility(name string) ability {
	const processes = "child_process cluster execa tinyexec nano-spawn cross-spawn shelljs zx " +
		"node-pty playwright playwright-core @playwright/test puppeteer testcontainers wrangler " +
		"miniflare eslint prettier markdownlint remark-cli"
	const loaders = "vm worker_threads piscina tinypool workerpool jiti tsx ts-node ts-morph " +
		"typescript esbuild rollup webpack madge dependency-cruiser require-dir require-all " +
		"require-directory import-fresh @fastify/autoload fastify-autoload @oclif/core " +
		"@oclif/test typeorm knex umzug @adonisjs/core"
	switch name = strings.TrimPrefix(name, "node:"); {
	case scan.OneOf(name, processes):
		return startsProcesses
	case scan.OneOf(name, loaders):
		return loadsCode
	case scan.OneOf(name, "glob globby fast-glob tinyglobby fdir klaw readdirp"):
		return listsFolders
	}
	return 0
}
