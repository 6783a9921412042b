//go:build lab

package fleet

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

func TestAUserWhoIsRemovedOnOneServerIsRefusedByAll(t *testing.T) {
	skipElections(t)
	t.Parallel()
	c := &repairable{cluster: &cluster{fleet: &fleet{T: t, dir: t.TempDir(), agents: map[string]*process{}}}}
	hash := servertest.Must(bcrypt.GenerateFromPassword([]byte("secret"), bcrypt.MinCost))(t)
	setUsers := func(i int, names ...string) {
		users := ""
		for _, name := range names {
			users += fmt.Sprintf("%s:%s\n", name, hash)
		}
		servertest.Write(t, filepath.Join(c.dirOf(i), "users"), users)
	}
	for i := range 3 {
		setUsers(i, "ann", "bob")
		servertest.Write(t, filepath.Join(c.dirOf(i), "config.yml"), "external_auth: {file: {^filename: users, '*': [test.ping]}}")
	}
	c.startMember(0)
	c.await("the first server", func() bool { return strings.Contains(c.servers[0].output.String(), "msg=ready") })
	token := servertest.Must(c.clients[0].NewToken(t.Context(), api.TokenRequest{Server: true, Uses: 2}))(t)
	c.startMember(1, "--join", token.Text)
	c.startMember(2, "--join", token.Text)
	c.await("three copies", func() bool { return c.replications() > 0 })

	leader := c.leader()
	follower, third := (leader+1)%3, (leader+2)%3
	signIn := func(name string) error {
		_, err := c.clients[third].SignIn(t.Context(), api.Login{User: name, Password: "secret"})
		return err
	}
	isDisputed := func() bool {
		return strings.Contains(fmt.Sprint(signIn("bob")), "password files of the cluster's servers differ")
	}
	session := servertest.Must(c.clients[third].SignIn(t.Context(), api.Login{User: "bob", Password: "secret"}))(t)
	holder := servertest.Must(api.NewClient(api.Address{Dir: c.dirOf(third), Token: session.Token}))(t)
	defer holder.Close()

	setUsers(follower, "ann")
	c.await("the leader hears of the follower's file", isDisputed)
	if _, err := holder.Session(t.Context()); err == nil {
		t.Error("the login of the removed user still works")
	}
	c.want(c.servers[leader].output.String(), "password files differ.*user=bob servers="+c.routes[follower])
	setUsers(follower, "ann", "bob")
	c.await("the files agree again", func() bool { return signIn("bob") == nil })

	// The leader's file still counts once that server is lost.
	setUsers(leader, "ann")
	c.await("the leader stores its file", func() bool {
		return strings.Contains(c.servers[leader].output.String(), "password file is recorded\" server="+c.routes[leader]+" accounts=1")
	})
	c.servers[leader].end(syscall.SIGKILL)
	c.await("another leader", func() bool { return signIn("ann") == nil })
	if !isDisputed() {
		t.Errorf("the removed user gets %v", signIn("bob"))
	}
}
