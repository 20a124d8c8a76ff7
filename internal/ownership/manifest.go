package ownership

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"pawl/internal/fspath"
	"pawl/internal/git"
	"pawl/internal/glob"
	"pawl/internal/jsonfile"
	"pawl/internal/project"
	"pawl/internal/store"
	"pawl/internal/text"
)

// ManifestPath is where a manifest lies, relative to the folder that it rules.
const ManifestPath = project.StateFolder + "/completion-worker.json"

// Manifest is a boundary in the form that people and Asterweave write.
type Manifest struct {
	WorkstreamID   string   `json:"workstreamId"`
	Module         string   `json:"module,omitzero"`
	Write          glob.Set `json:"write"`
	Read           glob.Set `json:"read,omitempty"`
	Deny           glob.Set `json:"deny"`
	Shared         glob.Set `json:"shared"`
	ApprovedShared glob.Set `json:"approvedShared"`
}

// FindManifest looks for a manifest in dir and each folder above it, up to
// top, a real path. It returns the folder that the manifest rules, or "".
func FindManifest(dir, top string) string {
	if dir != top {
		dir = fspath.Resolve(dir)
	}
	if !fspath.Holds(top, dir) {
		dir = top
	}
	for ; ; dir = filepath.Dir(dir) {
		if fspath.Exists(filepath.Join(dir, ManifestPath)) {
			return dir
		}
		if len(dir) <= len(top) {
			return ""
		}
	}
}

// ReadManifest gives the boundary that a manifest file sets on root. The
// warnings name the parts of it that have no effect.
func ReadManifest(file, root string, tree *git.Tree) (b *Boundary, warnings []string, err error) {
	data, err := os.ReadFile(file)
	if store.Missing(err) {
		return nil, nil, errors.New("there is no such file")
	} else if err != nil {
		return nil, nil, err
	}
	m, warnings, err := parseManifest(data)
	if err != nil {
		return nil, nil, err
	}
	return &Boundary{
		Worker: cmp.Or(m.WorkstreamID, m.Module, "(unnamed)"), Root: root, Tree: tree,
		Write: m.Write, Deny: m.Deny, Shared: m.Shared, Granted: m.ApprovedShared,
	}, warnings, nil
}

func parseManifest(data []byte) (m Manifest, warnings []string, err error) {
	problems, err := jsonfile.Decode(data, &m)
	if err != nil {
		return m, nil, err
	}
	for _, problem := range problems {
		warnings = append(warnings, problem.String())
	}
	// Without its write list a manifest would deny everything, and its own repair too.
	noOtherList := m.Deny == nil && m.Shared == nil && m.ApprovedShared == nil
	if m.Write == nil && (len(warnings) > 0 || noOtherList) {
		return m, nil, errors.New(text.List(append(warnings, `it has no "write" list`), 3))
	}
	for _, pattern := range slices.Concat(m.Write, m.Deny, m.Shared, m.ApprovedShared) {
		if err := glob.Validate(pattern); err != nil {
			warnings = append(warnings,
				fmt.Sprintf("the pattern %q matches nothing: %v", text.Clip(pattern, 60), err))
		}
	}
	return m, warnings, nil
}
