package resource

import (
	"fmt"
	"strings"
)

// Argv is a command line that is being built.
type Argv []string

// Flag adds some words if given is true. Flag and Option have about a hundred callers, so inlining
// them would enlarge the program that is uploaded to every host.
//
//go:noinline
func (a *Argv) Flag(given bool, flags ...string) {
	if given {
		*a = append(*a, flags...)
	}
}

// Option adds prefix+text, as one word, for each text that is not empty.
//
//go:noinline
func (a *Argv) Option(prefix string, texts ...string) {
	for _, text := range texts {
		a.Flag(text != "", prefix+text)
	}
}

// CheckNames refuses a name that a program might take for an option.
func CheckNames(names ...string) error {
	for _, name := range names {
		if strings.HasPrefix(name, "-") {
			return fmt.Errorf("%q is not a valid name: it begins with a dash", name)
		}
	}
	return nil
}
