package app

import (
	"cmp"
	"context"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/agent/caller"
	"example.com/drover/internal/agent/proxy"
)

// AgentFlags say where this machine's agent is.
type AgentFlags struct {
	Dir, file, ProxyID string
	Local              bool
}

// Register adds the flags to cmd.
func (f *AgentFlags) Register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Dir, "dir", os.Getenv("DROVER_AGENT_DIR"), "the agent's `folder` (default "+agent.DefaultDir+")")
	cmd.Flags().StringVar(&f.file, "config", "", "the agent's configuration `file` (default: config.yml in its folder)")
	cmd.Flags().StringVar(&f.ProxyID, "proxyid", "", "run on the device of this `id`; --dir and --config are then those of drover proxy")
	cmd.Flags().BoolVar(&f.Local, "local", false, "use the file_roots and pillar_roots of that file, and no server")
}

// OpenCaller loads this machine's agent without its daemon.
func (a *App) OpenCaller(ctx context.Context, f *AgentFlags) (*caller.Caller, error) {
	if f.ProxyID != "" {
		return a.openDevice(ctx, f)
	}
	place := agent.Place{Dir: cmp.Or(f.Dir, agent.FindPlace().Dir)}
	config, err := place.Load(f.file, slog.New(slog.NewTextHandler(a.Stdio.Err, &slog.HandlerOptions{Level: slog.LevelError})))
	if err != nil {
		return nil, err
	}
	return caller.Open(ctx, config, f.Local)
}

// openDevice is openCaller for --proxyid.
func (a *App) openDevice(ctx context.Context, f *AgentFlags) (*caller.Caller, error) {
	log := slog.New(slog.NewTextHandler(a.Stdio.Err, &slog.HandlerOptions{Level: slog.LevelWarn}))
	devices, err := proxy.Load(cmp.Or(f.Dir, proxy.DefaultDir), f.file, log)
	if err != nil {
		return nil, err
	}
	config, err := devices.Agent(f.ProxyID)
	if err != nil {
		return nil, err
	}
	return caller.Open(ctx, config, f.Local)
}
