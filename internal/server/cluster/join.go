package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/server/audit"
	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/server/httpapi"
	"example.com/drover/internal/server/tokens"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/statefile"
)

const (
	joinPath    = "/cluster/v1/join"
	joinRetry   = 500 * time.Millisecond
	joinTimeout = 2 * time.Minute
)

type joinRequest struct {
	Secret string     `json:"secret"`
	Member api.Member `json:"member"`
}

type joinResponse struct {
	Authority []byte       `json:"authority"`
	Members   []api.Member `json:"members"`
	Cluster   string       `json:"cluster,omitempty"`
	Removed   []string     `json:"removed,omitempty"`
}

// admitServer hands a new server the authority, and with it the whole fleet.
func (l *Leader) admitServer(w http.ResponseWriter, r *http.Request) {
	var applied joinRequest
	err := json.NewDecoder(io.LimitReader(r.Body, 1<<16)).Decode(&applied)
	if _, routeErr := internalAddressOf(applied.Member.Route); err != nil || routeErr != nil || applied.Member.Route == l.node.Route {
		httpapi.Refuse(w, api.BadRequest, "a new server needs a --cluster address of its own")
		return
	}
	refusal, err := l.api.Tokens.SpendForServer(r.Context(), applied.Secret, applied.Member.Name)
	if refusal != "" {
		httpapi.Refuse(w, api.Unauthenticated, refusal)
		return
	}
	details := applied.Member.Name + " at " + applied.Member.Route + " with the token " + tokens.ID(applied.Secret)
	for _, ghost := range l.node.Members() {
		if err == nil && ghost.Route == applied.Member.Route && ghost.Name != applied.Member.Name {
			details += ", in place of " + ghost.Name
			err = l.removeMember(r.Context(), ghost)
		}
	}
	wasAlone := len(l.node.Members()) == 0
	members := append(l.node.Members(), api.Member{Name: l.node.roster.Name, Route: l.node.Route})
	admitted := joinResponse{Members: members, Cluster: l.node.roster.Cluster, Removed: l.node.news().Removed}
	if err == nil {
		admitted.Authority, err = os.ReadFile(l.node.AuthorityFile)
	}
	if err != nil { // it tries again, for which its token is still good
		httpapi.Refuse(w, api.Unavailable, err.Error())
		return
	}
	l.api.Audit.Record(api.AuditEntry{Address: httpapi.OriginOf(r).Address, Action: audit.ServerJoin, Details: details}, nil)
	l.node.Log.Info("a server joins the cluster", "name", applied.Member.Name, "route", applied.Member.Route)
	if json.NewEncoder(w).Encode(admitted) == nil && wasAlone {
		select {
		case l.node.newcomer <- applied.Member:
		default: // it is growing already, and will hear of this one
		}
	}
}

func (n *Node) join(ctx context.Context, tokenText string) error {
	token, err := trust.ParseToken(trust.Cluster, tokenText)
	if err != nil || len(token.Servers) == 0 {
		return fmt.Errorf("--join takes a token from `drover keys token --server`: %w", err)
	}
	if _, err := os.Lstat(broker.StoreFolder(n.PrivateDir)); !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s holds a server of its own, whose keys and jobs would be lost: join with an empty --dir", n.Dir)
	}
	pinned := &http.Transport{TLSClientConfig: trust.Pinned(&token.Pin), DisableKeepAlives: true}
	client := &http.Client{Timeout: 2 * removalTimeout, Transport: pinned}
	content, _ := json.Marshal(joinRequest{token.Secret, api.Member{Name: n.roster.Name, Route: n.Route}}) // text always encodes
	deadline := time.Now().Add(joinTimeout)
	for {
		admitted, err := requestJoin(ctx, client, token.Servers[0], content)
		if err == nil {
			n.roster.Cluster, n.roster.Removed = admitted.Cluster, admitted.Removed
			if err := statefile.Write(n.AuthorityFile, admitted.Authority, 0o600); err != nil {
				return err
			}
			return n.Learn(admitted.Members...)
		}
		code := api.CodeOf(err)
		isRefused := code != "" && code != api.Unavailable || errors.Is(err, trust.ErrWrongServer)
		if isRefused || time.Now().After(deadline) || delay.Sleep(ctx, joinRetry) != nil {
			return fmt.Errorf("cannot join the cluster at %s: %w", token.Servers[0], err)
		}
	}
}

func requestJoin(ctx context.Context, client *http.Client, address string, content []byte) (*joinResponse, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+address+joinPath, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer struct {
		joinResponse
		api.Failure
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, err
	} else if answer.Error != nil {
		return nil, answer.Error
	}
	return &answer.joinResponse, nil
}
