package state

import (
	"cmp"
	"context"
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/roots"
)

// section is the targets that a top file has for one environment.
type section struct {
	env     string
	targets *value.Dict
}

// add puts the entries of a target that the section has after its own.
func (s section) add(targets *value.Dict) {
	for target, entries := range targets.Fields() {
		if earlier := s.targets.Get(target); earlier != nil {
			entries = value.NewList(slices.Concat(value.AsList(earlier), value.AsList(entries))...)
		}
		s.targets.SetAt(target, entries, targets.PositionOf(target))
	}
}

// sections combines the top files by top_file_merging_strategy:
//
//   - merge: base's may speak for any environment, and another's only for its own, if base's does not.
//   - same: each speaks for its own. That of default_top stands in where there is none.
//   - merge_all: each speaks for any, and a target that is repeated has the entries of all.
//
// With saltenv, only that environment's own section counts.
func (l *loader) sections(ctx context.Context, file string) (sections []section) {
	config := l.session.Config()
	only, strategy := config.Text("saltenv"), cmp.Or(config.Text("top_file_merging_strategy"), "merge")
	for _, topEnv := range l.topEnvironments(ctx, strategy) {
		top := l.readTop(ctx, topEnv, file)
		if top.Len() == 0 && strategy == "same" && only == "" {
			top = l.readTop(ctx, cmp.Or(config.Text("default_top"), roots.Base), file)
		}
		speaksForOthers := only == "" && (strategy == "merge_all" || strategy == "merge" && topEnv == roots.Base)
		for env, body := range top.Fields() {
			taken := slices.IndexFunc(sections, func(s section) bool { return s.env == env })
			if taken >= 0 && strategy != "merge_all" || env != topEnv && !speaksForOthers {
				continue
			}
			targets, isDict := body.(*value.Dict)
			if !isDict && body != nil {
				l.fail(top.PositionOf(env).Errorf("the environment %s must hold targets, each with a list of sls names", env))
			}
			if taken >= 0 {
				sections[taken].add(targets)
			} else {
				sections = append(sections, section{env, targets.Clone()})
			}
		}
	}
	return sections
}

// topEnvironments returns those whose top files are read, in order.
func (l *loader) topEnvironments(ctx context.Context, strategy string) []string {
	config := l.session.Config()
	if one := cmp.Or(config.Text("saltenv"), config.Text("state_top_saltenv")); one != "" {
		return []string{one}
	}
	all, err := l.session.Roots().Environments(ctx)
	if err != nil {
		l.fail(err)
	}
	listed, _ := value.Items(config.Get("env_order"))
	if len(listed) == 0 { // base, then as the host's own file_roots lists them, then the rest
		listed = slices.Concat([]any{roots.Base}, config.Dict("file_roots").Keys(), value.Strings(all).Items)
	}
	var ordered []string
	for _, item := range listed {
		env := value.Str(item)
		switch {
		case !slices.Contains(all, env) || slices.Contains(ordered, env):
		case env == roots.Base && strategy == "merge":
			ordered = slices.Insert(ordered, 0, env)
		default:
			ordered = append(ordered, env)
		}
	}
	return ordered
}
