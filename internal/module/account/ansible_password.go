package account

import (
	"strings"

	"example.com/drover/internal/resource/account"
)

type passwordArgs struct {
	Password       *string  `arg:"password,secret" doc:"The hash of the password, as password_hash gives it."`
	UpdatePassword string   `arg:"update_password" choices:"always,on_create" default:"always" doc:"When to set the password."`
	Lock           *bool    `arg:"password_lock" doc:"Lock or unlock the password."`
	Expires        *float64 `arg:"expires" doc:"When the account expires, in seconds since 1970; never if negative."`
	MaxDays        *int     `arg:"password_expire_max" doc:"The most days that a password lasts."`
	MinDays        *int     `arg:"password_expire_min" doc:"The fewest days between changes of password."`
	WarnDays       *int     `arg:"password_expire_warn" doc:"How many days before its password expires the user is warned."`
	Inactive       *int     `arg:"password_expire_account_disable" doc:"How many days after its password expires the account is disabled."`
}

func (a *passwordArgs) password() account.Password {
	return account.Password{Hash: a.Password, OnlyOnCreation: a.UpdatePassword != "always", Locked: a.Lock}
}

func (a *passwordArgs) aging() account.Aging {
	aging := account.Aging{Inactive: a.Inactive, MinDays: a.MinDays, MaxDays: a.MaxDays, WarnDays: a.WarnDays}
	switch {
	case a.Expires == nil:
	case *a.Expires < 0:
		aging.Expires = new(account.Never)
	default:
		aging.Expires = new(int(*a.Expires / account.SecondsPerDay))
	}
	return aging
}

// looksHashed reports whether text could be a hash, or one of the marks that
// stand in for one.
func looksHashed(text string) bool {
	const desLength, cryptDigits = 13, "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	if strings.Trim(text, "*!") == "" {
		return true
	}
	fields := strings.Split(text, "$")
	if strings.ContainsAny(text, ":*! ") || len(fields) < 3 {
		return len(fields) == 1 && len(text) == desLength
	}
	digest := fields[len(fields)-1]
	length, fixed := map[string]int{"1": 22, "5": 43, "6": 86}[fields[1]]
	return !fixed || len(digest) == length && strings.Trim(digest, cryptDigits) == ""
}
