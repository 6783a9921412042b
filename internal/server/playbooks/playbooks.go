// Package playbooks runs the playbooks that a server starts by itself. A playbook can
// run anything where it is evaluated, so each has a process of its own, which
// cannot read the server's keys, and can ask the server only to relay its calls.
package playbooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/salt/roots"
	"example.com/drover/internal/server/events"
	"example.com/drover/internal/server/fleet"
	"example.com/drover/internal/server/httpapi"
	"example.com/drover/internal/server/jobs"
	"example.com/drover/internal/server/store"
)

const (
	maxRunning = 4
	maxWaiting = 100
	timeLimit  = 6 * time.Hour
)

// Play is one run of a playbook of file_roots.
type Play struct {
	User, Playbook, Env string
	Target              job.Target
	Check               bool
	// asked is set if a user has asked for it.
	asked *httpapi.PlaybookRun
	// Event, if set, is the variable `event`. It is data, never a template.
	Event *value.Dict
	// starting, if set, is called when its turn has come. After an error it does not run.
	starting func() error
}

// Player is safe for concurrent use.
type Player struct {
	Files  roots.Roots
	Fleet  *fleet.Fleet
	Jobs   *jobs.Manager
	Events *events.Bus
	Store  *store.Store
	// API is for a play that the configuration asks for, under some name.
	API func(user string) http.Handler
	// Hidden are the server's own folder and socket. User evaluates, if the server is root.
	Hidden []string
	User   string
	Log    *slog.Logger

	ctx     context.Context
	slots   chan struct{}
	running sync.WaitGroup
	mu      sync.Mutex
	// queues has the plays of Begin that wait, for each playbook and target that has one running. queued counts them.
	queues map[string][]*queued
	queued int
	// waiting counts users' plays, which a flood of events must not keep out.
	waiting int
}

// Open lets plays run until ctx ends. wait returns once none does.
func (p *Player) Open(ctx context.Context) (wait func()) {
	p.ctx = ctx
	p.slots = make(chan struct{}, maxRunning)
	p.queues = map[string][]*queued{}
	return p.running.Wait
}

// Perform runs a user's play in the background. A host that fails is no error: the lines have told of it.
func (p *Player) Perform(asked *httpapi.PlaybookRun) <-chan error {
	ended := make(chan error, 1)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waiting >= maxWaiting {
		ended <- api.Errorf(api.Unavailable, "%d playbooks are waiting to run already", maxWaiting)
		return ended
	}
	p.waiting++
	p.running.Go(func() {
		play := &Play{User: asked.User.Name, Playbook: asked.Name, Env: asked.Env, Target: asked.Target, Check: asked.Check, asked: asked}
		differences, err := p.run(play)
		p.announce(play, err)
		if err != nil && differences == nil {
			ended <- api.Errorf(api.BadRequest, "%s did not run to its end: %v", asked.Name, err)
		}
		close(ended)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.waiting--
	})
	return ended
}

// Run tells how a play ended in the log and in an event. It returns, for each host
// that was reached, the tasks that changed it or failed.
func (p *Player) Run(play *Play) (differences map[string][]string) {
	differences, err := p.run(play)
	p.announce(play, err)
	return differences
}

func (p *Player) announce(play *Play, err error) {
	told := value.DictOf("playbook", play.Playbook, "tgt", play.Target.Expression, "user", play.User, "check", play.Check, "success", err == nil)
	if err != nil && p.ctx.Err() == nil {
		p.Log.Error("a playbook failed", "playbook", play.Playbook, "user", play.User, "reason", err)
	} else if err != nil {
		p.Log.Error("a playbook did not run to its end, since the server is stopping or no longer leads",
			"playbook", play.Playbook, "user", play.User, "target", play.Target.Expression, "tag", play.Event.Text("tag"))
	}
	p.Events.Emit("salt/play/done", told)
}

func (p *Player) run(play *Play) (map[string][]string, error) {
	if play.asked == nil {
		p.Fleet.AwaitReturn(p.ctx, play.Target)
	}
	leave, err := wire.Enter(p.ctx, p.slots)
	if err != nil {
		return nil, err
	}
	defer leave()
	if p.ctx.Err() != nil {
		return nil, p.ctx.Err()
	}
	if play.starting != nil {
		if err := play.starting(); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(p.ctx, timeLimit)
	defer cancel()
	by, err := p.runRequest(ctx, play)
	entry := &record{PlaybookRun: by}
	var differences map[string][]string
	if err == nil {
		differences, err = p.runInSandbox(ctx, play, entry)
	}
	if !entry.started.Load() && p.ctx.Err() == nil {
		p.storeUnstarted(entry, err != nil)
	}
	return differences, err
}

func (p *Player) runInSandbox(ctx context.Context, play *Play, by *record) (map[string][]string, error) {
	root, name, err := p.find(play)
	if err != nil {
		return nil, err
	}
	box, err := newSandbox(p.User, root, p.Hidden)
	if err != nil {
		return nil, err
	}
	defer box.remove()
	variables, err := play.Event.MarshalJSON()
	err = errors.Join(
		err,
		box.write("limit", strings.Join(by.Resolved, "\n")),
		box.write("event.yml", "event: !unsafe "+string(variables)),
		box.write("hosts", "[all]\n"),
	)
	if err != nil {
		return nil, err
	}
	web, err := p.serve(ctx, box, by)
	if err != nil {
		return nil, err
	}
	defer web.Close()
	args := []string{"play", "--output=jsonl", "--inventory=hosts", "--limit=@limit", "--extra-vars=@event.yml"}
	args = append(args, fmt.Sprint("--check=", by.Check), fmt.Sprint("--diff=", by.Diff), "--")
	return evaluate(ctx, box, args, name, by.Watch)
}

// runRequest describes a play. One that the server starts itself gets the same form as a user's.
// The result is set even with an error, so that the failure can be recorded.
func (p *Player) runRequest(ctx context.Context, play *Play) (*httpapi.PlaybookRun, error) {
	if play.asked != nil {
		return play.asked, nil
	}
	by := &httpapi.PlaybookRun{
		PlaybookRequest: &api.PlaybookRequest{Playbook: api.Playbook{Name: play.Playbook, Env: play.Env}, Target: play.Target, Check: play.Check},
		User:            api.Account{Name: play.User}, API: p.API(play.User), Watch: func(json.RawMessage) {},
	}
	resolved, err := p.Fleet.Resolve(ctx, play.Target, nil)
	if err != nil || len(resolved.Hosts) == 0 {
		return by, errors.Join(fmt.Errorf("no host matches %q", play.Target.Expression), err)
	}
	by.Resolved = resolved.Hosts
	return by, nil
}

// find returns the folder of file_roots that has the playbook, and its name there.
func (p *Player) find(play *Play) (root, name string, err error) {
	name = strings.TrimPrefix(play.Playbook, "salt://")
	env := cmp.Or(play.Env, roots.Base)
	for _, root := range p.Files[env] {
		if file, err := (roots.Roots{env: {root}}).Open(env, name); err == nil && filepath.IsLocal(name) {
			return root, name, file.Close()
		}
	}
	return "", "", fmt.Errorf("%s is not in the environment %s of file_roots", play.Playbook, env)
}

// serve gives the sandbox a socket of its own, with no more of the API than a play needs.
func (p *Player) serve(ctx context.Context, box *sandbox, by *record) (_ *http.Server, err error) {
	listener, err := api.AtSocket(box.Dir, func(path string) (net.Listener, error) { return net.Listen("unix", path) })
	if err != nil {
		return nil, err
	}
	allowed := http.NewServeMux()
	allowed.Handle("POST /v1/hosts/query", by.API)
	allowed.Handle("/v1/plays/", by.API)
	allowed.HandleFunc("POST /v1/plays", by.start)
	allowed.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		httpapi.Refuse(w, api.Forbidden, "a playbook that the server runs may only run its tasks")
	})
	web := httpapi.NewServer(ctx, allowed, p.Log)
	go func() { _ = web.Serve(listener) }() // the play says so if it finds no server
	return web, box.own(api.SocketName)
}
