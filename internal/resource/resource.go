// Package resource is the contract of the folders below, each of which manages one kind of thing on a host.
//
// A resource reads the host, works out how it differs from a goal, and makes those
// changes unless this is a dry run. It takes plain structs and returns Changes. It
// knows no option's name and no result's key: those belong to the modules, functions
// and states that call it.
package resource

// Change is one difference between a host and a goal.
type Change struct {
	// Subject is what differs, such as a path, a package or a user.
	Subject string
	// Property is what about it differs. Each resource has constants for its own.
	Property Property
	// Old and New are plain Go values. nil stands for something that is absent.
	Old, New any
}

// Property names an aspect of a subject.
type Property string

// Changes are what a resource has done, or in a dry run would do, in order. If there is an error, they
// are the changes that were made before it.
type Changes []Change

// Apply calls do unless this is a dry run, and adds change if that succeeds.
func (c *Changes) Apply(h Host, change Change, do func() error) error {
	if !h.Check {
		if err := do(); err != nil {
			return err
		}
	}
	*c = append(*c, change)
	return nil
}
