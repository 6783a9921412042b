package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/server/fleet"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/statefile"
)

// Restored says what a restore has brought back.
type Restored struct {
	Taken time.Time
	// Accepted are the agents whose keys are accepted.
	Accepted []string
	// Vetted is set if the folder had the remains of a server. Withheld are then
	// the agents that the backup accepts, and those remains do not vouch for.
	Vetted   bool
	Withheld []string
	// Tokens are those that are kept, and have not expired.
	Tokens []api.Token
}

// Restore makes dir the folder of a server that is alone, from a backup. Any token may have been revoked
// since, so they end unless keepTokens is set. The store is filled when the server next starts.
func Restore(dir string, backup io.Reader, keepTokens bool) (*Restored, error) {
	s := newServer(&Config{Dir: dir})
	defer s.Close()
	if err := s.claim(context.Background()); err != nil {
		return nil, err
	}
	if exists(s.authorityFile()) {
		const format = "%s holds a server already: use `drover server recover --backup`, which keeps what was revoked since, or a new folder"
		return nil, fmt.Errorf(format, dir)
	}
	head, copied, err := openBackup(backup)
	if err != nil {
		return nil, err
	}
	replica, _ := s.storeFiles(true)
	done := &Restored{Taken: head.Time, Vetted: slices.ContainsFunc([]string{s.keysFile(), broker.StoreFolder(s.privateDir()), replica}, exists)}
	if done.Vetted && keepTokens {
		return nil, fmt.Errorf("%s has the remains of a server, which may have revoked any token, so nothing was done: leave out --keep-tokens", dir)
	}
	err = s.seedFromBackup(copied, func(table []store.Row) (_ []store.Row, err error) {
		if !keepTokens {
			table = withoutTokens(table)
		}
		if done.Vetted {
			table, done.Withheld, err = s.narrowKeys(table)
		}
		return table, errors.Join(err, done.list(table))
	})
	if err != nil {
		return nil, err
	}
	if _, err := s.setAside(); err != nil {
		return nil, err
	}
	if _, err := s.node.Leave(head.Cluster); err != nil {
		return nil, err
	}
	if err := errors.Join(statefile.Save(s.portsFile(), portsFormat, head.Ports), s.markRestored()); err != nil {
		return nil, err
	}
	return done, statefile.Write(s.authorityFile(), head.Authority, 0o600) // last, since this file marks the folder as a server's
}

// narrowKeys keeps the decisions on keys that the folder still knows of.
func (s *Server) narrowKeys(table []store.Row) (rows []store.Row, withheld []string, err error) {
	_, witnessFile := s.storeFiles(false)
	witness, err := store.OpenWitness(witnessFile)
	if err != nil {
		return nil, nil, err
	}
	defer witness.Close()
	replica, _ := s.storeFiles(true)
	copied, err := fleet.ReadCopy(s.keysFile())
	// In a cluster, the copy is as old as this server's last term.
	return copied.Narrow(table, err == nil && !exists(replica) && !witness.Disowns(copied.Digest))
}

func (r *Restored) list(table []store.Row) (err error) {
	for _, row := range table {
		if row.Kind() != store.TokenRows {
			continue
		}
		var token api.Token
		if err := row.Decode(&token); err != nil {
			return err
		}
		if token.Expires.After(time.Now()) {
			r.Tokens = append(r.Tokens, token)
		}
	}
	r.Accepted, err = fleet.AcceptedIn(table)
	return err
}
