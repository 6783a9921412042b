package app

import (
	"fmt"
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

// ExitError ends the program with a code. Without a cause, the output has
// already said why.
type ExitError struct {
	Code  int
	Cause error
}

func (e ExitError) Error() string {
	if e.Cause == nil {
		return fmt.Sprint("exit code ", e.Code)
	}
	return e.Cause.Error()
}

// BadOptions is a command line that is well formed but makes no sense.
func (a *App) BadOptions(format string, args ...any) error {
	if a.AsAnsible {
		return ExitError{AnsibleBadOptions, fmt.Errorf(format, args...)}
	}
	return fmt.Errorf(format, args...)
}
