package crypt

import (
	"strings"
	"testing"

	reference "golang.org/x/crypto/bcrypt"
)

// The expected hashes come from passlib and from Python's bcrypt.
func TestHash(t *testing.T) {
	const salt = "123456789012345678901u"
	for _, c := range []struct {
		scheme, password string
		options          Options
		want             string
	}{
		{"md5", "pw", Options{Salt: "salt"}, "$1$salt$IXp9zPHZ94CMcVBXaZFPN/"},
		{"md5_crypt", "", Options{Salt: "salt"}, "$1$salt$UsdFqFVB.FsuinRDK5eE.."},
		{"sha256", strings.Repeat("p", 40), Options{Salt: "s", Rounds: 1000}, "$5$rounds=1000$s$SzYemnw49z/I.JAO.H.tSSWRKgcV.MUHEnAHVf.F756"},
		{
			"sha512_crypt", strings.Repeat("é", 40), Options{Salt: "saltsaltsaltsalt", Rounds: 5000},
			"$6$saltsaltsaltsalt$yS/ZLkIuPyu8I2YqLZ7uQfauctTRZJAXaLI.KMrWCt8c0H83Te.g803rd341wAcb30iLpuOjUVIMgKQsDvqOI.",
		},
		{"blowfish", "pw", Options{Salt: salt, Rounds: 4, Ident: "2a"}, "$2a$04$" + salt + "5yLyHIE2JetWU67zG7qvtusQ2KIZhAa"},
		{"bcrypt", "", Options{Salt: salt, Rounds: 5}, "$2b$05$" + salt + "s/hbV7J0TBwnFv0cb7U8.O5l7tqBJcG"},
		{"bcrypt", strings.Repeat("x", 72), Options{Salt: salt, Rounds: 5}, "$2b$05$" + salt + "bq3bto8tTvHlio7oVVEqrWp7F90mEay"},
	} {
		if got, err := Hash(c.scheme, c.password, c.options); err != nil || got != c.want {
			t.Errorf("%s of %q = %s, %v", c.scheme, c.password, got, err)
		}
	}
}

func TestARandomSaltGivesAHashThatVerifies(t *testing.T) {
	salt, err := NewSalt("bcrypt", 0)
	if err != nil {
		t.Fatal(err)
	}
	hash, err := Hash("bcrypt", "pw", Options{Salt: salt, Rounds: 4})
	if err != nil || reference.CompareHashAndPassword([]byte(hash), []byte("pw")) != nil {
		t.Errorf("got %s, %v", hash, err)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		scheme, password string
		options          Options
		want             string
	}{
		{"des_crypt", "pw", Options{}, "not supported"},
		{"sha512", "pw", Options{Salt: "a$b"}, "invalid characters"},
		{"md5", "pw", Options{SaltSize: 9}, "at most 8"},
		{"sha256", "pw", Options{Rounds: 10}, "from 1000"},
		{"bcrypt", "pw", Options{Salt: "tiny"}, "exactly 22"},
		{"bcrypt", "pw", Options{Ident: "3"}, "invalid ident"},
		{"sha512", "a\x00", Options{}, "NUL"},
		{"sha512", strings.Repeat("x", maxPassword+1), Options{}, "longer than"},
	} {
		if _, err := Hash(c.scheme, c.password, c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
