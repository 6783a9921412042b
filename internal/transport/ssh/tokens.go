package ssh

import (
	"cmp"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"example.com/drover/internal/sys/passwd"
)

func (o options) remoteUser() string { return cmp.Or(o.text("user"), localUser()) }

// hostName returns what HostName makes of alias.
func (o options) hostName(alias string) string {
	return strings.NewReplacer("%%", "%", "%h", alias).Replace(cmp.Or(o.text("hostname"), "%h"))
}

// canonicalHost spells a name or an address as OpenSSH does in known_hosts.
func canonicalHost(host string) string {
	if address, err := netip.ParseAddr(host); err == nil && !strings.EqualFold(address.String(), host) {
		return address.String()
	}
	host, zone, hasZone := strings.Cut(host, "%")
	if hasZone { // an interface's name has its own case
		return strings.ToLower(host) + "%" + zone
	}
	return strings.ToLower(host)
}

// expandTokens replaces %h and its like. %C is left to the system's ssh, whose versions differ on it.
func (o options) expandTokens(text, alias, host string) (expanded string, allKnown bool) {
	var result strings.Builder
	for {
		before, after, found := strings.Cut(text, "%")
		result.WriteString(before)
		if !found {
			return result.String(), true
		}
		if after == "" {
			return "", false
		}
		replacement := o.token(after[0], alias, host)
		if replacement == "" {
			return "", false
		}
		result.WriteString(replacement)
		text = after[1:]
	}
}

func (o options) token(letter byte, alias, host string) string {
	switch letter {
	case '%':
		return "%"
	case 'd':
		return expandHome("~")
	case 'h':
		return host
	case 'i':
		return strconv.Itoa(os.Getuid())
	case 'k':
		return cmp.Or(o.text("hostkeyalias"), alias)
	case 'l', 'L':
		name, _ := os.Hostname() // without one, the token is unknown
		if letter == 'L' {
			name, _, _ = strings.Cut(name, ".")
		}
		return name
	case 'n':
		return alias
	case 'p':
		return cmp.Or(o.text("port"), "22")
	case 'r':
		return o.remoteUser()
	case 'u':
		return localUser()
	}
	return ""
}

// expandHome takes an empty HOME for none, since OpenSSH never looks for keys in /.ssh because of it.
func expandHome(path string) string {
	home := os.Getenv("HOME")
	return passwd.ExpandHomeIn(path, func(string) (string, bool) { return home, home != "" })
}
