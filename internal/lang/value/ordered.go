package value

// MarkOrdered makes each dict in v, and any copy of one, Python's OrderedDict. It differs from a dict only in that
// Salt's filter yaml does not sort its keys. The caller must own v.
func MarkOrdered(v any) {
	items, _ := Items(v)
	if d, isDict := v.(*Dict); isDict && d != nil {
		d.KeepOrder()
		items = d.Values()
	}
	for _, item := range items {
		MarkOrdered(item)
	}
}

// KeepOrder is MarkOrdered for the dict alone.
func (d *Dict) KeepOrder() { d.ordered = true }

// IsOrdered reports whether the dict has been marked.
func (d *Dict) IsOrdered() bool { return d != nil && d.ordered }
