package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/sys/statefile"
)

const (
	witnessFormat = 1
	// The file has its content twice, each in a sector of its own, so that it outlasts a torn write or a flipped bit.
	witnessCopies, sectorSize = 2, 512
	landmarks                 = 7
)

// Witness is a small file outside JetStream that knows how far each stream has come, and
// so shows one that was cut short, deleted or replaced by an older copy. It is written after
// the store, so a crash can only leave it behind. It is safe for concurrent use.
type Witness struct {
	path string
	file *os.File

	mu sync.Mutex
	witnessed
}

// witnessed is stored little-endian, followed by its CRC-32.
type witnessed struct {
	Format uint32
	Table  uint64
	// Copy is the digest that was last vouched for, or zero.
	Copy           hash
	History, Audit marks
}

// mark is a record's place, and a Unix time by which it had not yet begun to age. Its zero is no record.
type mark struct {
	Place uint64
	Time  int64
}

type marks struct {
	// Landmarks, newest last, are spread over the journal's age, so that one is not yet due to expire.
	Landmarks [landmarks]mark
	Latest    mark
}

// OpenWitness makes the file if there is none. One that is unreadable knows nothing.
func OpenWitness(path string) (w *Witness, err error) {
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		if err := statefile.Write(path, make([]byte, witnessCopies*sectorSize), 0o600); err != nil {
			return nil, err
		}
	}
	w = &Witness{path: path}
	w.file, err = os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	content := make([]byte, witnessCopies*sectorSize)
	if _, err := w.file.ReadAt(content, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(err, w.file.Close())
	}
	for sector := range slices.Chunk(content, sectorSize) {
		var stored witnessed
		size, _ := binary.Decode(sector, binary.LittleEndian, &stored) // a sector is large enough
		if crc32.ChecksumIEEE(sector[:size]) == binary.LittleEndian.Uint32(sector[size:]) && stored.Table >= w.witnessed.Table {
			w.witnessed = stored
		}
	}
	if w.Format > witnessFormat {
		w.Close()
		return nil, fmt.Errorf("%s is in format %d and this release reads %d: upgrade to open it", path, w.Format, witnessFormat)
	}
	return w, nil
}

// Close may be called while the store is in use, whose writes then fail.
func (w *Witness) Close() { w.file.Close() }

// Snapshot returns a witness that knows what w does now, and writes nothing.
func (w *Witness) Snapshot() *Witness {
	w.mu.Lock()
	defer w.mu.Unlock()
	return &Witness{path: w.path, witnessed: w.witnessed}
}

// update changes the file in place, which takes no room on the disk. It does not sync.
func (w *Witness) update(change func()) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	w.Format = witnessFormat
	if w.file == nil {
		return nil
	}
	sector := make([]byte, sectorSize)
	size, _ := binary.Encode(sector, binary.LittleEndian, &w.witnessed) // a sector is large enough
	binary.LittleEndian.PutUint32(sector[size:], crc32.ChecksumIEEE(sector[:size]))
	_, err := w.file.WriteAt(slices.Repeat(sector, witnessCopies), 0)
	return err
}

func (w *Witness) sync() error {
	if w.file == nil {
		return nil
	}
	return w.file.Sync()
}

// reset is for a store that is made anew.
func (w *Witness) reset() error {
	return errors.Join(w.update(func() { w.witnessed = witnessed{} }), w.sync())
}

// Table returns the place of the table's newest write that is known to be stored.
func (w *Witness) Table() uint64 { return w.Snapshot().witnessed.Table }

func (w *Witness) noteTable(place uint64) error {
	return w.update(func() { w.witnessed.Table = max(w.witnessed.Table, place) })
}

// Learn notes what the witness of another server in the cluster knows.
func (w *Witness) Learn(table uint64) error {
	if table <= w.Table() {
		return nil
	}
	return errors.Join(w.noteTable(table), w.sync())
}

// Vouch notes the digest of the newest copy of the keys.
func (w *Witness) Vouch(digest hash) error {
	return errors.Join(w.update(func() { w.Copy = digest }), w.sync())
}

// Disowns reports whether the witness has vouched for another copy than the one with this digest.
func (w *Witness) Disowns(digest hash) bool {
	vouched := w.Snapshot().Copy
	return vouched != hash{} && vouched != digest
}

func (w *witnessed) marksOf(journal string) *marks {
	if journal == History {
		return &w.History
	}
	return &w.Audit
}

// noteRecord does not sync, to keep jobs fast. The next write of the table syncs.
func (w *Witness) noteRecord(journal string, record mark, age time.Duration) {
	_ = w.update(func() { // the record is stored, and a witness that is behind raises no false alarm
		m := w.marksOf(journal)
		if record.Place > m.Latest.Place {
			m.Latest = record
		}
		newest := m.Landmarks[landmarks-1]
		if newest.Place == 0 || age > 0 && time.Duration(record.Time-newest.Time)*time.Second > age/(landmarks-1) {
			m.Landmarks = [landmarks]mark(append(m.Landmarks[1:], record))
		}
	})
}

// ExpectHistory notes that the history had the records from one place to another, so that their loss is found.
func (w *Witness) ExpectHistory(from, to uint64) error {
	now := time.Now().Unix()
	err := w.update(func() {
		w.History.Landmarks[landmarks-1] = mark{from, now}
		w.History.Latest = mark{max(from, to), now}
	})
	return errors.Join(err, w.sync())
}

// noteBounds forgets the marks before a journal's first record, whose absence has been accounted for.
func (w *Witness) noteBounds(journal string, first, last mark) error {
	return w.update(func() {
		m := w.marksOf(journal)
		for i, landmark := range m.Landmarks {
			if landmark.Place < first.Place || first.Place == 0 {
				m.Landmarks[i] = first
			}
		}
		m.Latest = last
	})
}
