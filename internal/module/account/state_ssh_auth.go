package account

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/passwd"
)

type authArgs struct {
	Name    string   `arg:"name,required" doc:"The key, alone or as a whole line of authorized_keys."`
	User    string   `arg:"user,required" doc:"Whose keys to edit."`
	Enc     string   `arg:"enc" default:"ssh-rsa" doc:"The type of a key that is given alone."`
	Comment string   `arg:"comment" doc:"The comment of a key that has none."`
	Options []string `arg:"options" doc:"The options of a key that has none."`
	Source  string   `arg:"source" doc:"The address of a file of keys, in place of name."`
	Config  string   `arg:"config" default:".ssh/authorized_keys" doc:"The file, which may be relative to the user's home, and have %u and %h."`
}

var errInvalidKey = errors.New("Invalid public ssh key, most likely has spaces or invalid syntax")

// keys returns those that some lines describe, and those of the source.
func (a *authArgs) keys(ctx context.Context, call *module.Call, lines ...string) (keys []authorizedKey, err error) {
	if strings.ContainsAny(strings.Join(a.Options, "")+strings.TrimSpace(a.Comment)+a.Enc, "\r\n") {
		return nil, errors.New("a line break in options or comment would begin another key: remove it")
	}
	for _, line := range lines {
		key, err := a.parse(strings.TrimSpace(line))
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	if a.Source == "" {
		return keys, nil
	}
	file, err := source.Find(ctx, call, source.Request{Source: a.Source, SkipVerify: true, Refresh: true})
	if err != nil {
		return nil, err
	}
	text, err := file.Text(ctx)
	if err != nil {
		return nil, err
	}
	for number, line := range managed.Lines(textfile.TrimBOM(text)) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, err := a.parse(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, number+1, err)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func (a *authArgs) parse(line string) (authorizedKey, error) {
	key, isWhole := parseAuthorizedKey(line)
	if !isWhole {
		key, _ = parseAuthorizedKey(fullKeyType(a.Enc) + " " + line)
	}
	if _, err := base64.StdEncoding.DecodeString(key.blob); err != nil || key.blob == "" || strings.ContainsAny(line, "\r\n") {
		return key, errInvalidKey
	}
	if len(key.options) == 0 {
		key.options = splitUnquoted(strings.Join(a.Options, ","), ",")
	}
	key.comment = cmp.Or(key.comment, strings.Join(strings.Fields(a.Comment), " "))
	return key, nil
}

func (a *authArgs) named(ctx context.Context, call *module.Call) ([]authorizedKey, error) {
	if a.Source != "" {
		return a.keys(ctx, call)
	}
	return a.keys(ctx, call, a.Name)
}

// authorize makes a key's line the only one for it, and returns New, Updated or "".
func (f *keyFile) authorize(key authorizedKey) string {
	var edited []string
	line, outcome := strings.TrimSpace(key.String()), "New"
	for _, other := range f.lines {
		switch old, _ := parseAuthorizedKey(other); {
		case old.blob != key.blob:
			edited = append(edited, other)
		case outcome != "New":
			outcome = "Updated"
		case old.equal(key):
			edited, outcome = append(edited, other), ""
		default:
			edited, outcome = append(edited, line), "Updated"
		}
	}
	if outcome == "New" {
		edited = append(edited, line)
	}
	f.lines = edited
	return outcome
}

// revoke removes the keys that are, or with others those that are not, among some keys. It notes each in changes.
func (f *keyFile) revoke(keys []authorizedKey, others bool, changes *value.Dict, word string) {
	f.lines = slices.DeleteFunc(f.lines, func(line string) bool {
		old, isKey := parseAuthorizedKey(line)
		goes := isKey && others != slices.ContainsFunc(keys, func(key authorizedKey) bool { return key.blob == old.blob })
		if goes {
			changes.Set(old.blob, word)
		}
		return goes
	})
}

func authPresent(ctx context.Context, call *module.Call, a *authArgs) (*module.StateResult, error) {
	keys, err := a.named(ctx, call)
	if err != nil {
		return nil, err
	}
	return a.ensure(ctx, call, keys, nil)
}

type authManageArgs struct {
	authArgs
	Keys []string `arg:"ssh_keys,required" doc:"The keys, each as name is for ssh_auth.present."`
}

func authManage(ctx context.Context, call *module.Call, a *authManageArgs) (*module.StateResult, error) {
	keys, err := a.keys(ctx, call, a.Keys...)
	if err != nil {
		return nil, err
	}
	wanted := keys
	if a.Source != "" { // as in Salt, ssh_keys then only says which other keys may stay
		wanted = keys[len(a.Keys):]
	}
	return a.ensure(ctx, call, wanted, func(file *keyFile, changes *value.Dict) { file.revoke(keys, true, changes, "Key removed") })
}

// ensure authorizes keys. If prune is not nil, it removes others first.
func (a *authArgs) ensure(
	ctx context.Context, call *module.Call, keys []authorizedKey, prune func(*keyFile, *value.Dict),
) (*module.StateResult, error) {
	file, err := openKeyFile(call, a.User, a.Config)
	if err != nil {
		return nil, fmt.Errorf("Failed to add the ssh key: %w", err)
	}
	changes := value.NewDict(len(keys))
	if prune != nil {
		prune(file, changes)
	}
	var comments []string
	for blob := range changes.Fields() {
		comments = append(comments, a.remark(call, blob, "removed"))
	}
	for _, key := range keys {
		outcome := file.authorize(key)
		if outcome != "" {
			changes.Set(key.blob, outcome)
		}
		comments = append(comments, a.remark(call, key.blob, map[string]string{"New": "added", "Updated": "updated"}[outcome]))
	}
	return file.conclude(ctx, call, changes, strings.Join(comments, "\n"))
}

func (a *authArgs) remark(call *module.Call, blob, verb string) string {
	switch {
	case verb == "":
		return fmt.Sprintf("The authorized host key %s is already present for user %s", blob, a.User)
	case call.Check:
		return fmt.Sprintf("Key %s for user %s is set to be %s", blob, a.User, verb)
	}
	return fmt.Sprintf("The authorized host key %s for user %s was %s", blob, a.User, verb)
}

func (f *keyFile) conclude(ctx context.Context, call *module.Call, changes *value.Dict, comment string) (*module.StateResult, error) {
	switch {
	case changes.Len() == 0:
		return module.Unchanged("%s", comment), nil
	case call.Check:
		return module.WouldChange("%s", comment), nil
	}
	if err := f.save(ctx, call); err != nil {
		return nil, err
	}
	return &module.StateResult{Changes: changes, Comment: comment}, nil
}

func authAbsent(ctx context.Context, call *module.Call, a *authArgs) (*module.StateResult, error) {
	keys, err := a.named(ctx, call)
	if err != nil {
		return nil, err
	}
	if passwd.UserByName(a.User) == nil {
		return module.Unchanged("Key is already absent"), nil
	}
	file, err := openKeyFile(call, a.User, a.Config)
	if err != nil {
		return nil, err
	}
	changes := value.NewDict(len(keys))
	file.revoke(keys, false, changes, "Removed")
	comment := "Key removed"
	if changes.Len() == 0 {
		comment = "Key is already absent"
	} else if call.Check {
		comment = a.remark(call, keys[0].blob, "removed")
	}
	return file.conclude(ctx, call, changes, comment)
}
