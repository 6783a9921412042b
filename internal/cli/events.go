package cli

import (
	"context"
	"encoding/json"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/protocol/api"
)

func (a *app) eventsCommand() *cobra.Command {
	var query api.EventQuery
	var since time.Duration
	var replay bool
	var count int
	format := textOutput
	const short = "Follow the server's events, or replay them"
	cmd := a.remoteCommand("events [GLOB]", short, between(nil, 1), func(ctx context.Context, client *api.Client, args []string) error {
		query.Tag = append(args, "")[0]
		client.ReconnectLimit = 0 // reconnect for ever
		if since > 0 {
			query.Since = time.Now().Add(-since)
		} else if replay && query.After == "" {
			query.After = "0-0"
		}
		query.NoFollow = replay
		a.untilSignal.Store(true)
		for e, err := range client.Events(ctx, query) {
			if ctx.Err() != nil || err != nil {
				return ignoreIfEnded(ctx, err)
			} else if e.Tag == "" {
				continue
			}
			line, err := json.Marshal(e)
			if format == textOutput {
				line, err = json.Marshal(e.Data)
				line = append([]byte(e.Tag+"\t"), line...)
			}
			a.console.Print(string(line) + "\n")
			count--
			if err != nil || count == 0 {
				return err
			} else if err := a.console.Flush(); err != nil {
				return err
			}
		}
		return nil
	})
	cmd.Example = "  drover events 'salt/job/*/ret/*'\n  drover events --replay --since 1h 'salt/auth'"
	flags := cmd.Flags()
	flags.BoolVar(&replay, "replay", false, "show the events that are stored, and then end")
	flags.Var(durationFlag{&since}, "since", "begin this long ago")
	flags.StringVar(&query.After, "after", "", "begin after the event with this `cursor`, which --output jsonl shows")
	flags.IntVar(&count, "count", 0, "end after this `number` of events")
	choiceFlag(cmd, &format, "output", "a tag and its JSON to a line, or JSON alone", textOutput, linesOutput, "json")
	cmd.MarkFlagsMutuallyExclusive("since", "after")
	return cmd
}

func ignoreIfEnded(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
