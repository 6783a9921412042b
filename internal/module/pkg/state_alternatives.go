package pkg

import (
	"context"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/pkg/alternatives"
)

func alternativesStates() []*module.Module {
	return []*module.Module{
		module.State("alternatives.install", "Have a file among the alternatives for a link.", installAlternative),
		module.State("alternatives.remove", "Have a file not among them.", removeAlternative),
		module.State("alternatives.auto", "Let priority choose the alternative.", autoAlternative),
		module.State("alternatives.set", "Choose the alternative.", setAlternative),
	}
}

type linkGroupArgs struct {
	Name string `arg:"name,required" doc:"The name of the group of alternatives."`
}

type alternativeArgs struct {
	linkGroupArgs
	Path string `arg:"path,required" doc:"The file that is one alternative."`
}

type newAlternativeArgs struct {
	alternativeArgs
	Link     string `arg:"link,required" doc:"The link that leads to it."`
	Priority any    `arg:"priority,required" doc:"Its priority, if it is new."`
}

func pending(format string, args ...any) *module.StateResult {
	return &module.StateResult{Verdict: module.Pending, Comment: fmt.Sprintf(format, args...)}
}

func installAlternative(ctx context.Context, call *module.Call, a *newAlternativeArgs) (*module.StateResult, error) {
	h, priority := call.Host(), value.Str(a.Priority)
	switch group, err := alternatives.Read(ctx, h, a.Name); {
	case err != nil:
		return nil, err
	case group.Choices[a.Path] != nil:
		return module.Unchanged("Alternative %s for %s is already registered", a.Path, a.Name), nil
	case call.Check:
		return pending("Alternative will be set for %s to %s with priority %s", a.Name, a.Path, priority), nil
	}
	if _, err := alternatives.Update(ctx, h, "--install", a.Link, a.Name, a.Path, priority); err != nil {
		return nil, fmt.Errorf("Alternative for %s not installed: %w", a.Name, err)
	}
	comment := fmt.Sprintf("Alternative %s for %s registered with priority %s and not set to default", a.Path, a.Name, priority)
	if alternatives.Current(h, a.Name) == a.Path {
		comment = fmt.Sprintf("Alternative for %s set to path %s with priority %s", a.Name, a.Path, priority)
	}
	return call.Changes(value.DictOf("name", a.Name, "link", a.Link, "path", a.Path, "priority", a.Priority), comment, ""), nil
}

func removeAlternative(ctx context.Context, call *module.Call, a *alternativeArgs) (*module.StateResult, error) {
	h := call.Host()
	switch group, err := alternatives.Read(ctx, h, a.Name); {
	case err != nil:
		return nil, err
	case group.Choices[a.Path] == nil && group.Current == "":
		return nil, fmt.Errorf("Alternative for %s doesn't exist", a.Name)
	case group.Choices[a.Path] == nil:
		return module.Unchanged("Alternative for %s is set to it's default path %s", a.Name, group.Current), nil
	case call.Check:
		return pending("Alternative for %s will be removed", a.Name), nil
	}
	if _, err := alternatives.Update(ctx, h, "--remove", a.Name, a.Path); err != nil {
		return nil, err
	}
	current := alternatives.Current(h, a.Name)
	if current == "" {
		return &module.StateResult{Comment: fmt.Sprintf("Alternative for %s removed", a.Name)}, nil
	}
	return call.Changes(value.DictOf("path", current), fmt.Sprintf("Alternative for %s removed. Falling back to path %s", a.Name, current), ""), nil
}

func autoAlternative(ctx context.Context, call *module.Call, a *linkGroupArgs) (*module.StateResult, error) {
	switch group, err := alternatives.Read(ctx, call.Host(), a.Name); {
	case err != nil:
		return nil, err
	case len(group.Choices) > 0 && !group.Manual:
		return module.Unchanged("%s already in auto mode", a.Name), nil
	case call.Check:
		return pending("%s will be put in auto mode", a.Name), nil
	}
	said, err := alternatives.Update(ctx, call.Host(), "--auto", a.Name)
	if err != nil {
		return nil, err
	}
	return call.Changes(value.DictOf("result", strings.TrimSpace(said)), "", ""), nil
}

func setAlternative(ctx context.Context, call *module.Call, a *alternativeArgs) (*module.StateResult, error) {
	if alternatives.Current(call.Host(), a.Name) == a.Path {
		return module.Unchanged("Alternative for %s already set to %s", a.Name, a.Path), nil
	}
	switch group, err := alternatives.Read(ctx, call.Host(), a.Name); {
	case err != nil:
		return nil, err
	case group.Choices[a.Path] == nil:
		return nil, fmt.Errorf("Alternative %s for %s doesn't exist", a.Path, a.Name)
	case call.Check:
		return pending("Alternative for %s will be set to path %s", a.Name, a.Path), nil
	}
	if _, err := alternatives.Update(ctx, call.Host(), "--set", a.Name, a.Path); err != nil {
		return nil, err
	}
	return call.Changes(value.DictOf("path", a.Path), fmt.Sprintf("Alternative for %s set to path %s", a.Name, a.Path), ""), nil
}
