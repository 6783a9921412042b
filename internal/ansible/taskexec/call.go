package taskexec

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"time"

	"example.com/drover/internal/ansible/action"
	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/ansible/templating"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/transport"
)

// call is a step whose module, arguments and connection have been evaluated.
type call struct {
	*step
	found    Found
	request  action.Request
	endpoint transport.Endpoint
	poll     time.Duration // between looks at an async job; 0 leaves it running

	notify        []string
	ignoresErrors bool
	// ticket is the journal's verdict, from the first time that the call tries to reach its host.
	ticket *resume.Ticket
}

func (s *step) prepare(result draft) (*call, error) {
	task := s.Task
	named, err := s.settings.Eval.Resolve(task.Module)
	if err != nil {
		return nil, err
	}
	name := value.Str(named)
	found, err := s.runner.Catalogue.Find(name, &task.Frame, s.scope.BaseDir())
	if err != nil {
		return nil, task.At.Errorf("%w", err)
	}
	result.Module = name
	if found.Builtin != nil {
		result.Module = found.Builtin.Name
	}
	c := &call{step: s, found: found, request: action.Request{
		Host: s.Host.Name, Module: name, Library: s.runner.Catalogue.Library, At: task.At, InPlay: s.Play != nil,
		Files: s.runner.Files, Sources: &s.runner.sources, SearchPath: s.scope.SearchPath(), BaseDir: s.scope.BaseDir(), Eval: s.settings.Eval,
		Config: s.runner.Config, Inventory: s.runner.Inventory, Prompter: s.runner.Prompter, Warn: s.runner.Warn,
	}}
	result.NoLog = s.settings.Bool(task.NoLog, s.runner.Config.NoLog) || s.settings.Err != nil
	c.request.Args, err = c.arguments(name)
	if err != nil {
		return nil, err
	}
	c.dropUnknownArgs()
	found, c.request.Module = c.foreignManager(name)
	found = s.runner.Catalogue.Serving(found, c.request.Args, name, &task.Frame, s.scope.BaseDir())
	c.found = found
	c.request.NoLog = result.NoLog
	if found.Deprecated != "" && s.runner.Config.DeprecationWarnings {
		s.runner.Warn(found.Deprecated)
	}
	c.request.Call.Check = s.settings.Bool(task.CheckMode, s.runner.Check)
	c.request.Call.Diff = s.settings.Bool(task.Diff, s.runner.Diff)
	result.ShowDiff = c.request.Call.Diff
	result.Notify = s.settings.Strings(task.Notify)
	c.notify = result.Notify
	c.ignoresErrors = result.Ignored
	result.ShowData = found.Action != nil && found.Action.Shown != nil && found.Action.Shown(c.request.Args)

	worker := s.Host
	result.Delegate = s.delegateName
	if s.delegate != nil {
		worker = s.delegate
		if s.settings.Bool(task.DelegateFacts, false) {
			result.FactsHost = worker.Name
		}
	}
	if found.Action == nil || !found.Action.Local {
		err = c.connect(worker)
	}
	return c, cmp.Or(s.settings.Err, err)
}

// connect works out how the call reaches host, and as whom it runs there.
func (c *call) connect(host *inventory.Host) error {
	w := &worker{runner: c.runner, host: host, scope: c.scope, settings: &c.settings}
	if host != c.Host {
		var err error
		w.scope, err = c.scope.For(host)
		if err != nil {
			return err
		}
		w.settings = &Settings{Eval: w.scope.Evaluator()}
	}
	endpoint := w.endpoint(&c.Task.Keywords, &c.settings)
	c.endpoint = endpoint
	c.request.Conn = c.runner.Pool.Handler(host.Name, endpoint)
	c.request.Worker = host
	c.request.HostVar = w.settings.Eval.Var
	c.request.Connection = endpoint.Connection
	if c.delegate != nil {
		c.request.Delegator = func() (*action.Request, error) {
			own := *c
			err := own.connect(c.Host)
			own.request.Conn = c.gated(own.request.Conn)
			return &own.request, err
		}
	}
	c.request.Call.Become = w.become(&c.Task.Keywords, &c.settings, endpoint)
	c.request.Call.Env = c.environment()
	if c.found.Builtin != nil && c.found.Builtin.UsesShell && !value.Truthy(c.request.Args.Get("executable")) {
		if shell := w.text(c.runner.Config.Executable, "ansible_shell_executable", "ansible_executable"); shell != "/bin/sh" {
			c.request.Args.Set("executable", shell)
		}
	}

	limit := c.settings.Seconds(c.Task.Async, 0)
	if isStatus := c.found.Builtin != nil && c.found.Builtin.Params().Declares(asyncDirArg); limit > 0 || isStatus {
		dir := w.text(c.runner.Config.AsyncDir, "ansible_async_dir")
		switch {
		case isStatus:
			c.request.Args.Set(asyncDirArg, dir)
		case c.found.Action != nil && !c.found.Action.Async:
			return fmt.Errorf("This action (%s) does not support async.", c.found.Action.Name)
		default:
			c.request.Call.Async = &wire.Async{Limit: limit, Dir: dir}
			c.poll = c.settings.Seconds(c.Task.Poll, c.runner.Config.PollInterval)
		}
	}
	return w.settings.Err
}

func (c *call) environment() map[string]string {
	var env map[string]string
	for _, setting := range c.Task.Environment {
		resolved, err := c.settings.Eval.Resolve(setting.Value)
		if templating.IsUndefined(err) && c.gathersFacts() {
			resolved, err = c.definedEntries(setting.Value), nil // the rest may need the very facts that are being gathered
		}
		c.settings.note(value.Position{}, "environment", err)
		sets := value.AsList(resolved)
		for _, set := range sets {
			variables, ok := set.(*value.Dict)
			if !ok && err == nil && value.Truthy(set) && set != templating.Omit {
				c.settings.note(setting.At, "environment", fmt.Errorf("must be a dictionary, and is a %s", value.TypeName(set)))
			}
			for name, v := range variables.Fields() {
				if env == nil {
					env = map[string]string{}
				}
				env[name] = value.Str(v)
			}
		}
	}
	return env
}

// gathersFacts goes by the task's name, so it also holds for the user's own module of that name.
func (c *call) gathersFacts() bool {
	m := c.runner.Catalogue.Modules.Find(c.Task.ShortModule())
	return m != nil && m.GathersFacts
}

// definedEntries evaluates those entries of a dictionary that can be.
func (c *call) definedEntries(written any) *value.Dict {
	entries, _ := written.(*value.Dict)
	defined := value.NewDict(0)
	for name, v := range entries.Fields() {
		if resolved, err := c.settings.Eval.Resolve(v); err == nil && resolved != templating.Omit {
			defined.Set(name, resolved)
		}
	}
	return defined
}

func (c *call) run(ctx context.Context) (*value.Dict, error) {
	request := c.request
	request.Args = request.Args.Clone() // an action may change them, and may be run again
	if c.pending != nil {
		request.Conn = c.pending.join(c)
	}
	request.Conn = c.gated(request.Conn)
	if c.runner.Stream && !c.settings.Bool(c.Task.NoLog, c.runner.Config.NoLog) {
		stdout, stderr := c.lines(false), c.lines(true)
		defer stdout.flush()
		defer stderr.flush()
		request.Live = wire.Streams{Stdout: stdout, Stderr: stderr}
	}
	if m := c.found.Builtin; m != nil && m.NeedsRoots && c.endpoint.Connection != transport.Agent && c.runner.Supply != nil {
		ask, err := c.runner.Supply(ctx, request.Worker.Name)
		if err != nil {
			return nil, err
		}
		request.Call.Guest, request.Live.Ask = &wire.Guest{ID: request.Worker.Name}, ask
	}
	perform := c.found.perform
	if c.found.Builtin != nil && isGatherFacts(request.Module) {
		perform = c.gatherFacts
	}
	result, err := perform(ctx, &request)
	if err == nil && c.poll > 0 && result.Has("ansible_job_id") {
		result, err = c.awaitJob(ctx, result.Text("ansible_job_id"))
	}
	if c.found.Builtin != nil && c.found.Builtin.Name == "slurp" {
		c.trackEncoded(result.Text("content"))
	}
	c.noteInvocation(result)
	return result, err
}

// trackEncoded makes a file's base64 a secret if the file holds one.
func (c *call) trackEncoded(content string) {
	if !c.runner.Secrets.InUse() {
		return
	}
	plain, _ := base64.StdEncoding.DecodeString(content) // what does not decode holds nothing
	c.runner.Secrets.Derive(content, string(plain))
}

func (f Found) perform(ctx context.Context, request *action.Request) (*value.Dict, error) {
	switch {
	case f.Action != nil:
		return f.Action.Run(ctx, request)
	case f.Builtin != nil:
		return request.Send(ctx, f.Builtin.Name, request.Args)
	}
	return action.RunProgram(ctx, request, f.Program)
}
