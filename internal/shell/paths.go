package shell

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	// maxReads bounds the folder entries read for all of a line's wildcards and searches.
	maxReads = 200_000
	// readsPerFolder is what opening a folder counts as.
	readsPerFolder = 8
	// bytesPerRead is how much of a command's input counts as one entry.
	bytesPerRead = 64
	// A path past maxPathBytes, which is all that Linux takes, or maxPathDepth is unknown.
	maxPathBytes = 4096
	maxPathDepth = 64
)

// Path is the absolute path that a word names, wildcards left as they are, or
// "" if the word or the folder it depends on is unknown.
func (c Command) Path(word Word) string {
	if !word.Known || word.Text == "" || isOverlong(word.Text) {
		return ""
	}
	text := c.slashed(word.Text)
	switch {
	case c.isRooted(text):
		return filepath.Clean(text)
	case c.Dir == "" || isOverlong(c.Dir):
		return ""
	}
	return filepath.Join(c.Dir, text)
}

func isOverlong(path string) bool {
	depth := strings.Count(path, "/") + strings.Count(path, `\`)
	return len(path) > maxPathBytes || depth > maxPathDepth
}

func (c Command) slashed(text string) string {
	if c.PowerShell {
		return strings.ReplaceAll(text, `\`, "/")
	}
	isDrive := len(text) >= 2 && text[0] == '/' && (len(text) == 2 || text[2] == '/')
	if isDrive && runtime.GOOS == "windows" {
		return text[1:2] + ":/" + text[2:] // Git Bash writes C:\ as /c/
	}
	return text
}

func (c Command) isRooted(text string) bool {
	hasDrive := c.PowerShell && len(text) >= 2 && text[1] == ':'
	return strings.HasPrefix(text, "/") || filepath.IsAbs(text) || hasDrive
}

// Paths lists the absolute paths that a word names now. A wildcard that matches
// nothing stands for itself, as in the shell; an unknown word names none.
func (c Command) Paths(word Word) []string {
	if word.Text == Hole && word.search != nil {
		return word.search.paths()
	}
	path := c.Path(word)
	if path == "" {
		return nil
	}
	if word.Pattern != "" && c.Where <= Container {
		if matches := c.glob(word.Pattern); len(matches) > 0 {
			for i, match := range matches {
				matches[i] = c.Path(Literal(match))
			}
			return matches
		}
	}
	return []string{path}
}

// glob lists a pattern's matches as the shell spells them.
func (c Command) glob(pattern string) []string {
	matches := []string{""}
	segments := strings.Split(pattern, "/")
	for i, segment := range segments {
		var deeper []string
		for _, match := range matches {
			if i > 0 && segments[i-1] != "**" {
				match += "/"
			}
			switch {
			case segment == "**" && i < len(segments)-1:
				deeper = append(deeper, c.foldersFrom(match)...)
			case !strings.ContainsAny(segment, wildcards):
				deeper = append(deeper, match+unescape(segment, `\`))
			default:
				deeper = append(deeper, c.matchesIn(match, segment)...)
			}
		}
		matches = deeper
	}
	existing := matches[:0]
	for _, match := range matches {
		path := c.Path(Literal(match))
		if strings.HasSuffix(match, "/") {
			path += "/."
		}
		if _, err := os.Lstat(path); err == nil {
			existing = append(existing, match)
		}
	}
	return existing
}

func (c Command) entries(folder string) []os.DirEntry {
	if *c.reads <= 0 {
		return nil
	}
	entries, _ := os.ReadDir(c.Path(Literal(folder + "."))) // an unreadable folder has no matches
	*c.reads -= len(entries) + readsPerFolder
	return entries
}

// foldersFrom reads **/ as zsh does, which covers what bash makes of it.
func (c Command) foldersFrom(top string) []string {
	folders := []string{top}
	for i := 0; i < len(folders); i++ {
		for _, entry := range c.entries(folders[i]) {
			if entry.IsDir() && entry.Name()[0] != '.' {
				folders = append(folders, folders[i]+entry.Name()+"/")
			}
		}
	}
	return folders
}

func (c Command) matchesIn(folder, pattern string) []string {
	var matches []string
	for _, entry := range c.entries(folder) {
		name := entry.Name()
		hidden := name[0] == '.' && pattern[0] != '.' && !c.PowerShell
		if !hidden && Match(pattern, name) {
			matches = append(matches, folder+name)
		}
	}
	return matches
}

// matched replaces each pattern with its matches, as a loop's items.
func (w *walker) matched(words []Word) []Word {
	var items []Word
	for _, word := range words {
		var matches []string
		isPattern := word.Known && word.Pattern != "" && !isOverlong(word.Text)
		if isPattern && w.where == Local && w.dir != "" {
			matches = Command{Dir: w.dir, reads: &w.reads}.glob(word.Pattern)
		}
		if len(matches) == 0 || len(matches) > maxFields {
			items = append(items, word)
			continue
		}
		for _, match := range matches {
			item := Literal(match)
			item.Many = true
			items = append(items, item)
		}
	}
	return items
}

func leadsToFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
