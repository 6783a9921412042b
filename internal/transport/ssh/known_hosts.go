package ssh

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
)

// knownHostsFile is a known_hosts file, indexed by name. The knownhosts package
// would scan it for every host, and rejects a whole file for one line that
// OpenSSH passes over.
type knownHostsFile struct {
	path string

	mu      sync.RWMutex
	version string // of the file, when the index last agreed with it
	named   map[string][]*knownKey
	unnamed []*knownKey // by hash or by pattern
}

type knownKey struct {
	at       value.Position
	marker   string // "", "cert-authority" or "revoked"
	key      ssh.PublicKey
	patterns []string
	salt     []byte // with hash, in place of patterns
	hash     []byte
}

// refresh reads the file if it has changed: a play may add the keys of the next one's hosts.
func (f *knownHostsFile) refresh() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	version := fileVersion(f.path)
	if version == f.version {
		return nil
	}
	data, err := os.ReadFile(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f.version, f.named, f.unnamed = version, map[string][]*knownKey{}, nil
	number := 0
	for line := range bytes.Lines(textfile.TrimBOM(data)) {
		number++
		f.index(string(line), number)
	}
	return nil
}

func (f *knownHostsFile) index(line string, number int) {
	fields := strings.Fields(line)
	length := 3
	if len(fields) > 0 && strings.HasPrefix(fields[0], "@") {
		length++
	}
	// Cut to the key, since the parser allows only a one-word comment.
	marker, hosts, key, _, _, err := ssh.ParseKnownHosts([]byte(strings.Join(fields[:min(length, len(fields))], " ")))
	if err != nil {
		return
	}
	entry := &knownKey{at: value.Position{File: f.path, Line: number}, marker: marker, key: key}
	if parts := strings.Split(hosts[0], "|"); len(parts) == 4 && parts[1] == "1" {
		entry.salt, _ = base64.StdEncoding.DecodeString(parts[2]) // a damaged hash matches nothing
		entry.hash, _ = base64.StdEncoding.DecodeString(parts[3])
		f.unnamed = append(f.unnamed, entry)
		return
	}
	for _, host := range hosts {
		entry.patterns = append(entry.patterns, strings.ToLower(host))
	}
	if strings.ContainsAny(strings.Join(hosts, ""), "*?!") {
		f.unnamed = append(f.unnamed, entry)
		return
	}
	for _, name := range entry.patterns {
		f.named[name] = append(f.named[name], entry)
	}
}

func (f *knownHostsFile) lookup(name string) []*knownKey {
	f.mu.RLock()
	defer f.mu.RUnlock()
	found := slices.Clone(f.named[name])
	for _, entry := range f.unnamed {
		if entry.matches(name) {
			found = append(found, entry)
		}
	}
	return found
}

func (k *knownKey) matches(name string) bool {
	if k.patterns != nil {
		return listMatch(k.patterns, name)
	}
	mac := hmac.New(sha1.New, k.salt)
	mac.Write([]byte(name))
	return hmac.Equal(mac.Sum(nil), k.hash)
}

// remember appends a key to the file.
func (f *knownHostsFile) remember(name string, key ssh.PublicKey, hashed bool) error {
	if f.path == os.DevNull {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.named[name] = append(f.named[name], &knownKey{at: value.Position{File: f.path}, key: key})
	if fileVersion(f.path) == f.version { // or each new host would have the whole file read again
		defer func() { f.version = fileVersion(f.path) }()
	}
	if hashed {
		name = knownhosts.HashHostname(name)
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(f.path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	line := name + " " + string(ssh.MarshalAuthorizedKey(key))
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		last := make([]byte, 1)
		if _, err := file.ReadAt(last, info.Size()-1); err == nil && last[0] != '\n' {
			line = "\n" + line
		}
	}
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}
