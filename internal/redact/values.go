package redact

import (
	"cmp"
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// maxDotenv is the size of the largest .env file that is read.
const maxDotenv = 256 << 10

// added is what this process has learnt of variables that are not in its own environment.
var added struct {
	sync.Mutex
	values []string
	// folders holds the folders whose .env files count. Those before the index read have
	// been taken into values.
	folders []string
	read    int
}

// AddVariable makes [String] treat a variable as it does those of pawl's own environment.
// Call it for each variable that a command is given besides those.
func AddVariable(name, value string) {
	added.Lock()
	defer added.Unlock()
	added.values = append(added.values, secretsOf(name, value)...)
}

// AddDotenvFolder is [AddVariable] for the variables in a folder's .env files, which tests
// load by themselves. The files are read only once there is something to redact.
func AddDotenvFolder(dir string) {
	added.Lock()
	defer added.Unlock()
	if !slices.Contains(added.folders, dir) {
		added.folders = append(added.folders, dir)
	}
}

// knownValues returns the secrets that variables hold, longest first, since one may be
// a part of another.
func knownValues() []string {
	added.Lock()
	defer added.Unlock()
	for _, dir := range added.folders[added.read:] {
		for _, name := range []string{
			".env", ".env.local", ".env.test", ".env.test.local", ".env.development",
			".env.development.local", ".env.production", ".envrc",
		} {
			added.values = append(added.values, dotenvSecrets(filepath.Join(dir, name))...)
		}
	}
	added.read = len(added.folders)

	values := slices.Clone(added.values)
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		values = append(values, secretsOf(name, value)...)
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return values
}

func dotenvSecrets(path string) (secrets []string) {
	// A password manager may serve the file as a named pipe, and reading that would wait.
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxDotenv {
		return nil
	}
	content, _ := os.ReadFile(path)
	for line := range strings.Lines(string(content)) {
		name, value, _ := strings.Cut(line, "=")
		name = strings.TrimPrefix(strings.TrimSpace(name), "export ")
		value = strings.TrimSpace(value)
		if quoted := readValue(value); quoted.quoted {
			value = quoted.text
		} else {
			value, _, _ = strings.Cut(value, " #")
		}
		secrets = append(secrets, secretsOf(name, value)...)
	}
	return secrets
}

// secretsOf returns the secret that a variable holds, in each form that programs print.
func secretsOf(name, value string) []string {
	value = strings.TrimSpace(value)
	if _, address, isURL := strings.Cut(value, "://"); isURL && strings.Contains(address, "@") {
		_, value, _ = strings.Cut(address[:strings.LastIndexByte(address, '@')], ":")
	} else if !isSecretVariable(name) || isURL && !strings.Contains(name, "WEBHOOK") {
		return nil
	}
	if !isDistinctive(value) {
		return nil
	}
	escaped := strconv.Quote(value)
	return slices.Compact([]string{
		value, escaped[1 : len(escaped)-1], base64.RawStdEncoding.EncodeToString([]byte(value)),
	})
}

// isSecretVariable accepts more names than [suspicionOf], such as GITHUB_TOKEN_CI, because
// a wrong guess costs only the one value.
func isSecretVariable(name string) bool {
	words := wordsOf(name)
	const describing = "file path dir folder url uri host name id user type header sock method mode"
	if strings.Contains(name, "WEBHOOK") {
		return true
	}
	if len(words) == 0 || isAmong(words[len(words)-1], describing) {
		return false
	}
	return suspicionOf(strings.ToUpper(strings.Join(words, "_"))) != none ||
		slices.ContainsFunc(words, func(word string) bool {
			return isAmong(word, "password passwd secret secrets token pat")
		})
}

// isDistinctive reports whether masking a value wherever it stands would spare other text.
// A development database's password is often "postgres", which test output is full of.
func isDistinctive(value string) bool {
	if len(value) < 8 || isPlaceholder(value) {
		return false
	}
	if filepath.IsAbs(value) || strings.HasPrefix(value, "./") {
		_, err := os.Stat(value)
		return err != nil && looksRandom(value[1:]) // a key in base64 can start with a slash
	}
	isWords := strings.Trim(value, "abcdefghijklmnopqrstuvwxyz_-.") == ""
	isNumber := strings.Trim(value, "0123456789") == ""
	return len(value) >= 12 || !isWords && !isNumber
}
