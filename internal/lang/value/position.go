package value

import (
	"fmt"
	"strconv"
)

// Position is a place in one of the operator's files. Line counts from 1, and
// is 0 when only the file, or a source such as "-e", is known.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Errorf returns an error that begins with the position, if there is one.
func (p Position) Errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if p.File == "" {
		return err
	}
	return fmt.Errorf("%s: %w", p, err)
}
