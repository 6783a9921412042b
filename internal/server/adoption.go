package server

import (
	"context"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/audit"
	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/server/fleet"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/server/tokens"
)

// inspectUnproved looks at the files of a store that its witness does not know, such as an earlier release's.
// It must come before NATS opens them, which removes the evidence. What the history has lost is told to the witness.
func (s *Server) inspectUnproved(witness *store.Witness) error {
	if witness.Table() > 0 || exists(s.seedFile()) {
		return nil
	}
	inCluster := s.inCluster()
	dir, _ := s.storeFiles(inCluster)
	table, err := broker.Inspect(dir, store.Table, inCluster)
	if err != nil {
		return err
	}
	if table.Last > 0 && !inCluster {
		if err := noteLostHistory(dir, witness); err != nil {
			return err
		}
	}
	if table.Flaw != "" {
		return &store.Damage{Reason: table.Flaw}
	}
	return nil
}

func noteLostHistory(dir string, witness *store.Witness) error {
	history, err := broker.Inspect(dir, store.History, false)
	if err != nil || history.Flaw == "" {
		return err
	}
	return witness.ExpectHistory(history.Sound+1, history.Last)
}

// vet checks a table that has no checksum against the audit entries in its history, and against the copy of the keys.
func (s *Server) vet(ctx context.Context, table *store.Unproved) error {
	revoked := map[string]bool{}
	var decided time.Time
	err := audit.EachInHistory(ctx, table.History, func(entry *api.AuditEntry) {
		if entry.Result != audit.OK {
			return
		}
		switch entry.Action {
		case "token.revoke":
			revoked[entry.Details] = true
		case "key.accept", "key.reject", "key.delete":
			decided = entry.Time
		}
	})
	if err != nil {
		return err
	}
	// In a cluster, the copy is as old as this server's last term.
	if err := tokens.Vet(table.Rows, revoked); err != nil || s.inCluster() {
		return err
	}
	copied, _ := fleet.ReadCopy(s.keysFile()) // a damaged copy reads as an empty one
	return copied.Vet(table, decided)
}
