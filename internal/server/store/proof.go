package store

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"
)

// Each write of the table carries a checksum of all its rows, so the newest write
// proves the rest. The Witness knows which write is the newest.
const (
	sumHeader = "Drover-Sum"
	// floorHeader has the place before which no row of a token counts: see compact.
	floorHeader = "Drover-Floor"
)

// Damage is the error for a table that has lost a write which was acknowledged.
type Damage struct {
	Reason string
	// Server, in a cluster, is the one whose copy was read.
	Server string
}

func (d *Damage) Error() string {
	if d.Server != "" {
		return "the copy of the store on " + d.Server + " is damaged: " + d.Reason
	}
	return "the store is damaged: " + d.Reason
}

type hash = [sha256.Size]byte

func hashOf(row Row) hash { return sha256.Sum256(slices.Concat([]byte(row.Key), []byte{0}, row.Data)) }

// proof is what the table must hold.
type proof struct {
	hashes map[string]hash
	// sum is the XOR of the hashes, which a write updates without reading the other rows.
	sum         hash
	last, floor uint64
	// summed is set once the table's writes carry the sum.
	summed bool
	// tombstones counts the delete markers of tokens.
	tombstones int
}

func (p *proof) has(key string) bool {
	_, found := p.hashes[key]
	return found
}

func (p *proof) apply(row Row) {
	replaced := p.hashes[row.Key]
	subtle.XORBytes(p.sum[:], p.sum[:], replaced[:])
	delete(p.hashes, row.Key)
	if len(row.Data) > 0 {
		added := hashOf(row)
		subtle.XORBytes(p.sum[:], p.sum[:], added[:])
		p.hashes[row.Key] = added
	} else if row.Kind() == TokenRows {
		p.tombstones++
	}
}

// liveRows returns the rows that messages leave, in the order of their writing.
func liveRows(messages []*jetstream.RawStreamMsg, floor uint64) (rows []Row) {
	seen := make(map[string]bool, len(messages))
	for _, message := range slices.Backward(messages) {
		row := rowOf(message)
		if !seen[row.Key] && len(row.Data) > 0 && (row.Kind() != TokenRows || message.Sequence >= floor) {
			rows = append(rows, row)
		}
		seen[row.Key] = true
	}
	slices.Reverse(rows)
	return rows
}

// prove reads the whole table, and sets s.proof. With a Damage it returns the rows that are left. It needs s.writing.
func (s *Store) prove(ctx context.Context) ([]Row, error) {
	acknowledged := s.Witness.Table()
	messages, info, err := s.readTable(ctx)
	if err != nil {
		return nil, err
	}
	newest := new(jetstream.RawStreamMsg)
	if len(messages) > 0 {
		newest = messages[len(messages)-1]
	}
	written := newest.Header.Get(sumHeader)
	p := &proof{hashes: make(map[string]hash, len(messages)), last: info.State.LastSeq, summed: written != ""}
	p.floor, _ = strconv.ParseUint(newest.Header.Get(floorHeader), 10, 64) // a wrong one spoils the sum
	rows := liveRows(messages, p.floor)
	for _, row := range rows {
		p.apply(row)
	}
	for _, message := range messages {
		if len(message.Data) == 0 && rowOf(message).Kind() == TokenRows {
			p.tombstones++
		}
	}
	if err := checkFormat(rows); err != nil {
		return nil, err
	}
	damage := new(Damage)
	if s.clustered {
		damage.Server = leaderOf(info)
	}
	switch {
	case newest.Sequence < acknowledged:
		damage.Reason = fmt.Sprintf("it had %d writes of keys, tokens and other state, and now ends at write %d", acknowledged, newest.Sequence)
	case p.summed && written != hex.EncodeToString(p.sum[:]):
		damage.Reason = "its keys, tokens and other state do not match their checksum"
	case p.summed && acknowledged == 0 && !s.clustered:
		damage.Reason = s.Witness.path + " is missing or unreadable, and nothing else can tell whether its newest writes are there"
	case len(rows) > 0 && !p.has(formatKey) && !s.clustered:
		damage.Reason = "its first write is gone"
	case !p.summed && s.Vet != nil:
		err = s.Vet(ctx, s.unproved(rows, messages))
		if found, isDamage := errors.AsType[*Damage](err); isDamage {
			damage.Reason = found.Reason
		}
	}
	if damage.Reason != "" {
		err = damage
	}
	if err == nil {
		s.proof = p
	}
	return rows, err
}

// readTable returns every message, all from one copy and one moment.
func (s *Store) readTable(ctx context.Context) ([]*jetstream.RawStreamMsg, *jetstream.StreamInfo, error) {
	before, err := s.js.Stream(ctx, Table)
	if err != nil {
		return nil, nil, err
	}
	info := before.CachedInfo()
	messages, err := s.readRows(ctx, info.State, ">")
	if err != nil || !s.clustered {
		return messages, info, err
	}
	after, err := s.js.Stream(ctx, Table)
	if err != nil {
		return nil, nil, err
	}
	if now := after.CachedInfo(); now.State.LastSeq != info.State.LastSeq || leaderOf(now) != leaderOf(info) {
		return nil, nil, errors.New("the table changed while it was read")
	}
	return messages, info, nil
}

func leaderOf(info *jetstream.StreamInfo) string {
	if info.Cluster == nil {
		return ""
	}
	return info.Cluster.Leader
}

func checkFormat(rows []Row) error {
	format := Format
	if i := slices.IndexFunc(rows, func(row Row) bool { return row.Key == formatKey }); i >= 0 {
		if err := rows[i].Decode(&format); err != nil {
			return err
		}
	}
	if format != Format {
		return fmt.Errorf("the store is in format %d and this release reads %d: upgrade to open it", format, Format)
	}
	return nil
}
