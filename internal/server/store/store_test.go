package store

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, dir string) (conn *nats.Conn, stop func()) {
	server, err := natsserver.NewServer(&natsserver.Options{DontListen: true, NoSigs: true, JetStream: true, StoreDir: dir})
	check(t, err)
	server.Start()
	stop = func() { server.Shutdown(); server.WaitForShutdown() }
	t.Cleanup(stop)
	conn, err = nats.Connect("", nats.InProcessServer(server), nats.Timeout(time.Minute))
	check(t, err)
	t.Cleanup(conn.Close)
	return conn, stop
}

func open(t *testing.T, dir string, keep Retention) (s *Store, stop func(), err error) {
	check(t, DropIndexes(dir))
	conn, stop := connect(t, dir)
	witness, err := OpenWitness(filepath.Join(dir, "witness"))
	check(t, err)
	t.Cleanup(witness.Close)
	s, err = Open(t.Context(), conn, Options{Keep: keep, Witness: witness, Log: slog.New(slog.DiscardHandler)})
	return s, stop, err
}

func mustOpen(t *testing.T, dir string, keep Retention) *Store {
	t.Helper()
	s, _, err := open(t, dir, keep)
	check(t, err)
	return s
}

// crash returns a folder as a killed process leaves it: without the index that NATS writes as it stops.
func crash(t *testing.T, dir string) string {
	left := t.TempDir()
	check(t, os.CopyFS(left, os.DirFS(dir)))
	return left
}

func block(dir, stream string) string {
	return filepath.Join(dir, "jetstream", "$G", "streams", stream, "msgs", "1.blk")
}

func edit(t *testing.T, path string, change func([]byte) []byte) {
	content, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, change(content), 0o600))
}

func flipAt(text string) func([]byte) []byte {
	return func(content []byte) []byte {
		content[bytes.Index(content, []byte(text))] ^= 1
		return content
	}
}

func tokens(t *testing.T, s *Store) (all []int) {
	check(t, Rows(t.Context(), s, TokenRows, func(n *int) { all = append(all, *n) }))
	slices.Sort(all)
	return all
}

func TestATableOpensAsItWasOrNotAtAll(t *testing.T) {
	t.Parallel()
	dir, ctx := t.TempDir(), t.Context()
	s, stop, err := open(t, dir, Retention{})
	check(t, err)
	for i := range 30 {
		check(t, s.Put(ctx, Key(TokenRows, strconv.Itoa(i%12)), i))
		if i%4 == 3 {
			check(t, s.Delete(ctx, Key(TokenRows, strconv.Itoa(i*5%12))))
		}
	}
	wanted, killed := tokens(t, s), crash(t, dir)
	stop()
	random, refused := rand.New(rand.NewPCG(1, 2)), 0
	for i := range 30 {
		damaged := crash(t, []string{killed, dir}[i%2])
		edit(t, block(damaged, Table), func(content []byte) []byte {
			at := random.IntN(len(content))
			if i%4 < 2 {
				return content[:at]
			}
			content[at] ^= 1 << random.IntN(8)
			return content
		})
		for try := range 2 {
			s, stop, err := open(t, damaged, Retention{})
			if _, isDamage := errors.AsType[*Damage](err); isDamage {
				refused++
			} else if err != nil || !slices.Equal(tokens(t, s), wanted) {
				t.Errorf("damage %d, try %d: the error is %v, or the tokens are not %v", i, try, err, wanted)
			}
			stop()
		}
	}
	if refused < 30 {
		t.Errorf("only %d tries were refused", refused)
	}
}

func TestAPowerCutIsNoLoss(t *testing.T) {
	t.Parallel()
	dir, ctx := t.TempDir(), t.Context()
	s := mustOpen(t, dir, Retention{})
	check(t, s.Put(ctx, Key(TokenRows, "a"), 1))
	appendRecords(t, s.Journal, "job", 3)
	before := crash(t, dir)
	witness, err := os.ReadFile(filepath.Join(before, "witness"))
	check(t, err)
	check(t, s.Put(ctx, Key(TokenRows, "b"), 2))
	appendRecords(t, s.Journal, "job", 1)
	for name, cut := range map[string]struct {
		torn    int
		witness func([]byte) []byte
		tokens  string
	}{
		"between the store and the witness": {0, func([]byte) []byte { return witness }, "[1 2]"},
		"in the store's write":              {9, func([]byte) []byte { return witness }, "[1]"},
		"between the witness's sectors":     {0, func(now []byte) []byte { return slices.Concat(now[:sectorSize], witness[sectorSize:]) }, "[1 2]"},
		"in a sector of the witness":        {0, func(now []byte) []byte { return slices.Concat(now[:20], witness[20:]) }, "[1 2]"},
	} {
		left := crash(t, dir)
		edit(t, filepath.Join(left, "witness"), cut.witness)
		for _, stream := range []string{Table, History} {
			edit(t, block(left, stream), func(content []byte) []byte { return content[:len(content)-cut.torn] })
		}
		s := mustOpen(t, left, Retention{})
		if got := fmt.Sprint(tokens(t, s)); got != cut.tokens || lossesOf(t, s) != "" {
			t.Errorf("a cut %s leaves the tokens %s, and the losses %v", name, got, s.Losses())
		}
	}
}

func TestNoDeletedTokenComesBackAfterItsMarkIsCleared(t *testing.T) {
	t.Parallel()
	dir, ctx := t.TempDir(), t.Context()
	s := mustOpen(t, dir, Retention{})
	check(t, errors.Join(s.Put(ctx, Key(TokenRows, "kept"), 1), s.Put(ctx, Key("other", "row"), 1)))
	rebuilt := func() {
		t.Helper()
		if got := tokens(t, mustOpen(t, crash(t, dir), Retention{})); !slices.Equal(got, []int{1}) {
			t.Errorf("the tokens are %v", got)
		}
	}
	rebuilt()
	for i := range 5 {
		check(t, errors.Join(s.Put(ctx, Key(TokenRows, strconv.Itoa(i)), 2), s.Delete(ctx, Key(TokenRows, strconv.Itoa(i)))))
	}
	s.proof.tombstones += minTombstones
	check(t, s.compact(ctx))
	if info, err := s.table.Info(ctx); err != nil || info.State.Msgs != 3 {
		t.Errorf("the table is %+v (%v)", info, err)
	}
	rebuilt()
}

func appendRecords(t *testing.T, j *Journal, subject string, count int) (last uint64) {
	for i := range count {
		draft, err := NewDraft(subject, fmt.Sprintf("record-%d-%s", i, strings.Repeat("x", 100)))
		check(t, err)
		last, err = j.Append(t.Context(), draft)
		check(t, err)
	}
	return last
}

// lossesOf gives what is known once every record has been read.
func lossesOf(t *testing.T, s *Store) string {
	found, err := s.scrubAll(t.Context())
	check(t, errors.Join(err, s.report(t.Context(), found...)))
	var messages []string
	for _, l := range s.Losses() {
		messages = append(messages, l.Message)
	}
	return strings.Join(messages, "; ")
}

func TestLostRecordsAreShownUntilAcknowledged(t *testing.T) {
	t.Parallel()
	keep := Retention{Age: time.Hour, AuditAge: time.Hour, AuditRecords: 100}
	dir := t.TempDir()
	s, stop, err := open(t, dir, keep)
	check(t, err)
	appendRecords(t, s.Journal, "job", 10)
	appendRecords(t, s.Audit, "job", 10)
	killed := crash(t, dir)
	stop()
	for name, damage := range map[string]func(path string){
		"a flipped bit":   func(path string) { edit(t, path, flipAt("record-4")) },
		"half a block":    func(path string) { edit(t, path, func(content []byte) []byte { return content[:len(content)/2] }) },
		"a deleted block": func(path string) { check(t, os.Remove(path)) },
		"no stream":       func(path string) { check(t, os.RemoveAll(filepath.Dir(filepath.Dir(path)))) },
	} {
		for i, from := range []string{dir, killed, dir, killed} {
			stream, left := []string{History, auditName}[i/2], crash(t, from)
			damage(block(left, stream))
			for _, acknowledged := range []bool{false, false, true} {
				s, stop, err := open(t, left, keep)
				check(t, err)
				if acknowledged {
					check(t, s.Acknowledge(t.Context()))
				}
				if got := lossesOf(t, s); strings.Contains(got, stream) == acknowledged || strings.Contains(got, ";") {
					t.Errorf("%s in %s (%d): the losses are %q", name, stream, i, got)
				}
				j := s.journals()[i/2]
				place := appendRecords(t, j, "new", 1)
				var read uint64
				check(t, j.Each(t.Context(), "new", func(r *Record) error { read = r.Place; return nil }))
				if place <= 10 || read != place {
					t.Errorf("%s in %s (%d): a new record is at %d, and the last that can be read at %d", name, stream, i, place, read)
				}
				stop()
			}
		}
	}
}

func TestWhatALimitRemovesIsNoLoss(t *testing.T) {
	t.Parallel()
	for _, keep := range []Retention{{Bytes: 1000, AuditRecords: 3}, {Age: 100 * time.Millisecond, AuditAge: 100 * time.Millisecond}} {
		dir := t.TempDir()
		s := mustOpen(t, dir, keep)
		appendRecords(t, s.Audit, "rare", 1)
		appendRecords(t, s.Audit, "often", 20)
		appendRecords(t, s.Journal, "job", 20)
		for first := uint64(1); first == 1; time.Sleep(10 * time.Millisecond) {
			first, _, _ = s.Bounds(t.Context())
		}
		if rare, err := s.Audit.Next(t.Context(), "rare", 0); keep.AuditAge == 0 && rare == nil {
			t.Errorf("one subject has pushed out another (%v)", err)
		}
		left := crash(t, dir)
		for range 2 { // the limits are raised at the first
			s, stop, err := open(t, left, Retention{AuditRecords: keep.AuditRecords})
			check(t, err)
			if got := lossesOf(t, s); got != "" {
				t.Errorf("with %+v, the losses are %q", keep, got)
			}
			stop()
		}
	}
}

func TestAJournalReportsAnyDamageAndGoesOn(t *testing.T) {
	t.Parallel()
	keep, dir := Retention{Age: time.Hour}, t.TempDir()
	s, stop, err := open(t, dir, keep)
	check(t, err)
	appendRecords(t, s.Journal, "job", 10)
	killed, random := crash(t, dir), rand.New(rand.NewPCG(3, 4))
	stop()
	for i := range 30 {
		left := crash(t, []string{killed, dir}[i%2])
		edit(t, block(left, History), func(content []byte) []byte {
			const recordHead = 30 // a record's length, place and time
			content[random.IntN(10)*len(content)/10+random.IntN(2*recordHead)] ^= 1 << random.IntN(8)
			return content
		})
		s, stop, err := open(t, left, keep)
		check(t, err)
		place, kept := appendRecords(t, s.Journal, "new", 1), 0
		check(t, s.Each(t.Context(), "job", func(r *Record) error { kept++; return r.Decode(new(string)) }))
		added, err := s.Next(t.Context(), "*", 10)
		if losses := lossesOf(t, s); kept < 10 && losses == "" || place != 11 || added == nil || err != nil {
			t.Errorf("damage %d leaves %d records and the losses %q; a new one at %d reads as %v (%v)", i, kept, losses, place, added, err)
		}
		stop()
	}
}
