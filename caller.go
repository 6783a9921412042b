package drover

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/agent/caller"
	"example.com/drover/internal/agent/proxy"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/conf"
)

// CallerOptions say which agent a [Caller] stands for.
type CallerOptions struct {
	// Dir is the agent's folder: $DROVER_AGENT_DIR or /var/lib/drover/agent if empty.
	Dir string
	// ConfigFile is the agent's configuration: config.yml in Dir if empty.
	ConfigFile string
	// Config, with the keys of that file, stands in for it.
	Config map[string]any
	// Local uses the configuration's file_roots and pillar_roots, and no server.
	Local bool
	// ProxyID runs the functions on that device, and none on this machine. Dir and the
	// configuration are then those of `drover proxy`: /var/lib/drover/proxy if Dir is empty.
	ProxyID string
}

// Caller is `drover call` within this program: it runs functions on this machine,
// with the agent's id, grains and modules, and its server's pillar and files. It
// needs no daemon, and is safe for concurrent use.
type Caller struct{ caller *caller.Caller }

// NewCaller reads the configuration. It connects only once a function needs the server.
func NewCaller(ctx context.Context, options CallerOptions) (*Caller, error) {
	config, err := options.agent()
	if err != nil {
		return nil, err
	}
	opened, err := caller.Open(ctx, config, options.Local)
	if err != nil {
		return nil, err
	}
	return &Caller{opened}, nil
}

func (o *CallerOptions) agent() (config *agent.Config, err error) {
	dir := cmp.Or(o.Dir, os.Getenv("DROVER_AGENT_DIR"), agent.DefaultDir)
	quiet := slog.New(slog.DiscardHandler)
	if o.ProxyID != "" {
		dir = cmp.Or(o.Dir, proxy.DefaultDir)
	}
	raw, from := value.From(o.Config).(*value.Dict), ""
	if o.Config == nil {
		raw, from, err = conf.Read(o.ConfigFile, dir)
	} else if o.ConfigFile != "" {
		err = errors.New("drover: give ConfigFile or Config, not both")
	}
	if err != nil {
		return nil, err
	} else if o.ProxyID == "" {
		return agent.NewConfig(dir, raw, from, quiet)
	}
	devices, err := proxy.New(dir, raw, from, quiet)
	if err != nil {
		return nil, err
	}
	return devices.Agent(o.ProxyID)
}

// Call runs a function. When ctx ends, so does the work, with all its processes.
func (c *Caller) Call(ctx context.Context, f Function) Return {
	return publicReturn(c.caller.Run(ctx, &job.Work{Calls: []job.Call{f.call()}}))
}

// Close ends the connection to the server, if there is one.
func (c *Caller) Close() error { return c.caller.Close() }
