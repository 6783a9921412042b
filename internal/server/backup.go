package server

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/httpapi"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/statefile"
)

const backupFormat = 1

// backupHead is the first line of a backup, which is gzipped. The store's copy follows.
type backupHead struct {
	Format    int       `json:"drover_backup"`
	Time      time.Time `json:"time"`
	Authority []byte    `json:"authority"`
	Ports     ports     `json:"ports"`
	Cluster   bool      `json:"cluster,omitempty"`
}

func (s *Server) writeBackup(w io.Writer, export func(io.Writer) error) (err error) {
	head := backupHead{Format: backupFormat, Time: time.Now().UTC(), Cluster: s.node.InCluster() || s.node.WasCluster()}
	if head.Authority, err = os.ReadFile(s.authorityFile()); err != nil {
		return err
	}
	if _, err := statefile.Load(s.portsFile(), portsFormat, &head.Ports); err != nil {
		return err
	}
	packed := gzip.NewWriter(w)
	if err := json.NewEncoder(packed).Encode(head); err != nil {
		return err
	}
	if err := export(packed); err != nil {
		return err
	}
	return packed.Close()
}

// isLocalBackup holds only for root and the server's user, since no token can be checked without a quorum.
func isLocalBackup(r *http.Request) bool {
	if r.Method != http.MethodGet || r.URL.Path != "/v1/backup" || r.Header.Get("Authorization") != "" {
		return false
	}
	local := httpapi.OriginOf(r).Local
	return local != nil && local.Admitted
}

// backUpOwnCopy serves a backup from a server whose cluster has no leader.
func (s *Server) backUpOwnCopy(w http.ResponseWriter, r *http.Request) {
	begun := false
	err := s.examine(r.Context(), s.node.Witness.Load(), func(remains *store.Remains) error {
		if remains.Damage != nil {
			return fmt.Errorf("%w. Back up another server, or stop this one and run `drover server recover`", remains.Damage)
		}
		begun = true
		w.Header().Set("Content-Type", "application/gzip")
		w.Header().Set(api.NoQuorumHeader, "true")
		return s.writeBackup(w, func(w io.Writer) error { return remains.Export(r.Context(), w) })
	})
	user := httpapi.OriginOf(r).Local.Name
	switch {
	case err == nil:
		s.config.Log.Info("audit", "user", user, "address", "socket", "action", "backup", "details", "without a quorum", "result", "ok")
	case begun:
		s.config.Log.Error("a backup is incomplete", "user", user, "reason", err)
		panic(http.ErrAbortHandler) // so that it does not pass for a whole one
	default:
		httpapi.Refuse(w, api.Internal, "the cluster has no quorum, and this server cannot back up its own copy: "+err.Error())
	}
}

// openBackup returns the store's copy too, at whose end gzip checks its checksum.
func openBackup(backup io.Reader) (head backupHead, copied io.Reader, err error) {
	unpacked, err := gzip.NewReader(backup)
	if err != nil {
		return head, nil, fmt.Errorf("that is not a backup: %w", err)
	}
	content := bufio.NewReaderSize(unpacked, 1<<16)
	if line, err := content.ReadSlice('\n'); err != nil || json.Unmarshal(line, &head) != nil || head.Format != backupFormat {
		return head, nil, fmt.Errorf("that is not a backup in format %d, which this release reads", backupFormat)
	}
	return head, content, nil
}

func (s *Server) seedFromBackup(copied io.Reader, edit func([]store.Row) ([]store.Row, error)) error {
	return statefile.Fill(s.seedFile(), 0o600, func(w io.Writer) error {
		if err := store.EditCopy(w, copied, edit); err != nil {
			return fmt.Errorf("the backup is damaged or cut short: %w", err)
		}
		return nil
	})
}

func withoutTokens(table []store.Row) []store.Row {
	return slices.DeleteFunc(table, func(row store.Row) bool { return row.Kind() == store.TokenRows })
}

func (s *Server) restoredFile() string { return filepath.Join(s.privateDir(), "restored.json") }

func (s *Server) markRestored() error {
	return statefile.Save(s.restoredFile(), backupFormat, time.Now())
}

// distrustJobsBefore returns the time before which a job may have got further than the history says, or been stopped.
func (s *term) distrustJobsBefore() (at time.Time, err error) {
	_, err = statefile.Load(s.restoredFile(), backupFormat, &at)
	if lost := s.store.HistoryLostAt(); lost.After(at) {
		at = lost
	}
	return at, err
}
