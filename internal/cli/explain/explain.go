// Package explain says where a host's variables come from, without giving away
// a secret.
package explain

import (
	"context"
	"fmt"
	"slices"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/ansible/vars"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/lang/value"
)

// Variable is what a name means for a host.
type Variable struct {
	Name string `json:"name"`
	// Within names the play, and perhaps the role, in which this holds.
	Within string `json:"within,omitempty"`
	Value  any    `json:"value"`
	// Problem says why Value is as it was written, though it was to be evaluated.
	Problem string `json:"problem,omitempty"`
	// Definitions has the one that wins first.
	Definitions []Definition `json:"definitions"`
}

// Definition is one place that sets a variable, and the value as written there.
type Definition struct {
	Source string `json:"source"`
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Value  any    `json:"value"`
}

type inquiry struct {
	*workspace.Workspace
	ctx  context.Context
	host *inventory.Host
	name string
	// vaulted says of each file seen so far whether it is encrypted.
	vaulted map[string]bool
}

// Variables explains the named variable of a host, or all of them if name is
// empty. Only a named one is evaluated, since a lookup can run a command. With a
// playbook, there is an answer for each play that has the host, and one for each
// of its roles in which another definition wins.
func Variables(ctx context.Context, w *workspace.Workspace, host *inventory.Host, name, book string) ([]Variable, error) {
	q := &inquiry{Workspace: w, ctx: ctx, host: host, name: name, vaulted: map[string]bool{}}
	if book == "" {
		return q.within("", nil, nil)
	}
	plays, err := w.Loader.Load(book)
	if err != nil {
		return nil, err
	}
	var all []Variable
	matched := false
	for _, play := range plays {
		found, hasHost, err := q.inPlay(play)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
		matched = matched || hasHost
	}
	if !matched {
		return nil, fmt.Errorf("no play in %s has %s among its hosts", book, host.Name)
	}
	return all, nil
}

func (q *inquiry) inPlay(play *playbook.Play) (all []Variable, hasHost bool, err error) {
	resolved, err := q.Loader.Resolve(&play.Frame, play.Hosts)
	if err != nil {
		return nil, false, err
	}
	patterns := taskexec.Flatten(resolved)
	hosts, err := q.Hosts(patterns...)
	if err != nil || !slices.Contains(hosts, q.host) {
		return nil, false, err
	}
	title := "play " + value.Repr(value.Str(resolved))
	if value.Truthy(play.Name) {
		title = "play " + value.Repr(value.Str(play.Name))
	}
	running := q.Vars.NewPlay(play)
	if all, err = q.within(title, running, &play.Frame); err != nil {
		return nil, true, err
	}
	winners := map[string]Definition{}
	for _, v := range all {
		winners[v.Name] = v.Definitions[0]
	}
	for _, role := range play.Roles {
		frame := play.Frame
		frame.Role = role
		found, err := q.within(title+", role "+role.FullName(), running, &frame)
		if err != nil {
			return nil, true, err
		}
		all = append(all, slices.DeleteFunc(found, func(v Variable) bool {
			inside, outside := v.Definitions[0], winners[v.Name]
			return inside.File == outside.File && inside.Line == outside.Line && inside.Source == outside.Source
		})...)
	}
	return all, true, nil
}

func (q *inquiry) within(title string, play *vars.Play, frame *playbook.Frame) ([]Variable, error) {
	scope, err := q.Vars.Scope(q.ctx, play, frame, q.host)
	if err != nil {
		return nil, err
	}
	names := []string{q.name}
	if q.name == "" {
		names = slices.DeleteFunc(scope.Names(), func(name string) bool {
			return !scope.Defines(name) || name == "inventory_file" || name == "inventory_dir" || name == "ansible_facts"
		})
		slices.Sort(names)
	}
	var all []Variable
	for _, name := range names {
		v := Variable{Name: name, Within: title}
		for _, d := range scope.Definitions(name) {
			shown, _ := q.masked(name, d)
			v.Definitions = append(v.Definitions, Definition{d.Source, d.At.File, d.At.Line, q.Secrets.Value(shown)})
		}
		if len(v.Definitions) == 0 {
			continue
		}
		v.Value = v.Definitions[0].Value
		if q.name != "" {
			q.evaluate(scope, &v)
		}
		all = append(all, v)
	}
	return all, nil
}
