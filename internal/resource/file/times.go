package file

import (
	"time"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// Times say when a file was last read and written. A zero time is left as it is.
type Times struct {
	Accessed, Modified time.Time
	// Now sets both to the current time. Anyone who may write the file can do that, but only its owner
	// can set another time.
	Now bool
}

func (e *ensuring) setTimes(path string, follow bool) error {
	asked := e.goal.Times
	if asked == (Times{}) {
		return nil
	}
	wanted := asked
	if asked.Now {
		wanted.Accessed = time.Now()
		wanted.Modified = wanted.Accessed
	}
	var old Times
	if status := managed.Peek(path, follow); status != nil {
		old.Accessed, old.Modified = status.Accessed, status.Modified
	} else if !e.host.Check { // it has been removed since
		return nil
	}
	changes := timeChange(path, ModifiedProperty, old.Modified, wanted.Modified)
	changes = append(changes, timeChange(path, AccessedProperty, old.Accessed, wanted.Accessed)...)
	if len(changes) == 0 {
		return nil
	}
	return e.change(func() error { return managed.SetTimes(path, follow, asked.Accessed, asked.Modified) }, changes...)
}

// timeChange returns one change, or none if the time is as wanted.
func timeChange(path string, property resource.Property, old, wanted time.Time) resource.Changes {
	if wanted.IsZero() || wanted.Equal(old) {
		return nil
	}
	change := resource.Change{Subject: path, Property: property, New: wanted}
	if !old.IsZero() {
		change.Old = old
	}
	return resource.Changes{change}
}
