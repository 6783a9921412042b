package engine

import (
	"errors"
	"fmt"
	"slices"

	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/conf"
)

// Engine is a program to keep running.
type Engine struct {
	Name string
	Argv []string
	Dir  string
	Env  map[string]string
	// Events are globs for the tags that it reads.
	Events []string
}

// options are those of Salt's script engine, and a few more.
type options struct {
	Command any         `arg:"cmd"`
	Module  string      `arg:"engine_module" choices:"script"`
	Output  string      `arg:"output" choices:"json"`
	Env     *value.Dict `arg:"env"`
	Events  []string    `arg:"events" default:"*"`
}

// Configure reads the key `engines` of a file, in whose folder they run.
func Configure(settings *value.Dict, file string) ([]Engine, error) {
	listed, isList := value.Items(settings.Get("engines"))
	if !isList && settings.Get("engines") != nil {
		listed = []any{settings.Get("engines")}
	}
	var all []Engine
	for _, item := range listed {
		named, isDict := item.(*value.Dict)
		if !isDict {
			return nil, settings.PositionOf("engines").Errorf("each engine must be `- NAME: {cmd: PROGRAM}`, and one is %s", value.Repr(item))
		}
		for name := range named.Fields() {
			e := Engine{Name: name, Dir: conf.Beside(file, "."), Env: map[string]string{}}
			err := e.read(named.Dict(name))
			if slices.ContainsFunc(all, func(other Engine) bool { return other.Name == name }) {
				err = errors.New("another has that name")
			}
			if err != nil {
				return nil, named.PositionOf(name).Errorf("the engine %s: %w", name, err)
			}
			all = append(all, e)
		}
	}
	return all, nil
}

func (e *Engine) read(given *value.Dict) (err error) {
	if given.Get("cmd") == nil {
		return errors.New("it needs cmd, a program to run: Salt's Python engines are not supported")
	}
	var o options
	if err := schema.Decode("engine", given, &o); err != nil {
		return err
	}
	e.Argv, err = conf.Argv(o.Command)
	if err != nil {
		return fmt.Errorf("cmd: %w", err)
	}
	for name, v := range o.Env.Fields() {
		e.Env[name] = value.Str(v)
	}
	e.Events = o.Events
	return nil
}
