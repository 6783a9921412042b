package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/passwd"
)

// maxKeyList bounds a list of keys that is fetched.
const maxKeyList = 16 << 20

func keyModules() []*module.Module {
	return []*module.Module{
		module.Define(module.Spec{
			Name: "authorized_key", Aliases: []string{"ansible.posix.authorized_key"}, Summary: "Manage the SSH keys that may log in as a user.",
			Effect: module.Ensures, Batchable: true,
		}, runAuthorizedKey),
		module.Define(module.Spec{
			Name: "known_hosts", Summary: "Manage a host's key in a known_hosts file.",
			Batchable: true,
		}, runKnownHosts),
	}
}

// The result repeats the arguments, as Ansible's does.
type authorizedArgs struct {
	User          string  `arg:"user,required" json:"user" doc:"Whose keys to edit."`
	Key           string  `arg:"key,required" json:"key" doc:"Public keys, one to a line, or an http, https or file URL of them."`
	State         string  `arg:"state" json:"state" choices:"absent,present" default:"present" doc:"Whether they should be there."`
	Path          *string `arg:"path,path" json:"path" doc:"The file, if it is not ~USER/.ssh/authorized_keys."`
	ManageDir     bool    `arg:"manage_dir" json:"manage_dir" default:"true" doc:"Create the file's folder, and make it the user's alone."`
	KeyOptions    *string `arg:"key_options" json:"key_options" doc:"The options that come before each key."`
	Comment       *string `arg:"comment" json:"comment" doc:"A comment in place of each key's own."`
	Exclusive     bool    `arg:"exclusive" json:"exclusive" doc:"Remove everything else from the file."`
	Follow        bool    `arg:"follow" json:"follow" doc:"Edit what a link leads to, rather than replacing the link."`
	ValidateCerts bool    `arg:"validate_certs" json:"validate_certs" default:"true" doc:"Refuse a server whose certificate is not trusted."`
}

// keyResult builds a result from a module's arguments, its diff, and the description of the file at described.
func keyResult(args any, changed bool, diff *module.Diff, described string) *value.Dict {
	result := value.From(args).(*value.Dict)
	result.Set("changed", changed)
	if diff != nil {
		result.Set("diff", value.From(diff))
	}
	if info := fileargs.Describe(described); info != nil {
		result.Update(value.From(info).(*value.Dict))
	}
	return result
}

func runAuthorizedKey(ctx context.Context, call *module.Call, args *authorizedArgs) (*value.Dict, error) {
	given := *cmp.Or(args.Path, new(""))
	user, path := passwd.UserByName(args.User), given
	switch {
	case user == nil && !call.Check:
		return nil, fmt.Errorf("Failed to lookup user %s: there is no such user", args.User)
	case user == nil && path == "":
		return nil, errors.New("Either user must exist or you must provide full path to key file in check mode")
	case path == "":
		path = filepath.Join(user.Home, ".ssh", "authorized_keys")
	}
	keys, err := args.keys(ctx, call)
	if err != nil {
		return nil, err
	}
	before, _, err := managed.ReadText(path)
	if err != nil {
		return nil, err
	}
	lines := args.edit(managed.Lines(before), keys)
	changed := !slices.Equal(lines, managed.Lines(before))
	after := managed.JoinLines(lines)
	var diff *module.Diff
	if changed && call.Diff {
		diff = &module.Diff{Before: before, After: after, BeforeHeader: path, AfterHeader: path}
	}
	if changed && !call.Check {
		if err := args.save(ctx, call, user, path, after); err != nil {
			return nil, err
		}
	}
	result := keyResult(args, changed, diff, given)
	result.Set("keyfile", path)
	return result, nil
}

func (a *authorizedArgs) keys(ctx context.Context, call *module.Call) (keys []authorizedKey, err error) {
	text := a.Key
	if scheme, _, _ := strings.Cut(text, "://"); slices.Contains([]string{"http", "https", "file"}, scheme) {
		fetched, err := download.Bytes(ctx, download.Request{URL: strings.TrimSpace(text), Env: call.Env, Limit: maxKeyList, Insecure: !a.ValidateCerts})
		if err != nil {
			return nil, fmt.Errorf("Error getting key from: %w", err)
		}
		text = string(fetched)
	}
	if strings.ContainsAny(strings.TrimSpace(*cmp.Or(a.KeyOptions, new("")))+strings.TrimSpace(*cmp.Or(a.Comment, new(""))), "\r\n") {
		return nil, errors.New("a line break in key_options or comment would begin another key: remove it")
	}
	for _, line := range managed.Lines(textfile.TrimBOM(text)) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		key, ok := parseAuthorizedKey(line)
		if !ok {
			if strings.Contains(line, "PRIVATE KEY") {
				return nil, errors.New("invalid key specified: it is a private key; give the public one")
			}
			return nil, fmt.Errorf("invalid key specified: %s", line)
		}
		if a.KeyOptions != nil {
			key.options = splitUnquoted(*a.KeyOptions, ",")
		}
		if a.Comment != nil {
			key.comment = strings.Join(strings.Fields(*a.Comment), " ")
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func (a *authorizedArgs) edit(lines []string, keys []authorizedKey) []string {
	wanted, settled := map[string]authorizedKey{}, map[string]bool{}
	for _, key := range keys {
		wanted[key.blob] = key
	}
	present := a.State == "present"
	lines = slices.DeleteFunc(lines, func(line string) bool {
		old, isKey := parseAuthorizedKey(line)
		key, named := wanted[old.blob]
		if !isKey || !named {
			return present && a.Exclusive
		}
		keep := present && !settled[key.blob] && key.equal(old)
		settled[key.blob] = settled[key.blob] || keep
		return !keep
	})
	for _, key := range keys {
		if present && !settled[key.blob] {
			lines = append(lines, wanted[key.blob].String())
			settled[key.blob] = true
		}
	}
	return lines
}

func (a *authorizedArgs) save(ctx context.Context, call *module.Call, user *passwd.User, path, text string) error {
	private := managed.Attributes{Owner: new(strconv.Itoa(user.UID)), Group: new(strconv.Itoa(user.GID)), Mode: "0600"}.For(call.Host())
	folder := filepath.Dir(path)
	if _, err := managed.MakeFolders(folder); err != nil {
		return err
	}
	if a.ManageDir {
		if _, err := private.WithMode("0700").Apply(ctx, folder, true); err != nil {
			return err
		}
	}
	return private.Write(ctx, &managed.File{Path: path, Follow: a.Follow, Content: strings.NewReader(text)})
}
