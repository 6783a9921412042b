package fleet

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/statefile"
)

const keysCopyFormat = 1

// saveCopy needs f.keysMu.
func (f *Fleet) saveCopy() error {
	f.mu.Lock()
	stale, decided := f.copyStale, []keys{}
	for _, h := range f.hosts {
		if stale && h.State != link.Pending {
			decided = append(decided, h.keys)
		}
	}
	f.copyStale = false
	f.mu.Unlock()
	if !stale {
		return nil
	}
	slices.SortFunc(decided, func(a, b keys) int { return cmp.Compare(a.ID, b.ID) })
	content, err := json.Marshal(decided)
	if err == nil {
		err = statefile.Save(f.KeysCopy, keysCopyFormat, json.RawMessage(content))
	}
	if err == nil {
		err = f.Store.Witness.Vouch(sha256.Sum256(content))
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.copyStale = f.copyStale || err != nil
	return err
}

// Copy has the accepted and rejected keys, as saved apart from the store. An operator's decision is in it before it is acknowledged.
type Copy struct {
	// Digest is what the store's witness has vouched for, if this is the newest copy and is whole.
	Digest [sha256.Size]byte
	path   string
	keys   []keys
	// saved is zero unless the file could be read.
	saved time.Time
}

// ReadCopy returns an empty copy if there is no file, and also with an error.
func ReadCopy(path string) (*Copy, error) {
	var content json.RawMessage
	found, err := statefile.Load(path, keysCopyFormat, &content)
	if !found {
		return &Copy{path: path}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return &Copy{path: path}, err
	}
	c := &Copy{Digest: sha256.Sum256(content), path: path, saved: info.ModTime()}
	if err := json.Unmarshal(content, &c.keys); err != nil {
		return &Copy{path: path}, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return c, nil
}

// Vet returns a store.Damage if a table lacks a decision that the copy has. The copy is written second, so
// a crash can leave it behind; but it has every write from before an operator last decided on a key.
func (c *Copy) Vet(table *store.Unproved, decided time.Time) error {
	stored, err := keysIn(table.Rows)
	if err != nil || c.saved.IsZero() {
		return err
	}
	copied := map[string]keys{}
	for _, k := range c.keys {
		copied[k.ID] = k
		have, found := stored[k.ID]
		written, wasWritten := table.Written[store.Key(keyRows, k.ID)]
		lacksKey := !found && (!wasWritten || written.Before(decided))
		lacksRejection := k.State == link.Rejected && have.State != link.Rejected && (written.Before(decided) || written.Before(c.saved))
		if lacksKey || lacksRejection {
			return &store.Damage{Reason: fmt.Sprintf("%s has the key of %s as %s, and the store does not", c.path, k.ID, k.State)}
		}
	}
	for id, have := range stored {
		if have.State == link.Accepted && have.Public != copied[id].Public && table.Written[store.Key(keyRows, id)].Before(decided) {
			return &store.Damage{Reason: fmt.Sprintf("it accepts a key of %s that was deleted or replaced in %s", id, c.path)}
		}
	}
	return nil
}

func keysIn(table []store.Row) (map[string]keys, error) {
	found := map[string]keys{}
	for _, row := range table {
		if row.Kind() == keyRows {
			var k keys
			if err := row.Decode(&k); err != nil {
				return nil, err
			}
			found[k.ID] = k
		}
	}
	return found, nil
}

// Narrow returns a backup's table without the accepted keys that the copy does not accept too, and with the copy's
// rejections. A copy that is not known to be the newest accepts nobody. withheld are the ids that are no longer accepted.
func (c *Copy) Narrow(table []store.Row, isNewest bool) (rows []store.Row, withheld []string, err error) {
	kept, err := keysIn(table)
	if err != nil {
		return nil, nil, err
	}
	copied := map[string]keys{}
	for _, k := range c.keys {
		copied[k.ID] = k
	}
	outdated := map[string]bool{}
	for id, k := range kept {
		if k.State == link.Accepted && (!isNewest || copied[id].State != link.Accepted || copied[id].Public != k.Public) {
			withheld = append(withheld, id)
			outdated[store.Key(profileRows, id)] = true
			delete(kept, id)
		}
	}
	for id, k := range copied {
		if k.State == link.Rejected {
			kept[id] = k
		}
	}
	rows = slices.DeleteFunc(table, func(row store.Row) bool { return row.Kind() == keyRows || outdated[row.Key] })
	for id, k := range kept {
		content, encodeErr := json.Marshal(k)
		rows, err = append(rows, store.Row{Key: store.Key(keyRows, id), Data: content}), errors.Join(err, encodeErr)
	}
	slices.Sort(withheld)
	return rows, withheld, err
}

// AcceptedIn returns the ids whose keys a table accepts.
func AcceptedIn(table []store.Row) ([]string, error) {
	found, err := keysIn(table)
	maps.DeleteFunc(found, func(_ string, k keys) bool { return k.State != link.Accepted })
	return slices.Sorted(maps.Keys(found)), err
}

// Recover returns the rows of the keys for a table that cannot be trusted, and how many are accepted.
// A copy that is not known to be the newest accepts nobody, and the table's rejections then stand too.
func (c *Copy) Recover(table []store.Row, isNewest bool) (rows []store.Row, accepted int, err error) {
	kept := map[string]keys{}
	if !isNewest {
		if kept, err = keysIn(table); err != nil {
			return nil, 0, err
		}
	}
	for _, k := range c.keys {
		if kept[k.ID].State != link.Rejected {
			kept[k.ID] = k
		}
	}
	for id, k := range kept {
		if k.State != link.Rejected && !isNewest {
			continue
		}
		if k.State == link.Accepted {
			accepted++
		}
		content, encodeErr := json.Marshal(k)
		rows, err = append(rows, store.Row{Key: store.Key(keyRows, id), Data: content}), errors.Join(err, encodeErr)
	}
	return rows, accepted, err
}
