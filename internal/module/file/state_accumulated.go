package file

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// accumulators hold the text that file.accumulated has collected for one file.
type accumulators struct {
	mu   sync.Mutex
	list []*accumulator
}

type accumulator struct {
	name   string
	chunks []any
	// users are the states that it is required in.
	users []any
}

type accumulatorKey struct{ path string }

func accumulatorsOf(call *module.Call, path string) *accumulators {
	found, _ := call.State.Memory.LoadOrStore(accumulatorKey{path}, &accumulators{})
	return found.(*accumulators)
}

// add reports whether any of the chunks is new.
func (a *accumulators) add(name string, chunks, users []any) (added bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	index := slices.IndexFunc(a.list, func(other *accumulator) bool { return other.name == name })
	if index < 0 {
		index = len(a.list)
		a.list = append(a.list, &accumulator{name: name})
	}
	named := a.list[index]
	named.users = append(named.users, users...)
	for _, chunk := range chunks {
		if !slices.ContainsFunc(named.chunks, func(other any) bool { return value.Equal(other, chunk) }) {
			named.chunks = append(named.chunks, chunk)
			added = true
		}
	}
	return added
}

// all returns each accumulator's chunks under its name.
func (a *accumulators) all() *value.Dict {
	a.mu.Lock()
	defer a.mu.Unlock()
	all := value.NewDict(len(a.list))
	for _, named := range a.list {
		all.Set(named.name, value.NewList(slices.Clone(named.chunks)...))
	}
	return all
}

// chunksFor returns the chunks that are meant for a state or, if none name it, all of them.
func (a *accumulators) chunksFor(id string) []any {
	a.mu.Lock()
	defer a.mu.Unlock()
	var all, meant []any
	for _, named := range a.list {
		all = append(all, named.chunks...)
		if slices.ContainsFunc(named.users, func(user any) bool { return user == id }) {
			meant = append(meant, named.chunks...)
		}
	}
	if meant == nil {
		return all
	}
	return meant
}

type accumulatedArgs struct {
	Name string `arg:"name,required" doc:"The accumulator's name."`
	File string `arg:"filename,required,path" doc:"The file that it is for."`
	Text []any  `arg:"text,required" doc:"The text to add, or a list of texts."`
}

func accumulatedState(_ context.Context, call *module.Call, args *accumulatedArgs) (*module.StateResult, error) {
	var users []any
	for _, user := range slices.Concat(value.AsList(call.State.Args.Get("require_in")), value.AsList(call.State.Args.Get("watch_in"))) {
		if pair, isPair := user.(*value.Dict); isPair {
			user = pair.Get("file")
		}
		if user != nil {
			users = append(users, user)
		}
	}
	if len(users) == 0 {
		return nil, fmt.Errorf("Orphaned accumulator %s in %s:%s", args.Name, call.State.SLS, call.State.ID)
	}
	if !accumulatorsOf(call, args.File).add(args.Name, args.Text, users) {
		return &module.StateResult{}, nil
	}
	return module.Unchanged("Accumulator %s for file %s was charged by text", args.Name, args.File), nil
}
