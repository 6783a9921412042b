package resume

import (
	"encoding/json"
	"errors"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// Format 1 has the result of every task and item, under the task's text and a
// count of the host's visits to it. It does not have inputs, or blocks.

// format1Task is the Task of every entry that came from format 1.
const format1Task Digest = "format 1"

type format1Record struct {
	Keys []struct {
		Host  string `json:"host"`
		Task  Digest `json:"task"`
		Visit int    `json:"visit"`
	} `json:"keys"`
	// Item is the index in the loop, if Result is an item's.
	Item   *int `json:"item"`
	Result struct {
		Module  string        `json:"module"`
		Outcome event.Outcome `json:"outcome"`
		Notify  []string      `json:"notify"`
		// Items counts the loop's items, which have records of their own.
		Items int `json:"items"`
		// Values is the encoded list [data, loop variables, label].
		Values string `json:"values"`
	} `json:"result"`
	Secrets [][]byte `json:"secrets"`
}

func format1Key(text Digest, visit int, item *Item) key {
	if item == nil {
		return key{Identify(string(text), int64(visit)), 1}
	}
	return key{Identify(string(text), int64(visit), int64(item.Index), item.Value), 1}
}

func (j *Journal) readFormat1(past *history, data []byte, sealed bool) error {
	var r format1Record
	if err := json.Unmarshal(data, &r); err != nil {
		return errors.Join(errDamaged, err)
	}
	for _, secret := range r.Secrets {
		j.options.Secrets.Add(string(secret))
	}
	if r.Result.Items > 0 || r.Result.Outcome == event.Skipped || r.Result.Outcome.Lost() {
		return nil
	}
	decoded, err := decode(r.Result.Values)
	values, _ := value.Items(decoded)
	if len(values) != 3 {
		return errors.Join(errDamaged, err)
	}
	var item *Item
	if loopVars, isItem := values[1].(*value.Dict); isItem && r.Item != nil {
		item = &Item{Index: *r.Item, Value: loopVars.Get(loopVars.Text("ansible_loop_var"))}
	}
	kept := encode(values[0])
	if !sealed && j.holdsSecret(kept) {
		kept = ""
	}
	if r.Result.Outcome != event.Changed {
		r.Result.Notify = nil
	}
	for _, k := range r.Keys {
		past.add(&entry{
			Host: k.Host, key: format1Key(k.Task, k.Visit, item), Task: format1Task, State: finished,
			Checkpoint: r.Result.Outcome.Succeeded() && j.options.MayBeCommand(r.Result.Module),
			Changed:    r.Result.Outcome == event.Changed, Notify: r.Result.Notify,
			Outcome: r.Result.Outcome, Ignored: r.Result.Outcome == event.Failed, Data: kept,
		})
	}
	return nil
}

// format1Answer returns what a check was told in a run of format 1 that changed the host afterwards, or nil.
func (v *Visit) format1Answer(call Call) *answer {
	t := v.trails[0]
	if t.visits == nil || call.Gathers {
		return nil
	}
	e := t.pending[format1Key(v.task.Format1, v.counts[t], call.Item)]
	if e == nil || e.Data == "" || e.Changed || e.order > t.lastChange || e.Outcome == event.Failed && !call.IgnoresErrors {
		return nil
	}
	a := &answer{Text: v.task.Text, Standing: binding, Outcome: e.Outcome, Data: e.Data}
	if t.changed {
		a.Standing = unsure
	}
	return a
}
