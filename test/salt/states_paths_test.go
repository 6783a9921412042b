package salt

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"example.com/drover/internal/server/servertest"
)

func TestStatesFromSaltAPIAndAReaction(t *testing.T) {
	const reaction = "apply:\n  local.state.apply:\n    - tgt: web1\n    - args: [mods: site, pillar: {v: {{ data.data.v }} }]\n"
	hash := string(servertest.Must(bcrypt.GenerateFromPassword([]byte("secret"), bcrypt.MinCost))(t))
	f := newFleetWith(t, strings.Replace(apiSettings, "test.*", "state.*", 1)+"reactor: [deploy: [salt://react.sls]]\n", []string{
		"users", "bob:" + hash, "files/react.sls", reaction, "files/site.sls", "v-{{ pillar.get('v', 0) }}: test.nop",
	}, "web1")
	for _, c := range []struct {
		call, want string
		status     int
	}{
		{`"fun": "state.apply", "arg": ["site"]`, "test_|-v-0_|-v-0_|-nop", http.StatusOK},
		{`"fun": "state.apply", "arg": ["site", "pillar={v: 1}"]`, "", http.StatusUnauthorized},
		{`"fun": "state.apply", "arg": ["site", {"__kwarg__": true, "pillar": {"v": 1}}]`, "", http.StatusUnauthorized},
		{`"fun": "state.single", "arg": ["test.nop", "x"]`, "", http.StatusUnauthorized},
	} {
		body := `[{"client": "local", "tgt": "web1", "username": "bob", "password": "secret", "eauth": "file", ` + c.call + `}]`
		response := (&replayer{fleet: f}).post(t, "/run", body)
		got := string(servertest.Must(io.ReadAll(response.Body))(t))
		response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(got, c.want) {
			t.Errorf("%s: %d %s", c.call, response.StatusCode, got)
		}
	}

	f.Value("web1", "event.send", "deploy", dict(t, `{"v": 7}`))
	f.Await("the reaction's states have run", func() bool {
		events, _ := f.since("")
		return strings.Contains(asJSON(t, events), "test_|-v-7_|-v-7_|-nop")
	})
}

func (p *replayer) post(t *testing.T, path, body string) *http.Response {
	e := new(exchange)
	e.Request.Method, e.Request.Path, e.Request.JSON = http.MethodPost, path, json.RawMessage(body)
	e.Request.Headers = map[string]string{"Content-Type": "application/json"}
	return p.send(t, e)
}
