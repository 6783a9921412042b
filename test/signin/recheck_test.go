//go:build lab

package signin

import (
	"errors"
	"io"
	"testing"

	"github.com/go-ldap/ldap/v3"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/signin"
)

func TestAChangeInTheDirectoryEndsALogin(t *testing.T) {
	t.Parallel()
	const ann = "uid=ann,ou=People,dc=example"
	changes := map[string]func(*ldap.Conn) error{
		"a new password": func(conn *ldap.Conn) error {
			_, err := conn.PasswordModify(ldap.NewPasswordModifyRequest(ann, "", "another"))
			return err
		},
		"a group is left": func(conn *ldap.Conn) error {
			change := ldap.NewModifyRequest("cn=admins,ou=Groups,dc=example", nil)
			change.Delete("memberUid", []string{"ann"})
			return conn.Modify(change)
		},
		"the entry is deleted": func(conn *ldap.Conn) error { return conn.Del(ldap.NewDelRequest(ann, nil)) },
	}
	const byUID = "auth.ldap.filter: uid={{ username }}\n"
	modes := []string{
		byUID + "auth.ldap.binddn: cn=drover,dc=example\nauth.ldap.bindpw: service-secret",
		byUID + "auth.ldap.anonymous: true",
		"auth.ldap.binddn: uid={{ username }},ou=People,dc=example",
	}
	for name, change := range changes {
		address, _, _ := slapd(t)
		var holds []func() bool
		for _, mode := range modes {
			gate, err := configure("external_auth: {ldap: {}}\nauth.ldap.uri: ldap://"+address+"\nauth.ldap.basedn: dc=example\n"+mode, io.Discard)
			must(t, err)
			proof, err := gate.Check(t.Context(), "here", &api.Login{User: "ann", Password: "user-secret"})
			must(t, err)
			holds = append(holds, func() bool {
				entry, err := gate.Refresh(t.Context(), proof.Account)
				if errors.Is(err, signin.ErrDenied) || errors.Is(err, signin.ErrCannotTell) {
					return false
				}
				must(t, err)
				return proof.HoldsFor(entry)
			})
		}
		expect := func(when string, want bool) {
			for i, mode := range modes {
				if holds[i]() != want {
					t.Errorf("%s %s, the login's holding is not %v with:\n%s", when, name, want, mode)
				}
			}
		}
		expect("before", true)
		conn, err := ldap.DialURL("ldap://" + address)
		must(t, err)
		must(t, errors.Join(conn.Bind("cn=admin,dc=example", "admin-secret"), change(conn), conn.Close()))
		expect("after", false)
	}
}
