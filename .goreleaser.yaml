version: 2
project_name: pawl

builds:
  - main: ./cmd/pawl
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X pawl/internal/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, CHANGELOG.md, pawl.schema.json, docs/*]

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    description: Hooks that make coding agents prove their work
    section: devel
    # The format requires the field, and the project names no maintainer.
    maintainer: pawl
    recommends: [git]

checksum:
  name_template: checksums.txt

# The project has no public home to publish to.
release:
  disable: true
