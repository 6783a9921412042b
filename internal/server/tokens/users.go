package tokens

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/server/signin"
)

// maxSessions bounds one user's logins. Some clients sign in for each request, and never out.
const maxSessions = 1000

// Begin makes the token of a user who has signed in.
func (t *Table) Begin(ctx context.Context, account *signin.Proof, life time.Duration) (*api.Token, error) {
	secret := make([]byte, 20) // the length of salt-api's tokens
	rand.Read(secret)
	return t.add(ctx, &trust.Token{Pin: t.pin, Secret: hex.EncodeToString(secret)}, trust.API, &token{
		Groups: account.Groups, Stamp: account.Stamp, HadAccount: true,
		Token: api.Token{User: account.Name, Auth: account.Auth, Creator: account.Name, CreatorAuth: account.Auth, Expires: time.Now().Add(life).UTC()},
	})
}

func (row *token) isLogin() bool {
	return row.User != "" && !row.Issued && row.Creator == row.User && row.CreatorAuth == row.Auth
}

func (row *token) isLoginOf(other *token) bool {
	return row.isLogin() && row.User == other.User && row.Auth == other.Auth
}

// remember adds a token, and returns the digests of those that it drops: the expired ones, and a user's oldest
// login if there are too many.
func (t *Table) remember(added *token) (dropped []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var oldest *token
	logins, now := 0, time.Now()
	for digest, row := range t.tokens {
		if row.Expires.Before(now) {
			dropped = append(dropped, digest)
		} else if row.isLoginOf(added) {
			logins++
			if oldest == nil || row.Expires.Before(oldest.Expires) {
				oldest = row
			}
		}
	}
	if logins >= maxSessions {
		dropped = append(dropped, oldest.Digest)
	}
	for _, digest := range dropped {
		close(t.tokens[digest].revoked)
		delete(t.tokens, digest)
	}
	t.tokens[added.Digest] = added
	return dropped
}

// Admission is a token that is good for the API.
type Admission struct {
	api.Account
	ID      string
	Admin   bool
	Expires time.Time
	Revoked <-chan struct{}
}

// Secret returns the part of a token that proves it. Cookies and salt-api's sessions hold that alone.
func Secret(text string) string {
	if parsed, err := trust.ParseToken(trust.API, text); err == nil {
		return parsed.Secret
	}
	return text
}

// Authenticate returns nil unless text is a token for the API that is good now, or its secret.
// An error says that the token's account is locked, or cannot be confirmed.
func (t *Table) Authenticate(ctx context.Context, text string) (*Admission, error) {
	digest := trust.Digest(Secret(text))
	t.mu.Lock()
	row := t.tokens[digest]
	t.mu.Unlock()
	if row == nil || !row.isForAPI() || time.Now().After(row.Expires) {
		return nil, nil
	}
	if account := row.account(); account.Auth != "" {
		entry, err := t.Accounts.Known(ctx, account)
		if err := t.confirm(ctx, row, entry, err); err != nil {
			return nil, err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tokens[digest] != row {
		return nil, nil
	}
	return &Admission{
		Account: api.Account{Name: cmp.Or(row.Admin, row.User), Auth: row.Auth, Groups: row.Groups},
		ID:      row.ID, Admin: row.Admin != "", Expires: row.Expires, Revoked: row.revoked,
	}, nil
}
