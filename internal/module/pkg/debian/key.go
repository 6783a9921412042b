package debian

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg/aptsource"
	"example.com/drover/internal/resource/pkg/pgp"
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

func runKey(ctx context.Context, h resource.Host, args *keyArgs) (*keyResult, error) {
	offered, err := args.identify(ctx, h)
	if err != nil {
		return nil, err
	}
	id, ok := pgp.ParseID(args.ID)
	if !ok {
		return nil, fmt.Errorf("Invalid key_id %q: give 8, 16 or more hexadecimal digits", args.ID)
	}
	rings, err := aptsource.Keyrings(h, args.Keyring)
	if err != nil {
		return nil, err
	}
	r := &keyResult{ID: args.ID, KeyID: id, FP: pgp.ID(id), ShortID: id[len(id)-8:]}
	r.Before = listIDs(rings, len(r.FP))
	holders := slices.DeleteFunc(slices.Clone(rings), func(ring *aptsource.Keyring) bool { return !ring.Has(id) })
	r.Changed = (len(holders) > 0) != (args.State == "present")
	if !r.Changed || h.Check {
		return r, nil
	}
	for _, ring := range holders {
		err = errors.Join(err, ring.Remove(ctx, h, id))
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

// identify checks the arguments. If they give no id, it fetches the keys and takes the id of the first.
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

func (a *keyArgs) add(ctx context.Context, h resource.Host, ring *aptsource.Keyring, id string, offered []pgp.Key) (err error) {
	if offered == nil {
		offered, err = a.fetch(ctx, h, id)
		if err != nil {
			return err
		}
	}
	offered, err = aptsource.Vet(offered, id, a.Keyserver != "")
	if err != nil {
		return err
	}
	return ring.Add(ctx, h, offered)
}

// fetch returns at least one key, or an error.
func (a *keyArgs) fetch(ctx context.Context, h resource.Host, id string) (keys []pgp.Key, err error) {
	content := []byte(a.Data)
	switch {
	case a.File != "":
		content, err = os.ReadFile(a.File)
	case a.URL != "":
		content, err = aptsource.FetchSmall(ctx, h, a.URL, a.ValidateCerts)
	case a.Keyserver != "":
		content, err = aptsource.FetchSmall(ctx, h, aptsource.LookupURL(a.Keyserver, id), a.ValidateCerts)
	case a.Data == "":
		err = errors.New("No key to add: give one of data, file, keyserver and url")
	}
	if err != nil {
		return nil, err
	}
	return aptsource.ParseKeys(content)
}

// listIDs returns the last digits of the id of every key and subkey.
func listIDs(rings []*aptsource.Keyring, digits int) (ids []string) {
	for _, ring := range rings {
		for _, key := range ring.Keys {
			for _, fingerprint := range key.Fingerprints {
				ids = append(ids, pgp.ID(fingerprint)[16-digits:])
			}
		}
	}
	return ids
}
