package signin

import (
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/ratelimit"
)

// attempt is who tries which account.
type attempt struct{ address, account string }

// throttle counts wrong passwords. The tight limit is on an address and an account
// together, so that one stranger cannot lock a user out.
type throttle struct{ byBoth, byAddress, byAccount *ratelimit.Table }

func newThrottle() *throttle {
	return &throttle{
		byBoth:    ratelimit.New(5, 20*time.Second),
		byAddress: ratelimit.New(30, 2*time.Second),
		byAccount: ratelimit.New(50, 5*time.Second),
	}
}

func (t *throttle) admit(by attempt) error {
	wait := max(t.byBoth.Wait(by.address+" "+by.account), t.byAddress.Wait(by.address), t.byAccount.Wait(by.account))
	if wait > 0 {
		return api.TooOften(wait, "too many wrong passwords")
	}
	return nil
}

func (t *throttle) count(by attempt) {
	t.byBoth.Charge(by.address + " " + by.account)
	t.byAddress.Charge(by.address)
	t.byAccount.Charge(by.account)
}
