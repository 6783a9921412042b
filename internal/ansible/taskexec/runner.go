// Package taskexec runs one task on one host (its condition, loop, arguments,
// retries and verdict) and fans a task out over many.
package taskexec

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"example.com/drover/internal/ansible/action"
	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/ansible/vars"
	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/transport"
)

// Options are the choices of a run that are not settings of ansible.cfg.
type Options struct {
	Check, Diff bool
	// Stream asks for event.Output.
	Stream                   bool
	Password, BecomePassword string
	AcceptNewHostKeys        bool
	// Prompter is nil if there is no terminal.
	Prompter transport.Prompter
}

// Runner is safe for concurrent use.
type Runner struct {
	Options
	Config    *config.Config
	Inventory *inventory.Inventory
	Vars      *vars.Store
	Files     *loader.Loader
	Secrets   *redact.Secrets
	Pool      *transport.Pool
	Catalogue *Catalogue
	Warn      func(string)

	// IsAgent reports whether a host is in the inventory only because it is an agent.
	IsAgent func(host string) bool
	// Supply stands in for a server, for the functions that need one.
	Supply Supplier
	// LoadInventory reads the inventory's sources again.
	LoadInventory func(context.Context) (*inventory.Inventory, error)

	sources action.Sources
	// ahead counts the items of all loops that wait for an answer.
	ahead atomic.Int64

	mu sync.Mutex
	// additions are the results of add_host and group_by, which outlast a refresh.
	additions []*event.Result
	stats     *value.Dict // of set_stats
}

// Job is one task for one host.
type Job struct {
	Task *playbook.Task
	Host *inventory.Host
	Play *vars.Play // nil outside a play
	// Info and Sink are for the events that come before the result.
	Info *event.Task
	Sink event.Sink
	// Visit records the task's calls for a resumed run. It is nil if there is no journal.
	Visit *resume.Visit
}

// Each calls work for every host, starting them in order, at most limit at once.
func Each[Host any](hosts []Host, limit int, work func(int, Host)) {
	if len(hosts) == 1 {
		work(0, hosts[0])
		return
	}
	slots := make(chan struct{}, max(limit, 1))
	var running sync.WaitGroup
	for i, host := range hosts {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			work(i, host)
		})
	}
	running.Wait()
}

// Names returns the hosts' names.
func Names(hosts []*inventory.Host) []string {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = host.Name
	}
	return names
}

// Supplier returns the wire.Streams.Ask that gives a host the file roots and its own pillar.
type Supplier func(ctx context.Context, host string) (ask func(question []byte, w io.Writer) error, err error)
