package cli

import "github.com/spf13/cobra"

func workflowCommands(*app) []*cobra.Command { return nil }
