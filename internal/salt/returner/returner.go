// Package returner copies the results of jobs to files, syslog and webhooks.
// Each returner follows a Feed at its own pace, so one that is down holds up
// neither a job nor another returner.
package returner

import (
	"context"
	"errors"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
)

// Timeout bounds one exchange with a returner's destination.
const Timeout = 10 * time.Second

// Entry is some results of one job.
type Entry struct {
	// Place rises with each entry of a feed.
	Place uint64 `json:"-"`
	// Returners are those that want it, in order.
	Returners []string `json:"returners"`
	// Load describes the job, and Records each host's result, in Salt's fields.
	Load    *value.Dict   `json:"load"`
	Records []*value.Dict `json:"records"`
}

// NewEntry describes returns as the job history has them: what is secret must be out of j and returns already.
func NewEntry(j *job.Job, returns []job.Return) *Entry {
	target, kind := j.SaltTarget()
	function := j.SaltFunction()
	arguments := j.SaltArguments(false)
	entry := &Entry{Returners: j.Returners, Load: value.DictOf(
		"jid", j.ID, "fun", function, "arg", j.SaltArguments(true), "tgt", target, "tgt_type", kind, "user", j.User,
	)}
	for _, r := range returns {
		returned, retcode, success := j.SaltReturn(&r)
		record := value.DictOf(
			"id", r.Host, "jid", j.ID, "fun", function, "fun_args", arguments, "user", j.User,
			"return", returned, "retcode", retcode, "success", success, "outcome", string(r.Outcome),
			"_stamp", r.Time.UTC().Format(link.StampLayout),
		)
		if j.Metadata != nil {
			record.Set("metadata", j.Metadata)
		}
		entry.Records = append(entry.Records, record)
	}
	return entry
}

// Sink is a returner's destination. It is used by one goroutine.
type Sink interface {
	// Send delivers records in order, and returns how many it delivered. After an error it is called
	// again with the rest. If the error is ErrRejected, the record that caused it is dropped first.
	Send(ctx context.Context, load *value.Dict, records []*value.Dict) (sent int, err error)
	// Close releases what Send has opened.
	Close()
}

// ErrRejected marks a record that its destination will never take.
var ErrRejected = errors.New("the result was rejected")

// Feed is where entries wait. It is safe for concurrent use.
type Feed interface {
	// Changed returns a channel that is closed once there may be a new entry.
	Changed() <-chan struct{}
	// Next returns the first entry after a place, or nil.
	Next(ctx context.Context, after uint64) (*Entry, error)
	// Cursor returns the place that Advance has stored for a returner.
	Cursor(ctx context.Context, name string) (uint64, error)
	Advance(ctx context.Context, name string, place uint64) error
}

// Expiring is a Feed that drops what is old without knowing who still wants it.
type Expiring interface {
	// Oldest returns the first place that is kept.
	Oldest(ctx context.Context) (uint64, error)
	// Owed returns what SetOwed has stored: the place at which a returner's outage began, or 0.
	Owed(ctx context.Context, name string) (uint64, error)
	SetOwed(ctx context.Context, name string, place uint64) error
}

// each is Send for a destination that takes one record at a time.
func each(records []*value.Dict, send func(*value.Dict) error) (int, error) {
	for i, record := range records {
		if err := send(record); err != nil {
			return i, err
		}
	}
	return len(records), nil
}
