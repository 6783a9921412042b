package state

import (
	"context"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/runlock"
	"example.com/drover/internal/salt/sls"
)

// fireEvent sends a state's result to the server if it has fire_event. As in Salt, a masterless host sends nothing.
// Events are stored, so the pillar is masked in it as in the job's history.
func fireEvent(ctx context.Context, session *sls.Session, o *outcome) error {
	wanted, config := o.Args.Get("fire_event"), session.Config()
	if !value.Truthy(wanted) || config.Text("file_client") == "local" {
		return nil
	}
	pillar, err := session.Pillar(ctx)
	if err != nil {
		return err
	}
	m := new(masker)
	m.learn(pillar)
	result := m.results(value.DictOf(o.key(), o.describe())).Values()[0].(*value.Dict)
	suffix, isNamed := wanted.(string)
	if !isNamed {
		suffix = result.Text("name")
	}
	tag := []string{"salt/state_result", config.Text("id"), suffix}
	if job := runlock.JobID(ctx); job != "" {
		tag = []string{tag[0], job, tag[1], tag[2]}
	}
	return session.SendEvent(ctx, strings.Join(tag, "/"), value.DictOf("ret", result))
}
