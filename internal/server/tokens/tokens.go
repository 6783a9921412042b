// Package tokens issues the tokens that admit agents, users and administrators.
// Only a digest of each is stored.
package tokens

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/server/signin"
	"example.com/drover/internal/server/store"
)

const (
	rows             = store.TokenRows
	idLength         = 12
	defaultJoinLife  = time.Hour
	defaultAdminLife = 90 * 24 * time.Hour
)

// Table is safe for concurrent use.
type Table struct {
	// JoinAddress, if set before the first use, is where new servers ask to join the cluster.
	JoinAddress string
	// Clustered must be set before the first use too. It says that there are other servers.
	Clustered bool
	// Accounts must be set then as well. It has the accounts to which users' tokens are bound.
	Accounts *signin.Gate

	store *store.Store
	pin   string
	// servers are where agents connect.
	servers func() []string

	mu     sync.Mutex
	tokens map[string]*token // by digest
}

type token struct {
	api.Token
	Digest string `json:"digest"`
	// Groups are a user's, as of signing in.
	Groups []string `json:"groups,omitempty"`
	// Stamp is set in a login. It is that of the account, as of signing in.
	Stamp string `json:"stamp,omitempty"`
	// Issued is set in a user's token that is no login. HadAccount is set once its name has been seen to have an account.
	Issued     bool `json:"issued,omitempty"`
	HadAccount bool `json:"had_account,omitempty"`
	// HeirOf is set if an administrator's token was made with an earlier token of the same name. It is the backend
	// of the earlier token's account.
	HeirOf string `json:"heir_of,omitempty"`
	// LastKey may use it again, since the server may have stopped before accepting that key.
	LastKey string `json:"last_key,omitempty"`
	// revoked ends the requests that are under way.
	revoked chan struct{}
}

func (row *token) isForAPI() bool { return row.Admin+row.User != "" }

// ID returns the id of the token that has a secret.
func ID(secret string) string { return trust.Digest(secret)[:idLength] }

// Open reads the tokens, and drops those that have expired.
func Open(ctx context.Context, s *store.Store, pin string, servers func() []string) (*Table, error) {
	t := &Table{store: s, pin: pin, servers: servers, tokens: map[string]*token{}}
	err := store.Rows(ctx, s, rows, func(row *token) {
		row.revoked = make(chan struct{})
		if row.Expires.After(time.Now()) {
			t.tokens[row.Digest] = row
		} else {
			_ = s.Delete(ctx, store.Key(rows, row.Digest)) // it admits nobody either way
		}
	})
	return t, err
}

// Vet returns a store.Damage if a table has a token whose id is among those that were revoked.
func Vet(table []store.Row, revoked map[string]bool) error {
	for _, row := range table {
		if row.Kind() != rows {
			continue
		}
		var stored token
		if err := row.Decode(&stored); err != nil {
			return err
		}
		if revoked[stored.ID] {
			return &store.Damage{Reason: "it has the token " + stored.ID + ", which the audit trail has as revoked"}
		}
	}
	return nil
}

// Issue makes a token.
func (t *Table) Issue(ctx context.Context, creator api.Account, request *api.TokenRequest) (*api.Token, error) {
	switch {
	case request.Uses < 0 || request.TTL < 0:
		return nil, api.Errorf(api.BadRequest, "a token's uses and time to live cannot be negative")
	case request.Admin != "" && request.User != "" || (request.User == "") != (request.Auth == ""):
		return nil, api.Errorf(api.BadRequest, "a token is an administrator's, or that of a user of some backend")
	case request.Admin+request.User != "" && (request.Host != "" || request.Uses != 0):
		return nil, api.Errorf(api.BadRequest, "an administrator's token has neither a host nor a number of uses, and nor has a user's")
	case request.Server && request.Admin+request.User+request.Host != "":
		return nil, api.Errorf(api.BadRequest, "a server's token has neither a host nor an administrator's name, nor a user's")
	case request.User != "" && !signin.IsName(request.User):
		return nil, api.Errorf(api.BadRequest, "%.80q cannot be a user's name", request.User)
	case request.Server && t.JoinAddress == "":
		return nil, api.Errorf(api.BadRequest, "start this server with --cluster HOST:PORT first, so that others can reach it")
	case request.Admin != "" && link.CheckID(request.Admin) != nil:
		return nil, api.Errorf(api.BadRequest, "an administrator's name takes letters, digits and . _ - + @")
	case request.Host != "" && link.CheckID(request.Host) != nil:
		return nil, api.Errorf(api.BadRequest, "%v", link.CheckID(request.Host))
	}
	text := trust.Token{Servers: t.servers(), Spread: t.Clustered, Pin: t.pin, Secret: rand.Text(), Host: request.Host}
	purpose, life := trust.Join, defaultJoinLife
	uses := cmp.Or(request.Uses, 1)
	if request.Admin+request.User != "" {
		text.Servers = nil
		purpose = trust.API
		life = defaultAdminLife
		uses = 0
	} else if request.Server {
		text.Servers, purpose = []string{t.JoinAddress}, trust.Cluster
	}
	row := &token{Issued: request.User != "", HeirOf: t.inheritedBackend(creator, request.Admin), Token: api.Token{
		Admin: request.Admin, User: request.User, Auth: request.Auth, Host: request.Host, Server: request.Server, Uses: uses,
		Creator: creator.Name, CreatorAuth: creator.Auth, Expires: time.Now().Add(cmp.Or(request.TTL.Duration(), life)).UTC(),
	}}
	if account := row.account(); account.Auth != "" {
		entry, err := t.Accounts.Refresh(ctx, account)
		row.HadAccount = err == nil && !entry.Locked // after an error, Review finds out
	}
	return t.add(ctx, &text, purpose, row)
}

func (t *Table) add(ctx context.Context, text *trust.Token, purpose trust.Purpose, row *token) (*api.Token, error) {
	row.Digest, row.revoked = trust.Digest(text.Secret), make(chan struct{})
	row.ID = ID(text.Secret)
	if err := t.store.Put(ctx, store.Key(rows, row.Digest), row); err != nil {
		return nil, err
	}
	issued := row.Token
	issued.Text = text.Encode(purpose)
	for _, digest := range t.remember(row) {
		_ = t.store.Delete(ctx, store.Key(rows, digest)) // or else the next start does
	}
	return &issued, nil
}

// Spend uses a join token once, or says why it cannot be. reserved is set for
// an id that only a token bound to it may claim.
func (t *Table) Spend(ctx context.Context, secret, id, key string, reserved bool) (refusal string, err error) {
	return t.spend(ctx, secret, id, key, reserved, false)
}

// SpendForServer is Spend for a token that admits a server to the cluster.
func (t *Table) SpendForServer(ctx context.Context, secret, name string) (refusal string, err error) {
	return t.spend(ctx, secret, name, "", false, true)
}

func (t *Table) spend(ctx context.Context, secret, id, key string, reserved, forServer bool) (refusal string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	row := t.tokens[trust.Digest(secret)]
	switch {
	case row == nil || row.isForAPI() || row.Server != forServer || time.Now().After(row.Expires):
		return "the join token has expired, or was revoked", nil
	case row.Host != "" && row.Host != id:
		return "the join token is for the id " + row.Host, nil
	case row.Host == "" && reserved:
		return "the server's inventory lists this id, so it takes a token from `drover keys token --host " + id + "`", nil
	case row.LastKey == id+" "+key:
		return "", nil
	case row.Uses == 0:
		return "the join token is used up", nil
	}
	row.Uses--
	row.LastKey = id + " " + key
	return "", t.store.Put(ctx, store.Key(rows, row.Digest), row)
}

// List returns the tokens that are good, by expiry.
func (t *Table) List() []api.Token {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := []api.Token{}
	for _, row := range t.tokens {
		if row.Expires.After(time.Now()) && (row.isForAPI() || row.Uses > 0) {
			all = append(all, row.Token)
		}
	}
	slices.SortFunc(all, func(a, b api.Token) int { return a.Expires.Compare(b.Expires) })
	return all
}

// Revoke ends a token, if mayRevoke admits it.
func (t *Table) Revoke(ctx context.Context, id string, mayRevoke func(api.Token) bool) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for digest, row := range t.tokens {
		if row.ID == id && mayRevoke(row.Token) {
			delete(t.tokens, digest)
			close(row.revoked)
			return t.store.Delete(context.WithoutCancel(ctx), store.Key(rows, digest))
		}
	}
	return api.Errorf(api.NotFound, "no token has the id %.40q: `drover keys tokens` lists them", id)
}
