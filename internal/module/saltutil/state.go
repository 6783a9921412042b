package saltutil

import (
	"context"
	"errors"
	"io"
	"strings"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/saltutil/entrylist"
)

func stateFunctions() []*module.Module {
	fromTop := func(show module.StateView) func(*highstateArgs) module.StateRequest {
		return func(args *highstateArgs) module.StateRequest {
			return module.StateRequest{Show: show, StateOptions: args.StateOptions}
		}
	}
	named := func(show module.StateView) func(*slsArgs) module.StateRequest {
		return func(args *slsArgs) module.StateRequest {
			return module.StateRequest{SLS: args.Names, Show: show, StateOptions: args.StateOptions}
		}
	}
	functions := module.MindingProcesses([]*module.Module{
		stateFunction("state.apply mods", "Apply some sls files, or those that the top file gives the host.", (*applyArgs).request),
		stateFunction("state.test mods", "Say what state.apply would change.", func(args *applyArgs) module.StateRequest {
			args.Test = new(true)
			return args.request()
		}),
		stateFunction("state.highstate test queue", "Apply the sls files that the top file gives the host.", fromTop(0)),
		stateFunction("state.sls mods test exclude queue", "Apply some sls files.", named(0)),
		stateFunction("state.sls_id id_ mods test queue", "Apply one ID of some sls files, with its requisites.", (*idArgs).request),
		stateFunction("state.top topfn test queue", "Apply the sls files that another top file gives the host.", (*topArgs).request),
		runsAnything(stateFunction("state.single fun name test queue", "Apply one state.", (*singleArgs).request)),
		runsAnything(stateFunction("state.high data test queue", "Apply states that are given as data.", (*highArgs).request)),
		runsAnything(stateFunction("state.template_str tem queue", "Apply states that are given as the text of an sls file.", (*textArgs).request)),
		runsAnything(function("state.template tem queue", "Apply an sls file by its path on the host.", applyPath)),
		stateFunction("state.show_top queue", "Return the sls names that the top file gives the host.", fromTop(module.ShowTop)),
		stateFunction("state.show_states queue", "Return the sls files of a highstate, with those they include.", fromTop(module.ShowSLSNames)),
		entrylist.Private(stateFunction("state.show_highstate queue", "Return the states of a highstate, as they were rendered.",
			fromTop(module.ShowHigh))),
		entrylist.Private(stateFunction("state.show_lowstate queue", "Return the states of a highstate, in order.", fromTop(module.ShowLow))),
		entrylist.Private(stateFunction("state.show_sls mods test queue", "Return the states of some sls files, as they were rendered.",
			named(module.ShowHigh))),
		entrylist.Private(stateFunction("state.show_low_sls mods test queue", "Return the states of some sls files, in order.",
			named(module.ShowLow))),
	})
	for _, m := range functions {
		m.RunsStates, m.CodeArg = true, "pillar"
	}
	return append(module.NeedingRoots(functions...), stateControls()...)
}

// runsAnything marks a function whose states are not those of file_roots.
func runsAnything(m *module.Module) *module.Module {
	m.RunsAnything = true
	return m
}

func stateFunction[A any](signature, summary string, request func(*A) module.StateRequest) *module.Module {
	name, _, _ := strings.Cut(signature, " ")
	return function(signature, summary, func(ctx context.Context, call *module.Call, args *A) (any, error) {
		return do(ctx, call, name, request(args))
	})
}

func do(ctx context.Context, call *module.Call, function string, request module.StateRequest) (any, error) {
	if call.StateSystem == nil {
		return nil, module.ErrNoStateSystem
	}
	request.Function = function
	// An empty name, as from a shell variable that is not set, must not turn into a highstate.
	wasNamed := request.SLS != nil
	request.SLS = module.Names(request.SLS)
	if wasNamed && len(request.SLS) == 0 {
		return nil, errors.New("the list of sls names is empty: name one, or use state.highstate")
	}
	returned, err := call.StateSystem.Do(ctx, call, &request)
	if returned == nil {
		return nil, err
	}
	return returned, err
}

type highstateArgs struct{ module.StateOptions }

type applyArgs struct {
	Names []string `arg:"mods" doc:"The sls names, with commas between."`
	module.StateOptions
}

func (a *applyArgs) request() module.StateRequest {
	return module.StateRequest{SLS: a.Names, StateOptions: a.StateOptions}
}

type slsArgs struct {
	Names []string `arg:"mods,required" doc:"The sls names, with commas between."`
	module.StateOptions
}

type idArgs struct {
	ID string `arg:"id_,required" doc:"The ID."`
	slsArgs
}

func (a *idArgs) request() module.StateRequest {
	return module.StateRequest{SLS: a.Names, Only: a.ID, StateOptions: a.StateOptions}
}

type topArgs struct {
	Top string `arg:"topfn,required" doc:"The top file, within file_roots."`
	module.StateOptions
}

func (a *topArgs) request() module.StateRequest {
	return module.StateRequest{Top: strings.TrimPrefix(a.Top, "salt://"), StateOptions: a.StateOptions}
}

type singleArgs struct {
	Function string      `arg:"fun,required" doc:"The state, such as pkg.installed."`
	Name     string      `arg:"name,required" doc:"Its name."`
	Others   *value.Dict `arg:"*,secret" doc:"Its other arguments."`
	module.StateOptions
}

func (a *singleArgs) request() module.StateRequest {
	arguments := value.NewList()
	for name, v := range a.Others.All() {
		arguments.Append(value.DictOf(name, v))
	}
	return module.StateRequest{High: value.DictOf(a.Name, value.DictOf(a.Function, arguments)), StateOptions: a.StateOptions}
}

type highArgs struct {
	Data *value.Dict `arg:"data,required,secret" doc:"The states by ID, as in an sls file."`
	module.StateOptions
}

func (a *highArgs) request() module.StateRequest {
	return module.StateRequest{High: a.Data, StateOptions: a.StateOptions}
}

type textArgs struct {
	Template string `arg:"tem,required,secret" doc:"The text, or for state.template the path."`
	module.StateOptions
}

func (a *textArgs) request() module.StateRequest {
	return module.StateRequest{Template: &module.Template{Address: "<template>", Text: a.Template}, StateOptions: a.StateOptions}
}

func applyPath(ctx context.Context, call *module.Call, args *textArgs) (any, error) {
	path := strings.TrimSuffix(args.Template, ".sls") + ".sls"
	file, err := call.OpenSource(ctx, path, args.Env)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	template := &module.Template{Address: path, Text: textfile.Decode(content)}
	return do(ctx, call, "state.template", module.StateRequest{Template: template, StateOptions: args.StateOptions})
}
