package plugins

import (
	"errors"

	"example.com/drover/internal/lang/value"
)

// answer replies to Python's question about a Mapping that the request holds.
func (e *encoder) answer(question message) message {
	found, err := e.read(question)
	if err != nil {
		return message{ID: question.ID, Error: err.Error()}
	}
	return message{ID: question.ID, Data: value.NewList(found)}
}

func (e *encoder) read(question message) (any, error) {
	if question.Data == nil || len(question.Data.Items) == 0 {
		return nil, errors.New("the question names no variables")
	}
	args := question.Data.Items
	handle, ok := args[0].(int64)
	if !ok || handle < 0 || handle >= int64(len(e.remotes)) {
		return nil, errors.New("those variables belong to another call")
	}
	variables := e.remotes[handle]
	switch question.Op {
	case "names":
		return value.Strings(variables.Names()), nil
	case "all":
		return e.readable(variables), nil
	}
	v, found, err := variables.Lookup(value.Str(args[len(args)-1]))
	if !found || err != nil {
		return value.NewList(), err
	}
	return e.encodeItems([]any{v}, 0)
}

// readable returns pairs of name and value. A secret that this run has no
// password for is left out, so as not to stop a plugin that never reads it.
func (e *encoder) readable(variables value.Mapping) *value.List {
	pairs := value.NewList()
	for _, name := range variables.Names() {
		if v, found, err := variables.Lookup(name); found && err == nil {
			if pair, err := e.encodeItems([]any{name, v}, 0); err == nil {
				pairs.Append(pair)
			}
		}
	}
	return pairs
}
