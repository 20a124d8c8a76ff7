package runner

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"pawl/internal/fspath"
	"pawl/internal/proc"
	"pawl/internal/scan"
	"pawl/internal/testreport"
)

// A cargo test's suite is its target, spelled as the options that select it: "cargo --lib", or
// "cargo -p shop --test refunds" where the command tests several packages. Its unit is its package.
func cargoTool() *tool {
	return &tool{
		name: "cargo", kind: Test, languages: []string{"Rust"},
		syntax: &language{
			name: "Rust", extensions: ".rs", manifests: "Cargo.toml Cargo.lock", programs: "cargo",
			native:  true,
			comment: "//", quotes: `"`,
			skips:      []string{"#[ignore", ", ignore)]", ", ignore = "},
			attributes: []string{"#[test]", "::test]", "::test(", "#[rstest"},
			isTestFile: func(string) bool { return true }, // tests lie beside the code
		},
		detect: detectCargo,
		definition: func(name string) definitionReader {
			return definitionIf(name == "Cargo.toml",
				linesWith("test=false", "tests=false", "harness=false", "default-members"))
		},
		commands: []string{"cargo test", "cargo t"},
		options:  cargoOptions(),
		newFormat: func(out *testreport.Collector, c call) testreport.Format {
			return &cargoText{out: out, crates: sync.OnceValue(func() []crate {
				return cratesTestedBy(c)
			})}
		},
		narrow:    narrowCargo,
		keepGoing: []string{"--no-fail-fast"},
	}
}

const (
	cargoPackageOptions = "-p --package --workspace --all --exclude"
	cargoTargetOptions  = "--lib --bins --tests --doc --examples --benches --all-targets " +
		"--bin --test --example --bench"
)

func cargoOptions() grammar {
	return grammar{
		harmless: "--no-fail-fast -q --quiet -v --verbose --color= -j= --jobs= --offline --locked " +
			"--frozen --nocapture --no-capture --show-output --",
		filters: "-p= --package= --workspace --all --exclude= --lib --bins --tests --doc --examples " +
			"--benches --all-targets --bin= --test= --example= --bench= --exact --skip=",
		settings: "-F= --features= --all-features --no-default-features -r --release --profile= " +
			"--target= --target-dir= --manifest-path= --no-run --test-threads=",
	}
}

// cargoManifest is a Cargo.toml. A dependency is a version, or a table that may have a path.
type cargoManifest struct {
	Package, Lib *struct{ Name string }
	Workspace    *struct {
		Members, Exclude []string
		DefaultMembers   []string `toml:"default-members"`
		Dependencies     map[string]any
	}
	Dependencies      map[string]any
	DevDependencies   map[string]any `toml:"dev-dependencies"`
	BuildDependencies map[string]any `toml:"build-dependencies"`
	Features          map[string][]string
	Target            map[string]cargoManifest
}

func readCargoManifest(f folder) cargoManifest {
	var m cargoManifest
	_ = toml.Unmarshal([]byte(f.read("Cargo.toml")), &m) // cargo will say what is wrong with it
	return m
}

// members returns the patterns of a workspace's members. Path dependencies need not be listed.
func (m cargoManifest) members() []string {
	members := slices.Clone(m.Workspace.Members)
	for _, table := range []map[string]any{m.Dependencies, m.DevDependencies,
		m.Workspace.Dependencies} {
		for _, dependency := range table {
			details, _ := dependency.(map[string]any)
			if dir, ok := details["path"].(string); ok {
				members = append(members, dir)
			}
		}
	}
	for _, excluded := range m.Workspace.Exclude {
		members = append(members, "!"+excluded)
	}
	return members
}

func detectCargo(f folder) []project {
	if !f.has("Cargo.toml") {
		return nil
	}
	// Left to itself cargo stops at the first failing target, so an old failure would hide new ones.
	argv := []string{"cargo", "test", "--no-fail-fast"}
	m := readCargoManifest(f)
	if m.Workspace == nil {
		return detected(argv...)
	}
	// A member that the workspace leaves out of its default run gets a suite of its own.
	members := m.Workspace.DefaultMembers
	if members == nil {
		members = m.members()
		if m.Package != nil {
			argv = slices.Insert(argv, 2, "--workspace") // or only the root package is tested
		}
	}
	return []project{{command: proc.QuoteAll(argv), member: func(rel string) bool {
		return listed(members, rel)
	}}}
}

// crate is a package with its absolute folder, and the name of its library.
type crate struct{ name, library, dir string }

// cratesTestedBy returns the packages that a call tests, in cargo's order.
func cratesTestedBy(c call) []crate {
	args := c.arguments()
	named := args.values("-p", "--package")
	var dirs []string
	for at := range openFolder(c.dir).upward() {
		m := readCargoManifest(at)
		if m.Package != nil && dirs == nil {
			dirs = []string{at.dir}
		}
		if m.Workspace == nil {
			continue
		}
		members := append(m.members(), ".")
		if !args.has("--workspace", "--all") && len(named) == 0 {
			if m.Workspace.DefaultMembers != nil && at.dir == c.dir {
				members = m.Workspace.DefaultMembers
			} else if dirs != nil {
				break
			}
		}
		dirs = at.memberFolders(members, "Cargo.toml")
		break
	}
	var crates []crate
	for _, dir := range dirs {
		m := readCargoManifest(folder{dir: dir})
		if m.Package == nil || len(named) > 0 && !slices.Contains(named, m.Package.Name) ||
			slices.Contains(args.values("--exclude"), m.Package.Name) {
			continue
		}
		library := strings.ReplaceAll(m.Package.Name, "-", "_")
		if m.Lib != nil {
			library = cmp.Or(m.Lib.Name, library)
		}
		crates = append(crates, crate{m.Package.Name, library, dir})
	}
	slices.SortFunc(crates, func(a, b crate) int { return strings.Compare(a.name, b.name) })
	return crates
}

// narrowCargo names packages, and for tests their target too.
func narrowCargo(j *job) bool {
	if j.args.has("--manifest-path") || j.args.hasRole(roleUnclear) || !j.allHaveUnits() ||
		!j.selectCrates() {
		return false
	}
	harness := slices.IndexFunc(j.args, func(arg argument) bool { return arg.name == "--" })
	if len(j.tests) == 0 || harness >= 0 {
		// What is added must come before the arguments for the test binaries.
		j.args = slices.Insert(j.args, max(harness, 0), argument{role: roleSetting, words: j.added})
		j.added = nil
		return len(j.tests) == 0
	}
	var targets, names []string
	for _, test := range j.tests {
		_, target, found := strings.Cut(test.ID.Suite, " --")
		name := test.ID.Title()
		if !found || (target == "doc") != strings.HasSuffix(j.tests[0].ID.Suite, "--doc") {
			return false // cargo runs doctests only by themselves
		}
		if target == "doc" { // rustdoc splits its filters at blanks, and they end in a line number
			_, name, _ = strings.Cut(name, " - ")
			name, _, _ = strings.Cut(name, " ")
		}
		targets, names = append(targets, "--"+target), append(names, name)
	}
	j.dropOptions(strings.Fields(cargoTargetOptions)...)
	j.drop(roleOperand)
	for _, target := range slices.Compact(slices.Sorted(slices.Values(targets))) {
		j.add(strings.Fields(target)...)
	}
	j.last = literals([]string{"--"})
	if targets[0] != "--doc" {
		j.last = append(j.last, literal("--exact"))
	}
	j.last = append(j.last, literals(names)...)
	return true
}

// selectCrates replaces the call's choice of packages by the job's units.
func (j *job) selectCrates() bool {
	crates := cratesTestedBy(j.call)
	var chosen []crate
	for _, unit := range j.units {
		at := slices.IndexFunc(crates, func(c crate) bool { return c.dir == j.path(unit) })
		if at < 0 {
			return false
		}
		chosen = append(chosen, crates[at])
	}
	if len(crates) < 2 || len(chosen) == 0 {
		return true
	}
	j.dropOptions(strings.Fields(cargoPackageOptions)...)
	for _, c := range withFeatureGivers(chosen, crates) {
		j.add("-p", c.name)
	}
	// These options apply to the chosen packages, and so mean something else for a few.
	return !j.args.has("-F", "--features", "--all-features", "--no-default-features")
}

// rustTests reads what Rust's test harness prints about its failures.
type rustTests struct {
	current *testreport.Entry
	inTrace bool
}

func (r *rustTests) readDetail(line string) {
	_, where, panicked := strings.Cut(line, " panicked at ")
	switch {
	case r.current == nil || r.inTrace || strings.HasPrefix(line, "note: run with `RUST_BACKTRACE"):
	case line == "stack backtrace:":
		r.inTrace = true
	case panicked && strings.HasPrefix(line, "thread '"):
		// What the test printed matters less than why it failed.
		r.current.Message = testreport.Excerpt{}
		if at := strings.LastIndex(where, "', "); at >= 0 { // before Rust 1.73 the message came first
			r.current.Message.Add(strings.TrimPrefix(where[:at], "'"))
			where = where[at+len("', "):]
		}
		file, at, _ := scan.Place(where)
		r.current.Locate(file, at)
	default:
		if rest, where, ok := strings.Cut(line, "', "); ok && strings.Contains(where, ".rs:") {
			file, at, _ := scan.Place(where)
			r.current.Locate(file, at)
			line = rest
		}
		r.current.Message.Add(line)
	}
}

// cargoText reads Rust's test harness, and what cargo says before and after each target.
type cargoText struct {
	rustTests
	out    *testreport.Collector
	crates func() []crate
	// crate is the package being tested, and sources the files that its targets so far began at.
	crate   int
	sources []string

	target    cargoTarget
	inDetails bool
	// broken says that a target failed in a way that no test explains, and unfinished that cargo has
	// not shown that it went on after one that failed.
	broken, unfinished bool
	// ended says that some target has, and quit that one did without its counts or cargo's complaint.
	ended, quit bool
}

// cargoTarget is what one test binary has printed.
type cargoTarget struct {
	options string // that select it, as in "--test refunds", or "" while that is not known
	tests   []*testreport.Entry
	running []string
	counts  string
	// begun says that it is Rust's own harness, and failed that cargo said that it failed.
	begun, failed bool
}

func (c *cargoText) Read(line string) bool {
	_, body := scan.Unindent(line)
	name, verdict, isResult := strings.Cut(strings.TrimPrefix(line, "test "), " ...")
	switch {
	case strings.HasPrefix(line, "test result: "):
		c.target.counts, c.inDetails = line, false
		c.out.Explained()
	case strings.HasPrefix(line, "error: ") && strings.Contains(line, "test failed, to rerun pass "):
		_, options, _ := strings.Cut(line, " pass ")
		return c.endFailedTarget(strings.Trim(options, "`'"))
	case strings.HasPrefix(line, "error: ") &&
		scan.Contains(line, " target failed:", " targets failed:"):
		c.unfinished = false
	case strings.HasPrefix(line, "---- ") && strings.HasSuffix(line, " stdout ----"):
		c.rustTests = rustTests{current: c.test(line[len("----") : len(line)-len("stdout ----")])}
		c.inDetails = true
	case line == "failures:" && len(c.target.tests) > 0:
		c.inDetails, c.current = true, nil
	case c.inDetails:
		c.readDetail(line)
	case line != body && (strings.HasPrefix(body, "Running ") && strings.Contains(body, "deps") ||
		strings.HasPrefix(body, "Doc-tests ")):
		c.endTarget()
		c.beginTarget(body)
	case strings.HasPrefix(line, "running ") && scan.HasSuffix(line, " test", " tests"):
		if c.target.counts != "" { // with -q, nothing else parts the targets
			c.endTarget()
		}
		c.target.begun = true
	case strings.HasPrefix(line, "test ") && strings.Contains(line, " has been running for over "):
		c.target.running = append(c.target.running, strings.Fields(line)[1])
	case strings.HasPrefix(line, "test ") && isResult && !strings.HasPrefix(name, "("): // Not unittest's.
		c.result(strings.TrimSuffix(name, " - should panic"), strings.TrimSpace(verdict))
	default:
		return strings.HasPrefix(line, "    `-")
	}
	return true
}

func (c *cargoText) result(name, verdict string) {
	c.target.running = slices.DeleteFunc(c.target.running, func(other string) bool {
		return other == name
	})
	status := testreport.Failed
	switch {
	case verdict == "ok":
		status = testreport.Passed
	case strings.HasPrefix(verdict, "ignored"):
		status = testreport.Skipped
	case verdict != "FAILED": // on one thread, the name is printed as the test begins
		c.target.running = []string{name}
		return
	}
	if len(c.target.tests) <= testreport.MaxCases {
		c.target.tests = append(c.target.tests, &testreport.Entry{Name: name, Status: status})
	}
}

// test returns the failed test of that name.
func (c *cargoText) test(name string) *testreport.Entry {
	name = strings.TrimSpace(name)
	for _, test := range c.target.tests {
		if test.Status == testreport.Failed && test.Name == name {
			return test
		}
	}
	c.result(name, "FAILED")
	return c.target.tests[len(c.target.tests)-1]
}

// beginTarget reads "Running tests/a.rs (target/debug/deps/a-1f)" or "Doc-tests shop". Neither
// names the package, so that is the first from the current one on that has such a target.
func (c *cargoText) beginTarget(heading string) {
	library, isDoc := strings.CutPrefix(heading, "Doc-tests ")
	source, binary, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(heading, "Running "),
		"unittests "), " (")
	source, binary = cleanPath(source), path.Base(cleanPath(binary))
	binary = binary[:max(0, strings.LastIndexByte(binary, '-'))]
	name := strings.TrimSuffix(path.Base(strings.TrimSuffix(source, "/main.rs")), ".rs")
	kind, _, _ := strings.Cut(source, "/")
	crates := c.crates()
	for i := range crates {
		at := (c.crate + i) % len(crates)
		seen := i == 0 && slices.Contains(c.sources, source)
		isLibrary := isDoc || path.Base(source) == "lib.rs"
		if isDoc && crates[at].library == library ||
			!isDoc && !seen && fspath.Exists(filepath.Join(crates[at].dir, source)) &&
				(!isLibrary || crates[at].library == binary) {
			if i > 0 {
				c.crate, c.sources = at, nil
			}
			break
		}
	}
	c.sources = append(c.sources, source)
	if strings.ReplaceAll(name, "-", "_") != binary {
		name = binary
	}
	if len(crates) > 0 && source == "src/main.rs" &&
		strings.ReplaceAll(crates[c.crate].name, "-", "_") == binary {
		name = crates[c.crate].name
	}
	switch {
	case isDoc:
		c.target.options = "--doc"
	case path.Base(source) == "lib.rs":
		c.target.options = "--lib"
	case kind == "examples":
		c.target.options = "--example " + name
	case kind == "benches":
		c.target.options = "--bench " + name
	case strings.Contains(heading, " unittests "):
		c.target.options = "--bin " + name
	default:
		c.target.options = "--test " + name
	}
}

// endFailedTarget reads the options that cargo gives for running a failed target again.
func (c *cargoText) endFailedTarget(options string) (explained bool) {
	if rest, ok := strings.CutPrefix(options, "-p "); ok {
		var name string
		name, options, _ = strings.Cut(rest, " ")
		c.crate = max(0, slices.IndexFunc(c.crates(), func(c crate) bool { return c.name == name }))
	}
	c.target.options, c.target.failed = options, true
	explained = scan.Tally(c.target.counts, "failed") > 0
	if !explained {
		c.broken = true
		c.out.Doubt("a test binary crashed")
	}
	c.endTarget()
	c.unfinished = options != "--doc" || len(c.crates()) > 1 // doctests come last
	return explained
}

func (c *cargoText) endTarget() {
	t := c.target
	c.target, c.current, c.inDetails = cargoTarget{}, nil, false
	if t.counts == "" && !t.begun && !t.failed {
		return
	}
	c.unfinished = false
	suite, unit := "cargo", ""
	if crates := c.crates(); len(crates) > 0 && t.options != "" {
		if unit = crates[c.crate].dir; len(crates) > 1 {
			suite += " -p " + crates[c.crate].name
		}
	}
	suite = strings.TrimSpace(suite + " " + t.options)
	failures := 0
	for _, test := range t.tests {
		// A doctest's name holds its line, which edits above it would change.
		if name, at, isDoctest := strings.Cut(test.Name, " (line "); isDoctest {
			test.Name = name
			test.File, _, _ = strings.Cut(name, " - ")
			test.Line, _ = scan.Number(at)
		}
		if test.Unit = unit; test.Status == testreport.Failed {
			failures++
		}
		c.out.Add(suite, test)
	}
	for _, name := range t.running {
		c.out.Running(suite, name)
	}
	summary := testreport.Summary{Total: scan.Tally(t.counts, "passed", "failed", "ignored")}
	if t.options != "" {
		summary.Suite = suite
	}
	switch {
	case t.counts == "" && (t.begun || t.failed):
		summary.Stopped = "a test binary stopped early"
		c.quit = c.quit || !t.failed
	case failures < scan.Tally(t.counts, "failed"):
		summary.Incomplete = "cargo's output does not name every failure"
	}
	c.broken = c.broken || summary.Stopped+summary.Incomplete != ""
	c.out.Count(summary)
	c.ended = true
}

func (c *cargoText) End() {
	c.endTarget()
	switch {
	case c.quit:
		c.out.Begin()
	case c.unfinished:
		c.out.Doubt("cargo stopped at the first failing target; add --no-fail-fast to the command")
	case c.ended && !c.broken:
		c.out.Complete("cargo")
	}
}
