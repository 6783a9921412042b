package saltapi

import (
	"cmp"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/salt/args"
	"example.com/drover/internal/server/httpapi"
	"example.com/drover/internal/server/runners"
)

const maxCommands = 100

// Clients are Salt's names for the ways to run something.
var Clients = []string{"local", "local_async", "local_batch", "local_subset", "runner", "runner_async", "wheel", "wheel_async"}

func (o Options) enabled() []string {
	return slices.DeleteFunc(slices.Clone(Clients), func(name string) bool { return o.Clients != nil && !slices.Contains(o.Clients, name) })
}

// runAll runs a request's commands in turn, with client if that is set. Under /run, each brings its credentials.
func (o Options) runAll(r *httpapi.Request, client string, ownCredentials bool) (*value.Dict, error) {
	commands, err := readCommands(r)
	var results []any
	for i := 0; i < len(commands) && err == nil; i++ {
		switch login := credentials(commands[i]); {
		case !ownCredentials:
		case login.Token == "":
			err = r.SignIn(login)
		case strings.HasPrefix(login.Token, string(trust.API)):
			err = r.UseToken(login.Token)
		default: // as in Salt, a session's token from /login is refused here
			err = r.UseToken("")
		}
		var more []any
		named, _ := commands[i].Delete("client")
		if err == nil {
			more, err = o.run(r, cmp.Or(client, value.Str(named)), commands[i])
		}
		results = append(results, more...)
	}
	return returning(results...), err
}

func (o Options) run(r *httpapi.Request, client string, command *value.Dict) (results []any, err error) {
	family, _, _ := strings.Cut(client, "_")
	switch {
	case !slices.Contains(o.enabled(), client):
		return nil, api.Errorf(api.BadRequest, "Invalid client specified: '%.40s'. There are: %s", client, strings.Join(o.enabled(), ", "))
	case !value.Truthy(command.Get("fun")):
		return nil, api.Errorf(api.BadRequest, "a command needs fun, the name of a function")
	case family == "local":
		return runOnHosts(r, client, command)
	}
	result, err := runOnServer(r, family, client != family, command)
	return []any{result}, err
}

// call reads arguments as salt-api does: a word KEY=VALUE has a name and a type, and any other stays as it is.
func call(m *module.Module, function string, listed any, named *value.Dict) job.Call {
	var positional []any
	keywords := value.NewDict(0)
	for _, item := range listOf(listed) {
		marked, _ := item.(*value.Dict)
		var parsed *value.Dict
		if word, isText := item.(string); isText && strings.Contains(word, "=") {
			parsed = args.Keyword(m, word, len(positional) == 0 && !named.Has("cmd"))
		} else if marked.Get("__kwarg__") == true {
			parsed = marked.Clone()
		}
		keywords.Update(parsed)
		if parsed.Len() == 0 {
			positional = append(positional, item)
		}
	}
	keywords.Update(named)
	keywords.Delete("__kwarg__")
	return args.NewCall(function, positional, keywords)
}

// runOnServer runs a runner or a wheel function to its end, even for an async client: none waits for a host.
func runOnServer(r *httpapi.Request, family string, async bool, command *value.Dict) (any, error) {
	take := func(key string) any { v, _ := command.Delete(key); return v }
	function := value.Str(take("fun"))
	listed := typed(listOf(take("arg")))
	whole := value.Truthy(take("full_return"))
	named, _ := take("kwarg").(*value.Dict)
	take("timeout")
	command.Update(named) // any other key is an argument
	functions := runners.Runners
	if family == "wheel" {
		functions, whole = runners.Wheel, true
	}
	wanted := call(functions.Registry().Find(function), function, listed, command)
	ran, err := functions.Run(r.Context(), r.Actor, &wanted)
	switch {
	case err != nil:
		return nil, err
	case async:
		return value.DictOf("tag", ran.Tag, "jid", ran.ID), nil
	case family == "wheel":
		ran.About.Delete("fun_args")
		ran.About.Set("tag", ran.Tag)
		return value.DictOf("tag", ran.Tag, "data", ran.About), nil
	case whole:
		return value.DictOf("data", ran.About, "tag", ran.Tag+"/ret"), nil
	}
	return ran.About.Get("return"), nil
}

// local is a command for hosts. A key that it lacks is refused: ignored, it could change a host.
type local struct {
	Target    any         `arg:"tgt,required"`
	Match     string      `arg:"tgt_type" alias:"expr_form"`
	Delimiter string      `arg:"delimiter"`
	Function  any         `arg:"fun"`
	Args      any         `arg:"arg"`
	Kwargs    *value.Dict `arg:"kwarg"`
	ID        string      `arg:"jid"`
	Returners []string    `arg:"ret"`
	Metadata  *value.Dict `arg:"metadata"`
	Executors []string    `arg:"module_executors"`
	Timeout   float64     `arg:"timeout"`
	Batch     string      `arg:"batch"`
	BatchWait float64     `arg:"batch_wait"`
	FailHard  bool        `arg:"failhard"`
	Subset    int         `arg:"subset" alias:"sub" default:"3"`
	Whole     bool        `arg:"full_return"`
	// These only tune Salt.
	Gather  any `arg:"gather_job_timeout"`
	Verbose any `arg:"verbose"`
	Expect  any `arg:"expect_minions"`
}

var localSchema = module.Describe[local](module.Spec{Name: "the command"})

func (c *local) request(client string) (*job.Request, error) {
	request := &job.Request{
		ID: c.ID, Target: args.Target(c.Target, c.Match), Timeout: job.Seconds(c.Timeout), Metadata: c.Metadata,
		Batch: c.Batch, BatchWait: job.Seconds(c.BatchWait), FailHard: c.FailHard,
	}
	request.Delimiter, request.Executors = c.Delimiter, c.Executors
	request.Returners = slices.DeleteFunc(c.Returners, func(name string) bool { return name == "" })
	switch client {
	case "local_batch":
		request.Batch = cmp.Or(c.Batch, "10%")
	case "local_subset":
		request.Subset = c.Subset
		if c.Subset < 1 {
			return nil, api.Errorf(api.BadRequest, "subset must be at least 1")
		}
	}
	functions, isCompound := value.Items(c.Function)
	lists := listOf(c.Args)
	if !isCompound {
		functions, lists = []any{c.Function}, []any{c.Args}
	} else if len(lists) != len(functions) || c.Kwargs.Len() > 0 {
		return nil, api.Errorf(api.BadRequest, "several functions take a list of arguments each, under arg, and no kwarg")
	}
	for i, function := range functions {
		name := value.Str(function)
		request.Calls = append(request.Calls, call(builtin.Shared().Find(name), name, lists[i], c.Kwargs))
	}
	return request, nil
}

func runOnHosts(r *httpapi.Request, client string, command *value.Dict) ([]any, error) {
	c := new(local)
	if err := localSchema.Decode(command, c, nil); err != nil {
		return nil, api.Errorf(api.BadRequest, "%v", err)
	}
	request, err := c.request(client)
	if err != nil {
		return nil, err
	}
	started, err := r.Actor.Start(r.Context(), request)
	switch {
	case api.CodeOf(err) == api.NoMatch && client == "local_batch":
		return nil, nil
	case api.CodeOf(err) == api.NoMatch:
		return []any{value.NewDict(0)}, nil
	case err != nil:
		return nil, err
	case client == "local_async":
		return []any{value.DictOf("jid", started.ID, "minions", value.Strings(started.SaltMinions()))}, nil
	}
	returns, err := await(r, started, c.Whole && client != "local_batch")
	if client != "local_batch" {
		return []any{returns}, err
	}
	var each []any
	for host, returned := range returns.Fields() {
		each = append(each, value.DictOf(host, returned))
	}
	return each, err
}

// await returns each host's value in the order of their coming, and false for one that gave none, as Salt does.
func await(r *httpapi.Request, started *api.Started, whole bool) (*value.Dict, error) {
	returns := value.NewDict(len(started.Hosts))
	return returns, r.Actor.Watch(r.Context(), started.ID, started.Ticket, 0, func() error { return nil }, func(update *job.Update) error {
		for _, answer := range update.Returns {
			answer.RequireResults()
			returned, retcode, _ := started.SaltReturn(&answer)
			switch {
			case answer.Outcome.Lost():
				returned = false
			case whole:
				returned = value.DictOf("ret", returned, "retcode", retcode, "jid", started.ID)
			}
			returns.Set(answer.Host, returned)
		}
		return nil
	})
}
