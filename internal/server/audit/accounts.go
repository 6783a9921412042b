package audit

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/signin"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/delay"
)

const (
	// AccountRows has each account of the password file as it was last seen.
	AccountRows     = "account"
	accountInterval = 250 * time.Millisecond
)

type account struct {
	Name  string `json:"name"`
	Stamp string `json:"stamp"`
}

// Accounts records the changes of the password file. It looks at the file itself, so it also
// sees those that htpasswd or an editor made, and those from while the server was stopped.
type Accounts struct {
	trail *Trail
	store *store.Store
	gate  *signin.Gate

	mu     sync.Mutex
	stamps map[string]string
}

// OpenAccounts reads what was last seen.
func OpenAccounts(ctx context.Context, trail *Trail, s *store.Store, gate *signin.Gate) (*Accounts, error) {
	a := &Accounts{trail: trail, store: s, gate: gate, stamps: map[string]string{}}
	return a, store.Rows(ctx, s, AccountRows, func(row *account) { a.stamps[row.Name] = row.Stamp })
}

// Run reviews the file until ctx ends.
func (a *Accounts) Run(ctx context.Context) {
	for delay.Sleep(ctx, accountInterval) == nil {
		a.Review(ctx)
	}
}

// Review returns once the trail has every change so far. A crash may repeat an entry, and loses none.
func (a *Accounts) Review(ctx context.Context) {
	a.mu.Lock()
	defer a.mu.Unlock()
	stamps, isKnown := a.gate.FileStamps()
	if !isKnown || maps.Equal(stamps, a.stamps) {
		return
	}
	changed := map[string][]string{}
	for name, stamp := range stamps {
		if last, had := a.stamps[name]; !had {
			changed[AccountAdd] = append(changed[AccountAdd], name)
		} else if last != stamp {
			changed[AccountPassword] = append(changed[AccountPassword], name)
		}
	}
	for name := range a.stamps {
		if stamps[name] == "" {
			changed[AccountRemove] = append(changed[AccountRemove], name)
		}
	}
	for _, action := range slices.Sorted(maps.Keys(changed)) {
		names := slices.Sorted(slices.Values(changed[action]))
		a.trail.Record(api.AuditEntry{Address: ownAddress, Action: action, Details: strings.Join(names, ", ")}, nil)
		for _, name := range names {
			a.note(ctx, name, stamps[name])
		}
	}
}

// note takes an empty stamp for an account that is gone. If the store fails, the next start records the change again.
func (a *Accounts) note(ctx context.Context, name, stamp string) {
	ctx, key := context.WithoutCancel(ctx), store.Key(AccountRows, name)
	if stamp == "" {
		delete(a.stamps, name)
		_ = a.store.Delete(ctx, key)
		return
	}
	a.stamps[name] = stamp
	_ = a.store.Put(ctx, key, account{name, stamp})
}
