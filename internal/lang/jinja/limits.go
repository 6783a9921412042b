package jinja

import (
	"errors"
	"fmt"

	"example.com/drover/internal/lang/value"
)

const (
	// MaxOutput bounds a template's output and every string it builds, in bytes.
	MaxOutput = 128 << 20
	// MaxItems bounds a list that is built by range(), * or +.
	MaxItems = 4 << 20

	// maxValueSize bounds all that is within one value, in bytes.
	maxValueSize = 512 << 20
	// maxIntBits bounds the result of ** and *.
	maxIntBits = 1 << 16
	// maxNesting bounds brackets, operators and tags within one another.
	maxNesting = 1000
	// maxRecursion bounds macros, includes, recursive loops and variables that
	// are evaluated within one another.
	maxRecursion = 250
	// maxCycles bounds how often one evaluation may run into a variable that it
	// is still working out. Each is harmless unless the value is used, but
	// failures that involve one cannot be remembered and could multiply.
	maxCycles = 100_000
	// maxCached bounds the number of compiled templates that are kept.
	maxCached = 50_000
)

// ErrTooLong refuses text past MaxOutput.
var ErrTooLong = fmt.Errorf("the text would be longer than the limit of %d MiB", MaxOutput>>20)

var (
	errTooMany  = fmt.Errorf("the list would have more than the limit of %d items", MaxItems)
	errTooLarge = fmt.Errorf("the integer would have more than the limit of %d bits", maxIntBits)
	errTooHeavy = fmt.Errorf("the value is larger than the limit of %d MiB", maxValueSize>>20)
	errRunaway  = errors.New("recursive loop detected in template")
)

// bounded applies the limits to the result of a filter or method. That is enough for one that at most
// doubles its input. One that can grow it more must check before it builds the result.
func bounded(result any, err error) (any, error) {
	size, items := 0, 0
	switch v := result.(type) {
	case string:
		size = len(v)
	case value.Bytes:
		size = len(v)
	case *value.List:
		if v != nil {
			items = len(v.Items)
		}
	}
	switch {
	case err == nil && size > MaxOutput:
		return nil, ErrTooLong
	case err == nil && items > MaxItems:
		return nil, errTooMany
	}
	return result, err
}

// IsRunaway reports whether err is from runaway recursion. Callers should not wrap it at every level.
func IsRunaway(err error) bool { return errors.Is(err, errRunaway) }
