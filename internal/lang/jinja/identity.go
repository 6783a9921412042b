package jinja

import "example.com/drover/internal/lang/value"

// Identities returns a function that reports whether Ansible would see all uses of a list or dict in
// the template as one object. That decides where to_yaml writes an anchor.
//
// Ansible copies a container once for each place that it has in the variables. So `[a, a]` holds one
// object twice, but a YAML anchor and its alias give two objects. Here an alias shares its value, so
// we tell the cases apart by counting places.
func (c *Call) Identities() func(container any) bool {
	var places map[any]int
	return func(container any) bool {
		if places == nil {
			places = map[any]int{}
			for _, v := range c.render.variables {
				c.render.countPlaces(v, places)
			}
		}
		return places[container] == 1
	}
}

// countPlaces counts where each container occurs in v. It evaluates nothing, since an unread value
// cannot be in a result.
func (r *render) countPlaces(v any, places map[any]int) {
	var items []any
	switch x := r.current(v).(type) {
	case *lazy:
		if realized, ok := x.scope.realized[*x]; ok {
			r.countPlaces(realized, places)
		} else {
			r.countPlaces(x.raw, places)
		}
		return
	case *value.Template:
		r.countPlaces(r.scope.results[x].value, places)
		return
	case *value.List:
		v, items = x, x.Items
	case *value.Dict:
		v, items = x, x.Values()
	default:
		return
	}
	// Two visits mark all that is below as shared; more could take exponential time.
	places[v]++
	if places[v] <= 2 {
		for _, item := range items {
			r.countPlaces(item, places)
		}
	}
}
