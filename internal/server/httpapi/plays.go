package httpapi

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
)

func relay(r *Request) (any, error) {
	if r.Header.Get("Upgrade") != api.RelayProtocol {
		return nil, api.Errorf(api.BadRequest, "this server relays %s: use a drover of its release", api.RelayProtocol)
	}
	relay, err := r.Actor.Relay(r.Context(), r.PathValue("id"), r.PathValue("host"))
	if err != nil {
		return nil, err
	}
	defer relay.Close()
	conn, buffered, err := http.NewResponseController(r.Out).Hijack()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if _, err := fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", api.RelayProtocol); err == nil {
		relay.Serve(r.Context(), struct {
			io.Reader
			io.Writer
		}{buffered, conn})
	}
	return Answered, nil
}

// PlaybookRun is a run of one of the server's playbooks that a user has asked for.
type PlaybookRun struct {
	*api.PlaybookRequest
	// ID is its job's. Resolved are its hosts.
	ID       string
	Resolved []string
	User     api.Account
	// API has the user's permissions, for as long as their token lasts.
	API http.Handler
	// Watch is given each line of `drover play --output jsonl`.
	Watch func(json.RawMessage)
}

// perform streams a playbook's results, which are stored nowhere. It goes on if the client leaves.
func perform(r *Request, wanted *api.PlaybookRequest) (any, error) {
	hosts, err := r.Actor.PermitPlaybook(r.Context(), wanted)
	if err != nil {
		return nil, err
	}
	type begun struct {
		Event string   `json:"event"`
		ID    string   `json:"id"`
		Hosts []string `json:"hosts"`
	}
	id := job.NewID(time.Now())
	if err := r.send(begun{"job", id, hosts}); err != nil {
		return nil, err
	}
	ended := r.api.Perform(&PlaybookRun{
		PlaybookRequest: wanted, ID: id, User: r.Actor.User.Account, Resolved: hosts, API: r.api.ActingAs(r.Actor.User, r.origin.Address, r.token),
		Watch: func(line json.RawMessage) { _ = r.send(line) }, // the stream is closed once its client is gone
	})
	select {
	case err := <-ended:
		return nil, err
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}
