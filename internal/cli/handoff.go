package cli

import "github.com/spf13/cobra"

func handoffCommands(*app) []*cobra.Command { return nil }
