package signin

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/go-ldap/ldap/v3"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/salt/conf"
)

// ldapSettings are Salt's, and ca_file. They have its defaults, except for starttls.
type ldapSettings struct {
	Server   string `arg:"auth.ldap.server" default:"localhost"`
	Port     int    `arg:"auth.ldap.port"`
	URI      string `arg:"auth.ldap.uri"`
	TLS      bool   `arg:"auth.ldap.tls"`
	StartTLS *bool  `arg:"auth.ldap.starttls"`
	NoVerify bool   `arg:"auth.ldap.no_verify"`
	CAFile   string `arg:"auth.ldap.ca_file"`

	BaseDN       string `arg:"auth.ldap.basedn"`
	Scope        int    `arg:"auth.ldap.scope" default:"2"`
	BindDN       string `arg:"auth.ldap.binddn"`
	BindPassword string `arg:"auth.ldap.bindpw"`
	Anonymous    bool   `arg:"auth.ldap.anonymous"`
	Filter       string `arg:"auth.ldap.filter"`

	GroupOU          string `arg:"auth.ldap.groupou" default:"Groups"`
	GroupClass       string `arg:"auth.ldap.groupclass" default:"posixGroup"`
	GroupAttribute   string `arg:"auth.ldap.groupattribute" default:"memberOf"`
	AccountAttribute string `arg:"auth.ldap.accountattributename" default:"memberUid"`
	PersonType       string `arg:"auth.ldap.persontype" default:"person"`
	ActiveDirectory  bool   `arg:"auth.ldap.activedirectory"`
	FreeIPA          bool   `arg:"auth.ldap.freeipa"`
	GroupBaseDN      string `arg:"auth.ldap.group_basedn"`
	GroupFilter      string `arg:"auth.ldap.group_filter"`
}

func newDirectory(settings Settings) (Backend, error) {
	d := &directory{log: settings.Log}
	if err := settings.decode("ldap", &d.ldapSettings); err != nil {
		return nil, err
	}
	if err := cmp.Or(d.readServers(), d.readTrust(settings.File), d.readUsers(), d.readGroups()); err != nil {
		return nil, err
	}
	for _, server := range d.servers {
		switch {
		case isLoopback(server):
		case server.Scheme == "ldap" && !d.startsTLS(server):
			d.log.Warn("passwords cross the network unencrypted: set auth.ldap.starttls, or use ldaps://", "directory", server.String())
		case d.NoVerify:
			d.log.Warn("whoever poses as the directory is sent passwords: replace auth.ldap.no_verify with auth.ldap.ca_file", "directory", server.String())
		}
	}
	return d, nil
}

func isLoopback(server *url.URL) bool {
	return server.Hostname() == "localhost" || net.ParseIP(server.Hostname()).IsLoopback()
}

// startsTLS lets no password cross the network in the clear, unless the settings say so.
func (d *directory) startsTLS(server *url.URL) bool {
	if d.StartTLS != nil {
		return *d.StartTLS
	}
	return server.Scheme == "ldap" && !d.TLS && !isLoopback(server)
}

func (d *directory) readServers() error {
	uris := strings.Fields(strings.ReplaceAll(d.URI, ",", " "))
	if len(uris) == 0 {
		scheme := "ldap"
		if d.TLS {
			scheme = "ldaps"
		}
		uris = []string{scheme + "://" + net.JoinHostPort(d.Server, strconv.Itoa(cmp.Or(d.Port, ldapPorts[scheme])))}
	}
	for _, uri := range uris {
		server, err := url.Parse(strings.TrimSuffix(uri, "/"))
		if err != nil || ldapPorts[server.Scheme] == 0 || server.Hostname() == "" || server.User != nil || server.Path+server.RawQuery != "" {
			return errors.New("auth.ldap.uri, or auth.ldap.server with auth.ldap.port, must come to ldap://HOST:PORT or ldaps://HOST:PORT")
		}
		port := cmp.Or(server.Port(), strconv.Itoa(ldapPorts[server.Scheme]))
		switch number, err := strconv.ParseUint(port, 10, 16); {
		case err != nil || number == 0:
			return fmt.Errorf("the port of %s must be from 1 to 65535", server)
		case d.startsTLS(server) && server.Scheme == "ldaps":
			return errors.New("auth.ldap.starttls cannot be used with auth.ldap.tls or ldaps://, which are encrypted from the start: keep one")
		case d.TLS && !d.startsTLS(server) && server.Scheme == "ldap":
			return errors.New("auth.ldap.tls is set, but auth.ldap.uri is not encrypted: begin it with ldaps://, or set auth.ldap.starttls")
		}
		server.Host = net.JoinHostPort(server.Hostname(), port)
		d.servers = append(d.servers, server)
	}
	return nil
}

var ldapPorts = map[string]int{"ldap": 389, "ldaps": 636}

func (d *directory) readTrust(file string) error {
	d.trust = &tls.Config{InsecureSkipVerify: d.NoVerify}
	if d.CAFile == "" {
		return nil
	}
	if d.NoVerify {
		return errors.New("auth.ldap.ca_file has no effect with auth.ldap.no_verify: remove the latter")
	}
	path := conf.Beside(file, d.CAFile)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("auth.ldap.ca_file: %s must be a file", path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("auth.ldap.ca_file: %w", err)
	}
	d.trust.RootCAs = x509.NewCertPool()
	if !d.trust.RootCAs.AppendCertsFromPEM([]byte(textfile.Decode(content))) {
		return fmt.Errorf("auth.ldap.ca_file: %s holds no certificate in PEM form", path)
	}
	return nil
}

func (d *directory) readUsers() (err error) {
	d.bindName, err = parsePattern(d.BindDN)
	if err != nil {
		return fmt.Errorf("auth.ldap.binddn: %w", err)
	}
	if d.ActiveDirectory && d.Filter == "" {
		account := d.AccountAttribute
		if account == "memberUid" { // the default, which no user of Active Directory has
			account = "sAMAccountName"
		}
		d.Filter = fmt.Sprintf("(&(%s={{ username }})(objectClass=%s))", account, ldap.EscapeFilter(d.PersonType))
	}
	d.userFilter, err = parseFilter(d.Filter)
	if err != nil {
		return fmt.Errorf("auth.ldap.filter: %w", err)
	}
	switch direct := d.bindName.hasName(); {
	case direct && d.BindPassword != "":
		return errors.New("with {{ username }} in auth.ldap.binddn users bind with their own passwords: remove auth.ldap.bindpw, or name a service account")
	case !direct && d.Anonymous && d.BindDN+d.BindPassword != "":
		return errors.New("auth.ldap.anonymous cannot be used with a service account: remove it, or auth.ldap.binddn and auth.ldap.bindpw")
	case !direct && !d.Anonymous && (d.BindDN == "" || d.BindPassword == ""):
		const hint = "set auth.ldap.binddn and auth.ldap.bindpw, or put {{ username }} in auth.ldap.binddn, or set auth.ldap.anonymous"
		return errors.New("there is no way to find a user: " + hint)
	case !d.bindName.isDN() && len(d.userFilter.nameTerms()) == 0:
		return errors.New("auth.ldap.filter must say which attribute equals a user's name, as (uid={{ username }}) does")
	case !d.bindName.isDN() && d.BaseDN == "":
		return errors.New("auth.ldap.basedn must say where to search for users")
	case d.Scope < ldap.ScopeBaseObject || d.Scope > ldap.ScopeWholeSubtree:
		return errors.New("auth.ldap.scope must be 0 (basedn itself), 1 (its children) or 2 (all below it)")
	}
	if d.bindName.isDN() {
		_, err = parseDN("binddn", d.bindName.dn("name"))
	}
	return err
}

func (d *directory) readGroups() (err error) {
	switch {
	case d.ActiveDirectory && (d.FreeIPA || d.GroupFilter != ""):
		return errors.New("auth.ldap.activedirectory cannot be used with auth.ldap.freeipa or auth.ldap.group_filter: keep one")
	case d.FreeIPA && (d.GroupBaseDN == "" || d.GroupFilter == ""):
		return errors.New("auth.ldap.freeipa needs auth.ldap.group_basedn and auth.ldap.group_filter")
	}
	d.groupFilter, err = parseFilter(d.GroupFilter)
	if err != nil {
		return fmt.Errorf("auth.ldap.group_filter: %w", err)
	}
	if _, err := parseDN("basedn", d.BaseDN); err != nil {
		return err
	}
	key := "group_basedn"
	if d.GroupBaseDN == "" {
		key, d.GroupBaseDN = "groupou", d.BaseDN
		if d.BaseDN != "" && d.GroupOU != "" && !d.ActiveDirectory {
			d.GroupBaseDN = "ou=" + d.GroupOU + "," + d.BaseDN
		}
	}
	d.groupBase, err = parseDN(key, d.GroupBaseDN)
	return err
}

func parseDN(key, text string) (*ldap.DN, error) {
	if strings.Contains(text, "{{") {
		return nil, fmt.Errorf("auth.ldap.%s cannot hold a template", key)
	}
	dn, err := ldap.ParseDN(text)
	if err != nil {
		return nil, fmt.Errorf("auth.ldap.%s does not make a DN: %w", key, err)
	}
	return dn, nil
}
