package workflow

// Result is what a record of evidence says of its subject.
type Result string

// The results of a record.
const (
	ResultPass Result = "pass"
	ResultFail Result = "fail"
	ResultInfo Result = "info"
)

// Results lists every result.
func Results() []Result { return []Result{ResultPass, ResultFail, ResultInfo} }

// Evidence is one record on a node. Records are never changed or removed.
type Evidence struct {
	Kind       string  `json:"kind"`
	Summary    string  `json:"summary"`
	Path       *string `json:"path"`
	Command    *string `json:"command"`
	Result     Result  `json:"result"`
	RecordedAt Stamp   `json:"recordedAt"`
	// Pawl is nil in a record that Asterweave wrote.
	Pawl *evidenceExtra `json:"pawl,omitzero"`
	foreign
}

type evidenceExtra struct {
	Attempt int    `json:"attempt"`
	Run     *Run   `json:"run,omitzero"`
	Waiver  string `json:"waiver,omitempty"`
	foreign
}

// Run is what pawl saw of a command that it ran.
type Run struct {
	ExitCode   int   `json:"exitCode"`
	DurationMs int64 `json:"durationMs"`
	// Fingerprint is of the content it ran on, and empty if that changed meanwhile.
	Fingerprint string `json:"fingerprint"`
	// Dir is its folder, relative to the project's; empty for the project's own.
	Dir string `json:"dir,omitempty"`
	foreign
}
