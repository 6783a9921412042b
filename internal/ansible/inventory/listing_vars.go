package inventory

import (
	"cmp"
	"strings"

	"example.com/drover/internal/lang/value"
)

func (w *walker) hostVars(host *Host) *value.Dict {
	if w.Export {
		return w.combine(w.Inventory.appendHostLayers(w.scratch, host, w.dirs))
	}
	layers, err := w.Inventory.appendLayers(w.scratch, host, w.dirs)
	for _, extra := range w.Extra {
		layers = append(layers, Layer{Vars: extra})
	}
	return w.combine(layers, err)
}

func (w *walker) groupVars(g *group) *value.Dict {
	layers := append([]Layer(nil), g.vars...)
	if g.priority != 1 {
		layers = append(layers, Layer{Vars: value.DictOf(priorityVar, g.priority)})
	}
	var err error
	for i := 0; i < len(w.dirs) && err == nil; i++ {
		layers, err = w.dirs[i].groups.appendTo(layers, g.name)
	}
	return w.combine(layers, err)
}

func (w *walker) combine(layers []Layer, err error) *value.Dict {
	w.err = cmp.Or(w.err, err)
	w.scratch = layers[:0]
	size := 0
	for _, layer := range layers {
		size += layer.Vars.Len()
	}
	vars := value.NewDict(size)
	merges := w.Inventory.Config().HashBehaviour == "merge"
	for _, layer := range layers {
		for key, v := range layer.Vars.All() {
			if isMagic(key) {
				continue
			}
			if !w.YAML {
				key, v = jsonKey(key), markedForJSON(v)
			}
			if merges {
				old, _ := vars.Lookup(key)
				v = value.Merged(old, v)
			}
			vars.Set(key, v)
		}
	}
	return vars
}

// isMagic reports whether a run sets the variable, whatever the inventory says.
func isMagic(key any) bool {
	switch key {
	case "inventory_dir", "inventory_file", "inventory_hostname", "inventory_hostname_short", "groups", "group_names",
		"playbook_dir", "role_name", "role_names", "role_path", "role_uuid", "play_hosts", "hostvars",
		"ansible_config_file", "ansible_diff_mode", "ansible_facts", "ansible_forks", "ansible_inventory_sources", "ansible_limit",
		"ansible_playbook_python", "ansible_run_tags", "ansible_skip_tags", "ansible_verbosity", "ansible_version",
		"ansible_play_hosts", "ansible_play_hosts_all", "ansible_play_batch", "ansible_collection_name",
		"ansible_role_name", "ansible_role_names", "ansible_play_role_names", "ansible_dependent_role_names":
		return true
	}
	return false
}

// jsonKey turns a key into the text that JSON has for it, so that keys of
// different types can be sorted.
func jsonKey(key any) any {
	switch key.(type) {
	case string:
		return key
	case nil:
		return "null"
	case bool:
		return strings.ToLower(value.Str(key))
	}
	return value.Str(key)
}

// markedForJSON wraps text that would become a template if it were read back.
func markedForJSON(v any) any {
	switch v := v.(type) {
	case string:
		if strings.Contains(v, "{") && value.HasDeferred(value.Authored(v, value.Position{})) {
			return value.DictOf(unsafeKey, v)
		}
	case *value.Encrypted:
		return value.DictOf(vaultKey, v.Envelope)
	case *value.List:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = markedForJSON(item)
		}
		return value.NewList(items...)
	case *value.Dict:
		marked := value.NewDict(v.Len())
		for key, item := range v.All() {
			marked.Set(jsonKey(key), markedForJSON(item))
		}
		return marked
	}
	return v
}
