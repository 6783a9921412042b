package server

import (
	"context"
	"errors"
	"strings"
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
	inCluster := s.node.InCluster()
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
	if err := tokens.Vet(table.Rows, revoked); err != nil || s.node.InCluster() {
		return err
	}
	copied, _ := fleet.ReadCopy(s.keysFile()) // a damaged copy reads as an empty one
	return copied.Vet(table, decided)
}

// logReplicaDamage is for a cluster whose damage keeps it from electing the leader that would find it.
// It comes before NATS opens the files. The server goes on, since Raft mends a copy from whole ones.
func (s *Server) logReplicaDamage(witness *store.Witness) error {
	dir, _ := s.storeFiles(true)
	table, tableErr := broker.Inspect(dir, store.Table, true)
	flaws, logsErr := broker.InspectLogs(dir)
	if err := errors.Join(tableErr, logsErr); err != nil {
		return err
	}
	if table.Flaw != "" {
		flaws = append(flaws, table.Flaw)
	}
	if len(flaws) > 0 {
		s.config.Log.Error("this server's copy of the store is damaged", "what", strings.Join(flaws, "; "), "advice", s.replicaAdvice())
	} else if table.Last < witness.Table() {
		const advice = "if the cluster finds no leader, stop every server and run `drover server recover` on one that lacks none"
		s.config.Log.Warn("this server's copy of the store lacks writes; "+advice, "has", table.Last, "of", witness.Table())
	}
	return nil
}
