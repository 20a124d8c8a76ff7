package runner

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"pawl/internal/proc"
	"pawl/internal/testreport"
	"pawl/internal/text"
)

// goTool is go test. What it prints is read in gotest.go.
func goTool() *tool {
	return &tool{
		name: "go", kind: Test, languages: []string{"Go"},
		syntax: &language{
			name: "Go", extensions: ".go", manifests: "go.mod go.sum go.work go.work.sum",
			programs: "go gotestsum ginkgo", comment: "//", quotes: "\"`",
			skips: []string{
				"t.Skip(", "t.Skipf(", ".SkipNow(", "tb.Skip(", "tb.Skipf(", ".T().Skip(", "^Skip(",
				"XIt(", "PIt(", "FIt(", "XDescribe(", "FDescribe(", "^//go:build ignore",
			},
			tests:      []string{"^func Test", "^func Fuzz", "^func Example"},
			isTestFile: func(file string) bool { return strings.HasSuffix(file, "_test.go") },
		},
		detect:   detectGo,
		commands: []string{"go test"},
		options: grammar{
			harmless: "-v -count=1 -timeout= -cover -coverprofile= -covermode= " +
				"-coverpkg= -fullpath",
			bails:   "-failfast",
			filters: "-run= -skip=",
			settings: "-p= -parallel= -count= -race -short -json -trimpath -benchmem -tags= -shuffle= -vet= -ldflags= " +
				"-gcflags= -mod= -cpu= -bench= -benchtime= -exec= -C= -o= -list= -fuzz= -c -n -args",
			singleDash: true,
		},
		newFormat: func(out *testreport.Collector, c call) testreport.Format {
			return newGoText(out, c.dir)
		},
		report: reportGo, narrow: narrowGo,
		failFast: []string{"-failfast"},
		foundNoTests: func(code int, r testreport.Report) bool {
			return code == 1 && r.Output.Last("no packages to test") != ""
		},
	}
}

func detectGo(f folder) []project {
	modules := workspaceModules(f.text("go.work"))
	var found []project
	if f.has("go.mod") && !slices.Contains(modules, ".") {
		found = detected("go", "test", "./...")
		if leftOutOfWorkspace(f) { // go refuses to work in such a module
			found[0].command = withVariable("GOWORK", "off", found[0].command)
		}
	}
	if len(modules) == 0 {
		return found
	}
	// "./..." stops at the edge of a module, so each is named.
	argv := []string{"go", "test"}
	for _, module := range modules {
		argv = append(argv, "./"+strings.TrimPrefix(module+"/...", "./"))
	}
	isUsed := func(rel string) bool { return slices.Contains(modules, rel) }
	return append(found, project{
		command: proc.QuoteAll(argv), member: isUsed, beside: len(found) > 0,
	})
}

func leftOutOfWorkspace(f folder) bool {
	for at, rel := range f.upward() {
		if at.has("go.work") {
			return os.Getenv("GOWORK") == "" &&
				!slices.Contains(workspaceModules(at.read("go.work")), rel)
		}
	}
	return false
}

// workspaceModules returns the folders inside the workspace that a go.work file uses.
func workspaceModules(text string) []string {
	work, err := modfile.ParseWork("go.work", []byte(text), nil)
	if err != nil {
		return []string{"."} // so that go itself says what is wrong
	}
	var modules []string
	for _, use := range work.Use {
		if filepath.IsLocal(use.Path) {
			modules = append(modules, cleanPath(use.Path))
		}
	}
	slices.Sort(modules)
	return slices.Compact(modules)
}

// goModule is a module's path and its absolute folder.
type goModule struct{ path, dir string }

// goModules returns the modules whose packages go can test from dir, longest path first.
func goModules(dir string) []goModule {
	var modules []goModule
	for at := range openFolder(dir).upward() {
		for _, rel := range append(workspaceModules(at.text("go.work")), ".") {
			if name := modfile.ModulePath([]byte(at.read(path.Join(rel, "go.mod")))); name != "" {
				modules = append(modules, goModule{name, filepath.Join(at.dir, rel)})
			}
		}
	}
	slices.SortStableFunc(modules, func(a, b goModule) int { return len(b.path) - len(a.path) })
	return modules
}

// goFolder returns the absolute folder of a package, or "".
func goFolder(modules []goModule, pkg string) string {
	for _, module := range modules {
		if rest, ok := strings.CutPrefix(pkg+"/", module.path+"/"); ok {
			return filepath.Join(module.dir, rest)
		}
	}
	return ""
}

// reportGo asks for events, which list every test and come as they happen. Text is held back until
// a package ends, so it shows nothing of one that hangs.
func reportGo(j *job) {
	if j.args.has("-c", "-n", "-list") {
		return
	}
	if (!j.canAdd() || j.args.has("-args")) && !j.args.has("-json") {
		// Under this name only go test takes the flag. GOFLAGS=-json would also change go vet's
		// verdict.
		if given := j.variable("GOFLAGS"); given != "" || !setsGoFlags() {
			j.appendVariable("GOFLAGS", "-test.v")
		}
		return
	}
	if !j.args.has("-json") {
		j.add("-json")
	}
	j.events = func(r *testreport.Reader) testreport.Format { return newGoEvents(r, j.dir) }
}

// setsGoFlags reports whether "go env -w" has stored flags, which the variable would hide.
func setsGoFlags() bool {
	settings, _ := os.UserConfigDir()
	return strings.Contains(folder{}.read(cmp.Or(os.Getenv("GOENV"),
		filepath.Join(settings, "go", "env"))), "GOFLAGS=")
}

// namesGoPackage reports whether go's operands, which are folders or import paths, take in the
// package in a folder. Only one that ends in "..." takes in those below it.
func (j *job) namesGoPackage(operands []string, unit string) bool {
	if len(operands) == 0 {
		return unit == "."
	}
	return slices.ContainsFunc(operands, func(operand string) bool {
		name := unit
		if !strings.HasPrefix(operand, ".") {
			name = goImportPath(j.path(unit))
		}
		return cleanPath(operand) == name || strings.HasSuffix(operand, "...") && namesUnit(operand, name)
	})
}

// goImportPath returns the import path of the package in an absolute folder, or "".
func goImportPath(dir string) string {
	for at, rel := range openFolder(dir).upward() {
		if module := modfile.ModulePath([]byte(at.read("go.mod"))); module != "" {
			return path.Join(module, rel)
		}
	}
	return ""
}

// listedGoPackages returns the patterns of a "go list" command whose output means the same to go
// test as they do, as is usual in a makefile. Patterns never match what is vendored.
func listedGoPackages(command string) (patterns string, ok bool) {
	command = strings.TrimSuffix(text.Squeeze(command), " | grep -v /vendor/")
	patterns, ok = strings.CutPrefix(command, "go list ")
	return patterns, ok && !strings.ContainsAny(patterns, "|;&<>`$") && !strings.Contains(" "+patterns, " -")
}

// isInOtherGoModule reports whether a package lies in a nested module that the command does not
// name. "./..." stops at the edge of a module, and naming such a package would be an error.
func (j *job) isInOtherGoModule(unit string) bool {
	for ; unit != "." && unit != "/" && unit != ".."; unit = path.Dir(unit) {
		if openFolder(j.path(unit)).has("go.mod") {
			return !slices.ContainsFunc(j.args.operands(), func(operand string) bool {
				return strings.HasPrefix(cleanPath(operand)+"/", unit+"/")
			})
		}
	}
	return false
}

func narrowGo(j *job) bool {
	if j.args.has("-args", "-C") || !j.allHaveUnits() {
		return false
	}
	// A package whose files are all deleted is gone, though its folder may still be there.
	j.units = slices.DeleteFunc(j.units, func(unit string) bool {
		return len(openFolder(j.path(unit)).withExtension(".go")) == 0
	})
	if len(j.units) == 0 || slices.ContainsFunc(j.units, j.isInOtherGoModule) || !j.dropOperands() {
		return false
	}
	if len(j.tests) > 0 {
		j.dropOptions("-run")
		j.add("-run", goRunPattern(j.tests))
	}
	// A second -skip would replace the project's own.
	settings := j.variable("GOFLAGS") + spell(j.launch, j.context)
	if len(j.skip) > 0 && !j.args.has("-skip") && !strings.Contains(settings, "skip") && !setsGoFlags() {
		j.add("-skip", anyOf(j.skip))
	}
	for _, unit := range j.units {
		j.add(strings.TrimSuffix("./"+unit, "/."))
	}
	return true
}

// goRunPattern names one test exactly, and several by their top-level functions.
func goRunPattern(tests []testreport.Case) string {
	var patterns []string
	for _, test := range tests {
		function, _, _ := strings.Cut(test.ID.Title(), "/")
		patterns = append(patterns, regexp.QuoteMeta(function))
	}
	// Go numbers the subtests that share a name in the order that they run.
	if len(tests) > 1 || strings.Contains(tests[0].ID.Name, "#") {
		return anyOf(patterns)
	}
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(tests[0].ID.Title()), "/", "$/^") + "$"
}
