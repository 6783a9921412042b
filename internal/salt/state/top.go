package state

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/salt/roots"
)

// choice is an sls name that a top file gives the host.
type choice struct {
	selected
	at value.Position
}

type choices []choice

// section is the targets that a top file has for one environment.
type section struct {
	env     string
	targets *value.Dict
}

// selectByTop returns what the top files give the host, each name once.
func (l *loader) selectByTop(ctx context.Context, file string) (chosen choices) {
	seen := map[selected]bool{}
	for _, s := range l.sections(ctx, cmp.Or(file, "top.sls")) {
		for target, entries := range s.targets.Fields() {
			at := s.targets.PositionOf(target)
			names, err := l.matchTarget(ctx, s.env, target, entries)
			if err != nil {
				l.fail(at.Errorf("%w", err))
			}
			for _, name := range names {
				if !seen[name] {
					chosen = append(chosen, choice{name, at})
				}
				seen[name] = true
			}
		}
	}
	return chosen
}

// sections merges the top files as Salt does by default. Base's may speak for any environment,
// and another's only for its own, if base's does not. With saltenv, only that one's own section counts.
func (l *loader) sections(ctx context.Context, file string) (sections []section) {
	only := l.session.Config().Text("saltenv")
	envs := []string{only}
	if only == "" {
		var err error
		if envs, err = l.session.Roots().Environments(ctx); err != nil {
			l.fail(err)
		}
	}
	for _, topEnv := range envs {
		top := l.readTop(ctx, topEnv, file)
		for env, body := range top.Fields() {
			isTaken := slices.ContainsFunc(sections, func(s section) bool { return s.env == env })
			speaksForOthers := only == "" && topEnv == roots.Base
			if isTaken || env != topEnv && !speaksForOthers {
				continue
			}
			targets, isDict := body.(*value.Dict)
			if !isDict && body != nil {
				l.fail(top.PositionOf(env).Errorf("the environment %s must hold targets, each with a list of sls names", env))
			}
			sections = append(sections, section{env, targets})
		}
	}
	return sections
}

// readTop returns nil if there is no such file.
func (l *loader) readTop(ctx context.Context, env, file string) *value.Dict {
	text, err := l.session.Read(ctx, env, file)
	var top *value.Dict
	if err == nil {
		top, err = l.renderFile(ctx, source{selected{env, "top"}, file}, module.Template{Address: "salt://" + file, Text: text})
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		l.fail(err)
	}
	return top
}

// matchTarget returns the names under a target, if it means this host. An entry is NAME, ENV: NAME or match: KIND.
func (l *loader) matchTarget(ctx context.Context, env, target string, entries any) (names []selected, err error) {
	kind := "compound"
	for _, entry := range value.AsList(entries) {
		options, isDict := entry.(*value.Dict)
		if !isDict && entry != nil {
			names = append(names, selected{env, value.Str(entry)})
		}
		for key, v := range options.Fields() {
			if key == "match" {
				kind = value.Str(v)
			} else {
				names = append(names, selected{key, value.Str(v)})
			}
		}
	}
	if isMeant, err := matches(ctx, l.session, module.Target{Kind: kind, Expression: target}); !isMeant {
		return nil, err
	}
	return names, nil
}

// describe returns what state.show_top prints.
func (c choices) describe() *value.Dict {
	byEnv := value.NewDict(0)
	for _, chosen := range c {
		if !byEnv.Has(chosen.env) {
			byEnv.Set(chosen.env, value.NewList())
		}
		byEnv.Get(chosen.env).(*value.List).Append(chosen.name)
	}
	return byEnv
}
