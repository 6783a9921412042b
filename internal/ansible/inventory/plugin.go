package inventory

import (
	"context"
	"errors"
	"fmt"

	"example.com/drover/internal/lang/value"
)

// Plugins runs inventory plugins.
type Plugins interface {
	// RunInventory runs the plugin that settings, the content of the file at path,
	// names. It returns every host and group, with the variables that it has set.
	RunInventory(ctx context.Context, path string, settings *value.Dict, before Snapshot) (Snapshot, error)
}

// Snapshot is an inventory as its sources have it, without group_vars and host_vars.
type Snapshot struct {
	// Sources are the folders in which those may be.
	Sources       []string
	Hosts, Groups []Entry
}

// Entry is a group, or a host, which has no members.
type Entry struct {
	Name            string
	Vars            *value.Dict
	Hosts, Children []string
}

func (s *source) parsePlugin(ctx context.Context, settings *value.Dict) error {
	at := settings.PositionOf("plugin")
	if err := s.inv.require(settings.Text("plugin"), s.path); err != nil && !s.inv.enables("auto") {
		return err
	}
	if !s.mayRun() {
		s.warnNotRun()
		return nil
	}
	if s.inv.options.Plugins == nil {
		const format = "the inventory plugin %s is not supported here: use a script that runs drover inventory -i %s --list --export"
		return at.Errorf(format, settings.Text("plugin"), s.path)
	}
	after, err := s.inv.options.Plugins.RunInventory(ctx, s.path, settings, s.inv.snapshot())
	if err == nil {
		err = s.merge(after)
	}
	if err != nil {
		return at.Errorf("%w", err)
	}
	return nil
}

func (inv *Inventory) snapshot() Snapshot {
	flat := func(base *value.Dict, layers []Layer) *value.Dict {
		vars := base.Clone()
		for _, layer := range layers {
			vars.Update(layer.Vars)
		}
		return vars
	}
	now := Snapshot{Sources: inv.sourceDirs}
	for _, host := range inv.hosts {
		now.Hosts = append(now.Hosts, Entry{Name: host.Name, Vars: flat(host.origin, host.vars)})
	}
	for _, g := range inv.groups {
		entry := Entry{Name: g.name, Vars: flat(value.DictOf("ansible_group_priority", g.priority), g.vars), Children: namesOf(g.children)}
		for _, host := range g.hosts {
			entry.Hosts = append(entry.Hosts, host.Name)
		}
		now.Groups = append(now.Groups, entry)
	}
	return now
}

func (s *source) merge(after Snapshot) (err error) {
	listed := make(map[string]bool, len(after.Hosts))
	for _, entry := range after.Hosts {
		listed[entry.Name] = true
		host := s.inv.hostByName[entry.Name]
		if host == nil {
			if host, err = s.inv.newHost(entry.Name, s.origin); err != nil {
				return err
			}
		}
		host.addVars(entry.Vars)
	}
	for _, host := range s.inv.hosts {
		if !listed[host.Name] {
			return fmt.Errorf("the plugin removed %s, a host of an earlier source, which is not supported: use --limit", host.Name)
		}
	}
	for _, entry := range after.Groups {
		if entry.Name == "" {
			return errNoGroupName
		}
		s.inv.ensureGroup(entry.Name)
	}
	for _, entry := range after.Groups {
		g := s.inv.ensureGroup(entry.Name)
		err = errors.Join(err, g.addVars(entry.Vars))
		for _, name := range entry.Hosts {
			if host := s.inv.hostByName[name]; host != nil {
				s.inv.join(g, host)
			}
		}
		for _, child := range entry.Children {
			err = errors.Join(err, s.inv.link(g, s.inv.ensureGroup(child)))
		}
	}
	return err
}
