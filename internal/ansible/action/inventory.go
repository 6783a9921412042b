package action

import (
	"context"
	"strings"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// inventoryActions only describe a change. ChangeInventory makes it, once all
// hosts have run the task, so that the order of a group does not depend on timing.
func inventoryActions() []*Action {
	return []*Action{
		define(module.Spec{Name: "add_host", Summary: "Add a host to the inventory, for the rest of the run."},
			Action{Gives: NewHost, Refers: HostVariables, Local: true, Once: true}, addHost),
		define(module.Spec{Name: "group_by", Summary: "Put the host in a group, for the rest of the run."},
			Action{Gives: NewGroup, Local: true}, groupBy),
	}
}

type addHostArgs struct {
	Name      string      `arg:"name,required" alias:"host,hostname" doc:"The host, with :PORT if need be."`
	Groups    []string    `arg:"groups" alias:"group,groupname" doc:"The groups to put it in."`
	Variables *value.Dict `arg:"*" doc:"Its variables."`
}

func addHost(_ context.Context, r *Request, args *addHostArgs) (*value.Dict, error) {
	name, port := inventory.SplitPort(args.Name)
	if port != 0 {
		args.Variables.Set("ansible_ssh_port", int64(port))
	}
	groups := []string{}
	for _, group := range args.Groups {
		group = strings.TrimSpace(group)
		if group != "" {
			groups = append(groups, group)
		}
	}
	changed := !r.Inventory.Has(name, groups, args.Variables)
	return value.DictOf("changed", changed, "add_host", value.DictOf("host_name", name, "groups", groups, "host_vars", args.Variables)), nil
}

type groupByArgs struct {
	Key     string   `arg:"key,required" doc:"The group."`
	Parents []string `arg:"parents" default:"all" doc:"The groups that it belongs to."`
}

func groupBy(_ context.Context, r *Request, args *groupByArgs) (*value.Dict, error) {
	group := strings.ReplaceAll(args.Key, " ", "-")
	for i, parent := range args.Parents {
		args.Parents[i] = strings.ReplaceAll(parent, " ", "-")
	}
	return value.DictOf("changed", !r.Inventory.Has(r.Host, []string{group}, nil), "add_group", group, "parent_groups", args.Parents), nil
}

// ChangeInventory makes the change that a result of add_host or group_by on host describes.
func ChangeInventory(inv *inventory.Inventory, host string, result *value.Dict) error {
	groups, _ := value.Items(result.Dict("add_host").Get("groups"))
	if added := result.Dict("add_host"); added != nil {
		host = added.Text("host_name")
	} else {
		groups = []any{result.Get("add_group")}
		parents, _ := value.Items(result.Get("parent_groups"))
		for _, parent := range parents {
			if _, err := inv.AddGroup(result.Text("add_group"), value.Str(parent)); err != nil {
				return err
			}
		}
	}
	member := inv.Host(host)
	if member == nil || member.Implicit() && result.Has("add_host") {
		var err error
		if member, _, err = inv.AddHost(host); err != nil {
			return err
		}
	}
	for name, v := range result.Dict("add_host").Dict("host_vars").Fields() {
		inv.SetHostVar(member, name, v)
	}
	for _, group := range groups {
		if _, err := inv.AddToGroup(value.Str(group), member); err != nil {
			return err
		}
	}
	return nil
}
