package apache

import (
	"context"
	"fmt"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

type stateArgs struct {
	Name string `arg:"name,required" doc:"The module, site or fragment."`
}

// States returns enabled and disabled of apache_module, apache_site and apache_conf.
func States() (states []*module.Module) {
	for _, k := range kinds {
		for _, d := range directions {
			states = append(states, k.state(d))
		}
	}
	return states
}

func (k kind) state(d direction) *module.Module {
	goal := d.verb + "d"
	return module.State("apache_"+k.noun+"."+goal, "Have an Apache "+k.noun+" "+goal+".",
		func(ctx context.Context, call *module.Call, args *stateArgs) (*module.StateResult, error) {
			h := call.Host()
			// Without Debian's layout nothing has a link, and `disabled` would pass for what is loaded.
			if !h.Check && !h.Has(d.program+k.short) {
				return nil, fmt.Errorf("%s is not installed: this state needs Debian's package apache2", d.program+k.short)
			}
			if k.isEnabled(h, args.Name) == d.enables {
				return module.Unchanged("%s already %s.", args.Name, goal), nil
			}
			if err := k.turn(ctx, h, d, args.Name); err != nil {
				return nil, err
			}
			changes := value.DictOf("old", args.Name, "new", nil)
			if d.enables {
				changes = value.DictOf("old", nil, "new", args.Name)
			}
			return call.Changes(changes, "", fmt.Sprintf("Apache %s %s is set to be %s.", k.noun, args.Name, goal)), nil
		})
}
