package tokens

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/signin"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/delay"
)

// ReviewInterval is how soon a change to an account ends the requests that are under way.
const ReviewInterval = 250 * time.Millisecond

// account returns the account whose removal ends the token. Its Auth is empty if there is none.
func (row *token) account() api.Account {
	if row.Admin != "" && row.Admin == row.Creator {
		return api.Account{Name: row.Admin, Auth: cmp.Or(row.CreatorAuth, row.HeirOf)}
	}
	return api.Account{Name: row.User, Auth: row.Auth, Groups: row.Groups}
}

// inheritedBackend keeps a user from outlasting their account by making one administrator's token with another.
func (t *Table) inheritedBackend(creator api.Account, admin string) string {
	if creator.Name != admin || creator.Auth != "" {
		return ""
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, row := range t.tokens {
		if backend := row.account().Auth; row.Admin == admin && backend != "" {
			return backend
		}
	}
	return ""
}

func (row *token) proof() *signin.Proof {
	return &signin.Proof{Account: row.account(), Stamp: row.Stamp}
}

// Review checks users' tokens against their accounts until ctx ends.
func (t *Table) Review(ctx context.Context) {
	var reviewing sync.WaitGroup
	defer reviewing.Wait()
	for _, backend := range t.Accounts.Backends() { // apart, so that a slow directory holds up no other
		reviewing.Go(func() {
			for range delay.Poll(ctx, ReviewInterval) {
				t.reviewBackend(ctx, backend)
			}
		})
	}
}

func (t *Table) reviewBackend(ctx context.Context, backend string) {
	for name, rows := range t.byUser(backend) {
		entry, err := t.Accounts.Lookup(ctx, api.Account{Name: name, Auth: backend})
		if ctx.Err() != nil {
			return
		}
		for _, row := range rows {
			if t.confirm(ctx, row, entry, err) != nil {
				t.interrupt(row)
			}
		}
	}
}

func (t *Table) byUser(backend string) map[string][]*token {
	t.mu.Lock()
	defer t.mu.Unlock()
	all, now := map[string][]*token{}, time.Now()
	for _, row := range t.tokens {
		if account := row.account(); account.Auth == backend && row.Expires.After(now) {
			all[account.Name] = append(all[account.Name], row)
		}
	}
	return all
}

// confirm takes what a lookup of a token's account has returned, and revokes the token if that calls for it.
// Its error is for a token that is kept, and may not be used just now.
func (t *Table) confirm(ctx context.Context, row *token, entry *signin.Entry, err error) error {
	isGone := errors.Is(err, signin.ErrDenied)
	isUnknown := errors.Is(err, signin.ErrCannotTell)
	t.mu.Lock()
	hadAccount, proof := row.HadAccount, row.proof()
	t.mu.Unlock()
	switch {
	case !row.isLogin() && !hadAccount:
		if err == nil && !entry.Locked {
			t.bind(ctx, row, "")
		}
	case isGone, isUnknown && row.isLogin():
		t.end(ctx, row)
	case isUnknown:
	case err != nil:
		return err
	case row.isLogin():
		if proof.Stamp == "" && !hadAccount { // it was stored without a stamp, and takes the first that is seen
			proof.Stamp = entry.Stamp
			t.bind(ctx, row, entry.Stamp)
		}
		if !proof.HoldsFor(entry) {
			t.end(ctx, row)
		}
	case entry.Locked:
		return api.Errorf(api.Unauthenticated, "the account of %s is locked or gone, and so its token is refused", row.account().Name)
	}
	return nil
}

// bind has a token end with the account that its name has turned out to have.
func (t *Table) bind(ctx context.Context, row *token, stamp string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tokens[row.Digest] == row && !row.HadAccount {
		row.HadAccount, row.Stamp = true, stamp
		_ = t.store.Put(ctx, store.Key(rows, row.Digest), row) // or else it is bound again after the next start
	}
}

func (t *Table) end(ctx context.Context, row *token) {
	// If the store fails, the account still differs after the next start.
	_ = t.Revoke(ctx, row.ID, func(api.Token) bool { return true })
}

// interrupt ends the requests that are under way, and keeps the token.
func (t *Table) interrupt(row *token) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tokens[row.Digest] == row {
		close(row.revoked)
		row.revoked = make(chan struct{})
	}
}
