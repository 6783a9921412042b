package server_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

// asCurl knows the server as a client without pins does: by ca.pem.
func asCurl(t *testing.T, f *servertest.Fleet, newest uint16) *http.Client {
	authorities := x509.NewCertPool()
	authorities.AppendCertsFromPEM(must(os.ReadFile(filepath.Join(f.Dir, "ca.pem")))(t))
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authorities, MaxVersion: newest}}
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

func TestAnAdministratorsTokenWorksOverTLS13Alone(t *testing.T) {
	f, _ := fleetOf(t, "api: 127.0.0.1:0", "a")
	token := f.Token(api.TokenRequest{Admin: "ci"})
	status := func(path string) int {
		body := strings.NewReader(`{"target": "*", "calls": [{"function": "test.ping"}]}`)
		r := must(http.NewRequestWithContext(t.Context(), http.MethodPost, "https://"+f.Server.APIAddress+path, body))(t)
		r.Header.Set("Authorization", "Bearer "+token)
		response := must(asCurl(t, f, tls.VersionTLS13).Do(r))(t)
		response.Body.Close()
		return response.StatusCode
	}
	want(t, status("/v1/jobs"), http.StatusOK)
	want(t, status("/v1/keys"), http.StatusBadRequest) // its fields are not those of that operation
	want(t, must(f.Client.Jobs(t.Context(), api.JobQuery{}))(t)[0].User, "ci")

	_, err := asCurl(t, f, tls.VersionTLS12).Get("https://" + f.Server.APIAddress)
	wantIn(t, err, "protocol version")
}

func TestRevokingATokenEndsItsStreams(t *testing.T) {
	f, _ := fleetOf(t, "api: 127.0.0.1:0")
	token := must(f.Client.NewToken(t.Context(), api.TokenRequest{Admin: "x"}))(t)
	remote := must(api.NewClient(api.Address{Server: f.Server.APIAddress, Token: token.Text}))(t)
	defer remote.Close()
	var last error
	for _, err := range remote.Events(t.Context(), api.EventQuery{}) {
		last = err
		if err == nil {
			want(t, f.Client.RevokeToken(t.Context(), token.ID), nil)
		}
	}
	want(t, api.CodeOf(last), api.Unauthenticated)
}

func TestAClientGivesItsTokenOnlyToThePinnedServer(t *testing.T) {
	f, _ := fleetOf(t, "api: 127.0.0.1:0")
	foreign := servertest.New(t, "").Token(api.TokenRequest{Admin: "x"})
	_, err := must(api.NewClient(api.Address{Server: f.Server.APIAddress, Token: foreign}))(t).Keys(t.Context())
	wantIn(t, err, "not the one that was pinned")
}
