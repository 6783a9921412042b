package debian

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

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/pkg/pgp"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/resource/file/managed"
)

type keyArgs struct {
	ID            string `arg:"id" doc:"The key's id or fingerprint. With it, a key that is there is not fetched again."`
	State         string `arg:"state" choices:"absent,present" default:"present" doc:"Whether apt should trust the key."`
	Data          string `arg:"data" doc:"The key itself."`
	File          string `arg:"file,path" doc:"A file on the host that holds the key."`
	URL           string `arg:"url" doc:"Where to download the key."`
	Keyserver     string `arg:"keyserver" doc:"The key server to ask for id."`
	Keyring       string `arg:"keyring,path" doc:"The keyring to change, rather than /etc/apt/trusted.gpg."`
	ValidateCerts bool   `arg:"validate_certs" default:"true" doc:"Check the server's certificate."`
}

type keyResult struct {
	module.Result
	ID      string   `json:"id"`
	KeyID   string   `json:"key_id"`
	FP      string   `json:"fp"`
	ShortID string   `json:"short_id"`
	Before  []string `json:"before"`
	After   any      `json:"after,omitempty"`
}

// keyring is a file of keys that apt trusts.
type keyring struct {
	path string
	keys []pgp.Key
}

func runKey(ctx context.Context, h resource.Host, args *keyArgs) (*keyResult, error) {
	offered, err := args.identify(ctx, h)
	if err != nil {
		return nil, err
	}
	id, ok := pgp.ParseID(args.ID)
	if !ok {
		return nil, fmt.Errorf("Invalid key_id %q: give 8, 16 or more hexadecimal digits", args.ID)
	}
	rings, err := args.keyrings(h)
	if err != nil {
		return nil, err
	}
	r := &keyResult{ID: args.ID, KeyID: id, FP: pgp.ID(id), ShortID: id[len(id)-8:]}
	r.Before = listIDs(rings, len(r.FP))
	isIt := func(k pgp.Key) bool { return k.Has(id) }
	holders := slices.DeleteFunc(slices.Clone(rings), func(ring *keyring) bool { return !slices.ContainsFunc(ring.keys, isIt) })
	r.Changed = (len(holders) > 0) != (args.State == "present")
	if !r.Changed || h.Check {
		return r, nil
	}
	for _, ring := range holders {
		ring.keys = slices.DeleteFunc(ring.keys, isIt)
		err = errors.Join(err, ring.save(ctx, h))
	}
	if args.State == "present" {
		err = args.add(ctx, h, rings[0], id, offered)
	}
	if err != nil {
		return nil, err
	}
	r.After = listIDs(rings, len(r.FP))
	return r, nil
}

// identify checks the arguments. If they lack an id, it fetches the keys for the first one's.
func (a *keyArgs) identify(ctx context.Context, h resource.Host) ([]pgp.Key, error) {
	switch {
	case len(module.Names([]string{a.Data, a.File, a.Keyserver, a.URL})) > 1:
		return nil, errors.New("parameters are mutually exclusive: data|file|keyserver|url")
	case a.ID != "":
		return nil, nil
	case a.Keyserver != "":
		return nil, errors.New("Missing key_id, required with keyserver.")
	}
	keys, err := a.fetch(ctx, h, "")
	if err == nil {
		a.ID = pgp.ID(keys[0].Fingerprints[0])
	}
	return keys, err
}

func (a *keyArgs) add(ctx context.Context, h resource.Host, ring *keyring, id string, offered []pgp.Key) (err error) {
	if offered == nil {
		offered, err = a.fetch(ctx, h, id)
		if err != nil {
			return err
		}
	}
	if a.Keyserver != "" { // it may send any key beside the one that was asked for
		offered = slices.DeleteFunc(offered, func(k pgp.Key) bool { return !k.Has(id) })
	}
	if !slices.ContainsFunc(offered, func(k pgp.Key) bool { return k.Has(id) }) {
		return fmt.Errorf("the key that was fetched does not have the id %s, so nothing was added: check the id and the source", id)
	}
	for _, key := range offered {
		ring.keys = slices.DeleteFunc(ring.keys, func(old pgp.Key) bool { return old.Fingerprints[0] == key.Fingerprints[0] })
		ring.keys = append(ring.keys, key)
	}
	return ring.save(ctx, h)
}

// fetch returns at least one key, or an error.
func (a *keyArgs) fetch(ctx context.Context, h resource.Host, id string) (keys []pgp.Key, err error) {
	content := []byte(a.Data)
	switch {
	case a.File != "":
		content, err = os.ReadFile(a.File)
	case a.URL != "":
		content, err = fetchSmall(ctx, h, a.URL, a.ValidateCerts)
	case a.Keyserver != "":
		content, err = fetchSmall(ctx, h, lookupURL(a.Keyserver, id), a.ValidateCerts)
	case a.Data == "":
		err = errors.New("No key to add: give one of data, file, keyserver and url")
	}
	if err != nil {
		return nil, err
	}
	keys, err = pgp.Parse(content)
	if len(keys) == 0 {
		return nil, fmt.Errorf("Unable to extract key: %w", cmp.Or(err, errors.New("it is empty")))
	}
	return keys, nil
}

func fetchSmall(ctx context.Context, h resource.Host, address string, validate bool) ([]byte, error) {
	return download.Bytes(ctx, download.Request{URL: address, Env: h.Env, Limit: pgp.MaxSize, Insecure: !validate})
}

// lookupURL returns where a key server keeps a key, by the HKP protocol.
func lookupURL(server, id string) string {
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

// keyrings returns those that the task looks at; new keys go to the first.
func (a *keyArgs) keyrings(h resource.Host) (rings []*keyring, err error) {
	paths := []string{a.Keyring}
	if a.Keyring == "" {
		binary, _ := filepath.Glob(h.Root + "/etc/apt/trusted.gpg.d/*.gpg")
		armored, _ := filepath.Glob(h.Root + "/etc/apt/trusted.gpg.d/*.asc")
		paths = append([]string{h.Root + "/etc/apt/trusted.gpg"}, slices.Sorted(slices.Values(append(binary, armored...)))...)
	}
	for i, path := range paths {
		ring := &keyring{path: path}
		content, err := os.ReadFile(path)
		if err == nil {
			ring.keys, err = pgp.Parse(content)
		}
		if err != nil && !managed.IsMissing(err) && i == 0 { // apt too passes over the others
			return nil, fmt.Errorf("cannot read the keyring %s: %w", path, err)
		}
		rings = append(rings, ring)
	}
	return rings, nil
}

func (k *keyring) save(ctx context.Context, h resource.Host) error {
	content := pgp.Join(k.keys)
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

// listIDs returns the last digits of the id of every key and subkey.
func listIDs(rings []*keyring, digits int) (ids []string) {
	for _, ring := range rings {
		for _, key := range ring.keys {
			for _, fingerprint := range key.Fingerprints {
				ids = append(ids, pgp.ID(fingerprint)[16-digits:])
			}
		}
	}
	return ids
}
