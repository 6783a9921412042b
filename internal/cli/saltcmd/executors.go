package saltcmd

import (
	"errors"

	"github.com/spf13/cobra"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
	saltargs "example.com/drover/internal/salt/args"
)

// executorFlags are Salt's flags for choosing a job's executors.
func executorFlags(cmd *cobra.Command, work *job.Work) {
	cmd.Flags().Func("module-executors", "a `list` in place of the agent's, such as '[splay, direct_call]'", func(text string) error {
		names, isList := saltargs.Value(text).(*value.List)
		if !isList {
			return errors.New("it must be a list, such as '[splay, direct_call]'")
		}
		for _, name := range names.Items {
			work.Executors = append(work.Executors, value.Str(name))
		}
		return nil
	})
	cmd.Flags().Func("executor-opts", "a `dict` such as '{splaytime: 30}'", func(text string) error {
		options, _ := saltargs.Value(text).(*value.Dict)
		seconds, err := value.ToFloat(options.Get("splaytime"))
		if err != nil || options.Len() != 1 || !(seconds > 0) {
			return errors.New("it must be a dict with one number of seconds above 0, such as '{splaytime: 30}'")
		}
		work.Splay = job.Seconds(seconds)
		return nil
	})
}
