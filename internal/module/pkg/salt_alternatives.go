package pkg

import (
	"context"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/pkg/alternatives"
)

func alternativesFunctions() []*module.Module {
	return []*module.Module{
		module.Function("alternatives.show_current name", "Return the alternative that is chosen, or false.",
			func(_ context.Context, call *module.Call, a *linkGroupArgs) (any, error) {
				return textOrFalse(alternatives.Current(call.Host(), a.Name)), nil
			}),
		module.Function("alternatives.check_installed name path", "Return whether a file is the chosen alternative.",
			func(_ context.Context, call *module.Call, a *alternativeArgs) (any, error) {
				return alternatives.Current(call.Host(), a.Name) == a.Path, nil
			}),
		module.Function("alternatives.check_exists name path", "Return whether a file is among the alternatives.",
			func(ctx context.Context, call *module.Call, a *alternativeArgs) (any, error) {
				group, err := alternatives.Read(ctx, call.Host(), a.Name)
				if err != nil {
					return nil, err
				}
				return group.Choices[a.Path] != nil, nil
			}),
		module.Function("alternatives.install name link path priority", "Add an alternative.",
			func(ctx context.Context, call *module.Call, a *newAlternativeArgs) (any, error) {
				return updateAlternatives(ctx, call, "--install", a.Link, a.Name, a.Path, value.Str(a.Priority))
			}),
		module.Function("alternatives.remove name path", "Remove an alternative.",
			func(ctx context.Context, call *module.Call, a *alternativeArgs) (any, error) {
				return updateAlternatives(ctx, call, "--remove", a.Name, a.Path)
			}),
		module.Function("alternatives.set name path", "Choose an alternative.",
			func(ctx context.Context, call *module.Call, a *alternativeArgs) (any, error) {
				return updateAlternatives(ctx, call, "--set", a.Name, a.Path)
			}),
		module.Function("alternatives.auto name", "Let priority choose the alternative.",
			func(ctx context.Context, call *module.Call, a *linkGroupArgs) (any, error) {
				return updateAlternatives(ctx, call, "--auto", a.Name)
			}),
	}
}

func textOrFalse(text string) any {
	if text == "" {
		return false
	}
	return text
}

func updateAlternatives(ctx context.Context, call *module.Call, arguments ...string) (any, error) {
	said, err := alternatives.Update(ctx, call.Host(), arguments...)
	if err != nil {
		return nil, err
	}
	return module.Changed(true, strings.TrimSpace(said)), nil
}
