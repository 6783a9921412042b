package account

import (
	"slices"
	"strings"
)

// authorizedKey is a line of authorized_keys. x/crypto/ssh could parse one, but
// would bring an SSH client into the host's program.
type authorizedKey struct {
	options             []string
	kind, blob, comment string
}

func isKeyType(word string) bool {
	prefixes := []string{"ssh-", "ecdsa-sha2-", "sk-", "rsa-sha2-", "webauthn-sk-"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}

func parseAuthorizedKey(line string) (key authorizedKey, ok bool) {
	fields := splitUnquoted(line, " \t")
	at := slices.IndexFunc(fields, isKeyType)
	if at < 0 || at+1 == len(fields) || strings.HasPrefix(fields[0], "#") {
		return key, false
	}
	comment := strings.Join(strings.Fields(strings.Join(fields[at+2:], " ")), " ")
	return authorizedKey{splitUnquoted(strings.Join(fields[:at], ","), ","), fields[at], fields[at+1], comment}, true
}

// splitUnquoted splits text at any of the separators, except between double quotes.
func splitUnquoted(text, separators string) (parts []string) {
	start, quoted := 0, false
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || !quoted && strings.IndexByte(separators, text[i]) >= 0:
			if part := strings.TrimSpace(text[start:i]); part != "" {
				parts = append(parts, part)
			}
			start = i + 1
		case strings.HasPrefix(text[i:], `\"`):
			i++
		case text[i] == '"':
			quoted = !quoted
		}
	}
	return parts
}

// equal ignores the order of options.
func (k authorizedKey) equal(other authorizedKey) bool {
	return k.kind == other.kind && k.blob == other.blob && k.comment == other.comment &&
		slices.Equal(slices.Sorted(slices.Values(k.options)), slices.Sorted(slices.Values(other.options)))
}

// String ends in a space if there is no comment, as Ansible's line does.
func (k authorizedKey) String() string {
	return strings.TrimLeft(strings.Join([]string{strings.Join(k.options, ","), k.kind, k.blob, k.comment}, " "), " ")
}
