package cli

import "github.com/spf13/cobra"

func parallelCommands(*app) []*cobra.Command { return nil }
