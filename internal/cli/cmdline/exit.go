package cmdline

import "fmt"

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
