package redhat

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/resource/pkg/pgp"
	"example.com/drover/internal/sys/draft"
)

type keyArgs struct {
	Key           string   `arg:"key,required" doc:"The key's URL or path; to remove one, its id will do."`
	State         string   `arg:"state" choices:"absent,present" default:"present" doc:"Whether rpm should trust the key."`
	Fingerprint   []string `arg:"fingerprint" doc:"Import the key only if it has one of these fingerprints."`
	ValidateCerts bool     `arg:"validate_certs" default:"true" doc:"Check the server's certificate."`
}

func runKey(ctx context.Context, h resource.Host, args *keyArgs) (*module.Result, error) {
	// rpm keeps each key as a package whose version is the end of its fingerprint.
	output, err := h.Run(ctx, "rpm", "--query", `--queryformat=%{VERSION}-%{RELEASE}\n`, "gpg-pubkey")
	if err != nil {
		return nil, err
	}
	find := func(id string) string {
		for _, known := range strings.Fields(strings.ToUpper(output.Stdout)) {
			if version, _, _ := strings.Cut(known, "-"); len(version) >= 8 && (strings.HasSuffix(id, version) || strings.HasSuffix(version, id)) {
				return "gpg-pubkey-" + strings.ToLower(known)
			}
		}
		return ""
	}
	keys, err := args.read(ctx, h)
	if err != nil {
		return nil, err
	}
	var missing []pgp.Key
	var present []string
	for _, key := range keys {
		if name := find(key.Fingerprints[0]); name != "" {
			present = append(present, name)
		} else {
			missing = append(missing, key)
		}
	}
	if args.State == "absent" {
		if len(present) > 0 && !h.Check {
			_, err = h.Output(ctx, append([]string{"rpm", "--erase", "--allmatches"}, present...)...)
		}
		return &module.Result{Changed: len(present) > 0 && err == nil}, err
	}
	return args.add(ctx, h, missing)
}

// read returns the keys that the task names. One that is named by its id has no packets.
func (a *keyArgs) read(ctx context.Context, h resource.Host) (keys []pgp.Key, err error) {
	if id, ok := pgp.ParseID(a.Key); ok {
		return []pgp.Key{{Fingerprints: []string{id}}}, nil
	}
	var content []byte
	if strings.Contains(a.Key, "://") {
		content, err = download.Bytes(ctx, download.Request{URL: a.Key, Env: h.Env, Limit: pgp.MaxSize, Insecure: !a.ValidateCerts})
	} else if content, err = os.ReadFile(a.Key); err != nil {
		err = fmt.Errorf("Not a valid key %s: %w", a.Key, err)
	}
	if err != nil {
		return nil, err
	}
	keys, _ = pgp.Parse(content)
	if len(keys) == 0 {
		return nil, fmt.Errorf("Not a public key: %s", a.Key)
	}
	return keys, nil
}

func (a *keyArgs) allowsFingerprint(key pgp.Key) bool {
	wanted := module.Names(a.Fingerprint)
	return len(wanted) == 0 || slices.ContainsFunc(wanted, func(text string) bool {
		fingerprint, _ := pgp.ParseID(text)
		return slices.Contains(key.Fingerprints, fingerprint)
	})
}

func (a *keyArgs) add(ctx context.Context, h resource.Host, missing []pgp.Key) (*module.Result, error) {
	for _, key := range missing {
		if key.Packets == nil {
			return nil, errors.New("When importing a key, a valid file must be given")
		}
		if !a.allowsFingerprint(key) {
			return nil, fmt.Errorf("The specified fingerprint, '%s', does not match any key fingerprints in '%s'",
				strings.Join(a.Fingerprint, ", "), strings.Join(key.Fingerprints, ", "))
		}
	}
	if len(missing) == 0 || h.Check {
		return &module.Result{Changed: len(missing) > 0}, nil
	}
	file, err := draft.Create(h.Env.TempDir())
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	var armored []byte
	for _, key := range missing {
		armored = append(armored, pgp.Armor(key.Packets)...)
	}
	_, err = file.Write(armored)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, fmt.Errorf("cannot write the key: %w", err)
	}
	_, err = h.Output(ctx, "rpm", "--import", file.Name())
	return &module.Result{Changed: err == nil}, err
}
