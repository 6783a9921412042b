package app

import (
	"fmt"

	"example.com/drover/internal/cli/cmdline"
)

// Drover's exit codes.
const (
	ExitBadInput    = 1
	ExitFailed      = 2
	ExitNoHosts     = 3
	ExitLost        = 4
	ExitInterrupted = 130
)

// Ansible's, where they differ.
const (
	AnsibleBadFlag     = 2
	AnsibleMalformed   = 4
	AnsibleBadOptions  = 5
	AnsibleInterrupted = 99
)

// ExitError ends the program with a code.
type ExitError = cmdline.ExitError

// BadOptions is a command line that is well formed but makes no sense.
func (a *App) BadOptions(format string, args ...any) error {
	if a.AsAnsible {
		return ExitError{Code: AnsibleBadOptions, Cause: fmt.Errorf(format, args...)}
	}
	return fmt.Errorf(format, args...)
}
