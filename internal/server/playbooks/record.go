package playbooks

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"sync/atomic"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/httpapi"
	"example.com/drover/internal/server/operations"
)

// record is a play's job. It has the play as it was asked for, since the process knows only the names in its sandbox.
type record struct {
	*httpapi.PlaybookRun
	// started is set once the process has asked for the job.
	started atomic.Bool
}

func (r *record) request(hosts []string) *job.Request {
	return &job.Request{ID: r.ID, Target: r.Target, Hosts: hosts, Work: job.Work{Calls: []job.Call{operations.PlaybookCall(r.Playbook)}, Check: r.Check}}
}

// start takes only the hosts from the process's request.
func (r *record) start(w http.ResponseWriter, received *http.Request) {
	const maxBody = 32 << 20
	var asked struct{ Hosts []string }
	// All of it is read, or the server would not notice that the client has left.
	content, err := io.ReadAll(http.MaxBytesReader(w, received.Body, maxBody))
	if err != nil || json.Unmarshal(content, &asked) != nil {
		httpapi.Refuse(w, api.BadRequest, "the request's JSON cannot be read")
		return
	}
	about, _ := json.Marshal(r.request(asked.Hosts)) // text always encodes
	received.Body = io.NopCloser(bytes.NewReader(about))
	received.ContentLength = int64(len(about))
	r.started.Store(true)
	r.API.ServeHTTP(w, received)
}

// storeUnstarted keeps a play that ended before it had a job. Unless it failed, none of its hosts was one of the playbook's.
func (p *Player) storeUnstarted(r *record, failed bool) {
	var returns []job.Return
	if failed {
		for _, host := range r.Resolved {
			returns = append(returns, job.Return{Host: host, Outcome: event.Unreachable, Code: job.CodeNotLoaded})
		}
	}
	err := p.Jobs.Play(p.ctx, r.User, r.request(nil), func(j *job.Job) error {
		return p.Jobs.Report(p.ctx, r.User, j.ID, api.Report{Returns: returns})
	})
	if err != nil {
		p.Log.Error("a playbook is missing from the history", "playbook", r.Name, "reason", err)
	}
}
