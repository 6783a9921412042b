package signin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-ldap/ldap/v3"
)

// groupsOf returns the sorted cn of each group that lists a user, or that the user's entry lists.
func (d *directory) groupsOf(conn *ldap.Conn, user *ldap.Entry, name string) ([]string, error) {
	if d.GroupBaseDN == "" {
		return nil, nil
	}
	search, isMember := d.groupSearch(user, name)
	found, err := conn.Search(search)
	if ldap.IsErrorWithCode(err, ldap.LDAPResultNoSuchObject) {
		const warning = "the user has no groups, since their place in the directory is missing or hidden: check auth.ldap.groupou"
		d.log.Warn(warning, "user", name, "dn", d.GroupBaseDN)
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot search %s for groups: %w", d.GroupBaseDN, err)
	}
	var groups []string
	// Salt is told to read memberOf by aiming the search for groups at the users themselves.
	aimedAtUsers := false
	for _, entry := range found.Entries {
		switch {
		case sameDN(entry.DN, user.DN):
			aimedAtUsers = true
		case !isMember(entry):
		case commonName(entry.DN) != "":
			groups = append(groups, commonName(entry.DN))
		default:
			groups = append(groups, entry.GetEqualFoldAttributeValue("cn"))
		}
	}
	if d.groupFilter == nil && !d.ActiveDirectory {
		for _, listed := range user.GetEqualFoldAttributeValues(d.GroupAttribute) {
			// Elsewhere in the tree, others may be free to make a group called admins.
			if dn, err := ldap.ParseDN(listed); err == nil && (aimedAtUsers || d.groupBase.AncestorOfFold(dn)) {
				groups = append(groups, commonName(listed))
			}
		}
	}
	slices.Sort(groups)
	return slices.DeleteFunc(slices.Compact(groups), func(cn string) bool { return cn == "" }), nil
}

// groupSearch returns what to ask for, and a test of each answer: the directory matches names loosely.
func (d *directory) groupSearch(user *ldap.Entry, name string) (search *ldap.SearchRequest, isMember func(*ldap.Entry) bool) {
	search = &ldap.SearchRequest{BaseDN: d.GroupBaseDN, Scope: ldap.ScopeWholeSubtree, Attributes: []string{"cn"}}
	attribute, member := d.AccountAttribute, name
	if d.ActiveDirectory {
		attribute = "member"
	}
	isMember = func(group *ldap.Entry) bool {
		return slices.Contains(group.GetEqualFoldAttributeValues(d.AccountAttribute), name) ||
			slices.ContainsFunc(group.Attributes, func(a *ldap.EntryAttribute) bool {
				return slices.ContainsFunc(a.Values, func(value string) bool { return sameDN(value, user.DN) })
			})
	}
	switch {
	case d.groupFilter != nil:
		search.Filter = d.groupFilter.filter(name)
		search.Attributes = append(search.Attributes, attribute, d.GroupAttribute, "member")
		return search, isMember
	case strings.EqualFold(attribute, "member") || strings.EqualFold(attribute, "uniqueMember"):
		member, isMember = user.DN, func(*ldap.Entry) bool { return true } // a DN means one entry however it is spelled
	default:
		search.Attributes = append(search.Attributes, attribute)
	}
	search.Filter = fmt.Sprintf("(&(objectClass=%s)(%s=%s))", ldap.EscapeFilter(d.GroupClass), attribute, ldap.EscapeFilter(member))
	return search, isMember
}

func sameDN(a, b string) bool {
	first, firstErr := ldap.ParseDN(a)
	second, secondErr := ldap.ParseDN(b)
	return firstErr == nil && secondErr == nil && first.EqualFold(second)
}

// commonName returns the cn that a DN begins with, or "".
func commonName(text string) string {
	if dn, err := ldap.ParseDN(text); err == nil && len(dn.RDNs) > 0 {
		for _, part := range dn.RDNs[0].Attributes {
			if strings.EqualFold(part.Type, "cn") {
				return part.Value
			}
		}
	}
	return ""
}
