package api

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/cli"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/httpapi"
	"example.com/drover/internal/server/servertest"
	"example.com/drover/internal/server/signin"
	"example.com/drover/internal/server/tokens"
	"example.com/drover/internal/sys/statefile"
)

// forEveryone continues the list of users.
const forEveryone = "    '*': ['.*']\n"

// statuses tries a token as our own client, the console and one of salt-api's bear it.
func (m *team) statuses(token string) []int {
	secret := tokens.Secret(token)
	return []int{
		m.ask("GET /v1/hosts", token, "").StatusCode,
		m.ask("GET /v1/hosts", "", "", "Cookie", "__Host-drover="+secret, httpapi.ConsoleHeader, "1").StatusCode,
		m.ask("GET /minions", "", "", "X-Auth-Token", secret).StatusCode,
	}
}

const admitted, turnedAway = "[200 200 200]", "[401 401 401]"

func TestALoginAndItsStreamsEndWithItsAccount(t *testing.T) {
	m := newTeam(t, forEveryone)
	users, bystander := filepath.Join(m.Dir, "users"), m.session("reader").Token
	original := string(must(os.ReadFile(users))(t))
	for user, change := range map[string]func() error{
		"nothing": func() error { return signin.RemoveUser(users, "nothing") },
		"web":     func() error { return signin.SetPassword(users, "web", "another") },
	} {
		login := m.session(user).Token
		want(t, m.statuses(login), admitted)
		var last error
		for _, err := range m.as(user).Events(t.Context(), api.EventQuery{Tag: "none"}) {
			last = err
			if err == nil {
				must(0, change())(t)
				want(t, m.statuses(login), turnedAway)
			}
		}
		want(t, api.CodeOf(last), api.Unauthenticated)
		must(0, statefile.Write(users, []byte(original), 0o600))(t) // at once: an empty file would end every login
		want(t, m.statuses(login), turnedAway)
	}
	want(t, m.statuses(bystander), admitted)
}

func TestAUsersTokenEndsWithItsAccountIfItHasOne(t *testing.T) {
	m := newTeam(t, forEveryone)
	users := filepath.Join(m.Dir, "users")
	robots, webs := m.Token(api.TokenRequest{User: "robot"}), m.Token(api.TokenRequest{User: "web"})
	must(0, signin.SetPassword(users, "web", "another"))(t)
	want(t, m.statuses(webs), admitted)
	m.Server.Close()
	must(0, signin.RemoveUser(users, "web"))(t)
	m.Start()
	want(t, m.statuses(webs), turnedAway)
	want(t, m.statuses(robots), admitted)
}

func TestADamagedPasswordFileAdmitsNobodyAndEndsNoLogin(t *testing.T) {
	m := newTeam(t, "")
	users, login := filepath.Join(m.Dir, "users"), m.session("web").Token
	original := string(must(os.ReadFile(users))(t))
	servertest.Write(t, users, original+"a slip of the hand\n")
	want(t, m.ask("GET /v1/hosts", login, "").StatusCode, http.StatusServiceUnavailable)
	servertest.Write(t, users, original)
	want(t, m.statuses(login), admitted)
}

func TestARequestWithAPasswordEndsWithItsAccount(t *testing.T) {
	m := newTeam(t, "")
	go func() {
		for e, err := range m.Client.Events(t.Context(), api.EventQuery{Tag: "salt/job/*/new", After: "0-0"}) {
			if err == nil && e.Tag != "" {
				want(t, signin.RemoveUser(filepath.Join(m.Dir, "users"), "web"), nil)
				return
			}
		}
	}()
	command := `{"username": "web", "password": "` + password + `", "eauth": "file", "client": "local", "tgt": "web1", "fun": "test.sleep", "arg": [600]}`
	want(t, m.ask("POST /run", "", command).StatusCode, http.StatusUnauthorized)
}

func TestRemovingAUserNamesTheTokensThatTheyMade(t *testing.T) {
	m := newTeam(t, "")
	made := must(m.as("admin").NewToken(t.Context(), api.TokenRequest{Admin: "ci"}))(t)
	var said bytes.Buffer
	remove := func() int {
		return cli.Main([]string{"drover", "server", "remove-user", filepath.Join(m.Dir, "users"), "admin"}, cli.Stdio{In: os.Stdin, Out: &said, Err: &said})
	}
	want(t, remove(), 0)
	wantIn(t, said.String(), made.ID)
	want(t, len(must(m.Client.Tokens(t.Context()))(t)), 1)
	want(t, remove(), 1)
	wantIn(t, said.String(), `has no user "admin"`)
}

func TestAnAdminTokenInOnesOwnNameEndsWithTheAccount(t *testing.T) {
	m := newTeam(t, "")
	own := must(m.as("admin").NewToken(t.Context(), api.TokenRequest{Admin: "admin"}))(t).Text
	holder := must(api.NewClient(api.Address{Dir: m.Dir, Token: own}))(t)
	defer holder.Close()
	heir := must(holder.NewToken(t.Context(), api.TokenRequest{Admin: "admin"}))(t).Text
	others := must(m.as("admin").NewToken(t.Context(), api.TokenRequest{Admin: "ci"}))(t).Text
	want(t, m.statuses(own), admitted)
	m.Server.Close()
	must(0, signin.RemoveUser(filepath.Join(m.Dir, "users"), "admin"))(t)
	m.Start()
	want(t, m.statuses(own), turnedAway)
	want(t, m.statuses(heir), turnedAway)
	want(t, m.statuses(others), admitted)
}

func TestEachChangeOfThePasswordFileIsAudited(t *testing.T) {
	m := newTeam(t, "")
	users := filepath.Join(m.Dir, "users")
	changes := func() (all []string) {
		for _, entry := range must(m.Client.Audit(t.Context(), api.AuditQuery{}))(t) {
			if strings.HasPrefix(entry.Action, "account.") {
				all = append(all, entry.Action+" "+entry.Details)
			}
		}
		return all
	}
	before := len(changes())
	for i, change := range []string{"account.add new", "account.password new"} {
		must(0, signin.SetPassword(users, "new", change))(t)
		want(t, changes()[before+i:], []string{change})
	}
	m.Server.Close()
	must(0, signin.RemoveUser(users, "new"))(t)
	m.Start()
	want(t, changes()[before+2:], []string{"account.remove new"})
}
