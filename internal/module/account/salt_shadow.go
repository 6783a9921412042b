package account

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/account"
	"example.com/drover/internal/sys/crypt"
)

func (at root) shadowFunctions() []*module.Module {
	info := lookUp(at, "shadow.info name", "Return a user's password hash, and how it ages.", describeShadow)
	generate := module.Function("shadow.gen_password password crypt_salt algorithm", "Return the hash of a password.", generateHash)
	info.Private, generate.Private = true, true
	password := func(name, summary string, goal account.Password) *module.Module {
		return module.Function(name+" name", summary, func(ctx context.Context, call *module.Call, a *nameArgs) (any, error) {
			return at.changeUser(ctx, call, a.Name, account.UserGoal{Password: goal})
		})
	}
	aging := func(field, summary string, goal func(days *int) account.Aging) *module.Module {
		return module.Function("shadow.set_"+field+" name days", summary, func(ctx context.Context, call *module.Call, a *daysArgs) (any, error) {
			return at.changeUser(ctx, call, a.Name, account.UserGoal{Aging: goal(&a.Days)})
		})
	}
	return []*module.Module{
		info, generate,
		module.Function("shadow.set_password name password use_usermod", "Set a user's password hash.", at.setPassword),
		password("shadow.del_password", "Let a user log in without a password.", account.Password{Hash: new(""), Exact: true}),
		password("shadow.lock_password", "Lock a user's password.", account.Password{Locked: new(true)}),
		password("shadow.unlock_password", "Unlock a user's password.", account.Password{Locked: new(false)}),
		aging("date", "Set the day of a password's last change.", func(days *int) account.Aging { return account.Aging{LastChange: days} }),
		aging("expire", "Set the day on which an account ends.", func(days *int) account.Aging { return account.Aging{Expires: days} }),
		aging("mindays", "Set how long a password must be kept.", func(days *int) account.Aging { return account.Aging{MinDays: days} }),
		aging("maxdays", "Set how long a password may be kept.", func(days *int) account.Aging { return account.Aging{MaxDays: days} }),
		aging("warndays", "Set how early a password's end is announced.", func(days *int) account.Aging { return account.Aging{WarnDays: days} }),
		aging("inactdays", "Set how long an account outlives its password.", func(days *int) account.Aging { return account.Aging{Inactive: days} }),
	}
}

type daysArgs struct {
	nameArgs
	Days int `arg:"days,required" alias:"date,expire,mindays,maxdays,warndays,inactdays" doc:"A number of days, or a day counted from 1970. -1 is none."`
}

type setPasswordArgs struct {
	nameArgs
	Hash       string `arg:"password,required,secret" doc:"The hash."`
	UseUsermod bool   `arg:"use_usermod" doc:"Has no effect: the system's tool is always used."`
}

func (at root) setPassword(ctx context.Context, call *module.Call, a *setPasswordArgs) (any, error) {
	return at.changeUser(ctx, call, a.Name, account.UserGoal{Password: account.Password{Hash: &a.Hash, Exact: true}})
}

// describeShadow has empty text in every field if there is no entry.
func describeShadow(h resource.Host, name string) *value.Dict {
	s := account.ShadowOf(h, name)
	fields := value.DictOf(
		"name", name, "passwd", s.Hash, "lstchg", s.LastChange, "min", s.MinDays, "max", s.MaxDays, "warn", s.WarnDays,
		"inact", s.Inactive, "expire", s.Expires,
	)
	if s.Missing {
		for _, key := range fields.Keys() {
			fields.Set(key, "")
		}
	}
	return fields
}

type generateArgs struct {
	Password  string `arg:"password,required,secret" doc:"The password."`
	Salt      string `arg:"crypt_salt" doc:"The salt; by default a random one."`
	Algorithm string `arg:"algorithm" choices:"sha512,sha256,md5,blowfish" default:"sha512" doc:"The scheme."`
}

func generateHash(_ context.Context, _ *module.Call, a *generateArgs) (any, error) {
	return hashLike(a.Algorithm, a.Password, crypt.Options{Salt: a.Salt})
}

// hashLike uses the rounds that crypt(3) does, unless others are given.
func hashLike(scheme, password string, options crypt.Options) (string, error) {
	if strings.HasPrefix(scheme, "sha") && options.Rounds == 0 {
		options.Rounds = 5000
	}
	return crypt.Hash(scheme, password, options)
}

// rehash returns the current hash if it matches password, so that nothing changes. Otherwise it
// returns a new hash.
func rehash(password, now string) (string, error) {
	now = strings.TrimLeft(now, "!")
	parts := strings.Split(now, "$")
	if len(parts) >= 4 {
		options := crypt.Options{Salt: parts[len(parts)-2]}
		if rounds, isGiven := strings.CutPrefix(parts[2], "rounds="); isGiven {
			options.Rounds, _ = strconv.Atoi(rounds) // a faulty hash matches no password
		}
		scheme := map[string]string{"1": "md5", "5": "sha256", "6": "sha512"}[parts[1]]
		if hash, err := hashLike(scheme, password, options); err == nil && hash == now {
			return now, nil
		}
	}
	hash, err := hashLike("sha512", password, crypt.Options{})
	if err != nil {
		return "", fmt.Errorf("hash_password: %w", err)
	}
	return hash, nil
}
