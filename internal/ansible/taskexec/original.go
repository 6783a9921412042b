package taskexec

import (
	"os"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

type originalKey struct {
	search
	options string
}

// Serving returns the module that will take args: found, or else its Python
// original, if that has the options which found lacks. A misspelt option thus
// gets the built-in module's error, which needs no Python on the host.
func (c *Catalogue) Serving(found Found, args *value.Dict, name string, frame *playbook.Frame, baseDir string) Found {
	if found.Builtin == nil || found.Builtin.IgnoresUnknown || found.Builtin.IsFunction() { // Salt's functions have no original
		return found
	}
	var lacking []string
	for option := range args.Fields() {
		if found.Builtin.Param(option) == nil {
			lacking = append(lacking, option)
		}
	}
	if lacking == nil || slices.Contains(lacking, module.RawParams) {
		return found
	}
	s := c.search(name, frame, baseDir)
	s.noBuiltin = true
	find, _ := c.originals.LoadOrStore(originalKey{s, strings.Join(lacking, " ")}, sync.OnceValue(func() Found { return c.original(s, lacking) }))
	if original := find.(func() Found)(); original.exists() {
		return original
	}
	return found
}

// original returns nothing if there is none that can run and has the options.
func (c *Catalogue) original(s search, options []string) Found {
	found, _ := c.find(s)
	source, err := os.ReadFile(found.Program)
	if err != nil {
		return Found{}
	}
	packed, err := c.Library.Pack(s.baseDir, found.Program, source)
	if err != nil || slices.ContainsFunc(options, func(option string) bool { return !packed.Declares(option) }) {
		return Found{}
	}
	return found
}
