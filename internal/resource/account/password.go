package account

import (
	"context"
	"strconv"
	"strings"
	"time"

	"example.com/drover/internal/resource"
)

// Never is an empty field of shadow: a limit that does not apply.
const Never = -1

// SecondsPerDay converts a time to the days that shadow counts in.
const SecondsPerDay = 86400

// Password is what is wanted of a user's password. What is nil is left as it is.
type Password struct {
	Hash *string
	// OnlyOnCreation keeps the hash of a user who exists.
	OnlyOnCreation bool
	Locked         *bool
	// Exact compares Hash exactly, including any leading "!" that locks the account.
	Exact bool
}

// Aging says when a password and its account expire. Each is a number of days or Never, and nil leaves it as it is.
type Aging struct {
	// Expires is when the account ends, counted from 1970.
	Expires *int
	// Inactive is how long the account outlives its password.
	Inactive                   *int
	MinDays, MaxDays, WarnDays *int
	// LastChange is when the password was set, counted from 1970.
	LastChange *int
}

// Shadow is a user's password and how it ages, as in Aging.
type Shadow struct {
	Hash                                                      string
	LastChange, MinDays, MaxDays, WarnDays, Inactive, Expires int
	// Missing says that the user has no entry, or that it cannot be read.
	Missing bool
}

// ShadowOf reads a user's entry.
func ShadowOf(h resource.Host, name string) Shadow {
	fields := entry(h, "shadow", name)
	if len(fields) < 8 {
		return Shadow{"", Never, Never, Never, Never, Never, Never, true}
	}
	days := func(column int) int {
		if n, err := strconv.Atoi(fields[column]); err == nil {
			return n
		}
		return Never
	}
	return Shadow{fields[1], days(2), days(3), days(4), days(5), days(6), days(7), false}
}

// readShadow reads the user's entry; without one, the hash is the one in passwd.
func (e *userEditor) readShadow(inPasswd string) Shadow {
	now := ShadowOf(e.host, e.name)
	if now.Missing {
		now.Hash = inPasswd
	}
	return now
}

// passwordChange is a new value for the hash in shadow.
type passwordChange struct {
	hash string
	// options are what useradd or usermod needs to get there.
	options []string
	changes resource.Changes
}

func (c *command) setPassword(password *passwordChange) {
	c.flag(true, password.options...)
	c.changes = append(c.changes, password.changes...)
}

// first returns the password of a new user, or nil if none is given.
func (p Password) first() *passwordChange {
	if p.Hash == nil {
		return nil
	}
	hash := *p.Hash
	if p.Locked != nil && *p.Locked {
		hash = "!" + hash
	}
	return &passwordChange{hash, []string{"-p", hash}, resource.Changes{{Property: PasswordProperty, New: Hidden}}}
}

// changeFrom returns the change from the current hash to the wanted one, or nil if none is needed.
func (p Password) changeFrom(now string) *passwordChange {
	var change *passwordChange
	switch locked := isLocked(now); {
	case p.Hash != nil && !p.OnlyOnCreation && !p.matches(now):
		change = p.first()
		change.changes[0].Old = Hidden
	case !differs(p.Locked, locked):
		return nil
	case locked:
		change = &passwordChange{hash: now[1:], options: []string{"-U"}}
	default:
		change = &passwordChange{hash: "!" + now, options: []string{"-L"}}
	}
	if len(change.changes) == 0 || isLocked(change.hash) != isLocked(now) {
		change.changes = append(change.changes, resource.Change{Property: LockedProperty, Old: isLocked(now), New: !isLocked(now)})
	}
	return change
}

func (p Password) matches(now string) bool {
	if p.Exact {
		return now == p.first().hash
	}
	return strings.TrimLeft(now, "!") == strings.TrimLeft(*p.Hash, "!")
}

func isLocked(hash string) bool { return strings.HasPrefix(hash, "!") }

// expiryDiffers reports whether the expiry must be set. That includes a user who has no shadow entry,
// since setting it adds one.
func (e *userEditor) expiryDiffers(now Shadow) bool {
	wanted := e.goal.Aging.Expires
	return differs(wanted, now.Expires) || wanted != nil && now.Missing && len(entries(e.host, "shadow")) > 0
}

// expiryDate spells a day as useradd takes it.
func expiryDate(day int) string {
	if day == Never {
		return ""
	}
	return time.Unix(int64(day)*SecondsPerDay, 0).UTC().Format(time.DateOnly)
}

func (e *userEditor) ensureAging(ctx context.Context) error {
	wanted := e.goal.Aging
	if wanted.MinDays == nil && wanted.MaxDays == nil && wanted.WarnDays == nil && wanted.LastChange == nil {
		return nil
	}
	now := e.readShadow("")
	c := newCommand("chage")
	set(c, "-d", LastChangeProperty, now.LastChange, wanted.LastChange)
	set(c, "-m", MinDaysProperty, now.MinDays, wanted.MinDays)
	set(c, "-M", MaxDaysProperty, now.MaxDays, wanted.MaxDays)
	set(c, "-W", WarnDaysProperty, now.WarnDays, wanted.WarnDays)
	if len(c.changes) == 0 {
		return nil
	}
	return e.run(ctx, c)
}
