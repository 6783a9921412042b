package account

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/passwd"
)

func sshFunctions() []*module.Module {
	return []*module.Module{
		module.Function("ssh.recv_known_host_entries hostname enc port hash_known_hosts timeout fingerprint_hash_type",
			"Ask a host for its keys.", receiveEntries),
		module.Function("ssh.get_known_host_entries user hostname config port fingerprint_hash_type",
			"Return the keys that are known of a host.", knownEntries),
	}
}

// fullKeyType spells out the short names that Salt takes.
func fullKeyType(name string) string {
	short := map[string]string{
		"r": "ssh-rsa", "rsa": "ssh-rsa", "d": "ssh-dss", "dsa": "ssh-dss", "dss": "ssh-dss",
		"e": "ecdsa-sha2-nistp256", "ecdsa": "ecdsa-sha2-nistp256", "ed25519": "ssh-ed25519",
	}
	return cmp.Or(short[name], name)
}

type fingerprinting struct {
	HashType string `arg:"fingerprint_hash_type" default:"sha256" choices:"md5,sha1,sha224,sha256,sha384,sha512" doc:"The digest of fingerprints."`
}

// fingerprint is in Salt's form, hexadecimal with colons, or empty for a key that is not base64.
func (f fingerprinting) fingerprint(blob string) string {
	key, err := base64.StdEncoding.DecodeString(blob)
	digest, digestErr := managed.NewDigest(f.HashType)
	if err != nil || digestErr != nil {
		return ""
	}
	digest.Write(key)
	return strings.ReplaceAll(fmt.Sprintf("% x", digest.Sum(nil)), " ", ":")
}

// describe returns None for no keys.
func (f fingerprinting) describe(keys []knownHost) any {
	if len(keys) == 0 {
		return nil
	}
	all := value.NewList()
	for _, key := range keys {
		all.Append(value.DictOf("hostname", key.hosts, "key", key.blob, "enc", key.kind, "fingerprint", f.fingerprint(key.blob)))
	}
	return all
}

type scanning struct {
	Enc     string `arg:"enc" doc:"The type of key."`
	Port    int    `arg:"port" doc:"The port, if it is not 22."`
	Hash    bool   `arg:"hash_known_hosts" default:"true" doc:"Write a hash in place of the name."`
	Timeout int    `arg:"timeout" default:"5" doc:"How many seconds to wait for the host."`
	fingerprinting
}

// knownName is how known_hosts spells a host.
func knownName(host string, port int) string {
	if port == 0 || port == 22 {
		return strings.ToLower(host)
	}
	return fmt.Sprintf("[%s]:%d", strings.ToLower(host), port)
}

func (s *scanning) hostsField(host string) string {
	if s.Hash {
		return hashWithNewSalt(knownName(host, s.Port))
	}
	return knownName(host, s.Port)
}

func (s *scanning) scan(ctx context.Context, call *module.Call, host string) (keys []knownHost, err error) {
	argv := resource.Argv{"ssh-keyscan", "-T", strconv.Itoa(s.Timeout)}
	argv.Flag(s.Port != 0, "-p", strconv.Itoa(s.Port))
	argv.Flag(s.Enc != "", "-t", s.Enc)
	output, err := call.Host().Run(ctx, append(argv, "--", host)...)
	for _, line := range managed.Lines(output.Stdout) {
		if key, ok := parseKnownHost(line); ok {
			key.hosts = s.hostsField(host)
			keys = append(keys, key)
		}
	}
	return keys, err
}

type receiveArgs struct {
	Host string `arg:"hostname,required" doc:"The host."`
	scanning
}

func receiveEntries(ctx context.Context, call *module.Call, a *receiveArgs) (any, error) {
	keys, err := a.scan(ctx, call, a.Host)
	return a.describe(keys), err
}

// keyFile is a file of keys, of a user or of the system.
type keyFile struct {
	// owner is nil for the system's.
	owner  *passwd.User
	path   string
	lines  []string
	exists bool
}

// openKeyFile takes a path that may be relative to the user's home. In a dry run, a user who is yet to be created has no keys.
func openKeyFile(call *module.Call, user, path string) (*keyFile, error) {
	file := &keyFile{path: path}
	if user != "" {
		file.owner = passwd.UserByName(user)
	}
	switch {
	case user == "" && !filepath.IsAbs(path):
		return nil, errors.New(`If not specifying a "user", specify an absolute "config".`)
	case user == "":
	case file.owner == nil && call.Check:
		return file, nil
	case file.owner == nil:
		return nil, noSuchUser(user)
	default:
		file.path = strings.NewReplacer("%%", "%", "%u", user, "%h", file.owner.Home).Replace(path)
		if !filepath.IsAbs(file.path) {
			file.path = filepath.Join(file.owner.Home, file.path)
		}
	}
	text, exists, err := managed.ReadText(file.path)
	file.lines = managed.Lines(text)
	file.exists = exists
	return file, err
}

// save gives a new file, and its new folder, to the user. What exists keeps its owner and mode.
func (f *keyFile) save(ctx context.Context, call *module.Call) error {
	text := managed.JoinLines(f.lines)
	if f.exists || call.Check {
		return managed.WriteText(ctx, call.Host(), f.path, text)
	}
	attributes := managed.Attributes{Mode: "0644"} // the system's is for every user to read
	if f.owner != nil {
		attributes.Mode = "0600"
		attributes.Owner = new(strconv.Itoa(f.owner.UID))
		attributes.Group = new(strconv.Itoa(f.owner.GID))
	}
	settings := attributes.For(call.Host())
	folder := filepath.Dir(f.path)
	made, err := managed.MakeFolders(folder)
	if err == nil && len(made) > 0 && f.owner != nil {
		_, err = settings.WithMode("0700").Apply(ctx, folder, false)
	}
	if err != nil {
		return err
	}
	return settings.Write(ctx, &managed.File{Path: f.path, Content: strings.NewReader(text)})
}

// keysOf returns a host's keys, without @cert-authority and @revoked lines.
func (f *keyFile) keysOf(name string) (keys []knownHost) {
	for _, line := range f.lines {
		if key, ok := parseKnownHost(line); ok && key.marker == "" && key.covers(name) {
			keys = append(keys, key)
		}
	}
	return keys
}

type knownFileArgs struct {
	User   string `arg:"user" doc:"Whose known_hosts it is; by default, the system's."`
	Config string `arg:"config" doc:"The file, which may be relative to the user's home."`
}

func (a *knownFileArgs) path() string {
	if a.User == "" {
		return cmp.Or(a.Config, "/etc/ssh/ssh_known_hosts")
	}
	return cmp.Or(a.Config, ".ssh/known_hosts")
}

type knownEntriesArgs struct {
	knownFileArgs
	Host string `arg:"hostname,required" doc:"The host."`
	Port int    `arg:"port" doc:"The port, if it is not 22."`
	fingerprinting
}

func knownEntries(_ context.Context, call *module.Call, a *knownEntriesArgs) (any, error) {
	file, err := openKeyFile(call, a.User, a.path())
	if err != nil {
		return nil, err
	}
	return a.describe(file.keysOf(knownName(a.Host, a.Port))), nil
}
