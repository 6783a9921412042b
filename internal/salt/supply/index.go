package supply

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"io/fs"
	"sync"
	"time"

	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/roots"
)

const (
	// leastRest is the pause between two scans of an environment, in which the hosts that ask gather for the next.
	leastRest = 50 * time.Millisecond
	// restFactor keeps the scanning of a large tree to a part of one processor.
	restFactor = 3
	// settleTime is the coarsest clock of a file system. A file that is younger can change again and keep its times.
	settleTime = 2 * time.Second
)

// indexer makes the index of one environment. Every host gets a scan that began after it
// asked, so an edit is seen by the next run. Those that ask at about the same time share one.
type indexer struct {
	files roots.Served
	env   string

	mu    sync.Mutex
	next  *scan // it has not begun
	scans int

	scanning sync.Mutex
	restedAt time.Time

	hashing sync.Mutex
	digests map[string]digest // by name
}

// scan is complete once done is closed.
type scan struct {
	done    chan struct{}
	encoded []byte
	digest  string
	err     error
}

// digest is a file's hash, which holds for as long as its stamp does.
type digest struct {
	stamp  stamp
	sha256 string
}

// stamp changes with every write. The time of the last change of status cannot be set back, as `rsync -t` does with the other.
type stamp struct {
	inode         uint64
	size, changed int64
}

func (x *indexer) current(ctx context.Context) (*scan, error) {
	x.mu.Lock()
	if x.next == nil {
		x.next = &scan{done: make(chan struct{})}
		go x.run(x.next)
	}
	s := x.next
	x.mu.Unlock()
	select {
	case <-s.done:
		return s, s.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (x *indexer) run(s *scan) {
	defer close(s.done)
	x.scanning.Lock()
	defer x.scanning.Unlock()
	time.Sleep(time.Until(x.restedAt))
	x.mu.Lock()
	x.next = nil
	x.scans++
	x.mu.Unlock()

	began := time.Now()
	entries, err := x.files.Outline(x.env)
	x.restedAt = time.Now().Add(max(leastRest, restFactor*time.Since(began)))
	if err != nil {
		s.err = err
		return
	}
	s.encoded, s.err = json.Marshal(x.describe(entries))
	sum := sha256.Sum256(s.encoded)
	s.digest = hex.EncodeToString(sum[:])
}

// describe hashes the small files that have changed, and forgets those that are gone.
func (x *indexer) describe(entries []roots.Entry) []link.Indexed {
	x.hashing.Lock()
	defer x.hashing.Unlock()
	index, kept := make([]link.Indexed, len(entries)), make(map[string]digest, len(entries))
	for i, entry := range entries {
		index[i] = link.Indexed{File: entry.File, Unlisted: entry.Unlisted}
		if entry.Info == nil {
			continue
		}
		if entry.Size <= link.MaxIndexed {
			index[i].SHA256 = x.hashOf(entry)
		}
		if index[i].SHA256 == "" {
			index[i].Modified = modified(entry.Info)
		}
		if known, found := x.digests[entry.Name]; found {
			kept[entry.Name] = known
		}
	}
	x.digests = kept
	return index
}

// hashOf returns "" for a file that cannot be read: a host that needs it is told why. It needs x.hashing.
func (x *indexer) hashOf(entry roots.Entry) string {
	if known, found := x.digests[entry.Name]; found && known.stamp == stampOf(entry.Info) {
		return known.sha256
	}
	hashed, _ := x.hash(entry.Name)
	return hashed.SHA256
}

// hash needs x.hashing.
func (x *indexer) hash(name string) (link.Indexed, error) {
	file, err := x.files.Open(x.env, name)
	if err != nil {
		return link.Indexed{}, err
	}
	defer file.Close()
	began := time.Now()
	info, err := file.Stat()
	if err != nil {
		return link.Indexed{}, err
	}
	known, found := x.digests[name]
	if !found || known.stamp != stampOf(info) {
		sum := sha256.New()
		if _, err := io.Copy(sum, file); err != nil {
			return link.Indexed{}, err
		}
		known = digest{stampOf(info), hex.EncodeToString(sum.Sum(nil))}
	}
	if began.Sub(time.Unix(0, known.stamp.changed)) > settleTime {
		x.digests[name] = known
	}
	hashed := link.Indexed{SHA256: known.sha256, Modified: modified(info)}
	hashed.Name, hashed.Size = name, info.Size()
	return hashed, nil
}

// modified is never 0, which stands for no content.
func modified(info fs.FileInfo) int64 { return info.ModTime().UnixNano() | 1 }
