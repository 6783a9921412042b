package cli

import (
	"cmp"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/server"
)

func serverCommand(a *app.App) *cobra.Command {
	var dir, file, listen, apiAddress, cluster, join string
	var autoAccept bool
	cmd := &cobra.Command{
		Use: "server", Short: "Run the server that agents connect to", Args: cmdline.Exactly(),
		Long: "Run the server that agents connect to.\n\nIt needs no configuration and no other service. Commands on this machine find it\n" +
			"through DROVER_DIR. SIGTERM stops it; jobs go on at its next start.",
		Example: "  drover server --dir /var/lib/drover/server\n  drover-agent --join \"$(drover keys token)\"    # on a host",
		RunE: func(cmd *cobra.Command, _ []string) error {
			raw, from, err := conf.Read(file, dir)
			if err != nil {
				return err
			}
			options := &slog.HandlerOptions{Level: conf.Level(raw.Text("log_level"))}
			log := slog.New(slog.NewTextHandler(a.Stdio.Err, options))
			if raw.Text("log_format") == "json" {
				log = slog.New(slog.NewJSONHandler(a.Stdio.Err, options))
			}
			config, err := server.NewConfig(dir, raw, from, log)
			if err != nil {
				return err
			}
			config.Listen = cmp.Or(listen, config.Listen)
			config.API = cmp.Or(apiAddress, config.API)
			config.Cluster = cmp.Or(cluster, config.Cluster)
			config.Join, err = trust.ReadToken(join)
			if err != nil {
				return err
			}
			config.AutoAccept = config.AutoAccept || autoAccept
			signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
			a.UntilSignal.Store(true)
			return server.Run(cmd.Context(), config)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&dir, "dir", cmp.Or(os.Getenv("DROVER_DIR"), api.DefaultDir), "`folder` for keys, jobs and the socket")
	flags.StringVar(&file, "config", "", "configuration `file` (default: config.yml in the folder)")
	flags.StringVar(&listen, "listen", "", "`address` for agents (default \":4555\")")
	flags.StringVar(&apiAddress, "api", "", "`address` for remote clients, over TLS; without it there is only the local socket")
	flags.StringVar(&cluster, "cluster", "", "`address` by which the other servers of a cluster reach this one; the next port is used too")
	flags.StringVar(&join, "join", "", "join a cluster with this `token` from \"drover keys token --server\", or with the one in @FILE")
	flags.BoolVar(&autoAccept, "auto-accept", false, "accept every new key: for labs only")
	cmd.AddCommand(backupCommand(a), restoreCommand(a), recoverCommand(a))
	cmd.AddCommand(membersCommand(a), removeMemberCommand(a), passwdCommand(a), removeUserCommand(a))
	return cmd
}
