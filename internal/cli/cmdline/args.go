// Package cmdline has the kinds of flags and the checks of arguments that commands share.
package cmdline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Synonyms are the other names that Ansible has for some flags.
var Synonyms = map[string]string{
	"ask-vault-password": "ask-vault-pass",
	"become-pass-file":   "become-password-file",
	"conn-pass-file":     "connection-password-file",
	"inventory-file":     "inventory",
	"key-file":           "private-key",
	"vault-pass-file":    "vault-password-file",
}

// AcceptPrefixes lets a flag be cut short where that is not ambiguous, as
// Python's programs do: scripts are full of --tag and --extra-var.
func AcceptPrefixes(cmd *cobra.Command) {
	cmd.InitDefaultHelpFlag()
	meanings := map[string]string{}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { meanings[f.Name] = f.Name })
	cmd.InheritedFlags().VisitAll(func(f *pflag.Flag) { meanings[f.Name] = f.Name })
	for synonym, usual := range Synonyms {
		if meanings[usual] != "" {
			meanings[synonym] = usual
		}
	}
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, typed string) pflag.NormalizedName {
		if meant, found := meanings[typed]; found {
			return pflag.NormalizedName(meant)
		}
		var own, ansibles []string
		for name, meant := range meanings {
			if !strings.HasPrefix(name, typed) {
				continue
			}
			own = append(own, meant)
			if !slices.Contains(ownFlags, meant) {
				ansibles = append(ansibles, meant)
			}
		}
		for _, candidates := range [][]string{ansibles, own} {
			if len(slices.Compact(candidates)) == 1 {
				return pflag.NormalizedName(candidates[0])
			}
		}
		return pflag.NormalizedName(typed)
	})
}

// ownFlags are those that Ansible lacks, so they make no prefix ambiguous.
var ownFlags = []string{"accept-new-host-keys", "in-doubt", "junit", "output", "resume", "ssh", "stream"}

// Exactly accepts the named arguments and no others.
func Exactly(names ...string) cobra.PositionalArgs { return Between(names, len(names)) }

// Needs accepts the named arguments and any that follow.
func Needs(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error { return Between(names, len(args))(cmd, args) }
}

// Between accepts the required arguments, and no more than most in all.
func Between(required []string, most int) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(required):
			return fmt.Errorf("the following arguments are required: %s", strings.Join(required[len(args):], ", "))
		case len(args) > most:
			return fmt.Errorf("unrecognized arguments: %s", strings.Join(args[most:], " "))
		}
		return nil
	}
}

// UsageError is a command line that cannot be understood.
type UsageError struct{ Cause error }

func (e UsageError) Error() string { return e.Cause.Error() }

// Usagef returns a UsageError.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }
