package account

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
)

const hashedPrefix = "|1|"

// knownHost is a line of known_hosts.
type knownHost struct{ marker, hosts, kind, blob string }

func parseKnownHost(line string) (entry knownHost, ok bool) {
	fields := strings.Fields(line)
	if len(fields) > 0 && fields[0][0] == '@' {
		entry.marker, fields = fields[0], fields[1:]
	}
	if len(fields) < 3 || fields[0][0] == '#' {
		return entry, false
	}
	entry.hosts = fields[0]
	entry.kind = fields[1]
	entry.blob = fields[2]
	return entry, true
}

func (k knownHost) hashed() bool { return strings.HasPrefix(k.hosts, hashedPrefix) }

func hashWithNewSalt(name string) string {
	salt := make([]byte, sha1.Size)
	rand.Read(salt)
	return hashHost(name, salt)
}

func hashHost(name string, salt []byte) string {
	sum := hmac.New(sha1.New, salt)
	sum.Write([]byte(name))
	return hashedPrefix + base64.StdEncoding.EncodeToString(salt) + "|" + base64.StdEncoding.EncodeToString(sum.Sum(nil))
}

// covers reports whether ssh would use the line for a host.
func (k knownHost) covers(name string) (covered bool) {
	if hashed, ok := strings.CutPrefix(k.hosts, hashedPrefix); ok {
		encoded, _, _ := strings.Cut(hashed, "|")
		salt, err := base64.StdEncoding.DecodeString(encoded)
		return err == nil && hashHost(name, salt) == k.hosts
	}
	for pattern := range strings.SplitSeq(strings.ToLower(k.hosts), ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if pattern == name || strings.ContainsAny(pattern, "*?") && pyre.Fnmatch(strings.ReplaceAll(pattern, "[", "[[]"), name) {
			covered = true
			if negated {
				return false
			}
		}
	}
	return covered
}

// includes reports whether the line has the same key as other, for all of other's hosts.
func (k knownHost) includes(other knownHost) bool {
	if k.hashed() || other.hashed() || k.hosts == other.hosts {
		return k.blob == other.blob
	}
	otherHosts := strings.Split(strings.ToLower(other.hosts), ",")
	return k.blob == other.blob && !slices.ContainsFunc(otherHosts, func(name string) bool { return !k.covers(name) })
}
