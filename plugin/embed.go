// Package plugin is the Claude Code plugin. pawl init installs the same skills and agents from it.
package plugin

import "embed"

// Files holds the plugin's skills, agents and hooks.
//
//go:embed skills agents hooks
var Files embed.FS
