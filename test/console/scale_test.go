//go:build lab

package console

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/console"
)

const (
	largeFleet = 10_000
	// mostElements is what a page may have, however much it is about.
	mostElements = 3000
)

func largeHosts() (hosts []api.Host, ids []string) {
	for i := 1; i <= largeFleet; i++ {
		host := api.Host{ID: fmt.Sprintf("node%05d", i), State: api.Connected}
		if i%250 == 0 {
			host.State = api.Lost
		}
		hosts, ids = append(hosts, host), append(ids, host.ID)
	}
	return hosts, ids
}

// largeReturn is the same for the first half of the fleet, and differs on each host of the rest. The last fails, at length.
func largeReturn(i int, id string) job.Return {
	outcome, said := event.OK, "the same"
	if i == largeFleet-1 {
		outcome, said = event.Failed, strings.Repeat("a line of a very long log\n", 200_000)
	} else if i >= largeFleet/2 {
		said = "only on " + id
	}
	return job.Return{Host: id, Outcome: outcome, Results: []*value.Dict{value.DictOf("return", said)}}
}

// serveLargeFleet serves the real console, over an API that makes its answers up.
func serveLargeFleet(t *testing.T) (origin string) {
	hosts, ids := largeHosts()
	routes := http.NewServeMux()
	routes.Handle(console.Path, console.Handler())
	for route, answer := range map[string]any{
		"/v1/session":         api.Session{Account: api.Account{Name: "operator"}, Admin: true},
		"/v1/hosts/query":     api.Hosts{Hosts: hosts},
		"/v1/functions/parse": job.Work{Calls: []job.Call{{Function: "test.ping"}}},
		"POST /v1/jobs":       job.Request{ID: "large"},
		"/v1/":                []any{},
	} {
		routes.HandleFunc(route, func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(answer) })
	}
	routes.HandleFunc("/v1/jobs/large/updates", func(w http.ResponseWriter, _ *http.Request) {
		lines := json.NewEncoder(w) // if a write fails, the page says what it lacks
		request := job.Request{ID: "large", Hosts: ids, Work: job.Work{Calls: []job.Call{{Function: "test.ping"}}}}
		_ = lines.Encode(job.Update{Job: &job.Job{Request: request, User: "operator", Time: time.Now()}})
		for i, id := range ids {
			_ = lines.Encode(job.Update{Returns: []job.Return{largeReturn(i, id)}})
		}
		_ = lines.Encode(job.Update{Done: true})
	})
	routes.HandleFunc("/v1/events", func(w http.ResponseWriter, r *http.Request) {
		for i := 0; r.FormValue("tag") == "" && i < largeFleet; i++ {
			_ = json.NewEncoder(w).Encode(api.Event{Cursor: fmt.Sprint(i), Tag: "app/" + ids[i]})
		}
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server.URL
}

func (b *tab) wantFewElements() {
	b.Helper()
	if n := evaluate[int](b, "document.querySelectorAll('*').length"); n > mostElements {
		b.Errorf("the page has %d elements", n)
	}
}

func TestTenThousandHosts(t *testing.T) {
	t.Parallel()
	b := newTab(t, serveLargeFleet(t))
	b.load("")
	b.see(".choices label", "all10,000")
	b.see(".host-map canvas")
	b.wantFewElements()
	b.press("j" + kb.End)
	b.seeFocusOn(".tile", "node10000")
	b.see(".tile", "node09950")
	b.wantFewElements()
	b.click(".choices label", "lost40")
	b.see("a", "Run on 40 hosts")

	b.run("*", "test.ping", "10,000 hosts")
	b.see("dialog", "node[00001-10000]")
	b.seeFocusOn("dialog button", "Cancel")
	b.click("dialog button", "Run on 10,000 hosts")
	b.see(".phase", "Finished")
	b.see(".group:nth-child(1)", "failed", "node10000", "too long to keep")
	b.see(".group:nth-child(2)", "node[00001-05000]", "5,000 hosts")
	b.wantFewElements()
	if n := evaluate[int](b, "document.body.textContent.length"); n > 20_000 {
		t.Errorf("the page has %d characters", n)
	}
	b.enter("[data-filter]", "node07777")
	b.seeAll(".group pre", "only on node07777")

	b.visit("#/events")
	b.see(".event:first-child", "app/node10000")
	b.wantFewElements()
}

func TestEveryPageFitsAPhone(t *testing.T) {
	f := newFleet(t, "a-host-with-a-long-name.in-a-long-domain.example.com")
	f.addPending("new1")
	b := f.open("operator", "")
	b.do(chromedp.EmulateViewport(360, 740))
	b.run("*", "test.echo "+strings.Repeat("long", 100), "1 host")
	b.see(".phase", "Finished")
	for _, page := range [][2]string{
		{evaluate[string](b, "location.hash"), ".group"}, {"#/hosts", ".tile"}, {"#/run?line=copy", ".parameters .quiet"}, {"#/jobs", ".stack"},
		{"#/hosts/a-host-with-a-long-name.in-a-long-domain.example.com", ".facts dd"}, {"#/keys", "td"}, {"#/events", ".event"}, {"#/audit", "td"},
	} {
		b.visit(page[0])
		b.see(page[1])
		if spare := evaluate[int](b, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); spare > 0 {
			t.Errorf("%s is %d pixels too wide", page[0], spare)
		}
	}
}
