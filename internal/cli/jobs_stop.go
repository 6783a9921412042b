package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/delay"
)

// killWait outlasts the time that a host has to confirm the end of a call.
const killWait = 2 * wire.CancelGrace

func stopJobCommand(a *app.App) *cobra.Command {
	const short = "Let no further host start a job"
	return a.RemoteCommand("stop ID", short, cmdline.Exactly("ID"), func(ctx context.Context, client *api.Client, args []string) error {
		err := client.Stop(ctx, args[0], api.Stop{})
		if err == nil {
			a.Console.Note("No further host starts it. To see how it ends on each: drover jobs watch " + args[0])
		}
		return err
	})
}

func killJobCommand(a *app.App) *cobra.Command {
	const short = "End a job on every host, with all its processes"
	cmd := a.RemoteCommand("kill ID", short, cmdline.Exactly("ID"), func(ctx context.Context, client *api.Client, args []string) error {
		id := args[0]
		if err := client.Stop(ctx, id, api.Stop{Kill: true}); err != nil {
			return err
		}
		left, err := awaitKill(ctx, client, id)
		if err != nil {
			return err
		}
		if len(left) > 0 {
			const format = "job %[1]s may still be running on %[2]s. An agent that is away ends it when it is back; `drover jobs show %[1]s` tells"
			return app.ExitError{Code: app.ExitLost, Cause: fmt.Errorf(format, id, job.Fold(left))}
		}
		a.Console.Note("It runs on no host. To see how it ended on each: drover jobs show " + id)
		return nil
	})
	cmd.Long = cmd.Short + ".\n\nIt exits with 0 once every host has confirmed that, and with 4 if some have not."
	return cmd
}

// awaitKill returns the hosts that have not confirmed the end of a job. It does not wait for those that are away.
func awaitKill(ctx context.Context, client *api.Client, id string) ([]string, error) {
	deadline := time.Now().Add(killWait)
	for range delay.Retry(ctx, 10*time.Millisecond, time.Second) {
		status, err := client.Status(ctx, id, "")
		if err != nil {
			return nil, err
		}
		left := status.Running
		for _, r := range status.Returns {
			if r.MayStillRun() {
				left = append(left, r.Host)
			}
		}
		if len(left) == 0 || time.Now().After(deadline) {
			return left, nil
		}
		found, err := client.Hosts(ctx, api.HostQuery{Target: job.Target{Expression: strings.Join(left, ","), Match: "list"}})
		if err == nil && !slices.ContainsFunc(found.Hosts, func(h api.Host) bool { return h.State == api.Connected }) {
			return left, nil
		}
	}
	return nil, ctx.Err()
}
