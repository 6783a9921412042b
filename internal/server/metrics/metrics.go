// Package metrics describes a server to Prometheus. It names no host, user or job.
package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/server/operations"
)

// Metrics is safe for concurrent use. Its counters begin anew with each term.
type Metrics struct {
	http.Handler
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

// New returns the metrics of a server's parts, which are read at each scrape.
func New(parts *operations.Parts, version string) *Metrics {
	registry := prometheus.NewRegistry()
	m := &Metrics{
		Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "drover_http_requests_total", Help: "Requests, by route and by result: ok, or the code of the error.",
		}, []string{"route", "result"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "drover_http_request_duration_seconds", Help: "How long requests took. A stream counts until its end.",
			Buckets: []float64{.005, .025, .1, .5, 2.5, 10, 60},
		}, []string{"route"}),
	}
	registry.MustRegister(m.requests, m.seconds, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.CollectorFunc(func(out chan<- prometheus.Metric) { collect(out, parts, version) }))
	return m
}

// Served counts a request.
func (m *Metrics) Served(route, result string, took time.Duration) {
	m.requests.WithLabelValues(route, result).Inc()
	m.seconds.WithLabelValues(route).Observe(took.Seconds())
}

var (
	buildInfo = prometheus.NewDesc("drover_build_info", "Always 1.", []string{"version"}, nil)
	hosts     = prometheus.NewDesc("drover_hosts", "Agents, by state.", []string{"state"}, nil)
	jobs      = prometheus.NewDesc("drover_jobs_total", "Jobs that were started.", nil, nil)
	outcomes  = prometheus.NewDesc("drover_outcomes_total", "Outcomes of jobs on hosts.", []string{"outcome"}, nil)
	openJobs  = prometheus.NewDesc("drover_jobs_open", "Jobs that are not done.", nil, nil)
	unstored  = prometheus.NewDesc("drover_events_unstored", "Events that wait for the disk.", nil, nil)
)

func collect(out chan<- prometheus.Metric, parts *operations.Parts, version string) {
	say := func(what *prometheus.Desc, kind prometheus.ValueType, count int, labels ...string) {
		out <- prometheus.MustNewConstMetric(what, kind, float64(count), labels...)
	}
	say(buildInfo, prometheus.GaugeValue, 1, version)
	byState := map[api.Presence]int{api.Connected: 0, api.Lost: 0, api.Pending: 0}
	if all, err := parts.Fleet.Hosts(context.Background(), new(api.HostQuery), nil); err == nil { // only a target can be wrong
		for _, host := range all.Hosts {
			byState[host.State]++
		}
	}
	for state, count := range byState {
		say(hosts, prometheus.GaugeValue, count, string(state))
	}
	totals := parts.Jobs.Totals()
	say(jobs, prometheus.CounterValue, totals.Jobs)
	for _, outcome := range []event.Outcome{event.OK, event.Changed, event.Skipped, event.Failed, event.Unreachable, event.Unknown} {
		say(outcomes, prometheus.CounterValue, totals.Outcomes[outcome], string(outcome))
	}
	say(openJobs, prometheus.GaugeValue, parts.Jobs.OpenCount())
	say(unstored, prometheus.GaugeValue, parts.Events.Backlog())
}
