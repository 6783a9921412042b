package cli

import (
	"context"
	"encoding/json"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/protocol/api"
)

func eventsCommand(a *app.App) *cobra.Command {
	var query api.EventQuery
	var since time.Duration
	var replay bool
	var count int
	format := cmdline.Text
	const short = "Follow the server's events, or replay them"
	cmd := a.RemoteCommand("events [GLOB]", short, cmdline.Between(nil, 1), func(ctx context.Context, client *api.Client, args []string) error {
		query.Tag = append(args, "")[0]
		client.ReconnectLimit = 0 // reconnect for ever
		if since > 0 {
			query.Since = time.Now().Add(-since)
		} else if replay && query.After == "" {
			query.After = "0-0"
		}
		query.NoFollow = replay
		a.UntilSignal.Store(true)
		for e, err := range client.Events(ctx, query) {
			if ctx.Err() != nil || err != nil {
				return ignoreIfEnded(ctx, err)
			} else if e.Tag == "" {
				continue
			}
			line, err := json.Marshal(e)
			if format == cmdline.Text {
				line, err = json.Marshal(e.Data)
				line = append([]byte(e.Tag+"\t"), line...)
			}
			a.Console.Print(string(line) + "\n")
			count--
			if err != nil || count == 0 {
				return err
			} else if err := a.Console.Flush(); err != nil {
				return err
			}
		}
		return nil
	})
	cmd.Example = "  drover events 'salt/job/*/ret/*'\n  drover events --replay --since 1h 'salt/auth'"
	flags := cmd.Flags()
	flags.BoolVar(&replay, "replay", false, "show the events that are stored, and then end")
	flags.Var(cmdline.Duration{Duration: &since}, "since", "begin this long ago")
	flags.StringVar(&query.After, "after", "", "begin after the event with this `cursor`, which --output jsonl shows")
	flags.IntVar(&count, "count", 0, "end after this `number` of events")
	cmdline.ChoiceFlag(cmd, &format, "output", "a tag and its JSON to a line, or JSON alone", cmdline.Text, cmdline.JSONLines, "json")
	cmd.MarkFlagsMutuallyExclusive("since", "after")
	return cmd
}

func ignoreIfEnded(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
