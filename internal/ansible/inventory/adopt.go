package inventory

// Adopt replaces the inventory's content with that of fresh, which is then
// spent. Hosts got before are stale, and no other call may be under way.
func (inv *Inventory) Adopt(fresh *Inventory) {
	inv.varsDirs.Clear()
	inv.sourceDirs, inv.localhost = fresh.sourceDirs, fresh.localhost
	inv.hosts, inv.hostByName = fresh.hosts, fresh.hostByName
	inv.groups = fresh.groups
	inv.groupByName = fresh.groupByName
	inv.all = fresh.all
	inv.ungrouped = fresh.ungrouped
	inv.changed()
}
