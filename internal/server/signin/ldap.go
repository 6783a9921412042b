package signin

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"
)

const anyEntry = "(objectClass=*)"

// directory checks passwords by binding to an LDAP server, on a new connection each time.
type directory struct {
	ldapSettings
	servers                           []*url.URL
	trust                             *tls.Config
	bindName, userFilter, groupFilter pattern
	groupBase                         *ldap.DN
	log                               *slog.Logger
	// passwords are kept only where users bind for themselves.
	passwords passwords
}

func (d *directory) Verify(ctx context.Context, name, password string) (*Entry, error) {
	if password == "" {
		return nil, ErrDenied
	}
	entry, err := d.askEach(ctx, name, password)
	if err == nil && d.bindName.hasName() {
		d.passwords.keep(name, password)
	}
	return entry, err
}

// Lookup uses the user's last password where users bind for themselves, since there is no other way in.
func (d *directory) Lookup(ctx context.Context, name string) (*Entry, error) {
	if !d.bindName.hasName() {
		return d.askEach(ctx, name, "")
	}
	password := d.passwords.use(name)
	if password == "" {
		return nil, ErrCannotTell
	}
	entry, err := d.askEach(ctx, name, password)
	if errors.Is(err, ErrDenied) {
		d.passwords.drop(name, password) // further tries could lock the account
		return nil, ErrCannotTell
	}
	return entry, err
}

// askEach asks each server in turn, until one gives a verdict. Without a password it only looks the user up.
func (d *directory) askEach(ctx context.Context, name, password string) (*Entry, error) {
	var failures []error
	for i, server := range d.servers {
		left := checkTimeout
		if deadline, has := ctx.Deadline(); has {
			left = time.Until(deadline)
		}
		// A silent server must leave time for those after it.
		turn, cancel := context.WithTimeout(ctx, left/time.Duration(len(d.servers)-i))
		entry, err := d.ask(turn, server, name, password)
		late := turn.Err() != nil
		cancel()
		switch {
		case err == nil || errors.Is(err, ErrDenied):
			return entry, err
		case late:
			err = errors.New("it did not answer in time")
		}
		failures = append(failures, fmt.Errorf("%s: %w", server, err))
	}
	return nil, errors.Join(failures...)
}

func (d *directory) ask(ctx context.Context, server *url.URL, name, password string) (*Entry, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", server.Host)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { socket.Close() })() // the library takes no context
	conn, err := d.start(socket, server)
	if err != nil {
		return nil, fmt.Errorf("cannot encrypt (auth.ldap.ca_file says whom to trust, and auth.ldap.starttls whether to): %w", err)
	}
	defer conn.Close()
	identify := d.searchThenBind
	if d.bindName.isDN() {
		identify = d.bindThenRead
	}
	user, err := identify(conn, name, password)
	if err != nil {
		return nil, err
	}
	if err := d.bindService(conn); err != nil { // again, since users may not be allowed to read groups
		return nil, err
	}
	groups, err := d.groupsOf(conn, user, name)
	if err != nil {
		return nil, err
	}
	return &Entry{Groups: groups, Stamp: d.stampOf(user, password), Locked: isDisabled(user)}, nil
}

func (d *directory) start(socket net.Conn, server *url.URL) (*ldap.Conn, error) {
	trust := d.trust.Clone()
	trust.ServerName = server.Hostname()
	encrypted := server.Scheme == "ldaps"
	if encrypted {
		client := tls.Client(socket, trust)
		if err := client.Handshake(); err != nil {
			return nil, err
		}
		socket = client
	}
	conn := ldap.NewConn(socket, encrypted)
	conn.Start()
	if d.startsTLS(server) {
		if err := conn.StartTLS(trust); err != nil {
			conn.Close()
			return nil, err
		}
	}
	return conn, nil
}

func (d *directory) searchThenBind(conn *ldap.Conn, name, password string) (*ldap.Entry, error) {
	err := d.bindService(conn)
	if d.bindName.hasName() {
		// This only earns the right to search: ann@example.com need not be the entry whose name is ann.
		err = d.bindUser(conn, strings.Join(d.bindName, name), password)
	}
	if err != nil {
		return nil, err
	}
	terms := d.userFilter.nameTerms()
	attributes := d.userAttributes()
	for _, term := range terms {
		attributes = append(attributes, term.attribute)
	}
	search := &ldap.SearchRequest{BaseDN: d.BaseDN, Scope: d.Scope, Filter: d.userFilter.filter(name), Attributes: attributes, SizeLimit: 2}
	found, err := conn.Search(search)
	switch {
	case ldap.IsErrorWithCode(err, ldap.LDAPResultSizeLimitExceeded) || err == nil && len(found.Entries) > 1:
		return nil, d.deny(name, "several entries match: narrow auth.ldap.filter or auth.ldap.basedn")
	case err != nil:
		return nil, fmt.Errorf("cannot search auth.ldap.basedn, %s: %w", d.BaseDN, err)
	case len(found.Entries) == 0:
		return nil, ErrDenied
	}
	user := found.Entries[0]
	if !slices.ContainsFunc(terms, func(term nameTerm) bool {
		return slices.ContainsFunc(user.GetEqualFoldAttributeValues(term.attribute), func(value string) bool { return term.spells(value, name) })
	}) {
		return nil, d.denySpelling(name, user)
	}
	if password == "" {
		return user, nil
	}
	return user, d.bindUser(conn, user.DN, password)
}

func (d *directory) bindThenRead(conn *ldap.Conn, name, password string) (*ldap.Entry, error) {
	dn, filter := d.bindName.dn(name), anyEntry
	if err := d.bindUser(conn, dn, password); err != nil {
		return nil, err
	}
	if d.userFilter != nil {
		filter = d.userFilter.filter(name)
	}
	found, err := conn.Search(&ldap.SearchRequest{BaseDN: dn, Scope: ldap.ScopeBaseObject, Filter: filter, Attributes: d.userAttributes()})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s cannot read its own entry: allow that, or use a service account: %w", dn, err)
	case len(found.Entries) != 1:
		return nil, d.deny(name, "the user's entry does not match "+filter)
	case !d.bindName.dnSpells(found.Entries[0].DN, name):
		return nil, d.denySpelling(name, found.Entries[0])
	}
	return found.Entries[0], nil
}

func (d *directory) bindService(conn *ldap.Conn) error {
	if d.BindPassword == "" {
		return nil
	}
	if err := conn.Bind(d.BindDN, d.BindPassword); err != nil {
		return fmt.Errorf("cannot bind with auth.ldap.binddn and auth.ldap.bindpw: %w", err)
	}
	return nil
}

func (d *directory) bindUser(conn *ldap.Conn, dn, password string) error {
	switch err := conn.Bind(dn, password); {
	case err == nil:
		return nil
	case ldap.IsErrorWithCode(err, ldap.LDAPResultInvalidCredentials):
		return ErrDenied
	// What some servers say of an account that is unknown, locked or without a password.
	case ldap.IsErrorAnyOf(err, ldap.LDAPResultNoSuchObject, ldap.LDAPResultInvalidDNSyntax, ldap.LDAPResultInappropriateAuthentication,
		ldap.LDAPResultConstraintViolation, ldap.LDAPResultUnwillingToPerform):
		return d.deny(dn, err.Error())
	default:
		return fmt.Errorf("cannot bind as %s: %w", dn, err)
	}
}

// denySpelling is for a name that the directory matched loosely. It takes Ann
// for ann, while permissions written for Ann, or for A*, are somebody else's.
func (d *directory) denySpelling(name string, user *ldap.Entry) error {
	return d.deny(name, "the name must be typed exactly as in "+user.DN+", where it must be readable")
}

func (d *directory) deny(name, reason string) error {
	d.log.Warn("a user of the directory is refused", "user", name, "reason", reason)
	return ErrDenied
}
