package reach

import (
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/scan"
)

// tree is the project's files, by paths that are relative to its root and have forward slashes.
// It includes the files that the change deleted, so that imports of them are still seen.
type tree struct {
	root  string   // absolute
	dir   string   // the suite's folder
	files []string // sorted
	named map[string][]string
	// isLeftOut reports whether a file lies outside the paths that the suite's command searches.
	isLeftOut func(file string) bool
	// unreadable is a file that exists and could not be read, if there was one.
	unreadable string
}

func newTree(root, dir string, files []string) *tree {
	slices.Sort(files)
	t := &tree{root: root, dir: dir, files: slices.Compact(files), named: map[string][]string{}}
	for _, file := range t.files {
		t.named[path.Base(file)] = append(t.named[path.Base(file)], file)
	}
	return t
}

func (t *tree) has(file string) bool {
	_, found := slices.BinarySearch(t.files, file)
	return found
}

func (t *tree) absolute(file string) string {
	return filepath.Join(t.root, filepath.FromSlash(file))
}

// onDisk also knows of folders, and of what git ignores.
func (t *tree) onDisk(file string) bool {
	_, err := os.Stat(t.absolute(file))
	return err == nil
}

// read returns a file's text, which is empty if there is no such file.
func (t *tree) read(file string) string {
	data, err := os.ReadFile(t.absolute(file))
	if err != nil && t.onDisk(file) {
		t.unreadable = file
	}
	return sourceText(data)
}

func sourceText(data []byte) string { return strings.TrimPrefix(string(data), "\uFEFF") }

// under returns the files at any depth in a folder.
func (t *tree) under(folder string) []string {
	if folder == "." {
		return t.files
	}
	from, _ := slices.BinarySearch(t.files, folder+"/")
	to, _ := slices.BinarySearch(t.files, folder+string(rune('/'+1)))
	return t.files[from:to]
}

// endingWith returns the files whose paths end with the given segments.
func (t *tree) endingWith(suffix string) []string {
	return filter(t.named[path.Base(suffix)], func(file string) bool {
		return file == suffix || strings.HasSuffix(file, "/"+suffix)
	})
}

// namedBy returns the source files that a string names by their extension too, as in a command
// line or a worker's path.
func (t *tree) namedBy(text string, isSource func(string) bool) (files []string) {
	for field := range strings.FieldsSeq(text) {
		if isSource(field) {
			files = append(files, t.endingWith(trimRelative(field))...)
		}
	}
	return files
}

// namesFile reports whether a string is the end of a file's path, from any folder.
func namesFile(text, file string) bool {
	return strings.HasSuffix(text, path.Base(file)) &&
		strings.HasSuffix("/"+file, "/"+trimRelative(text))
}

// trimRelative drops the dots and slashes with which a path begins.
func trimRelative(name string) string {
	return strings.TrimPrefix(path.Clean("/"+name), "/")
}

// folders yields the folders that hold a path, from the nearest to the root.
func folders(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for file != "." && file != "/" {
			file = path.Dir(file)
			if !yield(file) {
				return
			}
		}
	}
}

func within(file, folder string) bool {
	return folder == "." || strings.HasPrefix(file, folder+"/")
}

// hasFolder reports whether a path lies in a folder with one of the names in list.
func hasFolder(file, list string) bool {
	for name := range strings.SplitSeq(path.Dir(file), "/") {
		if scan.OneOf(strings.ToLower(name), list) {
			return true
		}
	}
	return false
}

const testFolders = "test tests __tests__ spec specs e2e testdata fixtures __fixtures__ " +
	"__mocks__ __snapshots__ testutil testutils test-utils test_utils testhelpers testkit"

// looksLikeTestCode goes by the usual names of tests, their helpers and their data.
func looksLikeTestCode(file string) bool {
	words := strings.FieldsFunc(strings.ToLower(path.Base(file)), func(r rune) bool {
		return strings.ContainsRune("._-", r)
	})
	isTest := func(word string) bool { return scan.OneOf(word, "test tests spec conftest") }
	return hasFolder(file, testFolders) || slices.ContainsFunc(words, isTest)
}

func filter(files []string, keep func(string) bool) (kept []string) {
	for _, file := range files {
		if keep(file) {
			kept = append(kept, file)
		}
	}
	return kept
}

func containsAny(text, list string) bool {
	for entry := range strings.FieldsSeq(list) {
		if strings.Contains(text, entry) {
			return true
		}
	}
	return false
}

// ownedBy returns the sources in a manifest's folder, but for those of the packages nested in it.
// A manifest among the fixtures makes no package, and nor does one that only sets an option.
func (t *tree) ownedBy(manifest string, isSource func(string) bool) []string {
	home := path.Dir(manifest)
	packages := filter(t.named[path.Base(manifest)], func(file string) bool {
		return within(file, home) && strings.Contains(t.read(file), "name")
	})
	return filter(t.under(home), func(file string) bool {
		for folder := path.Dir(file); folder != home; folder = path.Dir(folder) {
			nested := path.Join(folder, path.Base(manifest))
			if slices.Contains(packages, nested) && !hasFolder(strings.TrimPrefix(nested, home), testFolders) {
				return false
			}
		}
		return isSource(file)
	})
}
