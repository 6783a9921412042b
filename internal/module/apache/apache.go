// Package apache holds Salt's functions and states for the modules, sites and configuration
// fragments of Apache, as Debian lays them out.
package apache

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
)

// kind is one of the things that a2enmod and its siblings turn on with a link.
type kind struct {
	// short ends the names of the programs, and noun that of the states.
	short, noun string
	// folder has the links, which have one of the endings. The first is implied.
	folder  string
	endings []string
}

var kinds = []kind{
	{short: "mod", noun: "module", folder: "mods-enabled", endings: []string{".load", ".conf"}},
	{short: "site", noun: "site", folder: "sites-enabled", endings: []string{".conf"}},
	{short: "conf", noun: "conf", folder: "conf-enabled", endings: []string{".conf"}},
}

func (k kind) isEnabled(h resource.Host, name string) bool {
	if !slices.ContainsFunc(k.endings, func(ending string) bool { return strings.HasSuffix(name, ending) }) {
		name += k.endings[0]
	}
	isLink := func(file string) bool {
		_, err := os.Readlink(h.Root + "/etc/apache2/" + k.folder + "/" + file)
		return err == nil
	}
	return isLink(name) || k.short == "site" && name == "default.conf" && isLink("000-default.conf")
}

// direction is enabling or disabling.
type direction struct {
	enables       bool
	program, verb string
}

var directions = []direction{{true, "a2en", "enable"}, {false, "a2dis", "disable"}}

// turn runs the program, unless this is a dry run.
func (k kind) turn(ctx context.Context, h resource.Host, d direction, name string) error {
	if err := resource.CheckNames(name); err != nil || h.Check {
		return err
	}
	if _, err := h.Output(ctx, d.program+k.short, name); err != nil {
		return fmt.Errorf("Failed to %s %s Apache %s: %w", d.verb, name, k.noun, err)
	}
	return nil
}

// functionArgs has the one argument, which Salt names after the kind.
type functionArgs struct {
	Name string `arg:"name,required" alias:"mod,site,conf" doc:"The module, site or fragment."`
}

// Modules returns the package's functions.
func Modules() (functions []*module.Module) {
	for _, k := range kinds {
		functions = append(functions, module.Function("apache.check_"+k.short+"_enabled name", "Return whether an Apache "+k.noun+" is enabled.",
			func(_ context.Context, call *module.Call, args *functionArgs) (any, error) {
				return k.isEnabled(call.Host(), args.Name), nil
			}))
		for _, d := range directions {
			functions = append(functions, k.function(d))
		}
	}
	return functions
}

func (k kind) function(d direction) *module.Module {
	verb, label := capitalized(d.verb), capitalized(k.short)
	return module.Function("apache."+d.program+k.short+" name", verb+" an Apache "+k.noun+".",
		func(ctx context.Context, call *module.Call, args *functionArgs) (any, error) {
			changes := k.isEnabled(call.Host(), args.Name) != d.enables
			if err := k.turn(ctx, call.Host(), d, args.Name); err != nil {
				return nil, err
			}
			status := fmt.Sprintf("%s %s %sd", label, args.Name, d.verb)
			return module.Changed(changes, value.DictOf("Name", "Apache2 "+verb+" "+label, label, args.Name, "Status", status)), nil
		})
}

func capitalized(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
