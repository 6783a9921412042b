package pkg

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/pkg/aptsource"
	"example.com/drover/internal/resource/pkg/pgp"
)

type aptKeyArgs struct {
	KeyURL           string `arg:"key_url" doc:"Where apt's key is: a URL, a salt:// address or a path."`
	KeyText          string `arg:"key_text" doc:"The key itself."`
	KeyID            []any  `arg:"keyid" doc:"The key's id, or several, to get from keyserver."`
	Keyserver        string `arg:"keyserver" doc:"The key server."`
	AptKey           bool   `arg:"aptkey" default:"true" doc:"Trust the key for every source, rather than put it in the line's signed-by."`
	AllowInsecureKey bool   `arg:"allow_insecure_key" default:"true" doc:"Accept a key_url without TLS."`
}

func (a *aptKeyArgs) hasKey() bool { return a.KeyURL != "" || a.KeyText != "" || len(a.KeyID) > 0 }

func (a *aptKeyArgs) ids() (ids []string, err error) {
	for _, given := range a.KeyID {
		text := value.Str(given)
		if number, isNumber := given.(int64); isNumber { // YAML has read 0x...
			text = fmt.Sprintf("%08X", number)
			if number > math.MaxUint32 {
				text = fmt.Sprintf("%016X", number)
			}
		}
		id, ok := pgp.ParseID(text)
		if !ok {
			return nil, fmt.Errorf("keyid %s is not 8, 16 or more hexadecimal digits: put it in quotes", text)
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// lacksKeyring reports whether there is a key to install, and the entry names a keyring that is not there.
func (r *aptRepositories) lacksKeyring(e aptsource.Entry) bool {
	path := e.Option("signed-by")
	return r.hasKey() && filepath.IsAbs(path) && managed.Peek(path, true) == nil
}

// keyringOf returns the keyring to put an entry's key in, or "" for apt's global keyrings.
func (r *aptRepositories) keyringOf(e aptsource.Entry) (string, error) {
	path := e.Option("signed-by")
	isGlobal := r.AptKey && r.host.Has("apt-key")
	switch {
	case isGlobal && !r.lacksKeyring(e):
		return "", nil
	case !filepath.IsAbs(path):
		return "", errors.New("missing 'signedby' option when apt-key is missing: put [signed-by=/etc/apt/keyrings/NAME.gpg] in the line")
	}
	_, err := managed.MakeFolders(filepath.Dir(path))
	return path, err
}

// trust installs the repository's key, if it has one.
func (r *aptRepositories) trust(ctx context.Context, repo aptRepository, e aptsource.Entry) error {
	switch {
	case repo.archive != nil:
		return repo.archive.Trust(ctx, r.host, true)
	case !r.hasKey():
		return nil
	case len(r.KeyID) > 0 && r.Keyserver == "":
		return errors.New("both keyserver and keyid options required.")
	case strings.HasPrefix(strings.TrimSpace(r.KeyURL), "http:") && !r.AllowInsecureKey:
		return errors.New("key_url uses http, and allow_insecure_key is False")
	}
	path, err := r.keyringOf(e)
	if err != nil {
		return err
	}
	if len(r.KeyID) > 0 {
		return r.receive(ctx, path)
	}
	keys, err := r.readKeys(ctx)
	if err != nil {
		return err
	}
	rings, err := aptsource.Keyrings(r.host, path)
	if err != nil {
		return err
	}
	if path != "" { // a key that the repository has withdrawn must not stay trusted
		rings[0].Keys = nil
	}
	return rings[0].Add(ctx, r.host, keys)
}

func (r *aptRepositories) receive(ctx context.Context, path string) error {
	ids, err := r.ids()
	for _, id := range ids {
		err = errors.Join(err, aptsource.Receive(ctx, r.host, path, r.Keyserver, id, true))
	}
	return err
}

func (r *aptRepositories) readKeys(ctx context.Context) ([]pgp.Key, error) {
	if r.KeyURL == "" {
		return aptsource.ParseKeys([]byte(r.KeyText))
	}
	file, err := source.Find(ctx, r.call, source.Request{Source: strings.TrimSpace(r.KeyURL), SkipVerify: true, Refresh: true})
	if err != nil {
		return nil, err
	}
	text, err := file.Text(ctx)
	if err != nil {
		return nil, err
	}
	return aptsource.ParseKeys([]byte(text))
}

// distrust removes the keys from the keyrings that apt trusts for every source.
func (r *aptRepositories) distrust(ctx context.Context) error {
	ids, err := r.ids()
	rings, readErr := aptsource.Keyrings(r.host, "")
	for _, ring := range rings {
		for _, id := range ids {
			err = errors.Join(err, ring.Remove(ctx, r.host, id))
		}
	}
	return errors.Join(err, readErr)
}
