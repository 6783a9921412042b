package account

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

const hashedPrefix = "|1|"

type knownArgs struct {
	Name     string  `arg:"name,required" alias:"host" json:"name" doc:"The host; [HOST]:PORT for a port other than 22."`
	Key      *string `arg:"key" json:"key" doc:"Its line or lines, as ssh-keyscan prints them. Without any, absent removes all its keys."`
	Path     string  `arg:"path,path" json:"path" default:"~/.ssh/known_hosts" doc:"The file, whose folder must exist."`
	HashHost bool    `arg:"hash_host" json:"hash_host" doc:"Write a hash in place of the name."`
	State    string  `arg:"state" json:"state" choices:"absent,present" default:"present" doc:"Whether the key should be there."`
}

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
	entry.hosts, entry.kind, entry.blob = fields[0], fields[1], fields[2]
	return entry, true
}

func (k knownHost) hashed() bool { return strings.HasPrefix(k.hosts, hashedPrefix) }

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

// includes reports whether the line already says all that another does of a host.
func (k knownHost) includes(other knownHost) bool {
	if k.hashed() || other.hashed() || k.hosts == other.hosts {
		return k.blob == other.blob
	}
	otherHosts := strings.Split(strings.ToLower(other.hosts), ",")
	return k.blob == other.blob && !slices.ContainsFunc(otherHosts, func(name string) bool { return !k.covers(name) })
}

func runKnownHosts(ctx context.Context, call *module.Call, args *knownArgs) (*value.Dict, error) {
	before, exists, err := managed.ReadText(args.Path)
	if err != nil {
		return nil, err
	}
	lines, err := args.edit(managed.Lines(before))
	if err != nil {
		return nil, err
	}
	diff := &module.Diff{Before: before, After: before, BeforeHeader: args.Path, AfterHeader: args.Path}
	if !exists {
		diff.BeforeHeader = "/dev/null"
	}
	changed := !slices.Equal(lines, managed.Lines(before))
	if changed {
		diff.After = managed.JoinLines(lines)
		if err := managed.WriteText(ctx, call.Host(), args.Path, managed.JoinLines(lines)); err != nil {
			return nil, err
		}
	}
	if call.Check {
		return keyResult(struct{}{}, changed, diff, ""), nil
	}
	return keyResult(args, changed, diff, args.Path), nil
}

func (a *knownArgs) edit(lines []string) ([]string, error) {
	name := strings.ToLower(a.Name)
	if strings.Contains(name, ",") {
		return nil, errors.New("Comma separated list of names is not supported. Please pass a single name to lookup in the known_hosts file.")
	}
	if a.Key == nil || strings.TrimSpace(*a.Key) == "" {
		if a.State == "present" {
			return nil, errors.New("No key specified when adding a host")
		}
		return slices.DeleteFunc(lines, func(line string) bool {
			old, ok := parseKnownHost(line)
			return ok && old.marker == "" && old.covers(name)
		}), nil
	}
	given := slices.DeleteFunc(managed.Lines(*a.Key), func(line string) bool { return strings.TrimSpace(line) == "" || line[0] == '#' })
	for _, line := range given {
		key, ok := parseKnownHost(line)
		if !ok {
			return nil, fmt.Errorf("each line of key must be %s, a key type and a key", name)
		}
		if !key.covers(name) {
			return nil, errors.New("Host parameter does not match hashed host field in supplied key")
		}
		lines = a.editKey(lines, name, key, strings.TrimSpace(line))
	}
	return lines, nil
}

func (a *knownArgs) editKey(lines []string, name string, key knownHost, text string) []string {
	rivals := func(line string) (knownHost, bool) {
		old, ok := parseKnownHost(line)
		return old, ok && old.marker == key.marker && old.kind == key.kind && old.covers(name)
	}
	holds := func(line string) bool { old, rival := rivals(line); return rival && old.includes(key) }
	if a.State == "absent" {
		return slices.DeleteFunc(lines, holds)
	}
	// A line for this host alone is also rewritten to hash or reveal the name.
	settled := func(line string) bool {
		old, _ := rivals(line)
		return holds(line) && (old.hashed() == (a.HashHost || key.hashed()) || strings.ContainsAny(old.hosts, ",*?"))
	}
	if slices.ContainsFunc(lines, settled) {
		return lines
	}
	// A host has one key of a type, but may have many authorities and revoked keys.
	lines = slices.DeleteFunc(lines, func(line string) bool {
		old, rival := rivals(line)
		return rival && (key.marker == "" || old.blob == key.blob)
	})
	if a.HashHost {
		salt := make([]byte, sha1.Size)
		rand.Read(salt)
		text = strings.Replace(text, key.hosts, hashHost(name, salt), 1)
	}
	return append(lines, text)
}
