// Package jinja is the Jinja template language, with its own filters, tests and globals and
// the methods of Python's types. It runs as under Ansible or, with Options.Standard, as under Salt.
//
// An Environment compiles templates and is shared by every goroutine. A Scope
// evaluates them against one set of variables, which it reads lazily.
//
// Templates compute with the types of package value, and these besides:
// *Undefined, Omit, *Function and any value.Object. What Python would return
// as a generator, a range or a view of a dict is a *value.List here.
package jinja
