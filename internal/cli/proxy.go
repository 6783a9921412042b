package cli

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/drover/internal/agent/proxy"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/protocol/trust"
)

func proxyCommand(a *app.App) *cobra.Command {
	var dir, file, join string
	cmd := &cobra.Command{
		Use: "proxy", Short: "Run agents for devices that can run none", Args: cmdline.Exactly(),
		Long: "Run agents for devices that can run none.\n\nEach device in the configuration has its own id, key and grains, and is reached\n" +
			"by SSH or through a driver program. SIGTERM stops it.",
		Example: "  drover proxy --config devices.yml --join \"$(drover keys token --uses 20)\"",
		RunE: func(cmd *cobra.Command, _ []string) error {
			level := new(slog.LevelVar)
			config, err := proxy.Load(dir, file, slog.New(slog.NewTextHandler(a.Stdio.Err, &slog.HandlerOptions{Level: level})))
			if err != nil {
				return err
			}
			level.Set(config.LogLevel())
			token, err := trust.ReadToken(join)
			if err != nil {
				return err
			}
			// Caught rather than ignored, since drivers would inherit that.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
			a.UntilSignal.Store(true)
			return config.Run(cmd.Context(), token)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&dir, "dir", proxy.DefaultDir, "`folder` for the devices' keys and jobs")
	flags.StringVar(&file, "config", "", "configuration `file` (default: config.yml in the folder)")
	flags.StringVar(&join, "join", "", "join with this `token`, or the one in @FILE; it needs a use for each new device")
	return cmd
}
