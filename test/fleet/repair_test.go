//go:build lab

package fleet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

// repairable is a cluster of three that has revoked a token.
type repairable struct {
	*cluster
	revoked string
}

func newRepairable(t *testing.T) *repairable {
	t.Parallel()
	c := &repairable{cluster: &cluster{fleet: &fleet{T: t, dir: t.TempDir(), agents: map[string]*process{}}}}
	servertest.Write(t, c.path("empty"), "[none]\n")
	c.startMember(0)
	c.await("the first server", func() bool { return strings.Contains(c.servers[0].output.String(), "msg=ready") })
	token := strings.TrimSpace(c.run(0, "keys", "token", "--uses", fmt.Sprint(*clusterAgents)))
	for i := range *clusterAgents {
		c.startAgent(fmt.Sprint("a", i), "--join", token)
	}
	c.settled(0, 0)
	c.join(0, 1, 2)
	revoked := servertest.Must(c.clients[0].NewToken(t.Context(), api.TokenRequest{Admin: "revoked"}))(t)
	c.run(0, "keys", "revoke-token", revoked.ID)
	c.run(0, "keys", "token", "--admin", "later")
	c.run(0, "run", "*", "test.echo", "kept", "--jid", "early")
	c.revoked = revoked.Text
	return c
}

func (c *repairable) replications() (count int) {
	for _, server := range c.servers {
		if server != nil {
			count += strings.Count(server.output.String(), "copies=3")
		}
	}
	return count
}

// join starts some servers with empty folders, and waits until there are three copies again.
func (c *repairable) join(through int, servers ...int) {
	token := servertest.Must(c.clients[through].NewToken(c.Context(), api.TokenRequest{Server: true, Uses: len(servers)}))(c)
	for _, i := range servers {
		servertest.Must(0, os.RemoveAll(c.dirOf(i)))(c)
		c.servers[i] = nil
	}
	before := c.replications()
	for _, i := range servers {
		c.startMember(i, "--join", token.Text)
	}
	c.await("three copies", func() bool { return c.replications() > before })
	c.settled(through, 3)
}

// wantWhole looks through one server at what the cluster had before its troubles.
func (c *repairable) wantWhole(through int) *api.Server {
	c.Helper()
	client := c.clients[through]
	holder := servertest.Must(api.NewClient(api.Address{Dir: c.dirOf(through), Token: c.revoked}))(c)
	defer holder.Close()
	if _, err := holder.Session(c.Context()); api.CodeOf(err) != api.Unauthenticated {
		c.Errorf("the revoked token gets %v", err)
	}
	c.want(fmt.Sprint(len(servertest.Must(client.Status(c.Context(), "early", ""))(c).Returns)), fmt.Sprint(*clusterAgents))
	c.want(fmt.Sprint(servertest.Must(client.Audit(c.Context(), api.AuditQuery{}))(c)), "key.join.*server.join.*token.revoke")
	servertest.Must(client.NewToken(c.Context(), api.TokenRequest{}))(c)
	return servertest.Must(client.Server(c.Context()))(c)
}

func (c *repairable) wantRefused(dir string, i int) {
	c.Helper()
	c.want(c.run(1, "server", "--dir", dir, "--listen", "127.0.0.1:0", "--cluster", c.routes[i]), "was removed from its cluster")
}

func TestAClusterIsRepaired(t *testing.T) {
	skipElections(t)
	c := newRepairable(t)
	c.want(c.run(1, "server", "remove", c.routes[2]), "is running: stop it")

	// A wiped server replaces its ghost, so that the cluster outlasts another loss.
	c.servers[2].end(syscall.SIGKILL)
	servertest.Must(0, os.Rename(c.dirOf(2), c.path("ghost")))(t)
	c.join(0, 2)
	c.servers[1].end(syscall.SIGKILL)
	c.settled(2, 2)
	if about := c.wantWhole(2); len(about.Members) != 3 || len(about.Losses) > 0 {
		t.Errorf("the server is %+v", about)
	}
	c.wantRefused(c.path("ghost"), 1)

	c.want(c.run(2, "doctor"), c.routes[1]+" is silent")
	c.run(0, "server", "remove", c.routes[1])
	c.run(0, "doctor")
	c.wantRefused(c.dirOf(1), 1)
	c.join(0, 1)
	c.servers[0].end(syscall.SIGKILL)
	c.settled(1, 2)
	c.wantWhole(1)
}

func TestTheLastSurvivorIsBackedUpAndRecovered(t *testing.T) {
	skipElections(t)
	c := newRepairable(t)
	last := (c.leader() + 1) % 3
	c.servers[last].end(syscall.SIGTERM)
	c.want(c.run(1, "server", "recover", "--dir", c.dirOf(last)), "the cluster still runs")
	c.startMember(last)
	c.settled(last, 3)
	witness := filepath.Join(c.dirOf(last), "private", "replica.witness")
	before := servertest.Must(os.ReadFile(witness))(t)
	lastWrite := servertest.Must(c.clients[last].NewToken(t.Context(), api.TokenRequest{Admin: "last"}))(t)
	c.await("the survivor hears of the last write", func() bool { return !bytes.Equal(before, servertest.Must(os.ReadFile(witness))(t)) })
	others := []int{(last + 1) % 3, (last + 2) % 3}
	for _, i := range others {
		c.servers[i].end(syscall.SIGKILL)
	}
	c.servers[last].end(syscall.SIGKILL)
	c.startMember(last)
	c.await("the survivor", func() bool { return strings.Contains(c.servers[last].output.String(), "msg=ready") })
	c.want(c.run(0, "server", "backup", c.path("backup"), "--dir", c.dirOf(last)), "no quorum")
	c.servers[last].end(syscall.SIGTERM)
	c.want(c.run(0, "server", "recover", "--dir", c.dirOf(last)), "(?s)keys were whole.*Every token")
	c.startMember(last)
	c.settled(last, 0)
	c.wantWhole(last)
	c.wantRefused(c.dirOf(others[0]), others[0])
	c.join(last, others...)
	if about := c.wantWhole(others[0]); len(about.Losses) > 0 {
		t.Errorf("the losses are %v", about.Losses)
	}

	c.want(c.run(0, "server", "restore", c.path("backup"), "--dir", c.path("restored"), "--keep-tokens"), "(?s)accepted again: a.*"+lastWrite.ID+" for last")
	restored := servertest.Open(t, c.path("restored"))
	c.want(fmt.Sprint(servertest.Must(restored.Client.Tokens(t.Context()))(t)), lastWrite.ID)
	c.want(fmt.Sprint(len(servertest.Must(restored.Client.Status(t.Context(), "early", ""))(t).Returns)), fmt.Sprint(*clusterAgents))
}

func TestAServerFollowsOnlyOnceItCounts(t *testing.T) {
	c := newRepairable(t)
	wiped := c.leader()
	through := (wiped + 1) % 3
	c.servers[wiped].end(syscall.SIGKILL)
	servertest.Must(0, os.RemoveAll(c.dirOf(wiped)))(t)
	c.settled(through, 2)
	c.startMember(wiped, "--join", servertest.Must(c.clients[through].NewToken(t.Context(), api.TokenRequest{Server: true}))(t).Text)
	var follower int
	c.await("two that follow", func() bool {
		about, err := c.clients[through].Server(t.Context())
		if err != nil {
			return false
		}
		following := 0
		for _, member := range about.Members {
			if !member.Heard || member.Leads || member.Joining {
				continue
			}
			following++
			if member.Route != c.routes[wiped] {
				follower = slices.Index(c.routes[:], member.Route)
			}
		}
		return following == 2
	})
	c.servers[follower].end(syscall.SIGKILL)
	c.await("a write", func() bool {
		_, err := c.clients[wiped].NewToken(t.Context(), api.TokenRequest{})
		return err == nil
	})
}

func TestAServerNamesTheDamageOfItsCopyWithoutAQuorum(t *testing.T) {
	c := newRepairable(t)
	for _, server := range c.servers {
		server.end(syscall.SIGTERM)
	}
	for _, block := range servertest.Must(filepath.Glob(filepath.Join(c.dirOf(0), "private/replica/jetstream/store/streams/KV_state/msgs/*.blk")))(t) {
		servertest.Must(0, os.Truncate(block, 10))(t)
	}
	c.startMember(0)
	c.await("its start", func() bool { return strings.Contains(c.servers[0].output.String(), "msg=ready") })
	c.want(c.servers[0].output.String(), "copy of the store is damaged.*KV_state.*drover server recover")
}

// loseToken cuts a token's record out of a stopped server's copy, which NATS takes for one that was deleted.
func (c *repairable) loseToken(i int) {
	for _, block := range servertest.Must(filepath.Glob(filepath.Join(c.dirOf(i), "private/replica/jetstream/store/streams/KV_state/msgs/*.blk")))(c) {
		content := servertest.Must(os.ReadFile(block))(c)
		for start := 0; start < len(content); {
			const hasHeaders = 1 << 31
			end := start + int(binary.LittleEndian.Uint32(content[start:])&^hasHeaders)
			if bytes.Contains(content[start:end], []byte(`"admin":"later"`)) {
				servertest.Write(c, block, string(slices.Delete(content, start, end)))
				return
			}
			start = end
		}
	}
	c.Fatal("the copy lacks the token")
}

func TestADamagedCopyNeverAnswersForACluster(t *testing.T) {
	skipElections(t)
	c := newRepairable(t)
	for _, server := range c.servers {
		server.end(syscall.SIGTERM)
	}
	// These two have a quorum, and whichever answers has lost the token.
	for i := range 2 {
		c.loseToken(i)
		c.startMember(i)
	}
	c.await("a refusal", func() bool {
		logs := fmt.Sprint(c.servers[0].output, c.servers[1].output)
		return strings.Contains(logs, "is damaged")
	})
	c.startMember(2)
	c.settled(0, 3)
	c.wantWhole(0)
	c.want(c.run(0, "keys", "tokens"), "later")
	c.want(c.run(2, "doctor"), "the copy of the store on server-.* is damaged")
	c.run(0, "doctor", "--acknowledge")
	c.run(0, "doctor")
}
