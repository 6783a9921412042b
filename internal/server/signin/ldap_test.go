package signin

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"
)

// ldapConfig takes KEY: VALUE pairs that are parted by "; ".
func ldapConfig(pairs string) string {
	return "external_auth: {ldap: {}}\nauth.ldap." + strings.ReplaceAll(pairs, "; ", "\nauth.ldap.")
}

const (
	direct    = "binddn: 'uid={{ username }},dc=x'; "
	searching = "anonymous: true; basedn: dc=x; "
)

func TestLDAPSettingsThatAreRefused(t *testing.T) {
	for pairs, want := range map[string]string{
		direct + "auth_by_group_membership_only: true": "auth.ldap.auth_by_group_membership_only",
		direct + "port: many":                          "auth.ldap.port",
		direct + "port: 70000":                         "1 to 65535",
		direct + "uri: ldapi:///":                      "must come to ldap://HOST:PORT",
		direct + "uri: ldap://h/dc=x":                  "must come to ldap://HOST:PORT",
		direct + "server: ldap://h":                    "must come to ldap://HOST:PORT",
		direct + "tls: true; starttls: true":           "keep one",
		direct + "tls: true; uri: ldap://h":            "is not encrypted",
		direct + "ca_file: absent":                     "no such file",
		direct + "ca_file: config.yml":                 "holds no certificate",
		direct + "ca_file: ca; no_verify: true":        "has no effect",
		direct + "bindpw: x":                           "remove auth.ldap.bindpw",
		direct + "scope: 3":                            "auth.ldap.scope must be",
		direct + "basedn: example.com":                 "auth.ldap.basedn does not make a DN",
		direct + "basedn: 'ou={{ username }}'":         "auth.ldap.basedn cannot hold a template",
		direct + "freeipa: true":                       "needs auth.ldap.group_basedn",
		direct + "freeipa: true; activedirectory: yes": "keep one",
		direct + "group_filter: (a=b":                  "auth.ldap.group_filter",
		searching + "filter: objectClass=person":       "which attribute equals",
		searching + "filter: 'uid={{ username }}*'":    "which attribute equals",
		searching + "filter: 'uid~={{ username }}'":    "which attribute equals",
		searching + "filter: 'uid={{username|lower}}'": "there is no Jinja",
		searching + "binddn: cn=s; bindpw: x":          "cannot be used with a service account",
		"binddn: cn=s":                                 "no way to find a user",
		"binddn: 'uid={{ username }},x'":               "auth.ldap.binddn does not make a DN",
		"anonymous: true; filter: uid={{username}}":    "auth.ldap.basedn must say",
	} {
		_, err := configure(t, t.TempDir(), ldapConfig(pairs))
		wantError(t, pairs, err, want)
	}
	_, err := configure(t, t.TempDir(), "external_auth: {ldap: {^server: h}}")
	wantError(t, "a key in the wrong place", err, "^server is not a setting")
}

// Configure opens no connection, so nothing is sent to these.
func TestLDAPAddressesAndTheirWarnings(t *testing.T) {
	for pairs, want := range map[string][2]string{
		"scope: 2":                                 {"[ldap://localhost:389]"},
		"server: '::1'; port: '1389'":              {"[ldap://[::1]:1389]"},
		"server: a.invalid; tls: true":             {"[ldaps://a.invalid:636]"},
		"server: a.invalid; starttls: true":        {"[ldap://a.invalid:389]"},
		"uri: ldaps://a.invalid; no_verify: true":  {"[ldaps://a.invalid:636]", "poses as the directory"},
		"uri: ldaps://a.invalid/ ldap://b.invalid": {"[ldaps://a.invalid:636 ldap://b.invalid:389]"},
		"server: a.invalid; starttls: false":       {"[ldap://a.invalid:389]", "unencrypted"},
	} {
		c := mustConfigure(t, t.TempDir(), ldapConfig(direct+pairs))
		got := fmt.Sprint(c.sources["ldap"].Backend.(*directory).servers)
		if got != want[0] || !strings.Contains(c.log.String(), want[1]) || want[1] == "" && c.log.Len() > 0 {
			t.Errorf("%s: got %s and the log %q, want %q", pairs, got, c.log, want)
		}
	}
}

func TestOnlyLoopbackIsUnencryptedByDefault(t *testing.T) {
	for uri, want := range map[string]bool{"ldap://a.invalid": true, "ldap://192.0.2.1": true, "ldaps://a.invalid": false, "ldap://localhost": false} {
		d := mustConfigure(t, t.TempDir(), ldapConfig(direct+"uri: "+uri)).sources["ldap"].Backend.(*directory)
		if got := d.startsTLS(d.servers[0]); got != want {
			t.Errorf("%s: StartTLS is %v", uri, got)
		}
	}
}

func TestNamesAreEscapedForTheirPlace(t *testing.T) {
	p, err := parseFilter("|(uid={{username}})(member=uid={{  username }},dc=x)")
	if got, want := p.filter("a,(*)"), `(|(uid=a,\28\2a\29)(member=uid=a\5c,\28\2a\29,dc=x))`; got != want || err != nil {
		t.Errorf("got %s, %v, want %s", got, err, want)
	}
}

func TestASilentDirectoryIsGivenUpOn(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	for _, pairs := range []string{"uri: ldap://%s", "uri: ldaps://%s", "uri: ldap://%s; starttls: true"} {
		c := mustConfigure(t, t.TempDir(), ldapConfig(direct+fmt.Sprintf(pairs, silent.Addr())))
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		_, err := c.sources["ldap"].Verify(ctx, "ann", "x")
		cancel()
		wantError(t, pairs, err, "did not answer in time")
	}
}
