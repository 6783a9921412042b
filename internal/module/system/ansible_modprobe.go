package system

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/system"
)

type modprobeArgs struct {
	Name       string `arg:"name,required" doc:"The kernel module."`
	Params     string `arg:"params" doc:"Its parameters."`
	State      string `arg:"state" choices:"absent,present" default:"present" doc:"Whether it should be loaded."`
	Persistent string `arg:"persistent" choices:"disabled,absent,present" default:"disabled" doc:"Whether it should be loaded at boot; disabled leaves that alone."`
}

type modprobeResult struct {
	module.Result
	Name   string `json:"name"`
	Params string `json:"params"`
	State  string `json:"state"`
}

func runModprobe(ctx context.Context, h resource.Host, args *modprobeArgs) (*modprobeResult, error) {
	params, err := words.Split(args.Params)
	if err = errors.Join(err, resource.CheckNames(append(params, args.Name)...)); err != nil {
		return nil, err
	}
	if strings.ContainsAny(args.Name, "/ \t\r\n") {
		return nil, fmt.Errorf("%q is not the name of a kernel module", args.Name)
	}
	result := &modprobeResult{Name: args.Name, Params: args.Params, State: args.State}
	if present := args.State == "present"; present != system.IsLoaded(h, args.Name) {
		argv := resource.Argv{"modprobe"}
		argv.Flag(h.Check, "-n")
		argv.Flag(!present, "-r")
		argv = append(argv, args.Name)
		argv.Flag(present, params...)
		if _, err := h.Output(ctx, argv...); err != nil {
			return result, err
		}
		// An alias, or a module that a rule replaces, loads nothing under this name.
		result.Changed = h.Check || present == system.IsLoaded(h, args.Name)
	}
	if args.Persistent == "disabled" {
		return result, nil
	}
	var load, options []string
	if args.Persistent == "present" {
		load = []string{args.Name}
		for _, param := range strings.Fields(args.Params) {
			options = append(options, "options "+args.Name+" "+param)
		}
	}
	listed, err := args.persist(ctx, h, "/etc/modules-load.d", []string{args.Name}, load)
	if err != nil {
		return result, err
	}
	configured, err := args.persist(ctx, h, "/etc/modprobe.d", []string{"options", args.Name}, options)
	result.Changed = result.Changed || listed || configured
	return result, err
}

// persist makes wanted the only lines in a folder's files that begin with some
// words. Others are commented out, and new ones go to a file named after the module.
func (a *modprobeArgs) persist(ctx context.Context, h resource.Host, folder string, subject, wanted []string) (changed bool, err error) {
	own := filepath.Join(h.Root+folder, a.Name+".conf")
	paths, _ := filepath.Glob(h.Root + folder + "/*.conf")
	missing := slices.Clone(wanted)
	for _, path := range paths {
		text, _, err := managed.ReadText(path)
		if err != nil {
			return changed, err
		}
		lines := managed.Lines(text)
		for i, line := range lines {
			line, _, _ = strings.Cut(line, "#")
			fields := strings.Fields(line)
			if len(fields) < len(subject) || !slices.Equal(fields[:len(subject)], subject) {
				continue
			}
			if at := slices.Index(missing, strings.Join(fields, " ")); at >= 0 {
				missing = slices.Delete(missing, at, at+1)
			} else if !slices.Contains(wanted, strings.Join(fields, " ")) {
				lines[i] = "#" + lines[i]
			}
		}
		if !slices.Equal(lines, managed.Lines(text)) {
			if changed, err = true, managed.WriteText(ctx, h, path, managed.JoinLines(lines)); err != nil {
				return changed, err
			}
		}
	}
	if len(missing) == 0 {
		return changed, nil
	}
	text, _, err := managed.ReadText(own)
	if err != nil {
		return changed, err
	}
	return managed.EnsureText(ctx, h, own, managed.JoinLines(append(managed.Lines(text), missing...)), managed.Attributes{})
}
