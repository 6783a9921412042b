package inventory

// Adopt replaces the inventory's content with that of fresh, which must not be used again. Any *Host
// from before is stale afterwards. Adopt must not run concurrently with another method.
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
