package state

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/salt/sls"
)

// choice is an sls name that a top file gives the host.
type choice struct {
	selected
	at value.Position
}

type choices []choice

// selectByTop returns what the top files give the host, each name once.
func (l *loader) selectByTop(ctx context.Context, file string) (chosen choices) {
	seen := map[selected]bool{}
	for _, s := range l.sections(ctx, cmp.Or(file, sls.TopFile(l.session.Config()))) {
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
	return l.withIncludedTops(ctx, env, top)
}

// withIncludedTops adds to a top file the targets of the sls files under its `include`. As in Salt, a repeated target has the later entries.
func (l *loader) withIncludedTops(ctx context.Context, env string, top *value.Dict) *value.Dict {
	if !top.Has("include") {
		return top
	}
	at := top.PositionOf("include")
	globs, _ := top.Delete("include")
	for _, glob := range value.AsList(globs) {
		names, err := l.expand(ctx, selected{env, value.Str(glob)})
		for _, name := range names {
			from, text, fault := l.find(ctx, selected{env, name})
			var included *value.Dict
			if fault == nil {
				included, fault = l.renderFile(ctx, from, module.Template{Address: "salt://" + from.path, Text: text})
			}
			err = errors.Join(err, fault, addSections(top, included))
		}
		if err != nil {
			l.fail(at.Errorf("%w", err))
		}
	}
	return top
}

func addSections(top, included *value.Dict) error {
	for env, targets := range included.Fields() {
		if env == "include" {
			return included.PositionOf(env).Errorf("a file that a top file includes cannot include others: list them in the top file")
		}
		if top.Get(env) == nil {
			top.SetAt(env, targets, included.PositionOf(env))
		} else if own := top.Dict(env); own != nil {
			own.Update(included.Dict(env))
		}
	}
	return nil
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
