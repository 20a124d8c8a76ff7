package reach

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/scan"
)

// proseFolders hold a project's manual, its web site and the settings of its CI.
const proseFolders = "docs doc documentation website .github .gitlab .circleci .buildkite " +
	".changeset changelog.d newsfragments releasenotes .devcontainer .codesandbox .vscode .idea .husky"

// housekeeping names the files that only git, editors and packagers read.
const housekeeping = ".gitignore .mailmap .git-blame-ignore-revs .editorconfig .npmignore " +
	".dockerignore .prettierignore .cursorrules .windsurfrules .clinerules"

// isProse reports whether a file is one that tests do not normally read: documentation, a
// licence, or the settings of CI. Markdown that lies among the code is often a template or a
// prompt, so it is not prose unless it has one of the usual names.
func isProse(file string) bool {
	if hasFolder(file, testFolders) {
		return false
	}
	base := strings.ToLower(path.Base(file))
	extension := path.Ext(base)
	stem := strings.TrimSuffix(base, extension)
	markup := scan.OneOf(extension, ".md .markdown .mdx .rst .adoc")
	const usual = "readme changelog changes history news license licence copying notice authors " +
		"contributors contributing codeowners owners maintainers security code_of_conduct claude agents llms llms-full"
	isTranslation := markup && scan.HasPrefix(stem, "readme.", "readme_", "readme-") &&
		(len(stem) == len("readme.de") || len(stem) == len("readme.pt-br"))
	_, licence, _ := strings.Cut(strings.Replace(strings.TrimSuffix(base, ".txt"), ".", "-", 1), "-")
	isLicence := scan.HasPrefix(base, "license", "licence", "copying") &&
		scan.OneOf(licence, "mit apache apache2 bsd gpl lgpl lesser mpl isc")
	if isTranslation || isLicence || scan.OneOf(stem, usual) && (markup || extension == "" || extension == ".txt") {
		return true
	}
	if top, _, nested := strings.Cut(file, "/"); nested {
		const notes = "docs doc notes plans adr rfcs wiki .claude .cursor"
		isManual := top == "site" && markup || top == "man" && scan.OneOf(extension, ".1 .5 .7 .8")
		isForATool := strings.HasPrefix(top, ".") // as the instructions for an agent are
		isPicture := scan.OneOf(extension, ".png .jpg .jpeg .gif .svg")
		return scan.OneOf(top, proseFolders) || markup && (isForATool || hasFolder(file, notes)) ||
			isManual || isPicture && scan.OneOf(top, "artwork screenshots")
	}
	const services = ".gitlab-ci .travis appveyor .appveyor azure-pipelines .readthedocs mkdocs " +
		".pre-commit-config .goreleaser codecov .codecov renovate citation funding jsr .gitpod"
	forService := scan.OneOf(stem, services) && scan.OneOf(extension, ".yml .yaml .json .jsonc .cff")
	return markup || forService || scan.OneOf(base, housekeeping)
}

// isExample reports whether a file is part of a program that only shows, measures or maintains the
// project. Tests that run such programs do so in ways that [graph.mayRunAnyCode] finds.
func isExample(file string) bool {
	top, _, nested := strings.Cut(file, "/")
	const examples = "example examples _example _examples playground demo demos bench benchmark " +
		"benchmarks performance script scripts .scripts"
	return nested && scan.OneOf(top, examples) && !looksLikeTestCode(file)
}

// isWriting reports whether a file holds only words and pictures, or is read by a CI service.
// The other prose files are programs or their data, such as a web site's.
func isWriting(file string) bool {
	const extensions = ".md .markdown .mdx .rst .adoc .txt .png .jpg .jpeg .gif .svg " +
		".yml .yaml .cff"
	extension := strings.ToLower(path.Ext(file))
	return isProse(file) && (extension == "" || scan.OneOf(extension, extensions))
}

// amongTestedCode reports whether a file may be a part of a program that the units load from its
// top folder. A product's own package may well be called website or demo.
func (s *selection) amongTestedCode(file string, units []string) bool {
	top, _, nested := strings.Cut(file, "/")
	if !nested || isWriting(file) && !scan.OneOf(path.Ext(file), ".txt .yml .yaml") {
		return false
	}
	var loads []node
	for _, source := range filter(s.tree.under(top), s.language.isSource) {
		loads = append(loads, node{symbol: symbol{source, onLoad}})
	}
	loaders := s.graph.reaching(loads...)
	return slices.ContainsFunc(units, func(unit string) bool { return has(loaders, unit) })
}

// namesFolder reports whether a string in the file from names a folder that holds target, alone
// or as the fixed start of a pattern.
func (t *tree) namesFolder(text, from, target string) bool {
	if open := strings.IndexAny(text, "*{%"); open >= 0 {
		text = path.Dir(text[:open] + "x")
	}
	text = trimRelative(text)
	if text == "" || !strings.Contains(target, text+"/") {
		return false
	}
	for folder := range folders(from) {
		if within(target, path.Join(folder, text)) {
			return true
		}
	}
	return within(target, path.Join(t.dir, text)) || scan.OneOf(text, proseFolders)
}

// namesProse reports whether a string in the file from may lead to a prose file: by its name, its
// folder or its extension.
func (t *tree) namesProse(text, from, target string) bool {
	base := path.Base(target)
	extension := path.Ext(base)
	stem := strings.TrimSuffix(base, extension)
	atTop := path.Dir(target) == "."
	if strings.Contains(text, target) || namesFile(text, target) || atTop && text == stem {
		return true
	}
	// A pattern such as *.yml or *.ts is about the project's own data or code.
	if scan.OneOf(extension, ".md .markdown .mdx .rst .adoc") {
		before, _, found := strings.Cut(text, extension)
		pattern := before == "" || strings.ContainsAny(before[len(before)-1:], `*\}`)
		if found && (pattern || strings.HasSuffix(before, "%s")) {
			return true
		}
		if strings.Contains(text, "*.{") && strings.Contains(text, extension[1:]) {
			return true
		}
	}
	return t.namesFolder(text, from, target)
}

// readersOfProse returns the units that may read one of the prose files.
func (g *graph) readersOfProse(files []string) map[string]int {
	var lists []string
	for named := files; len(named) > 0; { // One schema in a manual refers to the next.
		found := filter(g.dataNaming(named), func(list string) bool { return !slices.Contains(lists, list) })
		lists, named = append(lists, found...), filter(found, isProse)
	}
	fixtureNames := slices.ContainsFunc(lists, looksLikeTestCode)
	return g.reachingParts(func(from string, p *part, testCode bool) bool {
		if testCode && fixtureNames && p.does&(readsFiles|listsFolders) != 0 {
			return true
		}
		return slices.ContainsFunc(p.texts, func(text string) bool {
			namesList := func(list string) bool { return path.Base(text) == path.Base(list) }
			namesProse := func(file string) bool { return g.tree.namesProse(text, from, file) }
			return slices.ContainsFunc(files, namesProse) || slices.ContainsFunc(lists, namesList)
		})
	})
}

// dataNaming returns the data files that hold the name of one of the files, as a list of pages
// does. A test that reads such a list may go on to read what it names.
func (g *graph) dataNaming(files []string) []string {
	return filter(g.tree.files, func(data string) bool {
		const manifests = "package.json package-lock.json pyproject.toml Cargo.toml Taskfile.yml"
		if !scan.OneOf(path.Ext(data), ".json .yaml .yml .toml .txt .csv") ||
			scan.OneOf(path.Base(data), manifests) || slices.Contains(files, data) {
			return false
		}
		text := g.tree.read(data)
		return slices.ContainsFunc(files, func(file string) bool {
			beside, _ := filepath.Rel(path.Dir(data), file) // Both are local, so this cannot fail.
			return strings.Contains(text, file) || strings.Contains(text, filepath.ToSlash(beside))
		})
	})
}

// mentionOf looks for any sign that a project in a language with no graph reads one of the prose
// files. It returns the first file that shows one, or "".
func (t *tree) mentionOf(files []string) string {
	const searches = "glob walk listdir readdir scandir Dir[ Dir.each Files.list listFiles " +
		"GetFiles EnumerateFiles DirectoryIterator wildcard ls-files"
	const media = ".png .jpg .jpeg .gif .ico .webp .pdf .woff .woff2 .ttf .zip .jar .gz .lock"
	for _, from := range t.files {
		inert := scan.OneOf(path.Ext(from), media) || scan.OneOf(path.Base(from), housekeeping)
		if inert || isWriting(from) {
			continue
		}
		source := t.read(from)
		if looksLikeTestCode(from) && containsAny(source, searches) {
			return from
		}
		for _, file := range files {
			if t.mentions(source, from, file) {
				return from
			}
		}
	}
	return ""
}

// mentions is namesProse for source whose strings cannot be told from the rest of it.
func (t *tree) mentions(source, from, file string) bool {
	for text := range strings.FieldsFuncSeq(source, func(r rune) bool {
		return r <= ' ' || strings.ContainsRune("\"'`()<>=,;", r)
	}) {
		if !strings.Contains(text, "://") && t.namesProse(text, from, file) {
			return true
		}
	}
	return false
}
