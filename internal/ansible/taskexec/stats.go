package taskexec

import (
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// Stats returns what set_stats has gathered, as event.Recap has it.
func (r *Runner) Stats() *value.Dict {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stats == nil {
		return nil
	}
	return r.stats.Clone()
}

func (r *Runner) addStats(result *event.Result, hosts []string) {
	given := result.Data.Dict("ansible_stats")
	if !value.Truthy(given.Get("per_host")) {
		hosts = []string{event.RunStats}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stats == nil {
		r.stats = value.NewDict(1)
	}
	for _, host := range hosts {
		stats := r.stats.Dict(host).Clone()
		for name, v := range given.Dict("data").Fields() {
			if before, found := stats.Field(name); found && value.Truthy(given.Get("aggregate")) {
				v = sum(before, v)
			}
			stats.Set(name, v)
		}
		r.stats.Set(host, stats)
	}
}

// sum adds two values of one type, and otherwise keeps the first.
func sum(a, b any) any {
	if value.TypeName(a) != value.TypeName(b) {
		return a
	}
	switch a := a.(type) {
	case int64:
		if b, ok := b.(int64); ok {
			return a + b
		}
	case float64:
		return a + b.(float64)
	case string:
		return a + value.Str(b)
	case *value.List:
		more, _ := value.Items(b)
		return value.NewList(slices.Concat(a.Items, more)...)
	case *value.Dict:
		return value.Merged(a, b)
	}
	return a
}
