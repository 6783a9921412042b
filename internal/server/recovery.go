package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/server/audit"
	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/server/ca"
	"example.com/drover/internal/server/fleet"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/statefile"
)

// harmlessRows are the kinds of row that are safe to keep from a damaged store: an outdated one admits nobody and starts nothing.
var harmlessRows = []string{"store", "audit", audit.AccountRows, "syndic", "drift", cursorRows, owedRows}

// adviseRecovery completes the error of a store that cannot be opened.
func (s *Server) adviseRecovery(err error) error {
	if _, isDamage := errors.AsType[*store.Damage](err); !isDamage {
		return err
	}
	if s.node.InCluster() {
		return fmt.Errorf("%w. The server does not start, since a revoked token or a rejected key could be back. %s", err, s.replicaAdvice())
	}
	return fmt.Errorf("%s: %w. The server does not start, since a revoked token or a rejected key could be back. "+
		"Check the disk, and run `drover server recover --dir %s`: "+
		"it takes the keys from their copy, keeps what is left of the history, and ends every token. "+
		"It needs no backup, and can take the history from one with --backup FILE", s.privateDir(), err, words.Quote(s.config.Dir))
}

func (s *Server) replicaAdvice() string {
	return "Check the disk. If the other servers have a quorum, delete " + s.privateDir() + " and join them again; " +
		"if not, stop them all and run `drover server recover` on one, at best one whose log tells of no damage"
}

func (s *Server) scratchDir() string { return filepath.Join(s.privateDir(), "scratch") }

// examine reads this server's own copy of the store, and changes nothing in it.
func (s *Server) examine(ctx context.Context, witness *store.Witness, use func(*store.Remains) error) error {
	if err := os.MkdirAll(s.scratchDir(), 0o700); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(s.scratchDir(), "")
	if err != nil {
		return err
	}
	inCluster := s.node.InCluster()
	options := store.Options{Witness: witness.Snapshot(), Log: s.config.Log, Vet: s.vet} // as of before the files are copied
	var flaw *store.Damage
	if err := s.inspectUnproved(options.Witness); err != nil && !errors.As(err, &flaw) {
		return err
	}
	dir, _ := s.storeFiles(inCluster)
	return broker.WithCopy(dir, scratch, func(conn *nats.Conn) error { return store.Prepare(ctx, conn) }, func(conn *nats.Conn) error {
		remains, err := store.Examine(ctx, conn, options, inCluster)
		if err != nil {
			return err
		}
		remains.Damage = cmp.Or(flaw, remains.Damage)
		return use(remains)
	})
}

// Recovery says how to recover.
type Recovery struct {
	// Backup, unless it is nil, stands in for the folder's store. The keys are still the folder's.
	Backup io.Reader
	// KeepTokens is for a whole copy from a cluster, which may lack the very last revocations.
	KeepTokens bool
}

// Recovered says what a recovery has done.
type Recovered struct {
	// Damage is empty if the keys and all other state were kept as they were.
	Damage string
	// KeysFromCopy is set if the keys were taken from their copy, which had so many Accepted. With Damage and without it, none is accepted.
	KeysFromCopy bool
	Accepted     int
	TokensKept   bool
	// LeftBehind are the routes of the other servers of its cluster.
	LeftBehind []string
	// SetAside is the folder that has the old store.
	SetAside string
}

// Recover makes a new store, of a server that is alone, from what is left in a stopped server's folder.
// Nothing that was revoked or rejected there comes back. The store is filled when the server next starts.
func Recover(ctx context.Context, dir string, how Recovery) (*Recovered, error) {
	s := newServer(&Config{Dir: dir, Log: slog.New(slog.DiscardHandler)})
	defer s.Close()
	if err := s.claimForRecovery(ctx); err != nil {
		return nil, err
	}
	_, witnessFile := s.storeFiles(s.node.InCluster())
	witness, err := store.OpenWitness(witnessFile)
	if err != nil {
		return nil, err
	}
	defer witness.Close()
	r := &recovery{Server: s, how: how, witness: witness}
	if how.Backup != nil {
		err = r.fromBackup()
	} else {
		err = s.examine(ctx, witness, func(remains *store.Remains) error { return r.fromRemains(ctx, remains) })
	}
	if err != nil {
		return nil, err
	}
	if err := s.markRestored(); err != nil {
		return nil, err
	}
	r.SetAside, err = s.setAside()
	if err != nil {
		return nil, err
	}
	r.LeftBehind, err = s.node.Leave(s.node.InCluster() || s.node.WasCluster())
	return &r.Recovered, err
}

func (s *Server) claimForRecovery(ctx context.Context) (err error) {
	if !exists(s.authorityFile()) {
		return fmt.Errorf("there is no %s, so there is no server to recover: check --dir, or run `drover server restore` with a backup", s.authorityFile())
	}
	if err := s.claim(ctx); err != nil {
		return err
	}
	if _, err := s.node.Load(); err != nil {
		return err
	}
	if exists(s.seedFile()) && !s.node.InCluster() && !exists(broker.StoreFolder(s.privateDir())) {
		return fmt.Errorf("%s has been restored or recovered already: start the server", s.config.Dir)
	}
	s.node.Authority, err = ca.Open(s.authorityFile(), nil)
	if err != nil {
		return err
	}
	running, err := s.node.AskOthers(ctx)
	switch {
	case s.node.IsRemoved():
		return s.node.RemovedError()
	case len(running) > 0:
		const format = "the cluster still runs at %s, so nothing was done. If it has a quorum, delete %s and join it again; if not, stop every server first"
		return fmt.Errorf(format, strings.Join(running, ", "), s.privateDir())
	}
	return err
}

type recovery struct {
	*Server
	Recovered
	how     Recovery
	witness *store.Witness
}

func (r *recovery) fromBackup() error {
	head, copied, err := openBackup(r.how.Backup)
	if err != nil {
		return err
	}
	if own, err := os.ReadFile(r.authorityFile()); err != nil || !bytes.Equal(own, head.Authority) {
		return errors.Join(err, errors.New("that is a backup of another server, so nothing was done"))
	}
	r.Damage = "the backup is of " + head.Time.Format(time.RFC3339)
	if r.how.KeepTokens {
		return r.tokensRefused()
	}
	return r.seedFromBackup(copied, r.distrust)
}

func (r *recovery) tokensRefused() error {
	return fmt.Errorf("the tokens cannot be kept, since any may have been revoked (%s), so nothing was done", r.Damage)
}

func (r *recovery) fromRemains(ctx context.Context, remains *store.Remains) (err error) {
	switch {
	case remains.Damage != nil:
		r.Damage = remains.Damage.Error()
		if r.how.KeepTokens {
			return r.tokensRefused()
		}
		remains.Rows, err = r.distrust(remains.Rows)
		if err != nil {
			return err
		}
	case r.node.InCluster() && !r.how.KeepTokens:
		remains.Rows = withoutTokens(remains.Rows)
	default:
		r.TokensKept = true
	}
	return statefile.Fill(r.seedFile(), 0o600, func(w io.Writer) error { return remains.Export(ctx, w) })
}

// distrust keeps of a table only what is harmless, and adds the keys from their copy.
func (r *recovery) distrust(table []store.Row) ([]store.Row, error) {
	copied, err := fleet.ReadCopy(r.keysFile())
	// In a cluster, the copy is as old as this server's last term.
	r.KeysFromCopy = err == nil && exists(r.keysFile()) && !r.node.InCluster() && !r.witness.Disowns(copied.Digest)
	keys, accepted, err := copied.Recover(table, r.KeysFromCopy)
	r.Accepted = accepted
	return append(slices.DeleteFunc(table, func(row store.Row) bool { return !slices.Contains(harmlessRows, row.Kind()) }), keys...), err
}

// setAside moves the old store out of the way of the seed, and returns where it is.
func (s *Server) setAside() (aside string, err error) {
	alone, witness := s.storeFiles(false)
	replica, replicaWitness := s.storeFiles(true)
	// A crash between these steps leaves either the old store in use, or the seed.
	for _, path := range []string{broker.StoreFolder(alone), s.node.File(), replica, replicaWitness, witness, s.keysFile()} {
		if !exists(path) {
			continue
		}
		if aside == "" {
			if aside, err = os.MkdirTemp(s.privateDir(), "before-"+time.Now().UTC().Format(time.DateOnly)+"-"); err != nil {
				return "", err
			}
		}
		if err := os.Rename(path, filepath.Join(aside, filepath.Base(path))); err != nil {
			return "", err
		}
	}
	return aside, nil
}
