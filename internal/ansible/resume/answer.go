package resume

import (
	"cmp"
	"maps"
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// A check is a call that changes nothing, and whose result later tasks can read. Asked again, it would
// see what the earlier run did after it, and the host would take another path than in an uninterrupted
// run. So the journal keeps each answer, and the changes that follow decide what it is worth.

// standing is what a resumed run does with an answer.
type standing string

const (
	// open answers had no change after them. The check is simply made again.
	open standing = ""
	// unsure answers are compared with a new one, and a difference stops the host.
	unsure standing = "unsure"
	// binding answers are what later tasks see.
	binding standing = "binding"
)

// answerKey names a host's Nth check with some Action. Host is empty under run_once.
type answerKey struct {
	Host string `json:"host,omitempty"`
	key
}

type answer struct {
	answerKey
	// Hosts are the one that asked and the one that answered.
	Hosts []string `json:"hosts"`
	// Text is that of the Task.
	Text     Digest        `json:"text"`
	Standing standing      `json:"standing,omitempty"`
	Outcome  event.Outcome `json:"outcome"`
	// Data is the encoded result. If that was too secret to keep, Gist stands for it.
	Data string `json:"data,omitempty"`
	Gist Digest `json:"gist,omitempty"`
	// Latest is set if the last run recorded it, so that the changes after it in the file came after it in the playbook.
	Latest bool `json:"latest,omitempty"`

	order     int
	contested bool
}

// regrade changes the standing of some answers.
type regrade struct {
	Keys     []answerKey `json:"keys"`
	Standing standing    `json:"standing"`
}

// answers are those of earlier runs that this one has not come to.
type answers struct {
	pending map[answerKey]*answer
	byHost  map[string][]*answer
	// once counts this run's checks under run_once, by their Action.
	once map[Digest]int
	// asked has the hosts that this run has an answer from.
	asked map[string]bool
}

func newAnswers(kept []*answer) answers {
	all := answers{pending: map[answerKey]*answer{}, byHost: map[string][]*answer{}, once: map[Digest]int{}, asked: map[string]bool{}}
	for _, a := range kept {
		all.pending[a.answerKey] = a
		for _, host := range a.Hosts {
			all.byHost[host] = append(all.byHost[host], a)
		}
	}
	return all
}

// keptAnswers grades the last run's answers by what it did after them, and returns all that are not open.
func (h *history) keptAnswers() (kept []*answer) {
	lastChange := map[standing]map[string]int{unsure: {}, binding: {}}
	for _, entries := range h.hosts {
		for _, e := range entries {
			if last := lastChange[e.Leaves]; last != nil {
				last[e.Host] = max(last[e.Host], e.order)
				last[e.Worker] = max(last[e.Worker], e.order)
			}
			e.Leaves = open
		}
	}
	for _, a := range slices.SortedFunc(maps.Values(h.answers), func(a, b *answer) int { return cmp.Compare(a.order, b.order) }) {
		for _, grade := range []standing{unsure, binding} {
			isFollowed := slices.ContainsFunc(a.Hosts, func(host string) bool { return lastChange[grade][host] > a.order })
			if a.Latest && isFollowed && a.Standing != binding {
				a.Standing = grade
			}
		}
		if a.contested && a.Standing == binding {
			a.Standing = unsure
		}
		a.Latest = false
		if a.Standing != open {
			kept = append(kept, a)
		}
	}
	return kept
}

func (h *history) regrade(r *regrade) {
	for _, k := range r.Keys {
		if a := h.answers[k]; a != nil {
			a.Standing, a.Latest = r.Standing, false
		}
	}
}

// unsettleAnswers is called when a host gets a change that no earlier run made. The checks
// further on have not seen that change, yet would now see the earlier run's as well.
func (j *Journal) unsettleAnswers(host string) {
	var keys []answerKey
	for _, a := range j.answers.byHost[host] {
		if j.answers.pending[a.answerKey] != nil && a.Standing == binding {
			a.Standing = unsure
			keys = append(keys, a.answerKey)
		}
	}
	delete(j.answers.byHost, host)
	if len(keys) > 0 {
		j.write(record{Regrade: &regrade{keys, unsure}})
	}
}

// volatile are the fields that differ between two answers which say the same.
var volatile = []string{"start", "end", "delta", "elapsed", "date", "attempts", "atime", "mtime", "ctime", "invocation"}

// gist returns what two answers must share to count as the same, or "" if the answer is too large.
func gist(data *value.Dict) Digest {
	if size(data, 0) > maxData {
		return ""
	}
	return Identify(withoutVolatile(data))
}

func withoutVolatile(v any) any {
	switch v := v.(type) {
	case *value.Dict:
		rest := value.NewDict(v.Len())
		for name, field := range v.All() {
			if !slices.Contains(volatile, value.Str(name)) {
				rest.Set(name, withoutVolatile(field))
			}
		}
		return rest
	case *value.List:
		items, _ := value.Items(v)
		rest := value.NewList()
		for _, item := range items {
			rest.Append(withoutVolatile(item))
		}
		return rest
	}
	return v
}
