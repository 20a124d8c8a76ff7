package runner

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"pawl/internal/jsonfile"
)

// tscChecker is TypeScript's compiler, and those that take its options.
func tscChecker() *checker {
	return &checker{
		commands: []string{"tsc", "vue-tsc", "tsgo"}, kind: Types, language: javaScript,
		options: grammar{
			harmless: "-w --watch --preserveWatchOutput --verbose --force -f --generateTrace= " +
				"--tsBuildInfoFile=",
			settings: "-b --build -p= --project=",
		},
		writes: "--clean --dry",
		adapt:  adaptTsc,
		// Even with --noEmit, a project that is incremental or composite leaves this file.
		leaveIn: func(scratch string) []string {
			file := filepath.Join(scratch, "tsbuildinfo")
			return []string{"--incremental", "--tsBuildInfoFile", file, "--pretty", "false"}
		},
		conceals: []string{"error TS1", "error TS5", "error TS6053", "error TS2688"},
	}
}

// adaptTsc keeps tsc from writing its output. --build cannot be kept from that, so each of its
// projects is checked by itself, but for those that need another's output.
func adaptTsc(f folder, args arguments) (calls []arguments) {
	if !args.has("-b", "--build") {
		if !args.has("--noEmit") {
			args = withOption(args, "--noEmit")
		}
		return []arguments{args}
	}
	var projects []string
	for _, arg := range args {
		if arg.name == "" {
			projects = append(projects, tsconfigAt(f, arg.value))
		}
	}
	if len(projects) == 0 {
		projects = []string{"tsconfig.json"}
	}
	for i := 0; i < min(len(projects), maxIncludes); i++ {
		references := tsconfigReferences(f, projects[i])
		if len(references) == 0 && f.holds(projects[i]) {
			calls = append(calls, grammar{}.read(literals([]string{"-p", projects[i], "--noEmit"})))
		}
		for _, reference := range references {
			if !slices.Contains(projects, reference) {
				projects = append(projects, reference)
			}
		}
	}
	return calls[:min(len(calls), maxTypeSuites)]
}

// tsconfigAt returns the settings file that a project's path stands for.
func tsconfigAt(f folder, project string) string {
	if inside := path.Join(project, "tsconfig.json"); f.holds(inside) {
		return inside
	}
	return path.Clean(project)
}

func tsconfigReferences(f folder, file string) (projects []string) {
	var settings struct {
		References []struct {
			Path string `json:"path"`
		} `json:"references"`
	}
	if root, err := jsonfile.Parse([]byte(f.read(file))); err == nil {
		root.Standardize()
		_ = json.Unmarshal(root.Pack(), &settings) // tsc will say what is wrong with it
	}
	for _, reference := range settings.References {
		projects = append(projects, tsconfigAt(f, path.Join(path.Dir(file), reference.Path)))
	}
	return projects
}
