package inventory

import (
	"fmt"
	"slices"
	"strings"
)

// rank returns the place of a kind of source in enable_plugins, or -1.
func (inv *Inventory) rank(kind string) int {
	lastName := func(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
	return slices.IndexFunc(inv.Config().InventoryEnabled, func(name string) bool { return lastName(name) == lastName(kind) })
}

func (inv *Inventory) enables(kind string) bool { return inv.rank(kind) >= 0 }

// require refuses a source that Ansible, with the same settings, would not read.
func (inv *Inventory) require(kind, source string) error {
	if inv.enables(kind) {
		return nil
	}
	origin := inv.Config().Origin("INVENTORY_ENABLED")
	return fmt.Errorf("Unable to parse %s as an inventory source: %s is not among enable_plugins (%s)", source, kind, origin)
}

// listsHaveRanges reports whether advanced_host_list gets a list before host_list does.
func (inv *Inventory) listsHaveRanges() bool {
	advanced, plain := inv.rank("advanced_host_list"), inv.rank("host_list")
	return advanced >= 0 && (plain < 0 || advanced < plain)
}

// mayRun reports whether the source may be run as a script or a plugin.
func (s *source) mayRun() bool { return s.inv.options.MayRun == nil || s.inv.options.MayRun(s.path) }

func (s *source) warnNotRun() {
	s.inv.warnf("%s is not run, so its hosts and variables are left out: name it with -i to run it", s.path)
}
