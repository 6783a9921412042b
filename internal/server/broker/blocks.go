package broker

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/minio/highwayhash"
	natsserver "github.com/nats-io/nats-server/v2/server"
)

// A block is a series of records: length (4 bytes), place (8), time (8), length of the subject (2),
// subject, perhaps the length of a header (4) and the header, data, and a checksum (8).
const (
	headSize, checksumSize = 22, highwayhash.Size64
	// headerBit is in a record's length. The others are in its place.
	headerBit, erasedBit, tombstoneBit = 1 << 31, 1 << 63, 1 << 62
	// A write that SIGKILL or a full disk cuts short ends with a page.
	pageSize = 4096
)

// Blocks is what a stream's files show.
type Blocks struct {
	// Last is the newest place that any of them names.
	Last uint64
	// Flaw describes the first damage, or is empty. Sound is the last place before it.
	Flaw  string
	Sound uint64
}

func (b *Blocks) noteFlaw(format string, args ...any) {
	if b.Flaw == "" {
		b.Flaw, b.Sound = fmt.Sprintf(format, args...), b.Last
	}
}

// Inspect reads a stream's files while no broker has them open. NATS cannot be asked: it cuts
// a block off at the first bad record, and says so at most in its log.
func Inspect(storeDir, stream string, isReplica bool) (*Blocks, error) {
	return inspect(blocksOf(storeDir, storeAccount, stream), isReplica)
}

// InspectLogs describes the damage in the Raft logs of a replica.
func InspectLogs(storeDir string) (flaws []string, err error) {
	groups, err := fs.Glob(os.DirFS(StoreFolder(storeDir)), natsserver.DEFAULT_SYSTEM_ACCOUNT+"/_js_/*/msgs")
	if err != nil {
		return nil, err
	}
	for _, group := range groups {
		found, err := inspect(filepath.Join(StoreFolder(storeDir), group), true)
		if err != nil {
			return nil, err
		}
		if found.Flaw != "" {
			flaws = append(flaws, found.Flaw)
		}
	}
	return flaws, nil
}

func inspect(dir string, isReplica bool) (*Blocks, error) {
	stream := filepath.Base(filepath.Dir(dir))
	numbers, err := blockNumbers(dir)
	if err != nil {
		return nil, err
	}
	found := new(Blocks)
	for i, number := range numbers {
		path := filepath.Join(dir, fmt.Sprint(number, ".blk"))
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		// Older blocks are compacted, and a replica skips what was deleted while it was away.
		isNewest := i == len(numbers)-1
		found.read(block{path: path, content: content, key: fmt.Sprint(stream, "-", number), isNewest: isNewest, isDense: isNewest && !isReplica})
	}
	// A replica's index may be ahead of its blocks, for which Raft's log makes up.
	if indexed := lastIndexed(dir, stream); indexed > found.Last && !isReplica {
		found.noteFlaw("%s had %d records, and now ends at record %d", dir, indexed, found.Last)
		found.Last = indexed
	}
	return found, nil
}

func blockNumbers(dir string) (numbers []int, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		name, isBlock := strings.CutSuffix(entry.Name(), ".blk")
		if number, err := strconv.Atoi(name); isBlock && err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}

type block struct {
	path, key string
	content   []byte
	// isDense is set if its places can have no gap.
	isNewest, isDense bool
}

func (b *Blocks) read(file block) {
	var previous uint64
	for rest := file.content; len(rest) > 0; {
		offset := len(file.content) - len(rest)
		length := headSize + checksumSize
		if len(rest) >= headSize {
			length = max(length, int(binary.LittleEndian.Uint32(rest)&^headerBit))
		}
		if length > len(rest) {
			if isInterrupted := file.isNewest && len(file.content)%pageSize == 0; !isInterrupted {
				b.noteFlaw("%s ends within the record at byte %d", file.path, offset)
			}
			return
		}
		record := rest[:length]
		rest = rest[length:]
		if !isSound(record, file.key) {
			b.noteFlaw("the record at byte %d of %s fails its checksum", offset, file.path)
			continue
		}
		marked := binary.LittleEndian.Uint64(record[4:])
		place := marked &^ (erasedBit | tombstoneBit)
		if marked&tombstoneBit == 0 {
			if file.isDense && place > cmp.Or(previous, place)+1 {
				b.noteFlaw("%s lacks the records %d to %d", file.path, previous+1, place-1)
			}
			previous = place
		}
		b.Last = max(b.Last, place)
	}
}

func isSound(record []byte, key string) bool {
	body := record[headSize : len(record)-checksumSize]
	checksum := record[len(record)-checksumSize:]
	subjectSize := int(binary.LittleEndian.Uint16(record[20:]))
	if subjectSize > len(body) {
		return false
	}
	subject, data := body[:subjectSize], body[subjectSize:]
	if binary.LittleEndian.Uint32(record)&headerBit != 0 {
		if len(data) < 4 {
			return false
		}
		// The checksum leaves this length out.
		headerSize := int(binary.LittleEndian.Uint32(data))
		data = data[4:]
		if headerSize > len(data) || !bytes.HasSuffix(data[:headerSize], []byte("\r\n\r\n")) {
			return false
		}
	}
	return bytes.Equal(checksum, checksumOf(key, record[4:20], subject, data))
}

func checksumOf(key string, parts ...[]byte) []byte {
	digest := sha256.Sum256([]byte(key))
	hash, _ := highwayhash.New64(digest[:]) // the key has the right size
	for _, part := range parts {
		hash.Write(part)
	}
	return hash.Sum(nil)
}

// lastIndexed returns the newest place in the index that NATS writes now and then, and as it stops. It is 0 without a sound one.
func lastIndexed(dir, stream string) (place uint64) {
	// Two bytes give the format. The place is the fifth of the numbers that follow.
	const start, position = 2, 5
	index, _ := os.ReadFile(filepath.Join(dir, "index.db")) // a missing one is too short
	end := len(index) - checksumSize
	if end < start || !bytes.Equal(index[end:], checksumOf(stream, index[:end])) {
		return 0
	}
	numbers := bytes.NewReader(index[start:end])
	for range position {
		place, _ = binary.ReadUvarint(numbers) // the checksum holds
	}
	return place
}
