package aptsource

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/pkg/pgp"
)

// Keyring is a file of keys that apt trusts.
type Keyring struct {
	Keys []pgp.Key
	path string
}

// ParseKeys returns at least one key, or an error.
func ParseKeys(content []byte) ([]pgp.Key, error) {
	keys, err := pgp.Parse(content)
	if len(keys) == 0 {
		return nil, fmt.Errorf("Unable to extract key: %w", cmp.Or(err, errors.New("it is empty")))
	}
	return keys, nil
}

// Vet checks that one of the fetched keys has the id. For a key server, which may send any key, it
// also drops all the others.
func Vet(offered []pgp.Key, id string, fromKeyserver bool) ([]pgp.Key, error) {
	if fromKeyserver {
		offered = slices.DeleteFunc(offered, func(k pgp.Key) bool { return !k.Has(id) })
	}
	if !slices.ContainsFunc(offered, func(k pgp.Key) bool { return k.Has(id) }) {
		return nil, fmt.Errorf("the key that was fetched does not have the id %s, so nothing was added: check the id and the source", id)
	}
	return offered, nil
}

// Has reports whether the keyring has a key.
func (k *Keyring) Has(id string) bool {
	return slices.ContainsFunc(k.Keys, func(key pgp.Key) bool { return key.Has(id) })
}

// Add saves keys, each in place of any older copy.
func (k *Keyring) Add(ctx context.Context, h resource.Host, keys []pgp.Key) error {
	for _, key := range keys {
		k.Keys = slices.DeleteFunc(k.Keys, func(old pgp.Key) bool { return old.Fingerprints[0] == key.Fingerprints[0] })
		k.Keys = append(k.Keys, key)
	}
	return k.Save(ctx, h)
}

// Remove saves the keyring without a key, if it has that.
func (k *Keyring) Remove(ctx context.Context, h resource.Host, id string) error {
	if !k.Has(id) {
		return nil
	}
	k.Keys = slices.DeleteFunc(k.Keys, func(key pgp.Key) bool { return key.Has(id) })
	return k.Save(ctx, h)
}

// Receive adds a key from a key server, unless it is there. See Keyrings for path.
func Receive(ctx context.Context, h resource.Host, path, server, id string, validate bool) error {
	rings, err := Keyrings(h, path)
	if err != nil || slices.ContainsFunc(rings, func(ring *Keyring) bool { return ring.Has(id) }) {
		return err
	}
	content, err := FetchSmall(ctx, h, LookupURL(server, id), validate)
	if err != nil {
		return err
	}
	keys, err := ParseKeys(content)
	if err != nil {
		return err
	}
	keys, err = Vet(keys, id, true)
	if err != nil {
		return err
	}
	return rings[0].Add(ctx, h, keys)
}

// FetchSmall downloads a key, or something no larger.
func FetchSmall(ctx context.Context, h resource.Host, address string, validate bool) ([]byte, error) {
	return download.Bytes(ctx, download.Request{URL: address, Env: h.Env, Limit: pgp.MaxSize, Insecure: !validate})
}

// LookupURL returns where a key server keeps a key, by the HKP protocol.
func LookupURL(server, id string) string {
	scheme, host, ok := strings.Cut(server, "://")
	if !ok {
		scheme, host = "hkp", server
	}
	host, _, _ = strings.Cut(host, "/")
	if _, _, err := net.SplitHostPort(host); err != nil && scheme == "hkp" {
		host += ":11371"
	}
	address := url.URL{Scheme: strings.Replace(scheme, "hkp", "http", 1), Host: host, Path: "/pks/lookup", RawQuery: "op=get&options=mr&search=0x" + id}
	return address.String()
}

// Keyrings returns the one at a path, or if that is empty, all that apt trusts. New keys go to the first.
func Keyrings(h resource.Host, only string) (rings []*Keyring, err error) {
	paths := []string{only}
	if only == "" {
		binary, _ := filepath.Glob(h.Root + "/etc/apt/trusted.gpg.d/*.gpg")
		armored, _ := filepath.Glob(h.Root + "/etc/apt/trusted.gpg.d/*.asc")
		paths = append([]string{h.Root + "/etc/apt/trusted.gpg"}, slices.Sorted(slices.Values(append(binary, armored...)))...)
	}
	for i, path := range paths {
		ring := &Keyring{path: path}
		content, err := os.ReadFile(path)
		if err == nil {
			ring.Keys, err = pgp.Parse(content)
		}
		if err != nil && !managed.IsMissing(err) && i == 0 { // apt too passes over the others
			return nil, fmt.Errorf("cannot read the keyring %s: %w", path, err)
		}
		rings = append(rings, ring)
	}
	return rings, nil
}

// Save writes the keyring, in the form that its suffix calls for.
func (k *Keyring) Save(ctx context.Context, h resource.Host) error {
	content := pgp.Join(k.Keys)
	if len(content) == 0 && filepath.Base(filepath.Dir(k.path)) == "trusted.gpg.d" {
		return managed.Remove(k.path)
	}
	if strings.HasSuffix(k.path, ".asc") {
		content = pgp.Armor(content)
	}
	var attributes managed.Attributes
	if managed.Peek(k.path, true) == nil {
		attributes.Mode = "0644" // apt verifies as an unprivileged user
	}
	return attributes.For(h).Write(ctx, &managed.File{Path: k.path, Follow: true, Content: bytes.NewReader(content)})
}
