package entrylist

import (
	"errors"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/module"
)

// ErrNoDaemon is the error of a function that was called outside the daemon.
var ErrNoDaemon = errors.New("this function needs the running agent: reach the host through the server, or use `drover call`, without become")

// ListArgs are those of a function that lists a roster.
type ListArgs struct {
	YAML bool `arg:"return_yaml" default:"true" doc:"Return YAML text rather than data."`
}

// Listing is what a function that lists a roster returns.
func (r *Roster) Listing(entries any, args ListArgs) (any, error) {
	if !args.YAML {
		return entries, nil
	}
	return yaml.Style{SortKeys: true}.Dump(value.DictOf(r.Key, entries))
}

// Private keeps a function's result out of the job history, for one that may quote the pillar.
func Private(m *module.Module) *module.Module {
	m.Private = true
	return m
}
