// Package caller runs functions on this machine as its agent would, with no
// daemon: `drover call`, and drover.Caller.
package caller

import (
	"cmp"
	"context"
	"errors"
	"io"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/salt/pillar"
	"example.com/drover/internal/salt/roots"
	"example.com/drover/internal/salt/sls"
	"example.com/drover/internal/salt/supply"
)

// Caller is safe for concurrent use.
type Caller struct {
	*agent.Host
	server  *agent.Borrowed
	isLocal bool
}

// Open reads the agent's folder. Unless local is set or configured, the first
// function that needs pillar, a file or an event connects to the server.
func Open(ctx context.Context, config *agent.Config, local bool) (c *Caller, err error) {
	c = &Caller{isLocal: local || config.FileClient == "local"}
	c.server, err = agent.Borrow(config)
	if err != nil {
		return nil, err
	}
	var source agent.Source = c.server
	if c.isLocal {
		if err := conf.CheckMasterless(config.Raw); err != nil {
			return nil, err
		}
		config.FileClient = "local"
		config.Masterless = true
		// The host's grains are its own to trust.
		compiler := &pillar.Compiler{
			Roots: config.LocalPillar, Settings: config.Raw, TargetByGrains: true, Match: match.Options{Nodegroups: config.Raw.Dict("nodegroups")},
			GPGKeyDir: sls.KeyDir(config.Raw, config.Dir), Functions: builtin.Shared(), Log: cmp.Or(config.TemplateLog, config.Log),
		}
		source = &ownFiles{Caller: c, files: supply.New(roots.Served{Roots: config.LocalFiles}, nil), compiler: compiler}
	}
	c.Host, err = agent.NewHost(ctx, config, c.server.ID(), source)
	return c, err
}

// Close ends the connection, if there is one.
func (c *Caller) Close() error { return errors.Join(c.Host.Close(), c.server.Close()) }

// Record adds work that was done here to the server's job history, if there is a server.
func (c *Caller) Record(ctx context.Context, work *job.Work, returned *job.Return) error {
	if c.isLocal || !c.server.Joined() {
		return nil
	}
	answer, err := c.server.Ask(ctx, &link.Ask{Record: &link.Record{Work: *work, Return: *returned}})
	if err != nil {
		return err
	}
	defer answer.Close()
	_, err = io.Copy(io.Discard, answer)
	return err
}

// ownFiles is the agent.Source of a host without a server.
type ownFiles struct {
	*Caller
	files    *supply.Files
	compiler *pillar.Compiler
}

func (o *ownFiles) Ask(ctx context.Context, ask *link.Ask) (io.ReadCloser, error) {
	answer, w := io.Pipe()
	go func() { w.CloseWithError(o.answer(ctx, ask, w)) }()
	return answer, nil
}

func (o *ownFiles) answer(ctx context.Context, ask *link.Ask, w io.Writer) error {
	switch {
	case ask.Profile != nil:
		return nil
	case ask.Pillar != nil:
		rendered, err := o.compiler.Compile(ctx, o.server.ID(), o.Grains(), ask.Pillar.Env)
		if err != nil {
			return err
		}
		return ask.Pillar.Answer(w, rendered)
	}
	if err := o.files.Answer(ctx, ask, w); !errors.Is(err, supply.ErrNotForFiles) {
		return err
	}
	return errors.New("that needs a server: leave out --local, and file_client: local")
}
