package pillar

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/salt/sls"
)

// matcherLife is how long one answer of the range server serves all hosts.
const matcherLife = 5 * time.Second

type target struct{ kind, expression string }

type datedMatcher struct {
	*match.Matcher
	made time.Time
}

// rule is one target of a top file with what stands under it.
type rule struct {
	target
	names    []string
	order    int64
	optional bool
}

// choose returns the sls names that the top files give the host, in merging order.
func (c *compilation) choose(env string) ([]reference, error) {
	var chosen []reference
	for _, topEnv := range c.environments(env) {
		file, err := c.read(topEnv, sls.TopFile(c.Settings))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		r := c.newRendering(topEnv, "top", file)
		top, err := r.render()
		if err != nil {
			return nil, err
		}
		if r.tainted && !c.TargetByGrains {
			return nil, value.Position{File: file.path}.Errorf("%w", byGrains("its Jinja reads grains"))
		}
		for section, targets := range top.Fields() {
			if env != "" && section != env {
				continue
			}
			names, err := c.section(section, targets, top.PositionOf(section))
			if err != nil {
				return nil, err
			}
			chosen = append(chosen, names...)
		}
	}
	return distinct(chosen), nil
}

// distinct keeps the first mention of each name, which is required if any is.
func distinct(all []reference) (kept []reference) {
	index := map[[2]string]int{}
	for _, ref := range all {
		key := [2]string{ref.env, ref.name}
		if i, seen := index[key]; seen {
			kept[i].optional = kept[i].optional && ref.optional
			continue
		}
		index[key] = len(kept)
		kept = append(kept, ref)
	}
	return kept
}

func (c *compilation) section(env string, body any, at value.Position) ([]reference, error) {
	targets, isDict := body.(*value.Dict)
	switch {
	case env == "include":
		return nil, at.Errorf("include is not supported in a top file; use Jinja's {%% include %%}")
	case !isDict && body != nil:
		return nil, at.Errorf("the environment %s must hold targets, each with a list of sls names", env)
	}
	host := match.Host{ID: c.id, Grains: c.grains, Pillar: func() *value.Dict { return c.pillar }}
	var chosen []reference
	for expression, entries := range targets.Fields() {
		at := targets.PositionOf(expression)
		r, err := readRule(expression, entries)
		if err != nil {
			return nil, at.Errorf("%w", err)
		}
		matcher, err := c.matcher(r.target)
		if err != nil {
			return nil, at.Errorf("%w", err)
		}
		if matcher.Match(host) == match.Yes {
			for _, name := range r.names {
				chosen = append(chosen, reference{env: env, name: name, at: at, optional: r.optional, order: r.order})
			}
		}
	}
	slices.SortStableFunc(chosen, func(a, b reference) int { return cmp.Compare(a.order, b.order) })
	return chosen, nil
}

func readRule(expression string, entries any) (rule, error) {
	r := rule{target: target{"compound", expression}}
	items, isList := value.Items(entries)
	if !isList && entries != nil {
		return r, errors.New("a target must hold a list of sls names")
	}
	for _, item := range items {
		options, isDict := item.(*value.Dict)
		if !isDict {
			r.names = append(r.names, value.Str(item))
		}
		for option, v := range options.Fields() {
			var err error
			switch option {
			case "match":
				r.kind = value.Str(v)
			case "order":
				r.order, err = value.ToInt(v)
			case "ignore_missing":
				r.optional, err = value.ToBool(v)
			default:
				return r, explained("%q is not an option of a target; there are match, order and ignore_missing", option)
			}
			if err != nil {
				return r, explained("%s: %v", option, err)
			}
		}
	}
	return r, nil
}

func (c *compilation) matcher(t target) (*match.Matcher, error) {
	if known, found := c.matchers.get(t); found && time.Since(known.made) < matcherLife {
		return known.Matcher, nil
	}
	matcher, err := match.Compile(c.ctx, t.kind, t.expression, c.Match)
	if err != nil {
		return nil, err
	}
	if matcher.UsesGrains() && !c.TargetByGrains {
		return nil, byGrains("the target " + value.Repr(t.expression) + " chooses by grains")
	}
	c.matchers.put(t, datedMatcher{matcher, time.Now()}, len(matcher.Expanded()))
	return matcher, nil
}
