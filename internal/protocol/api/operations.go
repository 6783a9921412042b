package api

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
)

const hostsQuery, loginPath = "hosts/query", "login"

func get(path string) call            { return call{method: http.MethodGet, path: path} }
func post(path string, body any) call { return call{method: http.MethodPost, path: path, body: body} }

func (c call) withTicket(ticket string) call {
	c.header = http.Header{TicketHeader: {ticket}}
	return c
}

// segment escapes text as one segment of a URL's path.
func segment(text string) string {
	if text == "" || text == "." || text == ".." {
		return "%20" + text // nothing has such a name
	}
	return url.PathEscape(text)
}

func list[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	all, err := ask[[]T](ctx, c, get(path))
	if err != nil {
		return nil, err
	}
	return *all, nil
}

// Server describes the server.
func (c *Client) Server(ctx context.Context) (*Server, error) {
	return ask[Server](ctx, c, get("server"))
}

// AcknowledgeLosses clears the losses that Server lists.
func (c *Client) AcknowledgeLosses(ctx context.Context) error {
	return c.tell(ctx, call{method: http.MethodDelete, path: "server/losses"})
}

// RemoveMember takes a server that is stopped out of its cluster for good. It is known by its name or route.
func (c *Client) RemoveMember(ctx context.Context, server string) error {
	return c.tell(ctx, call{method: http.MethodDelete, path: "server/members/" + segment(server)})
}

// Backup writes all that the server keeps, its authority's key too. noQuorum stands for NoQuorumHeader.
func (c *Client) Backup(ctx context.Context, w io.Writer) (noQuorum bool, err error) {
	response, err := c.send(ctx, get("backup"))
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	_, err = io.Copy(w, response.Body)
	return response.Header.Get(NoQuorumHeader) != "", err
}

// Hosts lists agents, and previews a target.
func (c *Client) Hosts(ctx context.Context, query HostQuery) (*Hosts, error) {
	return ask[Hosts](ctx, c, post(hostsQuery, query))
}

// Drift lists the hosts that differ from a scheduled playbook.
func (c *Client) Drift(ctx context.Context) ([]Drift, error) { return list[Drift](ctx, c, "drift") }

// Keys lists every key, by id.
func (c *Client) Keys(ctx context.Context) ([]Key, error) { return list[Key](ctx, c, "keys") }

// ChangeKeys accepts, rejects or deletes keys that Keys has listed.
func (c *Client) ChangeKeys(ctx context.Context, action KeyAction, keys []Key) error {
	return c.tell(ctx, post("keys", KeyChange{Action: action, Keys: keys}))
}

// NewToken makes a token.
func (c *Client) NewToken(ctx context.Context, request TokenRequest) (*Token, error) {
	return ask[Token](ctx, c, post("tokens", request))
}

// Tokens lists the tokens that are still good.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) { return list[Token](ctx, c, "tokens") }

// RevokeToken ends a token.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.tell(ctx, call{method: http.MethodDelete, path: "tokens/" + segment(id)})
}

// Start returns once the job is on the server's disk.
func (c *Client) Start(ctx context.Context, request *job.Request) (*Started, error) {
	return ask[Started](ctx, c, post("jobs", request))
}

// Jobs lists jobs, newest first.
func (c *Client) Jobs(ctx context.Context, query JobQuery) ([]job.Summary, error) {
	parameters := url.Values{
		"function": {query.Function}, "user": {query.User}, "before": {query.Before}, "host": {query.Host},
		"running": {strconv.FormatBool(query.Running)}, "limit": {strconv.Itoa(query.Limit)},
	}
	if !query.Since.IsZero() {
		parameters.Set("since", query.Since.Format(time.RFC3339Nano))
	}
	return list[job.Summary](ctx, c, "jobs?"+parameters.Encode())
}

// Status returns all that is known of a job. ticket may be empty.
func (c *Client) Status(ctx context.Context, id, ticket string) (*job.Status, error) {
	return ask[job.Status](ctx, c, get("jobs/"+segment(id)).withTicket(ticket))
}

// Stop lets no further host start a job.
func (c *Client) Stop(ctx context.Context, id string, stop Stop) error {
	return c.tell(ctx, post("jobs/"+segment(id)+"/stop", stop))
}

// Retry starts a new job on the hosts where one failed or did not start.
func (c *Client) Retry(ctx context.Context, id string, retry Retry) (*Started, error) {
	return ask[Started](ctx, c, post("jobs/"+segment(id)+"/retry", retry))
}

// SendEvent returns once the event is stored.
func (c *Client) SendEvent(ctx context.Context, tag string, data *value.Dict) error {
	return c.tell(ctx, post("events", Event{Tag: tag, Data: data}))
}

// Runner runs one of Salt's runners.
func (c *Client) Runner(ctx context.Context, runner job.Call) (any, error) {
	result, err := ask[value.Dict](ctx, c, post("runners", runner))
	return result.Get("return"), err
}

// Play is a job whose work the client evaluates. It lasts until Report, or the end of its context.
type Play struct {
	job.Job
	client *Client
	lease  io.Closer
}

// StartPlay starts a play. Of request, it keeps only what describes the work.
func (c *Client) StartPlay(ctx context.Context, request *job.Request) (*Play, error) {
	response, err := c.send(ctx, post("plays", request))
	if err != nil {
		return nil, err
	}
	play := &Play{client: c, lease: response.Body}
	if err := json.NewDecoder(response.Body).Decode(&play.Job); err != nil {
		response.Body.Close()
		return nil, c.connectionError(ctx, err)
	}
	go func() { _, _ = io.Copy(io.Discard, response.Body) }() // heartbeats; the relays tell of its end
	return play, nil
}

// Relay returns a connection that speaks package wire with a host. ctx bounds only the connecting.
func (p *Play) Relay(ctx context.Context, host string) (io.ReadWriteCloser, error) {
	request := get("plays/" + p.ID + "/hosts/" + segment(host))
	request.header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {RelayProtocol}}
	response, err := p.client.send(ctx, request)
	if err != nil {
		return nil, err
	}
	conn, upgraded := response.Body.(io.ReadWriteCloser)
	if !upgraded {
		response.Body.Close()
		return nil, Errorf(Internal, "the server did not switch to %s", RelayProtocol)
	}
	return conn, nil
}

// Report ends the play with its hosts' outcomes.
func (p *Play) Report(ctx context.Context, report Report) error {
	defer p.lease.Close()
	return p.client.tell(ctx, post("plays/"+p.ID+"/report", report))
}
