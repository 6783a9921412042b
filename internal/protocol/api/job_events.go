package api

import (
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
)

// Stamp is Salt's `_stamp`.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000") }

// JobEvents returns the events that one step of a job stands for.
func JobEvents(j *job.Job, update *job.Update) (all []Event) {
	if update.Job != nil && !j.Local {
		target, kind := j.SaltTarget()
		hosts := value.Strings(update.Job.SaltMinions())
		stamp := Stamp(j.Time)
		all = append(all, Event{Tag: j.ID, Data: value.DictOf("minions", hosts, "_stamp", stamp)},
			Event{Tag: "salt/job/" + j.ID + "/new", Data: value.DictOf(
				"jid", j.ID, "tgt_type", kind, "tgt", target, "user", j.User, "fun", j.SaltFunction(), "arg", j.SaltArguments(true),
				"minions", hosts, "missing", value.Strings(update.Job.Missing), "_stamp", stamp,
			)})
	}
	function, arguments := j.SaltFunction(), j.SaltArguments(false)
	for _, r := range update.Returns {
		if r.Outcome.Lost() {
			// Salt has no event for this, and whoever counts returns must not take it for one.
			all = append(all, Event{Tag: "salt/job/" + j.ID + "/lost/" + r.Host, Data: value.DictOf(
				"id", r.Host, "jid", j.ID, "fun", function, "outcome", string(r.Outcome), "code", r.Code, "message", r.Message, "_stamp", Stamp(r.Time),
			)})
			continue
		}
		returned, retcode, success := j.SaltReturn(&r)
		data := value.DictOf("cmd", "_return", "id", r.Host, "success", success, "return", returned, "retcode", retcode)
		if len(r.Results) == 1 && !r.Results[0].Has("return") && r.Results[0].Len() <= 3 && r.Outcome == event.Failed {
			data.Set("out", "nested") // as Salt marks a function that could not be called
		}
		data.Update(value.DictOf("jid", j.ID, "fun", function, "fun_args", arguments, "user", j.User))
		if j.Local {
			data.Update(value.DictOf("arg", arguments, "tgt_type", "glob", "tgt", r.Host))
		}
		if j.Schedule != "" {
			data.Set("schedule", j.Schedule)
		}
		if j.Metadata != nil {
			data.Set("metadata", j.Metadata)
		}
		data.Set("_stamp", Stamp(r.Time))
		all = append(all, Event{Tag: "salt/job/" + j.ID + "/ret/" + r.Host, Data: data})
	}
	return all
}
