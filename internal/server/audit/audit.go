// Package audit keeps the trail of who did what, and who was refused. Each entry
// goes to the log at once, and then to a journal of its own.
//
// The journal keeps so many records of each subject, and a subject is one user's
// entries of one kind. So nobody can push out another's entries, and no number of
// jobs or refusals can push out a change of keys, tokens or accounts.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/server/ratelimit"
	"example.com/drover/internal/server/store"
)

const (
	// OK is the result of what was done.
	OK = "ok"
	// ownAddress is the address in entries that the server makes by itself.
	ownAddress = "server"
	// RecordsPerSubject bounds the trail. A record has the entries that came while the last was written.
	RecordsPerSubject = 100_000
)

// The actions that have no user.
const (
	// Join is a host's admission by a token, and AutoAccept one without.
	Join       = "key.join"
	AutoAccept = "key.auto_accept"
	ServerJoin = "server.join"
	// These are changes of the password file.
	AccountAdd      = "account.add"
	AccountPassword = "account.password"
	AccountRemove   = "account.remove"
	// folded stands for refusals that were too many to list.
	folded = "refusals"
)

const (
	// backlog bounds the entries that wait for the disk.
	backlog = 4096
	// changeWait bounds how long the answer to a change waits for its entry to be stored.
	changeWait = 5 * time.Second
	// A change may name many hosts, and is given several entries if need be.
	maxDetails, maxEntriesOfChange = 1000, 500
)

// Trail is safe for concurrent use.
type Trail struct {
	journal *store.Journal
	log     *slog.Logger
	waiting chan queued
	ended   chan struct{}
	// Anyone can be refused, so refusals are rate-limited: for each user or stranger's address, and for all strangers.
	each, allStrangers *ratelimit.Table

	mu sync.Mutex
	// unlisted counts the refusals that were over the rate limit.
	unlisted map[who]int
}

// who is empty for strangers.
type who struct{ user, auth string }

type queued struct {
	api.AuditEntry
	stored chan struct{} // may be nil
}

// Open returns a trail that stores nothing new until Run.
func Open(ctx context.Context, s *store.Store, log *slog.Logger) (*Trail, error) {
	t := &Trail{
		journal: s.Audit, log: log, waiting: make(chan queued, backlog), ended: make(chan struct{}),
		each: ratelimit.New(500, 10*time.Second), allStrangers: ratelimit.New(5000, time.Second), unlisted: map[who]int{},
	}
	return t, t.takeOver(ctx, s)
}

// Record completes an entry with the time, and with err as its result. A user's change
// of keys, tokens or accounts is stored when it returns, and anything else a moment later.
func (t *Trail) Record(e api.AuditEntry, err error) {
	e.Time, e.Result = time.Now().UTC(), OK
	if err != nil {
		e.Result = string(cmp.Or(api.CodeOf(err), api.Internal))
		e.Reason = fmt.Sprintf("%.500v", err)
	}
	e.User, e.Action = fmt.Sprintf("%.300s", e.User), fmt.Sprintf("%.100s", e.Action)
	if IsRefusal(api.Code(e.Result)) && t.fold(&e) {
		return
	}
	parts := []string{fmt.Sprintf("%.*s", maxDetails, e.Details)}
	var stored chan struct{}
	if isChange(&e) && (e.User != "" || e.Address == ownAddress) {
		parts, stored = split(e.Details), make(chan struct{})
	}
	for i, details := range parts {
		next := queued{AuditEntry: e}
		next.Details = details
		if i == len(parts)-1 {
			next.stored = stored
		}
		t.print(&next.AuditEntry)
		select {
		case t.waiting <- next:
		case <-t.ended:
		}
	}
	if stored != nil {
		select {
		case <-stored:
		case <-t.ended:
		case <-time.After(changeWait):
		}
	}
}

func (t *Trail) print(e *api.AuditEntry) {
	t.log.Info("audit", "user", e.User, "auth", e.Auth, "address", e.Address, "action", e.Action, "details", e.Details, "result", e.Result)
}

// split cuts details into those of several entries, between names if it can.
func split(details string) (parts []string) {
	for len(parts) < maxEntriesOfChange {
		part := fmt.Sprintf("%.*s", maxDetails, details)
		if part == details {
			return append(parts, part)
		}
		if end := strings.LastIndexAny(part, ", "); end > 0 {
			part = part[:end+1]
		}
		parts, details = append(parts, part), details[len(part):]
	}
	return parts
}

// fold counts a refusal that is over the rate limit, so that it gets no entry of its own. It reports whether it did.
func (t *Trail) fold(e *api.AuditEntry) bool {
	if t.withinLimit(e) {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unlisted[who{e.User, e.Auth}]++
	return true
}

func (t *Trail) withinLimit(e *api.AuditEntry) bool {
	if e.User != "" {
		return t.each.Take(e.Auth+" "+e.User) == 0
	}
	return t.each.Take(e.Address) == 0 && t.allStrangers.Take("") == 0
}

// takeFolded returns an entry for each count, and begins the counts anew.
func (t *Trail) takeFolded() (entries []queued) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for w, count := range t.unlisted {
		e := api.AuditEntry{
			Time: time.Now().UTC(), User: w.user, Auth: w.auth, Address: ownAddress,
			Action: folded, Details: fmt.Sprintf("%d more, which are not listed", count), Result: string(api.RateLimited),
		}
		t.print(&e)
		entries = append(entries, queued{AuditEntry: e})
	}
	clear(t.unlisted)
	return entries
}

// IsRefusal reports whether a result says that somebody was turned away.
func IsRefusal(result api.Code) bool {
	return result == api.Unauthenticated || result == api.Forbidden || result == api.RateLimited
}

// isChange reports whether an entry tells of a change in who may do what, or of a backup.
func isChange(e *api.AuditEntry) bool {
	family, _, _ := strings.Cut(e.Action, ".")
	switch family {
	case "key", "token", "user", "account", "server", "backup":
		return e.Result == OK
	}
	return false
}

// subjectOf keeps each kind of change apart, since signing out revokes a token, and anyone can do that often.
func subjectOf(e *api.AuditEntry) string {
	kind := "activity"
	if isChange(e) {
		kind = trust.Digest(e.Action)[:16]
	} else if IsRefusal(api.Code(e.Result)) {
		kind = "refusal"
	}
	return kind + "." + trust.Digest(e.Auth + " " + e.User)[:32]
}
