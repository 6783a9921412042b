//go:build lab

package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

func TestSigningInAndOut(t *testing.T) {
	f := newFleet(t, "web1")
	b := newTab(t, f.Server.WebURL)
	b.load("#/hosts/web1")
	b.signIn("operator", "wrong")
	b.see("[role=alert]", "password")
	b.signIn("operator", password)
	b.see("h1", "web1")

	cookies := servertest.Must(chromedp.Call(b.ctx, network.GetCookies, network.GetCookiesParams{}))(t).Cookies
	if len(cookies) != 1 || cookies[0].Name != "__Host-drover" || !cookies[0].Secure || !cookies[0].HTTPOnly || cookies[0].SameSite != "Strict" {
		t.Fatalf("want one cookie, secure and out of scripts' reach: %s", asJSON(cookies))
	}
	b.do(chromedp.Reload())
	b.see(".facts > div", "name", "web1")

	for _, token := range servertest.Must(f.Client.Tokens(t.Context()))(t) {
		servertest.Must(0, f.Client.RevokeToken(t.Context(), token.ID))(t)
	}
	b.see(".notice", "Your session has ended")
	b.signIn("operator", password)
	b.see("h1", "web1")

	b.click("button", "Sign out")
	b.see("[name=password]")
	b.do(chromedp.Reload())
	b.see("[name=password]")
}

func TestARestrictedUser(t *testing.T) {
	f := newFleet(t, "web1", "db1")
	b := f.open("pinger", "")
	b.seeAll(".tile .name", "web1")
	b.visit("#/keys")
	b.see(".notice", "pinger may not list keys")
	b.visit("#/hosts/db1")
	b.see(".empty", "your permissions")

	b.run("*", "cmd.run id", "1 host")
	b.see("[role=alert]", "may not call cmd.run")
	// The target matches db1 too, but the job is for what the preview showed.
	b.run("*", "test.ping", "1 host")
	b.see(".group", "web1", "true")

	f.Await("the refusals are stored", func() bool {
		return len(servertest.Must(f.Client.Audit(t.Context(), api.AuditQuery{User: "pinger", Refused: true, Limit: 10}))(t)) >= 2
	})
	b.visit("#/audit?refused=true")
	b.see("tr", "pinger", "job.start", "forbidden")
	b.seeAll("td.action", "job.start|key.list")
}

func TestAnotherSiteCannotUseTheSession(t *testing.T) {
	f := newFleet(t, "web1")
	b := f.open("operator", "")
	// Another port of the same host is the hardest case: SameSite lets the cookie through.
	other := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method=post enctype=text/plain action="%s/v1/jobs">
			<input name='{"target": "*", "calls": [{"function": "test.echo", "args": ["' value='"]}]}'><button>Send</button></form>`, b.origin)
	}))
	defer other.Close()
	b.do(chromedp.Navigate(other.URL))
	attempt := script(`fetch(%s, {method: 'POST', credentials: 'include', headers: {'Drover-Console': '1'},
		body: '{"target": "*", "calls": [{"function": "test.ping"}]}'}).then(() => 'sent', () => 'blocked')`, b.origin+"/v1/jobs")
	if got := evaluate[string](b, attempt); got != "blocked" {
		t.Errorf("a script's request was %s", got)
	}
	b.click("button", "Send")
	b.see("body", "a page of another site may not use this server")
	if started := f.jobs(); started != 0 {
		t.Errorf("%d jobs were started", started)
	}
	if len(b.takeFaults()) == 0 {
		t.Error("the tab did not notice its requests to another origin, so no other test would")
	}
}
