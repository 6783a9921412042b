package jobs

import (
	"crypto/sha256"
	"fmt"
	"sync"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
)

// Record adds to the history what a host has done of its own accord. One with an id is stored once, however often it comes.
func (m *Manager) Record(host string, record *link.Record) error {
	request := job.Request{
		ID: record.ID, Target: job.Target{Expression: host}, Hosts: []string{host}, Work: record.Work, NoLog: record.NoLog, Metadata: record.Metadata,
	}
	if err := m.check(&request); api.CodeOf(err) == api.BadRequest {
		return link.Refusal(err.Error())
	} else if err != nil {
		return err
	}
	if link.TooDeep(record.Metadata) {
		return link.Refusal(fmt.Sprintf("a job's metadata is nested more than %d deep", link.MaxDepth))
	}
	j := &job.Job{Request: request, User: "agent " + host, Local: true, Schedule: record.Schedule}
	returned := vet(host, &record.Return)
	m.conceal(j).Mask(&returned)
	if j.Private {
		returned.Results, returned.Withheld = nil, true
	}

	// A repeat, on a new connection, may overtake the first.
	entry, _ := m.recording.LoadOrStore(host, new(sync.Mutex))
	ofHost := entry.(*sync.Mutex)
	ofHost.Lock()
	defer ofHost.Unlock()
	var ids []string
	if record.ID != "" {
		// Hosts that share a schedule can hit on the same microsecond.
		ids = []string{record.ID, fmt.Sprintf("%.50s_%.4x", record.ID, sha256.Sum256([]byte(host)))}
	}
	for _, id := range ids {
		if stored := m.indexed(id); stored != nil && stored.Local && stored.Expression == host {
			return nil
		}
	}
	var err error
	for _, id := range append(ids, "") {
		j.ID = id
		_, err = m.create(j, unstored{}, []arrival{{Return: returned}})
		if api.CodeOf(err) != api.DuplicateJob {
			break
		}
	}
	return err
}
