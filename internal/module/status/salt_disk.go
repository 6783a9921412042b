package status

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func diskFunctions() []*module.Module {
	return []*module.Module{
		table("disk.usage args", "Return the size and use of each file system, in KiB.", "-Pk", "1K-blocks", "used", "available", "capacity"),
		table("disk.inodeusage args", "Return the inodes of each file system.", "-Pi", "inodes", "used", "free", "use"),
		module.Function("disk.percent args", "Return how full each file system is, or one of them.", percent),
		module.Function("status.diskusage _args", "Return the total and available bytes of file systems.", diskusage),
	}
}

// usage is a line of df: a total, what is used, what is left, and a percentage.
type usage struct {
	device, mount string
	figures       []string
}

// dfLine allows for spaces in the names of the device and the mount point.
var dfLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(.+?) +(\d+|-) +(\d+|-) +(-?\d+|-) +(\d+%|-) +(/.*)$`)
})

func parseDF(text string) (all []usage) {
	for _, m := range dfLine().FindAllStringSubmatch(text, -1) {
		all = append(all, usage{m[1], m[6], m[2:6]})
	}
	return all
}

// df runs the program rather than ask the kernel, because a process can be
// ended when a file server does not answer, and a system call cannot.
func df(ctx context.Context, call *module.Call, args ...string) ([]usage, error) {
	output, err := call.RunTool(ctx, append([]string{"df"}, args...)...)
	if err != nil {
		return nil, err
	}
	all := parseDF(output.Stdout)
	if len(all) == 0 && output.ExitCode != 0 { // df also exits with 1 if a single mount is unreadable
		return nil, fmt.Errorf("df failed: %s", strings.TrimSpace(output.Stderr))
	}
	return all, nil
}

type flagArgs struct {
	Flags string `arg:"args" doc:"Letters for df: a for all file systems, l for local ones."`
}

func table(signature, summary, flags string, columns ...string) *module.Module {
	return module.Function(signature, summary, func(ctx context.Context, call *module.Call, args *flagArgs) (any, error) {
		letters := strings.TrimPrefix(args.Flags, "-")
		if strings.Trim(letters, "al") != "" {
			return nil, fmt.Errorf("Invalid flag passed: %q. Only a and l are supported", args.Flags)
		}
		all, err := df(ctx, call, flags+letters)
		byMount := value.NewDict(len(all))
		for _, u := range all {
			row := value.DictOf("filesystem", u.device)
			for i, column := range columns {
				row.Set(column, u.figures[i])
			}
			byMount.Set(u.mount, row)
		}
		return byMount, err
	})
}

type percentArgs struct {
	Mount string `arg:"args" doc:"A mount point."`
}

func percent(ctx context.Context, call *module.Call, args *percentArgs) (any, error) {
	all, err := df(ctx, call, "-Pk")
	byMount := value.NewDict(len(all))
	for _, u := range all {
		byMount.Set(u.mount, u.figures[3])
	}
	if args.Mount == "" || err != nil {
		return byMount, err
	}
	if !byMount.Has(args.Mount) {
		return nil, fmt.Errorf("%s is not a mount point; disk.percent without an argument lists them", args.Mount)
	}
	return byMount.Get(args.Mount), nil
}

type diskusageArgs struct {
	Selectors []string `arg:"_args" doc:"Paths, or globs for types of file system such as ext?; all if there are none."`
}

func diskusage(ctx context.Context, call *module.Call, args *diskusageArgs) (any, error) {
	sizes := value.NewDict(0)
	record := func(path string, u usage) {
		total, _ := value.ToInt(u.figures[0]) // "-" is 0
		available, _ := value.ToInt(u.figures[2])
		sizes.Set(path, value.DictOf("available", available<<10, "total", total<<10))
	}
	var types []string
	for _, selector := range args.Selectors {
		if !strings.HasPrefix(selector, "/") {
			types = append(types, selector)
			continue
		}
		found, err := df(ctx, call, "-Pk", selector)
		if err != nil {
			return nil, err
		}
		for _, u := range found {
			record(selector, u)
		}
	}
	if len(types) == 0 && len(args.Selectors) > 0 {
		return sizes, nil
	}
	mounts, err := readProc("self/mounts")
	if err != nil {
		return nil, err
	}
	typeOf := map[string]string{}
	for line := range strings.Lines(mounts) {
		if fields := strings.Fields(line); len(fields) > 2 {
			typeOf[strings.ReplaceAll(fields[1], `\040`, " ")] = fields[2]
		}
	}
	all, err := df(ctx, call, "-Pka")
	for _, u := range all {
		if len(types) == 0 || slices.ContainsFunc(types, func(glob string) bool { return pyre.Fnmatch(glob, typeOf[u.mount]) }) {
			record(u.mount, u)
		}
	}
	return sizes, err
}
