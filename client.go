package drover

import (
	"context"
	"fmt"
	"iter"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
)

// ClientOptions say where a server is, and who asks. With none set, DROVER_DIR,
// DROVER_SERVER and DROVER_TOKEN do, and then the last `drover login`.
type ClientOptions struct {
	// Dir is the folder of a server on this machine.
	Dir string
	// Server is HOST:PORT of a remote server's API.
	Server string
	// Token is from `drover keys token --user` or `--admin`, or from `drover login --print`.
	Token string
	// User and Password stand for a token: the client signs in when it has to. Auth
	// names the backend of external_auth, if the server has several.
	User, Password, Auth string
	// Pin, from `drover keys pin`, is how a remote server is known before it is sent a password. A token has it.
	Pin string
}

// Client gives jobs to a server. It is safe for concurrent use. Its iterators
// go on where they were if the server is back within two minutes; an error is
// the last thing that one yields.
type Client struct{ api *api.Client }

// NewClient connects to nothing until it is used.
func NewClient(options ClientOptions) (*Client, error) {
	address := api.Address{
		Dir: options.Dir, Server: options.Server, Token: options.Token, Pin: options.Pin,
		Login: api.Login{User: options.User, Password: options.Password, Auth: options.Auth},
	}
	if options == (ClientOptions{}) {
		address = api.FromEnvironment()
	}
	client, err := api.NewClient(address)
	if err != nil {
		return nil, publicError(err)
	}
	return &Client{client}, nil
}

// Close ends the idle connections. Jobs go on.
func (c *Client) Close() error { return c.api.Close() }

// Hosts returns the ids that a target matches, and runs nothing.
func (c *Client) Hosts(ctx context.Context, target Target) ([]string, error) {
	if target.Match == "" {
		target.Match = "glob" // without one, an empty target would list pending agents too
	}
	found, err := c.api.Hosts(ctx, api.HostQuery{Target: job.Target(target)})
	if err != nil {
		return nil, publicError(err)
	}
	ids := make([]string, len(found.Hosts))
	for i, host := range found.Hosts {
		ids[i] = host.ID
	}
	return ids, nil
}

// Run starts a job, and waits as [Started.Wait] does.
func (c *Client) Run(ctx context.Context, j Job) (map[string]Return, error) {
	started, err := c.Start(ctx, j)
	if err != nil {
		return nil, err
	}
	return started.Wait(ctx)
}

// Start returns once the job is on the server's disk.
func (c *Client) Start(ctx context.Context, j Job) (*Started, error) {
	started, err := c.api.Start(ctx, j.request())
	if err != nil {
		return nil, publicError(err)
	}
	return &Started{ID: started.ID, Hosts: started.Hosts, client: c, watched: started.Watched()}, nil
}

// Attach returns a job that anyone has started. Its iterators begin with what is stored.
func (c *Client) Attach(ctx context.Context, id string) (*Started, error) {
	status, err := c.api.Status(ctx, id, "")
	if err != nil {
		return nil, publicError(err)
	}
	return &Started{ID: id, Hosts: status.Hosts, client: c, watched: api.Watched{ID: id, Started: true}}, nil
}

// Status returns what is known of a job now.
func (c *Client) Status(ctx context.Context, id string) (*JobStatus, error) {
	return (&Started{client: c, watched: api.Watched{ID: id}}).Poll(ctx)
}

// Event has one of Salt's tags, and its fields.
type Event struct {
	Tag  string
	Data map[string]any
}

// Events returns the events from this moment on whose tag matches a glob. None
// is missed, however late the loop over them begins.
func (c *Client) Events(ctx context.Context, glob string) (iter.Seq2[Event, error], error) {
	query := api.EventQuery{Tag: glob}
	for e, err := range c.api.Events(ctx, query) {
		if err != nil {
			return nil, publicError(err)
		}
		query.After = e.Cursor
		break
	}
	return func(yield func(Event, error) bool) {
		for e, err := range c.api.Events(ctx, query) {
			if err != nil {
				yield(Event{}, publicError(err))
			} else if e.Tag != "" && !yield(Event{e.Tag, publicMap(e.Data)}, nil) {
				return
			}
		}
	}, nil
}

// SendEvent returns once the server has stored the event.
func (c *Client) SendEvent(ctx context.Context, e Event) error {
	return publicError(c.api.SendEvent(ctx, e.Tag, value.From(e.Data).(*value.Dict)))
}

// HostFunction runs one function on one host.
type HostFunction func(ctx context.Context, args []any, kwargs map[string]any) (Return, error)

// Functions returns what a host can run, by name, as its sys.list_functions has it.
func (c *Client) Functions(ctx context.Context, host string) (map[string]HostFunction, error) {
	bind := func(name string) HostFunction {
		return func(ctx context.Context, args []any, kwargs map[string]any) (Return, error) {
			returns, err := c.Run(ctx, Job{Target: List(host), Functions: []Function{{name, args, kwargs}}})
			return returns[host], err
		}
	}
	listed, err := bind("sys.list_functions")(ctx, nil, nil)
	if err != nil {
		return nil, err
	}
	names, ok := listed.Value.([]any)
	if !ok {
		return nil, fmt.Errorf("%s did not list its functions: %s: %s", host, listed.Outcome, listed.Message)
	}
	functions := make(map[string]HostFunction, len(names))
	for _, name := range names {
		functions[fmt.Sprint(name)] = bind(fmt.Sprint(name))
	}
	return functions, nil
}
