package signin

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-ldap/ldap/v3"

	"example.com/drover/internal/protocol/trust"
)

var (
	// identityAttributes tell an entry from a later one of the same name.
	identityAttributes = []string{"entryUUID", "objectGUID", "nsUniqueId"}
	// passwordAttributes change with the password: those of the password policy draft, Active Directory and FreeIPA.
	passwordAttributes = []string{"pwdChangedTime", "pwdLastSet", "krbLastPwdChange"}
	// changeAttributes change with anything in the entry.
	changeAttributes = []string{"entryCSN", "modifyTimestamp"}
	lockAttributes   = []string{"pwdAccountLockedTime", "nsAccountLock", "userAccountControl"}

	// passwordSalt never leaves the process, so no password can be guessed from a stored stamp.
	passwordSalt = rand.Text()
)

func (d *directory) userAttributes() []string {
	return slices.Concat([]string{d.GroupAttribute}, identityAttributes, passwordAttributes, changeAttributes, lockAttributes)
}

// stampOf treats any change to an entry as a change of password, unless the directory dates password changes.
func (d *directory) stampOf(user *ldap.Entry, password string) string {
	valuesOf := func(attributes []string) (values []string) {
		for _, attribute := range attributes {
			values = append(values, user.GetEqualFoldAttributeValues(attribute)...)
		}
		return values
	}
	version := valuesOf(passwordAttributes)
	switch {
	case d.bindName.hasName():
		version = []string{passwordSalt, password}
	case len(version) == 0:
		version = valuesOf(changeAttributes)
	}
	return trust.Digest(fmt.Sprintf("%q %q %q", user.DN, valuesOf(identityAttributes), version))
}

// isDisabled leaves out a lock that wrong passwords have caused, since any stranger can do that.
func isDisabled(user *ldap.Entry) bool {
	const lockedForGood, accountDisable = "000001010000Z", 0x2
	control, _ := strconv.Atoi(user.GetEqualFoldAttributeValue("userAccountControl")) // 0 outside Active Directory
	return control&accountDisable != 0 ||
		strings.EqualFold(user.GetEqualFoldAttributeValue("nsAccountLock"), "true") ||
		user.GetEqualFoldAttributeValue("pwdAccountLockedTime") == lockedForGood
}

// passwords are those of the users who are signed in, in memory alone. One that no recheck uses is forgotten.
type passwords struct {
	mu     sync.Mutex
	byName map[string]*keptPassword
}

type keptPassword struct {
	text   string
	expiry *time.Timer
}

func (p *passwords) keep(name, password string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byName == nil {
		p.byName = map[string]*keptPassword{}
	}
	if old := p.byName[name]; old != nil {
		old.expiry.Stop()
	}
	p.byName[name] = &keptPassword{password, time.AfterFunc(2*MaxRecheck, func() { p.drop(name, password) })}
}

// use returns "" if there is none.
func (p *passwords) use(name string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	kept := p.byName[name]
	if kept == nil {
		return ""
	}
	kept.expiry.Reset(2 * MaxRecheck)
	return kept.text
}

// drop leaves a password that has replaced this one meanwhile.
func (p *passwords) drop(name, password string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if kept := p.byName[name]; kept != nil && kept.text == password {
		kept.expiry.Stop()
		delete(p.byName, name)
	}
}
