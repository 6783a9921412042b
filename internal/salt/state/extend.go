package state

import (
	"cmp"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

// requisiteNames are the arguments that name other states. An extension adds to those, and `use` copies none of them.
var requisiteNames = strings.Fields(`require require_any require_in watch watch_any watch_in prereq prereq_in
	onfail onfail_any onfail_all onfail_in onchanges onchanges_any onchanges_in listen listen_in use use_in`)

// reversible are the requisites whose _in form is turned into the plain one, on the other state.
var reversible = strings.Fields("require watch prereq onfail onchanges")

// declared is a declaration with its block.
type declared struct {
	*block
	*declaration
}

// compiler turns high data into low data. It goes on after an error, to report all that there are.
type compiler struct {
	*high
	errors []error
	// byName has the declarations by their argument `name`.
	byName map[string][]declared
	// bySLS has their places in declarations.
	bySLS        textIndex
	declarations []declared
}

func (c *compiler) fail(err error) { c.errors = append(c.errors, err) }

// all yields every declaration.
func (h *high) all(yield func(declared) bool) {
	for _, b := range h.blocks {
		for _, d := range b.declarations {
			if !yield(declared{b, d}) {
				return
			}
		}
	}
}

func (c *compiler) indexDeclarations() {
	c.byName, c.bySLS, c.declarations = map[string][]declared{}, textIndex{}, slices.Collect(c.all)
	for i, d := range c.declarations {
		c.bySLS.add(d.sls, i)
		if name := d.declaration.find("name"); name != nil {
			c.byName[value.Str(name.value)] = append(c.byName[value.Str(name.value)], d)
		}
	}
}

// lookUp returns the declarations that a reference means before names are expanded. An ID wins over a name.
func (c *compiler) lookUp(r reference) (found []declared) {
	if r.kind == "sls" {
		for _, i := range c.bySLS.find(r) {
			found = append(found, c.declarations[i])
		}
		return found
	}
	isOfKind := func(d *declaration) bool { return r.kind == "id" || r.kind == d.module }
	if b := c.byID[r.target]; b != nil {
		if i := slices.IndexFunc(b.declarations, isOfKind); i >= 0 {
			return []declared{{b, b.declarations[i]}}
		}
	}
	for _, d := range c.byName[r.target] {
		if isOfKind(d.declaration) {
			found = append(found, d)
		}
	}
	return found
}

// applyExtensions lays each block under `extend` over the one with its ID, or else its name.
func (c *compiler) applyExtensions() {
	for _, extension := range c.extensions {
		for _, d := range extension.declarations {
			b := c.byID[extension.id]
			if named := c.lookUp(reference{d.module, extension.id}); b == nil && len(named) == 1 {
				b = named[0].block
			}
			switch {
			case b == nil:
				c.fail(cannotExtend(extension.at, extension.id, extension))
			case b.find(d.module) == nil:
				b.declarations = append(b.declarations, d)
			default:
				b.find(d.module).extend(d)
			}
		}
	}
}

func cannotExtend(at value.Position, id string, from *block) error {
	return at.Errorf("Cannot extend ID '%s' in '%s:%s'. It is not part of the high state: include the sls that has it, or correct the ID",
		id, from.env, from.sls)
}

func (d *declaration) extend(with *declaration) {
	d.function = cmp.Or(with.function, d.function)
	for _, a := range with.arguments {
		d.merge(a)
	}
}

// merge adds to a requisite, and replaces any other argument.
func (d *declaration) merge(a argument) {
	old := d.find(a.name)
	if old == nil && a.name == "name" {
		old = d.find("names")
	}
	if old == nil {
		d.arguments = append(d.arguments, a)
		return
	}
	earlier, wasList := value.Items(old.value)
	later, isList := value.Items(a.value)
	if wasList && isList && slices.Contains(requisiteNames, a.name) {
		old.value = value.NewList(slices.Concat(earlier, later)...)
		return
	}
	*old = a
}

// reverseRequisites turns each `require_in` into a `require` of the state that it names, and so on.
func (c *compiler) reverseRequisites() {
	type addition struct {
		to   *declaration
		name string
	}
	// They are gathered first, since thousands of states may name one.
	var order []addition
	added := map[addition]argument{}
	for from := range c.all {
		for _, a := range from.arguments {
			plain, isReversed := strings.CutSuffix(a.name, "_in")
			if !isReversed || !slices.Contains(reversible, plain) {
				continue
			}
			for _, to := range c.targets(from, a, true) {
				key := addition{to.declaration, plain}
				if _, begun := added[key]; !begun {
					order = append(order, key)
					added[key] = argument{name: plain, value: value.NewList(), at: a.at}
				}
				added[key].value.(*value.List).Append(value.DictOf(from.module, from.id))
			}
		}
	}
	for _, key := range order {
		key.to.merge(added[key])
	}
}

// applyUses copies arguments for `use` and `use_in`. What a state has only by `use` is not passed on.
func (c *compiler) applyUses() {
	type addition struct {
		to *declaration
		argument
	}
	var additions []addition
	use := func(user, used *declaration) {
		for _, a := range used.arguments {
			if user.find(a.name) == nil && a.name != "name" && a.name != "names" && !slices.Contains(requisiteNames, a.name) {
				additions = append(additions, addition{user, a})
			}
		}
	}
	for from := range c.all {
		if a := from.declaration.find("use"); a != nil {
			for _, other := range c.targets(from, *a, false) {
				use(from.declaration, other.declaration)
			}
		}
		if a := from.declaration.find("use_in"); a != nil {
			for _, other := range c.targets(from, *a, false) {
				use(other.declaration, from.declaration)
			}
		}
	}
	for _, added := range additions {
		added.to.merge(added.argument)
	}
}

// targets returns the declarations that a requisite names. As in Salt, only one that is given with its module must exist.
func (c *compiler) targets(from declared, a argument, mustExist bool) (all []declared) {
	references, err := a.references()
	if err != nil {
		c.fail(err)
	}
	for _, r := range references {
		found := c.lookUp(r)
		if len(found) == 0 && mustExist && r.kind != "sls" && r.kind != "id" {
			c.fail(cannotExtend(a.at, r.target, from.block))
		}
		all = append(all, found...)
	}
	return all
}

func (c *compiler) applyExclusions() {
	excluded := map[*block]bool{}
	for _, r := range c.exclusions {
		if r.kind == "id" {
			excluded[c.byID[r.target]] = true
			continue
		}
		for _, d := range c.lookUp(r) {
			excluded[d.block] = true
		}
	}
	c.blocks = slices.DeleteFunc(c.blocks, func(b *block) bool { return excluded[b] })
}
