package server_test

import (
	"fmt"
	"slices"
	"testing"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

// BenchmarkAcceptingKeys times a decision on a thousand keys, for which one stands in.
func BenchmarkAcceptingKeys(b *testing.B) {
	f := servertest.New(b, "")
	f.Join("a", "")
	keys := slices.Repeat(must(f.Client.Keys(b.Context()))(b), 1000)
	for b.Loop() {
		must(0, f.Client.ChangeKeys(b.Context(), api.Accept, keys))(b)
	}
}

// BenchmarkStoredJobs times what an operator does, with a history of some jobs and of ten times as many.
// Only a restart may take longer.
func BenchmarkStoredJobs(b *testing.B) {
	f, stored := servertest.New(b, ""), 0
	f.Join("a", "")
	for _, size := range []int{1000, 10_000} {
		for ; stored < size; stored++ {
			f.Run(request("*", "test.ping"))
		}
		for _, c := range []struct {
			name string
			do   func()
		}{
			{"list", func() { must(f.Client.Jobs(b.Context(), api.JobQuery{}))(b) }},
			{"list-for-a-host", func() { must(f.Client.Jobs(b.Context(), api.JobQuery{Host: "a"}))(b) }},
			{"run", func() { f.Run(request("*", "test.ping")) }},
			{"restart", func() { f.Server.Close(); f.Start() }},
		} {
			b.Run(fmt.Sprint(c.name, "/", size), func(b *testing.B) {
				for b.Loop() {
					c.do()
				}
			})
			f.AwaitState("a", api.Connected)
		}
	}
}
