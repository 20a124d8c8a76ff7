package cli

import "github.com/spf13/cobra"

func explainCommands(*app) []*cobra.Command { return nil }
