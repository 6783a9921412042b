package saltcall

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/job"
	saltargs "example.com/drover/internal/salt/args"
)

// unsupportedFlag is one of Salt's that we do not have.
type unsupportedFlag struct{ name, instead string }

func (l unsupportedFlag) Error() string { return "--" + l.name + " is not supported: " + l.instead }

// RefuseFlags adds flags of Salt's that only say what to use instead. Each spec is name[/letter], with = if it takes a value.
func RefuseFlags(cmd *cobra.Command, instead string, specs ...string) {
	for _, spec := range specs {
		spec, hasValue := strings.CutSuffix(spec, "=")
		name, letter, _ := strings.Cut(spec, "/")
		cmd.Flags().FuncP(name, letter, "", func(string) error { return unsupportedFlag{name, instead} })
		flag := cmd.Flags().Lookup(name)
		flag.Hidden = true
		if !hasValue {
			flag.NoOptDefVal = "true"
		}
	}
}

// AlsoNamed gives a flag the other names that Salt has for it.
func AlsoNamed(cmd *cobra.Command, name string, others ...string) {
	for _, other := range others {
		twin := *cmd.Flags().Lookup(name)
		twin.Name = other
		twin.Shorthand = ""
		twin.Hidden = true
		cmd.Flags().AddFlag(&twin)
	}
}

func asSaltsFlagError(_ *cobra.Command, err error) error {
	if lacking, ok := errors.AsType[unsupportedFlag](err); ok {
		return lacking // without the value, which may be a password
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if unknown.GetSpecifiedShortnames() != "" {
			return fmt.Errorf("no such option: -%s", unknown.GetSpecifiedName())
		}
		return fmt.Errorf("no such option: --%s", unknown.GetSpecifiedName())
	}
	return err
}

// DocFlag adds --doc.
func DocFlag(cmd *cobra.Command, wanted *bool) {
	cmd.Flags().BoolVarP(wanted, "doc", "d", false, "describe the functions that are named, or all")
	AlsoNamed(cmd, "doc", "documentation")
}

// Words says how the words after a function's name are read.
type Words struct {
	Separator string
	Verbatim  []string
}

// Register adds the flags.
func (w *Words) Register(cmd *cobra.Command) {
	w.Separator = ","
	cmd.Flags().StringSliceVar(&w.Verbatim, "no-parse", nil, "`keys` whose values stay as typed, with commas between")
	RefuseFlags(cmd, "give the arguments on the command line", "args-stdin")
}

// Calls reads the work for agents. words begin with the functions' names.
func (w *Words) Calls(words []string) ([]job.Call, error) {
	onHosts := builtin.Shared()
	calls, err := saltargs.Calls(onHosts, words[0], words[1:], w.Separator, w.Verbatim...)
	if err != nil {
		return nil, cmdline.ExitError{Code: ExitIncomplete, Cause: err}
	}
	for _, call := range calls {
		if agent.NeedsController(&call) {
			const format = "%s needs a controller, for its files or variables, and an agent has none: use `drover run TARGET %[1]s ...`"
			return nil, fmt.Errorf(format, call.Function)
		}
	}
	return calls, nil
}
