package runner

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"pawl/internal/scan"
)

// This file describes the checkers of JavaScript, Python and Go. TypeScript's is in tsc.go.

func eslintChecker() *checker {
	return &checker{
		commands: []string{"eslint"}, kind: Lint, language: javaScript,
		options: grammar{
			harmless: "--cache --cache-location= --cache-file= --cache-strategy= -f= --format= " +
				"-o= --output-file= --color",
			settings: "-c= --config= --ext= --max-warnings= --quiet --ignore-path= " +
				"--ignore-pattern= --rule= --flag= --report-unused-disable-directives " +
				"--concurrency=",
		},
		writes:  "--suppress-all --suppress-rule --prune-suppressions --inspect-config",
		narrows: narrowsESLint, strict: "--max-warnings", conceals: []string{"Parsing error"},
	}
}

// narrowsESLint allows for the older kind of settings, with which ESLint lints a file that it is
// given whatever its extension, and warns of one that is ignored.
func narrowsESLint(f folder, args arguments, files []string) bool {
	if len(f.glob("eslint.config.*")) > 0 {
		return !args.has("--ext")
	}
	listed := cmp.Or(strings.Join(args.values("--ext"), ","), "js")
	extensions := strings.NewReplacer(".", "", ",", " ").Replace(listed)
	isOther := func(file string) bool {
		return file != "." && !scan.OneOf(strings.TrimPrefix(path.Ext(file), "."), extensions)
	}
	return !args.has("--max-warnings") && !slices.ContainsFunc(files, isOther)
}

func biomeChecker() *checker {
	return &checker{
		commands: []string{"biome lint", "biome check", "biome ci"}, kind: Lint, language: javaScript,
		options: grammar{
			harmless: "--reporter= --reporter-file= --max-diagnostics= --colors= --verbose " +
				"--changed --staged --since= --no-errors-on-unmatched",
			settings: "--error-on-warnings --config-path= --diagnostic-level=",
		},
		writes:  "--suppress",
		added:   []string{"--reporter=github", "--max-diagnostics=10000", "--no-errors-on-unmatched"},
		narrows: always, strict: "--error-on-warnings", conceals: []string{"(parse)"},
	}
}

func oxlintChecker() *checker {
	return &checker{
		commands: []string{"oxlint"}, kind: Lint, language: javaScript,
		options:  grammar{harmless: "-f= --format= --silent"},
		writes:   "--fix-suggestions --fix-dangerously --lsp --suppress-all --prune-suppressions",
		added:    []string{"--format=unix"},
		strict:   "--deny-warnings --max-warnings",
		conceals: []string{"[Error]"}, // A syntax error has no rule.
	}
}

func standardChecker() *checker {
	return &checker{
		commands: []string{"standard", "semistandard", "ts-standard"}, kind: Lint, language: javaScript,
		conceals: []string{"Parsing error"},
	}
}

func prettierChecker() *checker {
	return &checker{
		commands: []string{"prettier"}, kind: Lint, language: javaScript,
		options: grammar{
			harmless: "--cache --cache-location= --cache-strategy= --log-level=",
			settings: "-c --check -w -u --ignore-unknown --config= --ignore-path=",
		},
		writes: "-w", needs: "-c --check", narrows: always, forFiles: []string{"--ignore-unknown"},
		conceals: []string{"SyntaxError"},
	}
}

// hasSection reports whether a settings file has a section, or one within it.
func hasSection(content, name string) bool {
	return scan.Contains("\n"+content, "\n["+name+"]", "\n["+name+".", "\n[["+name+".")
}

// mypyChecker leaves mypy its cache, which is much of its speed and which tells git to ignore it.
func mypyChecker() *checker {
	return &checker{
		commands: []string{"mypy"}, kind: Types, language: python,
		configured: configuredMypy,
		options: grammar{harmless: "--pretty --install-types --non-interactive " +
			"--junit-xml= --html-report= " +
			"--txt-report= --xml-report= --cobertura-xml-report= --linecount-report= " +
			"-O= --output="},
		added:    []string{"--no-pretty"},
		conceals: []string{"[syntax]", "invalid syntax"},
	}
}

func configuredMypy(f folder) (args []string, ok bool) {
	for _, place := range [][2]string{
		{"mypy.ini", "mypy"}, {".mypy.ini", "mypy"}, {"pyproject.toml", "tool.mypy"},
		{"setup.cfg", "mypy"},
	} {
		content := f.text(place[0])
		if !hasSection(content, place[1]) {
			continue
		}
		_, section, _ := strings.Cut(strings.ReplaceAll(content, " ", ""), "["+place[1]+"]")
		section, _, _ = strings.Cut(section, "\n[")
		switch {
		case scan.Contains(section, "_report=", "junit_xml=", "install_types="):
			return nil, false
		case scan.Contains(section, "\nfiles=", "\npackages=", "\nmodules="):
			return nil, true
		case f.holds("src"):
			return []string{"src"}, true
		}
		return []string{"."}, true
	}
	return nil, false
}

func pyrightChecker() *checker {
	return &checker{
		commands: []string{"pyright"}, kind: Types, language: python,
		configured: func(f folder) ([]string, bool) {
			return nil, f.has("pyrightconfig.json") || hasSection(f.text("pyproject.toml"), "tool.pyright")
		},
		options: grammar{harmless: "-w --watch --outputjson"},
		writes:  "--createstub --verifytypes", strict: "--warnings",
	}
}

func ruffChecker() *checker {
	return &checker{
		commands: []string{"ruff check"}, kind: Lint, language: python,
		configured: func(f folder) ([]string, bool) {
			return nil, f.has("ruff.toml", ".ruff.toml") || hasSection(f.text("pyproject.toml"), "tool.ruff")
		},
		options: grammar{
			harmless: "--output-format= -o= --output-file= -w --watch --statistics --diff " +
				"--show-fixes -q --quiet --no-fix --no-fix-only -n --no-cache " +
				"--force-exclude",
			settings: "--config= --select= --ignore= --extend-select= --exclude= " +
				"--extend-exclude= --preview --target-version= --line-length=",
		},
		writes: "--fix-only --add-noqa",
		// Its settings can ask for fixes too.
		added: []string{
			"--no-fix", "--no-fix-only", "--no-cache", "--force-exclude", "--output-format=concise",
		},
		narrows: always, conceals: []string{"invalid-syntax", "SyntaxError"},
	}
}

func pythonFormatChecker() *checker {
	return &checker{
		commands: []string{"ruff format", "black"}, kind: Lint, language: python,
		options: grammar{harmless: "--check --diff -q --quiet"},
		adapt: func(_ folder, args arguments) []arguments {
			return []arguments{withOption(args, "--check")}
		},
		needs: "--check --diff", conceals: []string{"invalid-syntax"},
	}
}

func flake8Checker() *checker {
	return &checker{
		commands: []string{"flake8"}, kind: Lint, language: python,
		options: grammar{harmless: "--format= --output-file= --tee --statistics " +
			"--count --show-source -q " +
			"--quiet"},
		conceals: []string{"E999"},
	}
}

const golangciFiles = ".golangci.yml .golangci.yaml .golangci.toml .golangci.json"

func golangciChecker() *checker {
	return &checker{
		commands: []string{"golangci-lint run"}, kind: Lint, language: "Go",
		configured: func(f folder) ([]string, bool) {
			return nil, f.has("go.mod") && f.has(strings.Fields(golangciFiles)...)
		},
		options: grammar{
			harmless: "--out-format= --max-issues-per-linter= --max-same-issues= " +
				"--allow-serial-runners -v --verbose",
			settings: "-c= --config=",
		},
		// By default it shows only a few errors of each kind, and fails while another copy of it runs.
		added: []string{
			"--max-issues-per-linter=0", "--max-same-issues=0", "--allow-parallel-runners",
		},
		adapt:    adaptGolangci,
		conceals: []string{"(typecheck)"},
	}
}

// adaptGolangci overrules settings that ask for fixes, and refuses those that ask for a report
// file.
func adaptGolangci(f folder, args arguments) []arguments {
	settings := spell(args.words())
	for _, file := range args.values("-c", "--config") {
		settings += "\n" + f.read(file)
	}
	for at := range f.upward() {
		settings += "\n" + at.text(strings.Fields(golangciFiles)...)
	}
	for line := range strings.Lines(settings) {
		namesFile := scan.Contains(line, ".xml", ".json", ".html", ".sarif", ".txt", ".out")
		if namesFile && scan.Contains(line, "path", "format") {
			return nil
		}
	}
	if strings.Contains(settings, "fix") {
		args = withOption(args, "--fix=false")
	}
	return []arguments{args}
}

func goVetChecker() *checker {
	return &checker{
		commands: []string{"go vet", "staticcheck"}, kind: Lint, language: "Go",
		options:  grammar{harmless: "-json -f=", singleDash: true},
		writes:   "-fix -diff",
		conceals: []string{""}, // A package that does not compile is reported like any other error.
	}
}
