package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// boundAnnotation marks the flags that applyVariables fills.
const boundAnnotation = "snowflake_bound"

// variableName returns the variable of a flag: SNOWFLAKE_MAX_WAIT for max-wait.
func variableName(flag string) string {
	return "SNOWFLAKE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// bindVariables lets the named flags of cmd take their values from their
// variables when the command line leaves them out. Such a flag then counts as
// Changed. Variables are read only when the command runs, so --help never
// shows their values.
func bindVariables(cmd *cobra.Command, flags ...string) {
	for _, name := range flags {
		_ = cmd.Flags().SetAnnotation(name, boundAnnotation, nil)
		showVariable(cmd.Flags().Lookup(name))
	}
}

// showVariable names the variable of flag in the help.
func showVariable(flag *pflag.Flag) {
	flag.Usage += " [$" + variableName(flag.Name) + "]"
}

// applyVariables fills the bound flags of cmd. An empty variable is unset.
func (a *app) applyVariables(cmd *cobra.Command) (err error) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if _, bound := flag.Annotations[boundAnnotation]; !bound || flag.Changed || err != nil {
			return
		}
		name := variableName(flag.Name)
		if value := a.getenv(name); value != "" {
			flag.Changed = true
			if err = flag.Value.Set(value); err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			}
		}
	})
	return err
}
