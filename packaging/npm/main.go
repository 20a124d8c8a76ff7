// Command npm packs the binaries that goreleaser built as npm tarballs. It publishes nothing.
//
// Each binary goes into a package of its own, such as @pawl/linux-x64, which names the system and
// the processor that it is for. The package pawl lists them all as optional dependencies, so a
// package manager installs just the one that fits. No package has an install script.
//
// The launcher in internal/host/install looks for the binary at @pawl/*/bin in node_modules, and
// users commit that launcher, so the layout must stay.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

//go:embed pawl.js
var script []byte

// manifest is a package.json.
type manifest struct {
	Name        string            `json:"name"`
	Version     string            `json:"version"`
	Description string            `json:"description"`
	OS          []string          `json:"os,omitzero"`
	CPU         []string          `json:"cpu,omitzero"`
	Bin         map[string]string `json:"bin,omitzero"`
	Optional    map[string]string `json:"optionalDependencies,omitzero"`
	// Unplugged keeps Yarn from leaving the binary in a zip file, where it could not run.
	Unplugged bool `json:"preferUnplugged,omitzero"`
}

// file is one member of a package.
type file struct {
	name string
	mode int64
	data []byte
}

// artifact is an entry of goreleaser's artifacts.json. Its path starts at the repository's root.
type artifact struct{ Type, Path, Goos, Goarch string }

// release is goreleaser's metadata.json.
type release struct{ Version string }

func main() {
	if err := pack("."); err != nil {
		fmt.Fprintln(os.Stderr, "npm packages:", err)
		os.Exit(1)
	}
}

// pack adds the tarballs to the dist folder of the repository at root.
func pack(root string) error {
	dist := filepath.Join(root, "dist")
	var built release
	var artifacts []artifact
	err := errors.Join(
		readJSON(filepath.Join(dist, "metadata.json"), &built),
		readJSON(filepath.Join(dist, "artifacts.json"), &artifacts))
	if err != nil {
		return err
	}
	picker := manifest{
		Name:        "pawl",
		Version:     built.Version,
		Description: "Hooks that make coding agents prove their work",
		Bin:         map[string]string{"pawl": "bin/pawl.js"},
		Optional:    map[string]string{},
	}
	for _, a := range artifacts {
		if a.Type != "Binary" {
			continue
		}
		binary, err := os.ReadFile(filepath.Join(root, a.Path))
		if err != nil {
			return err
		}
		platform := platformManifest(a, built.Version)
		picker.Optional[platform.Name] = platform.Version
		member := file{"bin/" + filepath.Base(a.Path), 0o755, binary}
		if err := writePackage(dist, platform, member); err != nil {
			return err
		}
	}
	readme, err := os.ReadFile(filepath.Join(root, "README.md"))
	if err != nil {
		return err
	}
	return writePackage(dist, picker,
		file{picker.Bin["pawl"], 0o755, script}, file{"README.md", 0o644, readme})
}

func readJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

func platformManifest(binary artifact, version string) manifest {
	inNodesWords := strings.NewReplacer("windows", "win32", "amd64", "x64")
	system, processor := inNodesWords.Replace(binary.Goos), inNodesWords.Replace(binary.Goarch)
	return manifest{
		Name:        "@pawl/" + system + "-" + processor,
		Version:     version,
		Description: "The pawl binary for " + system + " on " + processor,
		OS:          []string{system},
		CPU:         []string{processor},
		Unplugged:   true,
	}
}

// tarballName is the name that npm pack would choose.
func (m manifest) tarballName() string {
	return strings.NewReplacer("@", "", "/", "-").Replace(m.Name) + "-" + m.Version + ".tgz"
}

// writePackage writes one tarball, and adds it to the release's checksums.
func writePackage(dist string, m manifest, files ...file) error {
	description, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	tarball, err := archive(append([]file{{"package.json", 0o644, description}}, files...))
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dist, m.tarballName()), tarball, 0o644); err != nil {
		return err
	}
	const appending = os.O_WRONLY | os.O_APPEND | os.O_CREATE
	checksums, err := os.OpenFile(filepath.Join(dist, "checksums.txt"), appending, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(checksums, "%x  %s\n", sha256.Sum256(tarball), m.tarballName())
	return errors.Join(err, checksums.Close())
}

// archive gives the same bytes for the same files, since a lockfile holds each tarball's hash.
func archive(files []file) ([]byte, error) {
	fixedTime := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archiver := tar.NewWriter(compressor)
	for _, f := range files {
		header := tar.Header{
			Name: "package/" + f.name, Mode: f.mode, Size: int64(len(f.data)), ModTime: fixedTime,
		}
		if err := archiver.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := archiver.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archiver.Close(), compressor.Close())
	return packed.Bytes(), err
}
