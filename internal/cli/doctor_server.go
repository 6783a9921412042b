package cli

import (
	"context"
	"fmt"

	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/doctor"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/protocol/api"
)

func (t *doctorTool) examineServer(ctx context.Context) error {
	client, err := api.NewClient(api.FromEnvironment())
	if err != nil {
		return err
	}
	defer client.Close()
	about, err := client.Server(ctx)
	if err != nil {
		return fmt.Errorf("without a TARGET the server is examined: %w", app.ServerError(err))
	}
	troubles := doctor.Troubles(about)
	switch {
	case t.Output.Format != cmdline.Text:
		err = t.Encode(report.DocumentFormat(t.Output.Format), map[string][]doctor.Trouble{"server": troubles})
	case len(troubles) == 0:
		t.Console.Print("The server has found nothing wrong.\n")
	default:
		for _, trouble := range troubles {
			t.Console.Print(trouble.Message + "\n  " + trouble.Advice + "\n")
		}
	}
	switch {
	case err != nil:
		return err
	case t.acknowledge:
		return app.ServerError(client.AcknowledgeLosses(ctx))
	}
	t.Outcomes.Failed = len(troubles) > 0
	return t.ExitStatus()
}

func (t *doctorTool) warnOfServer(ctx context.Context, w *workspace.Workspace) {
	if about, err := w.Client.Server(ctx); err == nil { // the hosts' findings tell of a server that does not answer
		for _, trouble := range doctor.Troubles(about) {
			w.Warn(trouble.Message + ". " + trouble.Advice)
		}
	}
}
