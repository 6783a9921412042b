package audit

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/server/store/storetest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// trailAfter returns what a trail that keeps a few records of each subject has, after some use.
func trailAfter(t *testing.T, records int64, use func(*Trail)) []api.AuditEntry {
	s, log := storetest.Open(t, store.Retention{AuditRecords: records}), slog.New(slog.DiscardHandler)
	trail := must(Open(t.Context(), s, log))
	ctx, stop := context.WithCancel(t.Context())
	go trail.Run(ctx)
	use(trail)
	stop()
	<-trail.ended
	return must(trail.List(t.Context(), api.AuditQuery{}, func(*api.AuditEntry) bool { return true }))
}

var forbidden = api.Errorf(api.Forbidden, "no")

func TestNoFloodPushesOutAnotherKindOrUser(t *testing.T) {
	listed := trailAfter(t, 3, func(trail *Trail) {
		trail.Record(api.AuditEntry{User: "bo", Action: "key.accept", Details: "kept"}, nil)
		trail.Record(api.AuditEntry{User: "al", Action: "job.start", Details: "kept"}, nil)
		trail.Record(api.AuditEntry{User: "al", Action: "job.start", Details: "kept"}, forbidden)
		trail.Record(api.AuditEntry{Action: Join, Details: "kept"}, nil)
		long := strings.Repeat("x", 100_000)
		for range 20 {
			trail.Record(api.AuditEntry{User: "bo", Action: "job.start", Details: long}, nil)
			trail.Record(api.AuditEntry{User: "bo", Action: "key.accept", Details: long}, forbidden)
			trail.Record(api.AuditEntry{User: "bo", Action: "token.revoke"}, nil)
			trail.Record(api.AuditEntry{Action: "login", Details: long}, forbidden)
			trail.Record(api.AuditEntry{Action: AutoAccept}, nil)
		}
	})
	all := fmt.Sprint(listed)
	if strings.Count(all, "kept") != 4 || len(listed) != 4+5*3 || len(all) > len(listed)*maxDetails {
		t.Errorf("the trail has %d entries: %.3000s", len(listed), all)
	}
}

func TestEveryRefusalIsListedOrCounted(t *testing.T) {
	counted := 0
	listed := trailAfter(t, 0, func(trail *Trail) {
		for range 2000 {
			trail.Record(api.AuditEntry{User: "bo", Action: "job.start"}, forbidden)
		}
	})
	_, err := fmt.Sscan(listed[len(listed)-1].Details, &counted)
	if err != nil || len(listed)-1+counted != 2000 || counted < 1400 {
		t.Errorf("%d are listed and %d counted (%v)", len(listed)-1, counted, err)
	}
}

func TestAChangeNamesAllItsHosts(t *testing.T) {
	hosts, got := strings.Repeat("hôte,", 1000), ""
	for _, e := range trailAfter(t, 0, func(trail *Trail) {
		trail.Record(api.AuditEntry{User: "al", Action: "key.accept", Details: hosts}, nil)
	}) {
		got += e.Details
	}
	if got != hosts {
		t.Errorf("the details are %q", got)
	}
}
