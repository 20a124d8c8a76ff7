package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/text"
)

// needText declares a string flag that must be given, and not blank.
func needText(cmd *cobra.Command, name, usage string) *string {
	value, before := cmd.Flags().String(name, "", usage+" (required)"), cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if strings.TrimSpace(*value) == "" {
			return usagef("--%s is required", name)
		}
		if before == nil {
			return nil
		}
		return before(cmd, args)
	}
	return value
}

// checkChoice refuses a flag or an argument that is none of its choices.
func checkChoice[T ~string](name, given string, choices []T) error {
	if slices.Contains(choices, T(given)) {
		return nil
	}
	listed := ""
	for _, choice := range choices {
		listed += "\n  " + string(choice)
	}
	return usagef("%s cannot be %q. It is one of:%s", name, text.Clip(given, 40), listed)
}

// among refuses a flag's value that could match nothing, which would look like an empty log.
func among(flag string, given, known []string) error {
	if slices.ContainsFunc(given, func(value string) bool { return !slices.Contains(known, value) }) {
		return usagef("%s takes one of: %s", flag, strings.Join(known, ", "))
	}
	return nil
}
