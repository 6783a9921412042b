package system

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

type getentArgs struct {
	Database string  `arg:"database,required" doc:"The database, such as passwd, group or hosts."`
	Key      *string `arg:"key" doc:"The entry to read. Without one, all are read."`
	Service  string  `arg:"service" doc:"The one source to ask, such as files."`
	Split    string  `arg:"split" doc:"What separates the fields: a colon for accounts, otherwise spaces."`
	FailKey  bool    `arg:"fail_key" default:"true" doc:"Fail if the key is missing."`
}

// getent's exit codes.
const (
	unknownDatabase = 1
	keyNotFound     = 2
	cannotList      = 3
)

func runGetent(ctx context.Context, h resource.Host, args *getentArgs) (*module.Result, error) {
	operands := []string{args.Database}
	if args.Key != nil {
		operands = append(operands, *args.Key)
	}
	if err := resource.CheckNames(operands...); err != nil {
		return nil, err
	}
	argv := resource.Argv{"getent"}
	argv.Flag(args.Service != "", "-s", args.Service)
	argv = append(argv, operands...)
	output, err := h.Run(ctx, argv...)
	entries := args.parse(output.Stdout)
	result := &module.Result{Facts: value.DictOf("getent_"+args.Database, entries)}
	switch output.ExitCode {
	case unknownDatabase:
		return nil, errors.New("Missing arguments, or database unknown.")
	case cannotList:
		return nil, errors.New("Enumeration not supported on this database.")
	case keyNotFound:
		result.Msg = "One or more supplied key could not be found in the database."
		if args.FailKey || args.Key == nil {
			return nil, errors.New(result.Msg)
		}
		entries.Set(*args.Key, nil)
		return result, nil
	}
	return result, cmp.Or(err, resource.Failure(argv, output))
}

// parse reads getent's output. A key that has several entries gets a list of them.
func (a *getentArgs) parse(output string) *value.Dict {
	if slices.Contains([]string{"passwd", "shadow", "group", "gshadow"}, a.Database) {
		a.Split = cmp.Or(a.Split, ":")
	}
	entries, all := value.NewDict(0), map[string][]any{}
	for _, line := range managed.Lines(output) {
		fields := strings.Fields(line)
		if a.Split != "" {
			fields = strings.Split(line, a.Split)
		}
		if len(fields) == 0 {
			continue
		}
		key := fields[0]
		all[key] = append(all[key], value.Strings(fields[1:]))
		if len(all[key]) == 1 {
			entries.Set(key, all[key][0])
		} else {
			entries.Set(key, value.NewList(all[key]...))
		}
	}
	return entries
}
