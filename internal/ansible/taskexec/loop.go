package taskexec

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/ansible/templating"
	"example.com/drover/internal/ansible/vars"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/sys/delay"
)

// Run runs a task on a host. It stores nothing: see Store.
func (r *Runner) Run(ctx context.Context, job Job) *event.Result {
	start := time.Now()
	result := r.run(ctx, &job)
	result.Duration = time.Since(start)
	if job.Play != nil && result.Items == nil {
		draft{result}.noteException()
	}
	return result
}

func (r *Runner) run(ctx context.Context, job *Job) *event.Result {
	var together *pipeline
	if job.Task.Loop != nil && r.mayPipeline(job.Task) && !job.Visit.MayOverrideGuard() {
		together = &pipeline{runner: r, unproven: evaluatesAfterRun(job.Task)}
		ctx = jinja.OnLooking(ctx, together.catchUp)
	}
	scope, err := r.Vars.Scope(ctx, job.Play, &job.Task.Frame, job.Host)
	if err != nil {
		return (&step{Job: job}).newResult().fail(err).Result
	}
	whole := r.newStep(ctx, job, scope)
	if job.Task.Loop == nil {
		return whole.run()
	}
	terms := r.newStep(ctx, job, scope)
	terms.startClock()
	defer terms.clock.stop()
	items, err := terms.items()
	if err != nil {
		// A loop over something undefined is fine if the task would not run anyway.
		if holds, failing := terms.settings.Holds("when", job.Task.When); !holds && terms.settings.Err == nil && !terms.clock.ranOut() {
			return whole.begin().skip(failing).Result
		}
		return terms.markTimeout(whole.begin().fail(err)).Result
	}
	terms.clock.pause()
	return whole.loop(items, together)
}

func (s *step) items() ([]any, error) {
	loop := s.Task.Loop
	if loop.Lookup != "" {
		return s.settings.Eval.LookupFor(s.Task.ShortModule(), loop.Lookup, loop.Terms)
	}
	terms, err := s.settings.Eval.Resolve(loop.Terms)
	items, isList := value.Items(terms)
	if err == nil && !isList && terms != templating.Omit {
		const format = "The `loop` value must resolve to a 'list', not '%s': use query() in place of lookup(), or add `| list`"
		err = loop.At.Errorf(format, value.TypeName(terms))
	}
	return items, err
}

// loop runs one item at a time if together is nil.
func (s *step) loop(items []any, together *pipeline) *event.Result {
	control := s.Task.Loop
	whole := s.begin()
	name := s.settings.Text(control.Var, "item")
	indexName := s.settings.Text(control.IndexVar, "")
	extended := s.settings.Bool(control.Extended, false)
	withAll := s.settings.Bool(control.ExtendedAllItems, true)
	pause := s.settings.Seconds(control.Pause, 0)
	if s.settings.Err != nil {
		return whole.fail(s.settings.Err).Result
	}
	if s.scope.Defines(name) && s.runner.Config.Verbosity > 0 {
		s.runner.Warn(control.At.Errorf("the loop variable '%s' is already in use: choose another with loop_var", name).Error())
	}
	s.added = map[string]bool{}
	carried := value.NewDict(0) // what earlier items have set
	stop, inDoubt := false, false
	gathered := s.newGatherer()
	var all *value.List // shared by all items, so that it is scanned only once
	if extended && withAll {
		all = value.NewList(slices.Clip(items)...)
	}
	finished := func(result *event.Result) {
		if (stop || inDoubt) && result.Outcome == event.Unreachable { // it never started
			return
		}
		// The loop goes on, to name every item that is in doubt. The journal lets no other start.
		inDoubt = inDoubt || result.Code == CodeInDoubt
		stop = stop || result.Code == CodeRestartBlock
		gathered.take(len(whole.Items), result)
		whole.Items = append(whole.Items, result)
		s.Sink(event.ItemDone{Task: s.Info, Result: Reported(result)})
		stop = stop || s.ctx.Err() != nil && !result.Outcome.Succeeded()
	}
	if together != nil {
		together.finished = finished
	}
	for i := 0; i < len(items) && !stop; i++ {
		item := items[i]
		loopVars := value.DictOf(name, item, "ansible_loop_var", name)
		if indexName != "" {
			loopVars.Update(value.DictOf(indexName, i, "ansible_index_var", indexName))
		}
		if extended {
			loopVars.Set("ansible_loop", loopState(items, i, all))
		}
		if i > 0 && pause > 0 {
			_ = delay.Sleep(s.ctx, pause)
		}
		if together == nil {
			result, breaks := s.item(i, item, loopVars, carried, nil)
			finished(result)
			stop = stop || breaks
			continue
		}
		own := value.NewDict(1)
		if s.Task.Register != "" && i > 0 {
			own.Set(s.Task.Register, vars.Later(func() any {
				together.catchUp()
				return whole.Items[min(i, len(whole.Items))-1].Data
			}))
		}
		together.begin(func(f *pendingItem) *event.Result {
			result, _ := s.item(i, item, loopVars, own, f) // it has no break_when
			return result
		})
	}
	if together != nil {
		together.settle(0)
	}
	gathered.restore(whole.Items)
	return whole.summarise()
}

// item runs one item, adds what it sets to carried, and reports whether break_when is met.
func (s *step) item(index int, item any, loopVars *value.Dict, carried *value.Dict, f *pendingItem) (result *event.Result, stop bool) {
	scope := s.scope.With(carried)
	one := s.runner.newStep(s.ctx, s.Job, scope.With(loopVars))
	one.added = s.added
	one.pending = f
	one.loopItem = &resume.Item{Index: index, Value: item}
	result = one.run()
	result.LoopVars, result.Label = loopVars, item
	if one.clock != nil { // the label and break_when get a timeout of their own
		one = s.runner.newStep(s.ctx, s.Job, scope.With(loopVars))
		one.startClock()
		defer one.clock.stop()
		scope = scope.WithContext(one.context())
	}
	if s.Task.Loop.Label != nil {
		one.label(draft{result}, scope)
	}
	if s.Play != nil {
		draft{result}.noteException()
	}
	result.Data.Update(loopVars)
	carried.Update(one.newVariables(result))
	if len(s.Task.Loop.BreakWhen) == 0 {
		return result, false
	}
	after := Settings{Eval: scope.With(loopVars).Evaluator()}
	stop, _ = after.Holds("break_when", s.Task.Loop.BreakWhen)
	if after.Err != nil {
		result.Data.Delete("skipped")
		draft{result}.fail(after.Err).noteException()
		result.Ignored = one.begin().Ignored
		return result, true
	}
	return result, stop
}

// label evaluates how an item is shown, which may depend on its result. As in
// Ansible, a label that cannot be evaluated fails the item.
func (s *step) label(result draft, carried *vars.Scope) {
	after := Settings{Eval: carried.With(s.newVariables(result.Result)).With(result.LoopVars).Evaluator()}
	label := after.Value(s.Task.Loop.Label)
	switch {
	case after.Err == nil:
		result.Label = label
	case result.Outcome.Succeeded() || result.Outcome == event.Skipped:
		result.Data.Delete("skipped")
		result.fail(after.Err)
		result.Ignored = s.begin().Ignored
	}
}

func loopState(items []any, i int, all *value.List) *value.Dict {
	state := value.DictOf("index", i+1, "index0", i, "first", i == 0, "last", i == len(items)-1,
		"length", len(items), "revindex", len(items)-i, "revindex0", len(items)-i-1)
	if all != nil {
		state.Set("allitems", all)
	}
	if i+1 < len(items) {
		state.Set("nextitem", items[i+1])
	}
	if i > 0 {
		state.Set("previtem", items[i-1])
	}
	return state
}

// summarise makes the result of a loop from those of its items.
func (d draft) summarise() *event.Result {
	if len(d.Items) == 0 {
		d.Outcome = event.Skipped
		d.Data = value.DictOf("changed", false, "skipped", true, "skipped_reason", "No items in the list", "results", value.NewList())
		return d.Result
	}
	results := value.NewList()
	var changed, failed, lost bool
	d.Outcome = event.Skipped
	for _, item := range d.Items {
		results.Append(item.Data)
		changed = changed || value.Truthy(item.Data.Get("changed"))
		failed = failed || item.Outcome == event.Failed
		d.NoLog = d.NoLog || item.NoLog
		lost = lost || item.Outcome.Lost()
		switch {
		case item.Outcome.WorseThan(d.Outcome):
			d.Outcome = item.Outcome
			d.Code = item.Code
			d.Ignored = item.Ignored
			d.Module = item.Module
		case item.Outcome == d.Outcome:
			d.Ignored = d.Ignored && item.Ignored
		}
	}
	d.Data = value.DictOf("results", results, "skipped", d.Outcome == event.Skipped, "msg", "All items completed", "changed", changed)
	if failed {
		d.Data.Update(value.DictOf("failed", true, "msg", "One or more items failed"))
	}
	if lost {
		d.Data.Set("unreachable", true)
	}
	if d.Outcome.Lost() {
		d.Data.Set("msg", fmt.Sprintf("One or more items were %s", d.Outcome))
	} else if d.Outcome == event.Skipped {
		d.Data.Set("msg", "All items skipped")
	}
	return d.Result
}
