package account

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

type knownArgs struct {
	Name     string  `arg:"name,required" alias:"host" json:"name" doc:"The host; [HOST]:PORT for a port other than 22."`
	Key      *string `arg:"key" json:"key" doc:"Its line or lines, as ssh-keyscan prints them. Without any, absent removes all its keys."`
	Path     string  `arg:"path,path" json:"path" default:"~/.ssh/known_hosts" doc:"The file, whose folder must exist."`
	HashHost bool    `arg:"hash_host" json:"hash_host" doc:"Write a hash in place of the name."`
	State    string  `arg:"state" json:"state" choices:"absent,present" default:"present" doc:"Whether the key should be there."`
}

func runKnownHosts(ctx context.Context, call *module.Call, args *knownArgs) (*value.Dict, error) {
	before, exists, err := managed.ReadText(args.Path)
	if err != nil {
		return nil, err
	}
	lines, err := args.edit(managed.Lines(before))
	if err != nil {
		return nil, err
	}
	diff := &module.Diff{Before: before, After: before, BeforeHeader: args.Path, AfterHeader: args.Path}
	if !exists {
		diff.BeforeHeader = "/dev/null"
	}
	changed := !slices.Equal(lines, managed.Lines(before))
	if changed {
		diff.After = managed.JoinLines(lines)
		if err := managed.WriteText(ctx, call.Host(), args.Path, managed.JoinLines(lines)); err != nil {
			return nil, err
		}
	}
	if call.Check {
		return keyResult(struct{}{}, changed, diff, ""), nil
	}
	return keyResult(args, changed, diff, args.Path), nil
}

func (a *knownArgs) edit(lines []string) ([]string, error) {
	name := strings.ToLower(a.Name)
	if strings.Contains(name, ",") {
		return nil, errors.New("Comma separated list of names is not supported. Please pass a single name to lookup in the known_hosts file.")
	}
	if a.Key == nil || strings.TrimSpace(*a.Key) == "" {
		if a.State == "present" {
			return nil, errors.New("No key specified when adding a host")
		}
		return slices.DeleteFunc(lines, func(line string) bool {
			old, ok := parseKnownHost(line)
			return ok && old.marker == "" && old.covers(name)
		}), nil
	}
	given := slices.DeleteFunc(managed.Lines(*a.Key), func(line string) bool { return strings.TrimSpace(line) == "" || line[0] == '#' })
	for _, line := range given {
		key, ok := parseKnownHost(line)
		if !ok {
			return nil, fmt.Errorf("each line of key must be %s, a key type and a key", name)
		}
		if !key.covers(name) {
			return nil, errors.New("Host parameter does not match hashed host field in supplied key")
		}
		lines = a.editKey(lines, name, key, strings.TrimSpace(line))
	}
	return lines, nil
}

func (a *knownArgs) editKey(lines []string, name string, key knownHost, text string) []string {
	rivals := func(line string) (knownHost, bool) {
		old, ok := parseKnownHost(line)
		return old, ok && old.marker == key.marker && old.kind == key.kind && old.covers(name)
	}
	holds := func(line string) bool { old, rival := rivals(line); return rival && old.includes(key) }
	if a.State == "absent" {
		return slices.DeleteFunc(lines, holds)
	}
	// A line for this host alone is also rewritten to hash or reveal the name.
	settled := func(line string) bool {
		old, _ := rivals(line)
		return holds(line) && (old.hashed() == (a.HashHost || key.hashed()) || strings.ContainsAny(old.hosts, ",*?"))
	}
	if slices.ContainsFunc(lines, settled) {
		return lines
	}
	// A host has one key of a type, but may have many authorities and revoked keys.
	lines = slices.DeleteFunc(lines, func(line string) bool {
		old, rival := rivals(line)
		return rival && (key.marker == "" || old.blob == key.blob)
	})
	if a.HashHost {
		text = strings.Replace(text, key.hosts, hashWithNewSalt(name), 1)
	}
	return append(lines, text)
}
