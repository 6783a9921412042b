//go:build lab

package fleet

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.com/drover"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

var clusterAgents = flag.Int("cluster-agents", 6, "how many agents TestACluster starts")

type cluster struct {
	*fleet
	servers [3]*process
	routes  [3]string
	clients [3]*api.Client
}

// twoPorts returns an address that is free, as is the next.
func twoPorts(t *testing.T, host string) string {
	for {
		first := servertest.Must(net.Listen("tcp", host+":0"))(t)
		second, err := net.Listen("tcp", fmt.Sprint(host, ":", first.Addr().(*net.TCPAddr).Port+1))
		first.Close()
		if err == nil {
			second.Close()
			return first.Addr().String()
		}
	}
}

func (c *cluster) dirOf(i int) string { return c.path([]string{"server", "second", "third"}[i]) }

func (c *cluster) startMember(i int, more ...string) {
	// An address of its own keeps others' outgoing connections off its ports while it is down.
	host := fmt.Sprint("127.78.0.", i+1)
	if c.routes[i] == "" {
		c.routes[i], c.clients[i] = twoPorts(c.T, host), servertest.Must(api.NewClient(api.Address{Dir: c.dirOf(i)}))(c)
	}
	c.servers[i] = c.start(append([]string{"server", "--dir", c.dirOf(i), "--listen", host + ":0", "--cluster", c.routes[i]}, more...)...)
}

// settled returns once a server shows every agent connected, and some servers heard.
func (c *cluster) settled(through, servers int) {
	c.Helper()
	began := time.Now()
	c.await(fmt.Sprint("the cluster has ", servers, " servers and all its agents"), func() bool {
		ctx, cancel := context.WithTimeout(c.Context(), 2*time.Second)
		defer cancel()
		about, err := c.clients[through].Server(ctx)
		found, hostsErr := c.clients[through].Hosts(ctx, api.HostQuery{})
		if err != nil || hostsErr != nil {
			return false
		}
		heard, connected := 0, 0
		for _, member := range about.Members {
			if member.Heard && !member.Joining {
				heard++
			}
		}
		for _, host := range found.Hosts {
			if host.State == api.Connected {
				connected++
			}
		}
		return heard == servers && connected == *clusterAgents
	})
	c.Logf("settled with %d servers after %.1f s", servers, time.Since(began).Seconds())
}

func (c *cluster) leader() int {
	for _, member := range servertest.Must(c.clients[0].Server(c.Context()))(c).Members {
		for i, route := range c.routes {
			if member.Leads && member.Route == route {
				return i
			}
		}
	}
	c.Fatal("nobody leads")
	return 0
}

// stream starts jobs through each server in turn. Each appends its id to a file on every host.
func (c *cluster) stream(ctx context.Context) (acknowledged []string) {
	for n := 0; ctx.Err() == nil; n++ {
		client := servertest.Must(drover.NewClient(drover.ClientOptions{Dir: c.dirOf(n % 3)}))(c)
		job := drover.NewJob(drover.Glob("*"), "cmd.run", fmt.Sprintf("echo job%d >>%s/ran.$PPID", n, c.dir))
		job.ID = fmt.Sprint("job", n)
		brief, cancel := context.WithTimeout(ctx, 2*time.Second)
		if _, err := client.Start(brief, job); err == nil {
			acknowledged = append(acknowledged, job.ID)
		}
		cancel()
		client.Close()
		time.Sleep(250 * time.Millisecond)
	}
	return acknowledged
}

func TestACluster(t *testing.T) {
	skipElections(t)
	t.Parallel()
	c := &cluster{fleet: &fleet{T: t, dir: t.TempDir(), agents: map[string]*process{}}}
	servertest.Write(t, c.path("empty"), "[none]\n")
	c.startMember(0)
	c.await("the first server", func() bool { return strings.Contains(c.servers[0].output.String(), "msg=ready") })
	token := strings.TrimSpace(c.run(0, "keys", "token", "--uses", fmt.Sprint(*clusterAgents)))
	for i := range *clusterAgents {
		c.startAgent(fmt.Sprint("a", i), "--join", token)
	}
	c.settled(0, 0)
	c.run(0, "run", "*", "test.echo", "from before the cluster", "--jid", "early")

	c.want(c.run(1, "server", "--dir", c.path("stranger"), "--cluster", "127.78.0.9:1", "--join", token), "keys token --server")
	token = strings.TrimSpace(c.run(0, "keys", "token", "--server", "--uses", "2"))
	c.startMember(1, "--join", token)
	c.startMember(2, "--join", token)
	c.await("three copies", func() bool {
		return strings.Contains(fmt.Sprint(c.servers[0].output, c.servers[1].output, c.servers[2].output), "copies=3")
	})
	c.settled(2, 3)

	ctx, stop := context.WithCancel(t.Context())
	var acknowledged []string
	var streaming sync.WaitGroup
	streaming.Go(func() { acknowledged = c.stream(ctx) })
	defer streaming.Wait()
	defer stop()
	for i := range c.servers {
		c.servers[i].end(syscall.SIGKILL)
		c.settled((i+1)%3, 2)
		c.startMember(i)
		c.settled(i, 3)
	}
	frozen := c.leader()
	_ = c.servers[frozen].Process.Signal(syscall.SIGSTOP)
	c.settled((frozen+1)%3, 2)
	_ = c.servers[frozen].Process.Signal(syscall.SIGCONT)
	c.settled(frozen, 3)
	stop()
	streaming.Wait()
	c.check(acknowledged)

	c.servers[1].end(syscall.SIGKILL)
	c.servers[2].end(syscall.SIGKILL)
	c.await("a refusal", func() bool {
		_, err := c.clients[0].Start(t.Context(), servertest.Request("*", "test.ping"))
		if err == nil {
			t.Fatal("a job was accepted without a quorum")
		}
		c.Log(err) // only in the instant before the routes are seen to close is it not yet a refusal
		return strings.Contains(err.Error(), "no quorum, so nothing was done")
	})
}

// check holds the history to what the hosts have done.
func (c *cluster) check(acknowledged []string) {
	client := servertest.Must(drover.NewClient(drover.ClientOptions{Dir: c.dirOf(1)}))(c)
	defer client.Close()
	counts := map[drover.Outcome]int{}
	for _, id := range append(acknowledged, "early") {
		returns := servertest.Must(servertest.Must(client.Attach(c.Context(), id))(c).Wait(c.Context()))(c)
		for host, agent := range c.agents {
			ran, err := os.ReadFile(c.path(fmt.Sprint("ran.", agent.Process.Pid)))
			runs, r := strings.Count(string(ran), id+"\n"), returns[host]
			counts[r.Outcome]++
			agrees := r.Outcome == drover.Changed && runs == 1 || r.Outcome == drover.Unreachable && runs == 0 || r.Outcome == drover.Unknown && runs == 0
			if id == "early" && r.Value != "from before the cluster" || id != "early" && !agrees || err != nil && !errors.Is(err, os.ErrNotExist) {
				c.Errorf("%s ran %d times on %s, and its return is %+v", id, runs, host, r)
			}
		}
	}
	c.Logf("%d jobs: %v", len(acknowledged), counts)
	if counts[drover.Changed] == 0 {
		c.Error("nothing ran")
	}
}
