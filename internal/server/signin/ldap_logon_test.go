package signin

import (
	"net"
	"testing"

	ber "github.com/go-asn1-ber/asn1-ber"
	"github.com/go-ldap/ldap/v3"

	"example.com/drover/internal/protocol/api"
)

func berText(text string) *ber.Packet {
	return ber.NewString(ber.ClassUniversal, ber.TypePrimitive, ber.TagOctetString, text, "")
}

func berList(class ber.Class, tag ber.Tag, items ...*ber.Packet) *ber.Packet {
	list := ber.Encode(class, ber.TypeConstructed, tag, nil, "")
	for _, item := range items {
		list.AppendChild(item)
	}
	return list
}

// serveLogons stands in for Active Directory in taking a bind name that is no DN, which slapd will not.
// Every search for a user finds the entry whose sAMAccountName is ann.
func serveLogons(conn net.Conn, passwords map[string]string) {
	defer conn.Close()
	sequence := func(items ...*ber.Packet) *ber.Packet { return berList(ber.ClassUniversal, ber.TagSequence, items...) }
	for {
		request, err := ber.ReadPacket(conn)
		if err != nil {
			return
		}
		reply := func(tag ber.Tag, items ...*ber.Packet) {
			_, _ = conn.Write(sequence(request.Children[0], berList(ber.ClassApplication, tag, items...)).Bytes()) // the next read fails too
		}
		operation, done, code := request.Children[1], ber.Tag(ldap.ApplicationSearchResultDone), ldap.LDAPResultSuccess
		if operation.Tag == ldap.ApplicationBindRequest {
			done = ldap.ApplicationBindResponse
			if passwords[operation.Children[1].Data.String()] != operation.Children[2].Data.String() {
				code = ldap.LDAPResultInvalidCredentials
			}
		} else {
			account := sequence(berText("sAMAccountName"), berList(ber.ClassUniversal, ber.TagSet, berText("ann")))
			reply(ldap.ApplicationSearchResultEntry, berText("CN=Ann Lee,DC=x"), sequence(account))
			reply(ldap.ApplicationSearchResultReference, berText("ldap://zones.invalid/DC=x"))
		}
		reply(done, ber.NewInteger(ber.ClassUniversal, ber.TypePrimitive, ber.TagEnumerated, code, ""), berText(""), berText(""))
	}
}

func TestALogonNameMustBelongToTheEntry(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serveLogons(conn, map[string]string{"CN=Ann Lee,DC=x": "hers", `X\ann`: "hers", `X\ANN`: "hers", "ann@x": "another's"})
		}
	}()
	for c, want := range map[[3]string]api.Code{
		{`X\{{ username }}`, "ann", "hers"}:      "",
		{`X\{{ username }}`, "ann", "wrong"}:     api.Unauthenticated,
		{`X\{{ username }}`, "ANN", "hers"}:      api.Unauthenticated,
		{"{{ username }}@x", "ann", "another's"}: api.Unauthenticated,
	} {
		gate := mustConfigure(t, t.TempDir(), ldapConfig("activedirectory: true; basedn: dc=x; uri: ldap://"+listener.Addr().String()+"; binddn: '"+c[0]+"'"))
		if got := gate.try(t, "a", c[1], c[2]); got != want {
			t.Errorf("%q: got %q, want %q; the log has %q", c, got, want, gate.log)
		}
	}
}
