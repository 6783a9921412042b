package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// copied is one line of a store's copy: the first has only Format and where each journal begins, and the last only End.
type copied struct {
	Format     int    `json:"format,omitempty"`
	First      uint64 `json:"first,omitempty"`
	AuditFirst uint64 `json:"audit_first,omitempty"`
	Subject    string `json:"subject,omitempty"`
	// Place is set for a record of the history. Those of the audit trail close their gaps, and end where they did.
	Place uint64   `json:"place,omitempty"`
	Parts []string `json:"parts,omitempty"`
	Data  []byte   `json:"data,omitempty"`
	End   bool     `json:"end,omitempty"`
}

// Export writes the journals and the table as of now, and fails if the table is damaged. The store may be in use.
func (s *Store) Export(ctx context.Context, w io.Writer) error {
	return s.export(ctx, w, func() ([]Row, error) {
		s.writing.Lock()
		defer s.writing.Unlock()
		return s.prove(ctx)
	})
}

func (s *Store) export(ctx context.Context, w io.Writer, readTable func() ([]Row, error)) error {
	first, last, err := s.Bounds(ctx)
	if err != nil {
		return err
	}
	rows, err := readTable() // after the bounds, so that a restored reactor does not repeat a reaction
	if err != nil {
		return err
	}
	audit, err := s.Audit.info(ctx)
	if err != nil {
		return err
	}
	out := json.NewEncoder(w)
	if err := out.Encode(copied{Format: Format, First: first, AuditFirst: audit.State.LastSeq + 1 - audit.State.Msgs}); err != nil {
		return err
	}
	var reached uint64
	err = scanBetween(ctx, s.stream, HistorySubjects, 1, last, func(m *jetstream.RawStreamMsg) error {
		reached = m.Sequence
		return out.Encode(copied{Subject: m.Subject, Place: m.Sequence, Parts: m.Header.Values(partsHeader), Data: m.Data})
	})
	if err == nil && reached < last && first <= last { // so that the places of records that are gone are not used again
		err = out.Encode(copied{Subject: s.prefix() + partSubject, Place: last})
	}
	if err != nil {
		return err
	}
	err = scanBetween(ctx, s.Audit.stream, s.Audit.prefix()+">", 1, audit.State.LastSeq, func(m *jetstream.RawStreamMsg) error {
		return out.Encode(copied{Subject: m.Subject, Data: m.Data})
	})
	if err != nil {
		return err
	}
	return endCopy(out, rows)
}

func endCopy(out *json.Encoder, rows []Row) error {
	for _, row := range rows {
		if !strings.Contains(row.Key, ".") { // it describes this store, and not the one that the copy makes
			continue
		}
		if err := out.Encode(copied{Subject: tablePrefix + row.Key, Data: row.Data}); err != nil {
			return err
		}
	}
	return out.Encode(copied{End: true})
}

func readHead(in *json.Decoder) (head copied, err error) {
	if err := in.Decode(&head); err != nil || head.Format != Format {
		return head, fmt.Errorf("the copy is damaged, or is in format %d and this release reads %d", head.Format, Format)
	}
	return head, nil
}

// eachLine visits those between a copy's first and last.
func eachLine(in *json.Decoder, visit func(*copied) error) error {
	for {
		var line copied
		if err := in.Decode(&line); err != nil {
			return fmt.Errorf("the copy is damaged or cut short: %w", err)
		} else if line.End {
			return nil
		}
		if err := visit(&line); err != nil {
			return err
		}
	}
}

// EditCopy passes on what Export wrote, with the table that edit makes of it. It reads r to its end.
func EditCopy(w io.Writer, r io.Reader, edit func([]Row) ([]Row, error)) error {
	in, out := json.NewDecoder(r), json.NewEncoder(w)
	head, err := readHead(in)
	if err == nil {
		err = out.Encode(head)
	}
	if err != nil {
		return err
	}
	var messages []*jetstream.RawStreamMsg
	err = eachLine(in, func(line *copied) error {
		if !strings.HasPrefix(line.Subject, tablePrefix) {
			return out.Encode(line)
		}
		messages = append(messages, &jetstream.RawStreamMsg{Subject: line.Subject, Data: line.Data})
		return nil
	})
	if err == nil {
		_, err = io.Copy(io.Discard, r) // a checksum may follow
	}
	if err != nil {
		return err
	}
	rows, err := edit(liveRows(messages, 0))
	if err != nil {
		return err
	}
	return endCopy(out, rows)
}

// Import makes a store of what Export wrote, on the server of a name if that is
// set. Records are as old as if they were new. A store that an earlier try has
// left unfinished is replaced, and a whole one is left alone.
func Import(ctx context.Context, conn *nats.Conn, options Options, server string, r io.Reader) error {
	in := json.NewDecoder(r)
	head, err := readHead(in)
	if err != nil {
		return err
	}
	timeout, placement := requestTimeout, (*jetstream.Placement)(nil)
	if server != "" {
		timeout = clusterTimeout
		placement = &jetstream.Placement{Tags: []string{server}}
	}
	s, err := newStore(conn, options, timeout, nil)
	if err != nil {
		return err
	}
	if whole, err := s.isFilled(ctx); whole || err != nil {
		return err
	}
	if err := s.makeAnew(ctx, placement, head); err != nil {
		return err
	}
	next := max(head.First, 1)
	err = eachLine(in, func(line *copied) error {
		for ; line.Place > next; next++ { // these were lost, or expired while the copy was made
			if _, err := s.js.Publish(ctx, s.prefix()+partSubject, nil); err != nil {
				return err
			}
		}
		next = max(next, line.Place+1)
		isRecord := strings.HasPrefix(line.Subject, s.prefix()) || strings.HasPrefix(line.Subject, s.Audit.prefix())
		if !isRecord && !strings.HasPrefix(line.Subject, tablePrefix) {
			return nil
		}
		_, err := s.js.PublishMsg(ctx, &nats.Msg{Subject: line.Subject, Header: nats.Header{partsHeader: line.Parts}, Data: line.Data})
		return err
	})
	if err == nil { // this row makes the store count
		_, err = s.js.Publish(ctx, tablePrefix+formatKey, fmt.Append(nil, Format))
	}
	return err
}

func (s *Store) isFilled(ctx context.Context) (bool, error) {
	table, err := fromLeader(s.js.Stream(ctx, Table))
	if err == nil {
		_, err = table.GetLastMsgForSubject(ctx, tablePrefix+formatKey)
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrMsgNotFound) {
		return false, nil
	}
	return err == nil, err
}

func (s *Store) makeAnew(ctx context.Context, placement *jetstream.Placement, head copied) error {
	for _, name := range Streams() {
		if err := s.js.DeleteStream(ctx, name); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
	}
	if err := errors.Join(s.Witness.reset(), s.makeStreams(ctx, placement)); err != nil {
		return err
	}
	empty := jetstream.StreamState{}
	return errors.Join(s.skipTo(ctx, empty, max(head.First, 1)-1), s.Audit.skipTo(ctx, empty, max(head.AuditFirst, 1)-1))
}
