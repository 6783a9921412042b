//go:build lab

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
	"example.com/drover/test/processes"
)

var agentHosts = []string{"a", "b", "c"}

// daemon is a server or an agent, with its folder on a disk of its own.
type daemon struct {
	*processes.Process
	lane      *lane
	disk      disk
	args, env []string
}

func (d *daemon) name() string { return filepath.Base(string(d.disk)) }

func (d *daemon) start() {
	d.Process = processes.New(d.lane, d.lane.home, d.args...)
	d.Env = append(d.Env, d.env...)
	d.Launch(d.lane)
}

// startAndSee returns once the daemon has logged that it is up, on a disk that may be full.
func (d *daemon) startAndSee(signs ...string) {
	d.start()
	d.lane.await(d.name()+" is up", func() bool {
		if strings.HasPrefix(d.Log.String(), "drover") {
			d.lane.Fatalf("%s does not start: %s", d.name(), d.Log)
		}
		return slices.ContainsFunc(signs, func(sign string) bool { return d.logged(sign) > 0 })
	})
}

func (d *daemon) logged(text string) int { return strings.Count(d.Log.String(), text) }

func (d *daemon) kill() {
	if d.End(syscall.SIGKILL) != -1 {
		d.lane.Fatalf("%s had ended by itself", d.name())
	}
}

func (d *daemon) pause() (resume func()) {
	paused := d.Process.Process
	servertest.Must(0, paused.Signal(syscall.SIGSTOP))(d.lane)
	return func() { _ = paused.Signal(syscall.SIGCONT) } // it may have been killed since
}

// agentLane is a server and its agents.
type agentLane struct {
	*lane
	client *api.Client
	server *daemon
	agents map[string]*daemon
	// kills has, for each agent, the episodes in which it was killed.
	kills map[string][]int64
	jobs  []*jobCall
}

const (
	serverIsUp   = "msg=ready"
	serverIsFull = "make room on its disk"
	agentIsUp    = "msg=starting"
	agentIsFull  = "only in memory"
)

// newAgentLane gives the server a disk for a run of some duration.
func newAgentLane(t *testing.T, duration time.Duration) *agentLane {
	l := &agentLane{lane: newLane(t, byJob), agents: map[string]*daemon{}, kills: map[string][]int64{}}
	dir := filepath.Join(l.home, "server")
	l.server = &daemon{lane: l.lane, disk: mountDisk(t, dir, 4*diskMiB+8*int(duration.Minutes())), args: []string{"server", "--listen", "127.0.0.1:0"}}
	l.server.startAndSee(serverIsUp)
	l.client = servertest.Must(api.NewClient(api.Address{Dir: dir}))(t)
	l.client.ReconnectLimit = 0
	asClient := &servertest.Fleet{T: t, Client: l.client}
	for _, name := range agentHosts {
		dir, state := filepath.Join(l.home, name), filepath.Join(l.home, name+".agent")
		mountDisk(t, filepath.Join(dir, "destination"), diskMiB)
		l.hosts[name] = newHost(t, name, dir, asClient.Address())
		l.agents[name] = &daemon{lane: l.lane, disk: mountDisk(t, state, diskMiB), env: []string{"HOST_DIR=" + dir}, args: []string{
			agent.Mode, "--dir", state, "--id", name, "--server", l.hosts[name].link.Address, "--join", asClient.Token(api.TokenRequest{}),
		}}
		l.agents[name].start()
	}
	l.settle = l.awaitAgents
	l.addFaults()
	l.settle()
	return l
}

func (l *agentLane) awaitAgents() {
	l.await("every agent is connected", func() bool {
		found, err := l.client.Hosts(l.Context(), api.HostQuery{})
		if err != nil {
			return false
		}
		connected := 0
		for _, host := range found.Hosts {
			if host.State == api.Connected {
				connected++
			}
		}
		return connected == len(agentHosts)
	})
}

func (l *agentLane) inventory() string {
	var text strings.Builder
	for _, name := range agentHosts {
		fmt.Fprintf(&text, "%s ansible_connection=drover dir=%s\n", name, l.hosts[name].dir)
	}
	return text.String()
}

func (l *agentLane) addFaults() {
	l.faults[pauseServer] = func(*host) func() { return l.server.pause() }
	l.faults[pauseAgent] = func(h *host) func() { return l.agents[h.name].pause() }
	l.faults[killServer] = func(*host) func() {
		l.server.kill()
		return func() { l.server.startAndSee(serverIsUp, serverIsFull) }
	}
	l.faults[killAgent] = func(h *host) func() {
		l.agents[h.name].kill()
		l.kills[h.name] = append(l.kills[h.name], l.episodes.Load())
		return func() { l.agents[h.name].startAndSee(agentIsUp) }
	}
	l.faults[fillServerDisk] = func(h *host) func() { return l.fillUntil(l.server, serverIsFull, h) }
	// An agent writes a result only if the server is slow to take it.
	l.faults[fillAgentDisk] = func(h *host) func() {
		h.link.Hold()
		free := l.fillUntil(l.agents[h.name], agentIsFull, h)
		return func() { free(); h.link.Mend() }
	}
}

// fillUntil fills a daemon's disk, lets a host's calls end, and returns once the daemon complains.
func (l *agentLane) fillUntil(d *daemon, complaint string, h *host) (free func()) {
	before := d.logged(complaint)
	d.disk.fill(l.T, 0)
	h.open(l.T)
	l.await(d.name()+" finds its disk full", func() bool {
		d.disk.fill(l.T, 0)
		return d.logged(complaint) > before
	})
	return func() { d.disk.free(l.T) }
}

// copyLedger returns the function that puts an agent's ledger back as it is now. That is whole, so the agent cannot notice.
func (l *agentLane) copyLedger(name string) (rollBack func()) {
	path := filepath.Join(string(l.agents[name].disk), "ledger")
	content := servertest.Must(os.ReadFile(path))(l)
	return func() { servertest.Must(0, os.WriteFile(path, content, 0o600))(l) }
}
