package store

import (
	"context"
	"fmt"
	"time"

	"example.com/drover/internal/protocol/api"
)

// Cursor is a record's place, and how many of the items in it have been seen.
type Cursor struct{ Place, Seen uint64 }

// whole stands for all of a record's items.
const whole = 1 << 32

// After returns the cursor that has seen all of the record at a place.
func After(place uint64) Cursor { return Cursor{place, whole} }

// Start returns the cursor that a client has given back, or else that of a time, or else that of the journal's beginning.
func (j *Journal) Start(ctx context.Context, given string, since time.Time) (c Cursor, err error) {
	if given != "" {
		if _, err := fmt.Sscanf(given, "%d-%d", &c.Place, &c.Seen); err != nil {
			return c, api.Errorf(api.BadRequest, "%.40q is not the cursor of an event", given)
		}
	} else if !since.IsZero() {
		c.Place, err = j.PlaceBefore(ctx, since)
		c.Seen = whole
	}
	return c, err
}

func (c Cursor) String() string { return fmt.Sprintf("%d-%d", c.Place, c.Seen) }

// Resume returns the place after which the next record is to be read.
func (c Cursor) Resume() uint64 {
	if c.Seen < whole && c.Place > 0 {
		return c.Place - 1
	}
	return c.Place
}

// Item returns the cursor of a record's item, and whether that lies beyond c.
func (c Cursor) Item(record *Record, index int) (at Cursor, isNew bool) {
	at = Cursor{record.Place, uint64(index + 1)}
	return at, at.Place > c.Place || at.Seen > c.Seen
}
