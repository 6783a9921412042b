package play

import (
	"slices"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// codeMissingInclude marks a failure that Ansible's recap counts as one even if it is rescued.
const codeMissingInclude = "missing_include"

// inclusion is a file or role that some members have included alike.
type inclusion struct {
	*playbook.Inclusion
	asked   *event.Result // by the first of them
	group   []*member
	workers []int
}

// loadIncludes reads what the results of an include ask for. A file or role that
// is missing, or has another vault password, fails the hosts that asked for it.
func (s *step) loadIncludes() []*inclusion {
	inclusions := s.groupIncludes()
	missing := make([]error, len(s.workers))
	for _, included := range inclusions {
		var err error
		included.Inclusion, err = s.batch.player.Loader.Include(s.task, included.asked.Data.Dict(taskexec.DirectiveArgs), included.asked.LoopVars)
		if err == nil {
			err = s.batch.verify(included.Tasks)
		}
		if isUnavailable(err) {
			for _, worker := range included.workers {
				missing[worker] = err
			}
		} else if err != nil {
			s.batch.abort(malformed(err))
			return nil
		}
	}
	for i, result := range s.results {
		if !result.Outcome.Succeeded() {
			continue
		}
		if err := missing[i]; err != nil {
			s.results[i] = &event.Result{
				Host: result.Host, Module: result.Module, Outcome: event.Failed, Code: codeMissingInclude, NoLog: result.NoLog,
				Data: value.DictOf("changed", false, "failed", true, "reason", err.Error(), "msg", err.Error()),
			}
		}
		s.batch.player.Emit(event.HostDone{Task: s.info, Result: s.results[i]})
	}
	isMissing := func(included *inclusion) bool { return missing[included.workers[0]] != nil && included.Tasks == nil }
	inclusions = slices.DeleteFunc(inclusions, isMissing)
	for _, included := range inclusions {
		s.admit(included)
	}
	return inclusions
}

// groupIncludes lets hosts share an include, as long as each host's own stay in order.
func (s *step) groupIncludes() []*inclusion {
	var inclusions []*inclusion
	places := map[string][]int{}
	for worker, m := range s.workers {
		result := s.results[worker]
		after := 0
		for _, part := range result.Parts() {
			if !result.Outcome.Succeeded() || !part.Outcome.Succeeded() {
				continue
			}
			key := ""
			if len(s.workers) > 1 {
				key = value.Repr(part.Data.Get(taskexec.DirectiveArgs)) + value.Repr(part.LoopVars)
			}
			i, _ := slices.BinarySearch(places[key], after)
			if i == len(places[key]) {
				places[key] = append(places[key], len(inclusions))
				inclusions = append(inclusions, &inclusion{asked: part})
			}
			shared := inclusions[places[key][i]]
			shared.group = append(shared.group, m)
			shared.workers = append(shared.workers, worker)
			after = places[key][i] + 1
		}
	}
	return inclusions
}

func (s *step) admit(included *inclusion) {
	s.batch.runner.Vars.AddRoles(s.batch.vars, included.Roles)
	s.batch.handlers.add(included.Handlers)
	s.batch.progress.declare(included.Tasks, included.Handlers)
	for _, m := range included.group {
		m.OK++
	}
	announcement := event.Included{Name: included.Name, Hosts: names(included.group)}
	if asked := included.asked; asked.LoopVars != nil && !asked.NoLog {
		announcement.Label, announcement.HasLabel = asked.Label, true
	}
	s.batch.player.Emit(announcement)
}
