package plugins

import (
	"context"
	"errors"
	"fmt"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/lang/value"
)

// RunInventory implements inventory.Plugins.
func (p *Plugins) RunInventory(ctx context.Context, path string, settings *value.Dict, before inventory.Snapshot) (inventory.Snapshot, error) {
	name := settings.Text("plugin")
	if _, err := p.require("inventory", name, fmt.Errorf("there is no inventory plugin named '%s'", name)); err != nil {
		return inventory.Snapshot{}, err
	}
	if uses, _ := value.ToBool(settings.Get("use_extra_vars")); uses {
		return inventory.Snapshot{}, errors.New("use_extra_vars is not supported: put those variables in an earlier inventory source")
	}
	state := value.DictOf("sources", before.Sources, "hosts", p.describeEntries(before.Hosts), "groups", p.describeEntries(before.Groups))
	result, err := p.call(ctx, decoder{author: path}, "inventory", name, path, asExpressions(settings), state)
	if err != nil {
		return inventory.Snapshot{}, fmt.Errorf("the inventory plugin '%s' failed: %w", name, err)
	}
	after, _ := result.(*value.Dict)
	return inventory.Snapshot{Hosts: readEntries(after.Get("hosts")), Groups: readEntries(after.Get("groups"))}, nil
}

// asExpressions marks the text of the operator's file as theirs, since options
// such as compose are expressions without braces. What is !unsafe stays so.
func asExpressions(v any) any {
	if text, ok := v.(string); ok {
		if _, isUnsafe := value.Authored(text, value.Position{}).(*value.Template); !isUnsafe {
			return &value.Template{Text: text}
		}
	}
	return value.WithEntries(v, asExpressions)
}

func (p *Plugins) describeEntries(entries []inventory.Entry) *value.List {
	list := value.NewList()
	for _, entry := range entries {
		readable := value.NewDict(entry.Vars.Len())
		for key, v := range entry.Vars.All() {
			// A secret that this run has no password for must not stop one that never reads it.
			if _, err := (&encoder{decrypt: p.files.Decrypt}).encode(v, 0); err == nil {
				readable.Set(key, v)
			}
		}
		list.Append(value.DictOf("name", entry.Name, "vars", readable, "hosts", entry.Hosts, "children", entry.Children))
	}
	return list
}

func readEntries(list any) []inventory.Entry {
	items, _ := value.Items(list)
	entries := make([]inventory.Entry, len(items))
	for i, item := range items {
		entry, _ := item.(*value.Dict)
		children := names(entry.Get("children"))
		entries[i] = inventory.Entry{Name: entry.Text("name"), Vars: entry.Dict("vars"), Hosts: names(entry.Get("hosts")), Children: children}
	}
	return entries
}

func names(list any) (texts []string) {
	items, _ := value.Items(list)
	for _, item := range items {
		texts = append(texts, value.Str(item))
	}
	return texts
}
