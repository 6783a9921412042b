package resume

import (
	"cmp"
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

const (
	reasonNewAnswer = "the task answers otherwise than in the run being resumed, perhaps because of what that run did after it. " +
		"Look at the host, then resume with --in-doubt repeat to go on with the new answer, or with --in-doubt skip to keep the first"
	reasonLostAnswer = "the task may answer otherwise because of what the run being resumed did after it, and its first answer was too secret " +
		"or too large to keep. Look at the host, then resume with --in-doubt repeat to go on with the new answer"
)

// check is a Ticket's part in the record of answers.
type check struct {
	key answerKey
	// first is what an earlier run was told, or nil. data is its result, if that was kept.
	first *answer
	data  *value.Dict
}

// findCheck returns nil if the call's answer is not one to keep.
func (v *Visit) findCheck(call Call) *check {
	t, all := v.trails[0], &v.journal.answers
	// What follows a failure belongs to that attempt alone.
	if !call.NeedsData && !call.Looks || v.task.AfterFailure || t.abandoning() {
		return nil
	}
	action := call.Action
	if v.task.Handler { // a resumed run comes to a handler less often
		action = Identify(string(action), string(v.task.Play), int64(v.task.Flush.Section), int64(v.task.Flush.Count))
	}
	c := new(check)
	if v.task.Once {
		all.once[action]++
		c.key.key = key{action, all.once[action]}
	} else {
		c.key = answerKey{t.host, t.count(action)}
	}
	c.first = cmp.Or(all.pending[c.key], v.format1Answer(call))
	if c.first == nil {
		return c
	}
	delete(all.pending, c.key)
	decoded, _ := decode(c.first.Data) // no data is an error
	c.data, _ = decoded.(*value.Dict)
	if c.data == nil || c.first.Text != v.task.Text || t.isRetryingBlock() {
		c.first.Standing = unsure
	}
	return c
}

// isRetryingBlock reports whether the host is in a block, with a cleanup ahead that has changed it and must run again.
func (t *Trail) isRetryingBlock() bool {
	return len(t.blocks) > 0 && slices.ContainsFunc(t.cleanUps, func(e *entry) bool { return e.State == void && t.pending[e.key] != nil })
}

// keepsFirst reports whether later tasks are to see the first answer, whatever the host would say now.
func (t *Ticket) keepsFirst() bool {
	c := t.check
	return c != nil && c.data != nil && (c.first.Standing == binding || t.visit.journal.options.InDoubt == Skip)
}

func (t *Ticket) replayFirst() {
	t.Verdict, t.Outcome, t.Data = Replay, t.check.first.Outcome, t.check.data
	t.noteSource(t.Data)
}

// Answered is given the answer to a call that was made, before Finish. It may change the Verdict, to Replay or InDoubt.
func (t *Ticket) Answered(result *event.Result, acted bool) {
	c, j := t.check, t.visit.journal
	hasFailed := result.Outcome == event.Failed && !result.Ignored
	if c == nil || hasFailed {
		return
	}
	// A command that has only asked a question, such as `which`, reports a change all the same.
	madeChange := result.Outcome == event.Changed && !t.call.Looks && t.call.Effect != Command
	wasAsked := c.first != nil && !madeChange
	isAnswer := !acted && !madeChange && (t.call.NeedsData || result.Data.Has("ansible_facts"))
	if wasAsked && !t.keepsFirst() && j.options.InDoubt != Repeat && j.options.InDoubt != Skip {
		t.Reason = c.compare(result.Data)
	}
	var fresh *answer
	if isAnswer {
		fresh = t.newAnswer(result)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case t.Reason != "":
		t.Verdict = InDoubt
		t.visit.halted = true
	case wasAsked && t.keepsFirst():
		t.replayFirst()
	case isAnswer:
		t.fresh = fresh
		t.noteSource(result.Data)
	case c.first != nil:
		j.write(record{Regrade: &regrade{[]answerKey{c.key}, open}})
	}
}

func (t *Ticket) newAnswer(result *event.Result) *answer {
	a := &answer{
		answerKey: t.check.key, Hosts: slices.Compact([]string{t.visit.trails[0].host, t.call.Worker}), Text: t.visit.task.Text,
		Outcome: result.Outcome, Data: t.visit.journal.keep(result, t.call.NeedsData), Latest: true,
	}
	if a.Data == "" {
		a.Gist = gist(result.Data)
	}
	if t.check.first != nil { // the earlier run's changes are still there
		a.Standing = unsure
	}
	return a
}

// compare returns why a new answer puts the host in doubt, or "".
func (c *check) compare(data *value.Dict) string {
	first, reason := c.first.Gist, reasonLostAnswer
	if c.data != nil {
		first, reason = gist(c.data), reasonNewAnswer
	}
	if first != "" && first == gist(data) {
		return ""
	}
	return reason
}

// recordAnswer follows the call's own entry in the file, so that the entry does not count as a later change.
func (t *Ticket) recordAnswer() {
	if t.fresh == nil {
		return
	}
	for _, host := range t.fresh.Hosts {
		t.visit.journal.answers.asked[host] = true
	}
	t.visit.journal.write(record{Answers: []*answer{t.fresh}})
}
