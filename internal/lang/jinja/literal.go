package jinja

import "example.com/drover/internal/lang/value"

// literal records that a list or dict was written out in the template. Ansible copies a literal
// whenever it goes into or comes out of a call, so a macro that appends to one changes only a copy.
// That matters only to a template that mutates containers.
func (r *render) literal(container any) any {
	if r.private {
		if r.literals == nil {
			r.literals = map[any]bool{}
		}
		r.literals[container] = true
	}
	return container
}

// passed returns v as the other side of a call sees it.
func (r *render) passed(v any) any {
	if r.literals == nil {
		return v
	}
	copier := literalCopier{literals: r.literals}
	return copier.copy(v, 0)
}

type literalCopier struct {
	literals map[any]bool
	copies   map[any]any // so that what is held twice is copied once
}

func (c *literalCopier) copy(v any, depth int) any {
	switch v.(type) {
	case *value.List, *value.Dict:
	default:
		return v
	}
	if copied, ok := c.copies[v]; ok {
		return copied
	}
	if !c.literals[v] || depth > value.MaxDepth {
		return v
	}
	if c.copies == nil {
		c.copies = map[any]any{}
	}
	c.copies[v] = value.WithEntries(v, func(entry any) any { return c.copy(entry, depth+1) })
	return c.copies[v]
}
