package account

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

type knownAbsentArgs struct {
	Host string `arg:"name,required" doc:"The host."`
	knownFileArgs
}

type knownPresentArgs struct {
	knownAbsentArgs
	Key         string `arg:"key" doc:"Its public key. Without one, the host is asked."`
	Fingerprint string `arg:"fingerprint" doc:"The fingerprint that the host's answer must have."`
	scanning
}

// accepts reports whether a key is one that the arguments describe.
func (a *knownPresentArgs) accepts(key knownHost) bool {
	switch {
	case a.Key != "":
		return key.blob == a.Key
	case a.Fingerprint != "":
		return strings.EqualFold(a.fingerprint(key.blob), a.Fingerprint)
	}
	return a.Enc == "" || key.kind == fullKeyType(a.Enc) || strings.HasPrefix(key.kind, a.Enc)
}

func knownPresent(ctx context.Context, call *module.Call, a *knownPresentArgs) (*module.StateResult, error) {
	a.Key = strings.TrimSpace(a.Key)
	switch {
	case a.Key != "" && a.Fingerprint != "":
		return nil, errors.New(`Specify either "key" or "fingerprint", not both.`)
	case a.Key != "" && a.Enc == "":
		return nil, errors.New(`Required argument "enc" if using "key" argument.`)
	case strings.ContainsAny(a.Host+a.Enc+a.Key, " \t\r\n"):
		return nil, errors.New("name, enc and key must each be one word")
	}
	file, err := openKeyFile(call, a.User, a.path())
	if err != nil {
		return nil, err
	}
	name := knownName(a.Host, a.Port)
	old := file.keysOf(name)
	switch isKnown := slices.ContainsFunc(old, a.accepts); {
	case isKnown && call.Check:
		return module.Unchanged("Host %s is already in %s", a.Host, a.path()), nil
	case isKnown:
		return module.Unchanged("%s already exists in %s", a.Host, a.path()), nil
	case call.Check:
		return module.WouldChange("Key for %s is set to be added to %s", a.Host, a.path()), nil
	}
	keys, err := a.obtain(ctx, call)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		file.forget(name, key.kind)
		file.lines = append(file.lines, key.hosts+" "+key.kind+" "+key.blob)
	}
	if err := file.save(ctx, call); err != nil {
		return nil, err
	}
	added, proof := a.describe(keys), "fingerprint: "+a.fingerprint(keys[0].blob)
	if a.Key != "" {
		given := value.DictOf("hostname", a.Host, "enc", a.Enc, "key", a.Key)
		if a.Port != 0 && a.Port != 22 {
			given.Set("port", int64(a.Port))
		}
		added, proof = value.From([]any{given}), "key: "+a.Key
	}
	comment := fmt.Sprintf("%s's key saved to %s (%s)", a.Host, a.path(), proof)
	return &module.StateResult{Changes: value.DictOf("old", a.describe(old), "new", added), Comment: comment}, nil
}

// obtain returns at least one key. A fingerprint vouches for its own key alone, so the host's others are left out.
func (a *knownPresentArgs) obtain(ctx context.Context, call *module.Call) ([]knownHost, error) {
	if a.Key != "" {
		return []knownHost{{hosts: a.hostsField(a.Host), kind: fullKeyType(a.Enc), blob: a.Key}}, nil
	}
	keys, err := a.scan(ctx, call, a.Host)
	if len(keys) == 0 {
		return nil, errors.Join(fmt.Errorf("Unable to receive remote host keys from %s", a.Host), err)
	}
	keys = slices.DeleteFunc(keys, func(key knownHost) bool { return a.Fingerprint != "" && !a.accepts(key) })
	if len(keys) == 0 {
		return nil, errors.New("Remote host public keys found but none of their fingerprints match the one you have provided")
	}
	return keys, nil
}

// forget removes a host's keys of one type, or without a type all of them.
func (f *keyFile) forget(name, kind string) {
	f.lines = slices.DeleteFunc(f.lines, func(line string) bool {
		old, ok := parseKnownHost(line)
		return ok && old.marker == "" && old.covers(name) && (kind == "" || old.kind == kind)
	})
}

func knownAbsent(ctx context.Context, call *module.Call, a *knownAbsentArgs) (*module.StateResult, error) {
	file, err := openKeyFile(call, a.User, a.path())
	if err != nil {
		return nil, err
	}
	name := strings.ToLower(a.Host)
	old := file.keysOf(name)
	switch {
	case len(old) == 0:
		return module.Unchanged("Host is already absent"), nil
	case call.Check:
		return module.WouldChange("Key for %s is set to be removed from %s", a.Host, a.path()), nil
	}
	file.forget(name, "")
	if err := file.save(ctx, call); err != nil {
		return nil, err
	}
	changes := value.DictOf("old", fingerprinting{"sha256"}.describe(old), "new", nil)
	return &module.StateResult{Changes: changes, Comment: "Key for " + a.Host + " removed from " + a.path()}, nil
}
