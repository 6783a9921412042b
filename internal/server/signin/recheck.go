package signin

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/wire"
)

const (
	// MaxRecheck bounds Gate.Recheck.
	MaxRecheck = 10 * time.Minute
	// outageGrace is how long a directory's last answer stands while it is out of order: an outage is when operators need to work.
	outageGrace = 15 * time.Minute
)

// ErrCannotTell says that a backend has no way to look an account up.
var ErrCannotTell = errors.New("the account cannot be looked up")

// Entry is an account as its backend has it.
type Entry struct {
	Groups []string
	// Stamp is a digest that changes with the password, and if the name is given to somebody else.
	Stamp string
	// Locked is set for an account that is kept, and may not be used.
	Locked bool
}

// Proof is an account as it was when its password was checked.
type Proof struct {
	api.Account
	Stamp string
}

// HoldsFor reports whether the account, as it is now, still has all that was proved.
func (p *Proof) HoldsFor(now *Entry) bool {
	isLost := func(group string) bool { return !slices.Contains(now.Groups, group) }
	return !now.Locked && now.Stamp == p.Stamp && !slices.ContainsFunc(p.Groups, isLost)
}

// Lookup returns an account's entry, ErrDenied if there is none, or ErrCannotTell. Any other error is fit
// to be shown to the user. The password file is looked at each time, and a directory once in Recheck.
func (g *Gate) Lookup(ctx context.Context, account api.Account) (*Entry, error) {
	return g.lookup(ctx, account, g.Recheck)
}

// Known is Lookup for a request, which should not wait for a directory that has answered before.
// It relies on somebody to call Lookup meanwhile.
func (g *Gate) Known(ctx context.Context, account api.Account) (*Entry, error) {
	return g.lookup(ctx, account, outageGrace)
}

// Refresh is Lookup without regard to an earlier answer.
func (g *Gate) Refresh(ctx context.Context, account api.Account) (*Entry, error) {
	return g.lookup(ctx, account, 0)
}

func (g *Gate) lookup(ctx context.Context, account api.Account, maxAge time.Duration) (entry *Entry, err error) {
	from := g.sources[account.Auth]
	if from == nil {
		return nil, ErrCannotTell
	}
	if file, isFile := from.Backend.(*passwordFile); isFile {
		entry, err = file.Lookup(ctx, account.Name)
	} else {
		entry, err = g.askDirectory(ctx, from, account, maxAge)
	}
	if !isVerdict(err) {
		const format = "the backend %s cannot confirm the account of %s just now: the server's log says why"
		return nil, api.Errorf(api.Unavailable, format, account.Auth, account.Name)
	}
	return entry, err
}

func isVerdict(err error) bool {
	return err == nil || errors.Is(err, ErrDenied) || errors.Is(err, ErrCannotTell)
}

func (g *Gate) askDirectory(ctx context.Context, from *source, account api.Account, maxAge time.Duration) (*Entry, error) {
	last := from.answers.of(account.Name)
	if time.Since(last.asked) >= maxAge {
		asked := time.Now()
		entry, err := from.ask(ctx, account.Name)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if !isVerdict(err) {
			g.log.Error("an account cannot be rechecked", "backend", account.Auth, "user", account.Name, "reason", err)
		}
		last = from.answers.note(account.Name, asked, entry, err)
	}
	if time.Since(last.given) > outageGrace {
		return nil, errors.New("the directory has given no answer")
	}
	return last.entry, last.err
}

func (s *source) ask(ctx context.Context, name string) (*Entry, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	leave, err := wire.Enter(ctx, s.turns)
	if err != nil {
		return nil, err
	}
	defer leave()
	return s.Lookup(ctx, name)
}

// answers are a directory's latest, by name.
type answers struct {
	mu     sync.Mutex
	byName map[string]answer
	swept  time.Time
}

type answer struct {
	entry *Entry
	err   error
	// asked is when the directory was last asked, and given when it was asked for this answer.
	asked, given time.Time
}

func (a *answers) of(name string) answer {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.byName[name]
}

// note returns the answer that stands: a slow one does not replace that to a later question.
func (a *answers) note(name string, asked time.Time, entry *Entry, err error) answer {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byName == nil {
		a.byName = map[string]answer{}
	}
	if time.Since(a.swept) > outageGrace {
		maps.DeleteFunc(a.byName, func(_ string, old answer) bool { return time.Since(old.asked) > outageGrace })
		a.swept = time.Now()
	}
	last := a.byName[name]
	if asked.After(last.asked) {
		last.asked = asked
	}
	if isVerdict(err) && !asked.Before(last.given) {
		last.entry = entry
		last.err = err
		last.given = asked
	}
	a.byName[name] = last
	return last
}
