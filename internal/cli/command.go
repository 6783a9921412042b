package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// command returns a command that runs only if the configuration could be read.
func (a *app) command(use, short string, args cobra.PositionalArgs, run func(context.Context, []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		if err := a.start(); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}}
	cmd.Flags().SortFlags = false
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if usual, found := synonyms[name]; found {
			name = usual
		}
		return pflag.NormalizedName(name)
	})
	return cmd
}

// synonyms are the other names that Ansible has for some flags.
var synonyms = map[string]string{
	"ask-vault-password": "ask-vault-pass",
	"become-pass-file":   "become-password-file",
	"conn-pass-file":     "connection-password-file",
	"inventory-file":     "inventory",
	"key-file":           "private-key",
	"vault-pass-file":    "vault-password-file",
}

// acceptPrefixes lets a flag be cut short where that is not ambiguous, as
// Python's programs do: scripts are full of --tag and --extra-var.
func acceptPrefixes(cmd *cobra.Command) {
	cmd.InitDefaultHelpFlag()
	meanings := map[string]string{}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { meanings[f.Name] = f.Name })
	cmd.InheritedFlags().VisitAll(func(f *pflag.Flag) { meanings[f.Name] = f.Name })
	for synonym, usual := range synonyms {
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

// exactly accepts the named arguments and no others.
func exactly(names ...string) cobra.PositionalArgs { return between(names, len(names)) }

// needs accepts the named arguments and any that follow.
func needs(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error { return between(names, len(args))(cmd, args) }
}

func between(required []string, most int) cobra.PositionalArgs {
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

// seconds is a flag that gives a length of time as a whole number.
type seconds struct{ *time.Duration }

func (s seconds) String() string { return strconv.Itoa(int(s.Seconds())) }
func (seconds) Type() string     { return "seconds" }

func (s seconds) Set(text string) error {
	count, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return errors.New("it must be a whole number of seconds")
	}
	*s.Duration = time.Duration(count) * time.Second
	return nil
}

// hostCount is a flag that narrows a run to a number of hosts. Zero is refused, as it stands for no narrowing.
type hostCount struct{ count *int }

func (h hostCount) String() string { return strconv.Itoa(*h.count) }
func (hostCount) Type() string     { return "int" }

func (h hostCount) Set(text string) error {
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return errors.New("it must be a whole number, 1 or more; to run on every host, leave the flag out")
	}
	*h.count = count
	return nil
}

// nonEmptyFlag is a flag that restricts a run, such as --limit. It refuses an empty value,
// which is most often a script's unset variable and would lift the restriction.
type nonEmptyFlag struct {
	pflag.Value
	// lenient takes "" for no flag at all.
	lenient bool
}

func (n nonEmptyFlag) Set(text string) error {
	meansNone := n.lenient && text == ""
	if strings.Trim(text, " \t\r\n,") == "" && !meansNone {
		return errors.New("it is empty; give it a value, or leave the flag out")
	}
	return n.Value.Set(text)
}

// refuseEmpty makes flags refuse an empty value. Under an alias "" is still accepted,
// because wrappers of Ansible's programs pass it for a flag that is not set.
func (a *app) refuseEmpty(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		flag := cmd.Flags().Lookup(name)
		flag.Value = nonEmptyFlag{flag.Value, a.alias}
	}
}

// durationFlag is a flag that gives a length of time with a unit, or in seconds.
type durationFlag struct{ *time.Duration }

func (durationFlag) Type() string { return "time" }

func (s durationFlag) String() string {
	if *s.Duration == 0 {
		return "0" // which help leaves out
	}
	return s.Duration.String()
}

func (s durationFlag) Set(text string) (err error) {
	scale := time.Duration(1)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		text, scale = number+"h", 24
	} else if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 || parsed > math.MaxInt64/scale {
		return errors.New("it must be a length of time, such as 90s, 15m, 2h or 7d")
	}
	*s.Duration = parsed * scale
	return nil
}

// choice is a flag that takes one of a few words.
type choice struct {
	chosen  *string
	allowed []string
}

func (c choice) String() string { return *c.chosen }
func (c choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice) Set(text string) error {
	if !slices.Contains(c.allowed, text) {
		return fmt.Errorf("it must be one of %s", strings.Join(c.allowed, ", "))
	}
	*c.chosen = text
	return nil
}

func choiceFlag(cmd *cobra.Command, chosen *string, name, usage string, allowed ...string) {
	cmd.Flags().Var(choice{chosen, allowed}, name, usage)
	completeFlag(cmd, name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err) // the flag is misspelt
	}
}
