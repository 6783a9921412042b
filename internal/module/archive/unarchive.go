// Package archive holds the modules that pack and unpack tar and zip files.
package archive

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/module"
	spool "example.com/drover/internal/module/download"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/resource/file/managed"
)

// Modules returns the package's modules.
func Modules() []*module.Module {
	return []*module.Module{
		UnarchiveModule(),
		module.Define(module.Spec{Name: "archive", Aliases: []string{"community.general.archive"}, Summary: "Pack or compress files."}, runArchive),
	}
}

// UnarchiveModule returns unarchive. A file that its call offers stands in for src.
func UnarchiveModule() *module.Module {
	return module.Define(module.Spec{Name: "unarchive", Summary: "Unpack a tar or zip file."}, runUnarchive)
}

// UnarchiveArgs are unarchive's arguments, which the controller's half shares.
type UnarchiveArgs struct {
	Src           string   `arg:"src,required,path" doc:"The archive: on the controller or, with remote_src, a path on the host or a URL."`
	Dest          string   `arg:"dest,required,path" doc:"The folder to unpack into, which must exist."`
	RemoteSrc     *bool    `arg:"remote_src" doc:"Find src from the host."`
	Copy          *bool    `arg:"copy" doc:"The opposite of remote_src."`
	Creates       string   `arg:"creates,path" doc:"Do nothing if this path exists."`
	Include       []string `arg:"include" doc:"Unpack only these entries."`
	Exclude       []string `arg:"exclude" doc:"Leave out the entries that match these patterns."`
	ExtraOpts     []string `arg:"extra_opts" doc:"Options of tar or unzip, such as --strip-components, --transform and -j."`
	KeepNewer     bool     `arg:"keep_newer" doc:"Keep a file that is newer than the archive's."`
	ListFiles     bool     `arg:"list_files" doc:"Return the entries' names as files."`
	ValidateCerts bool     `arg:"validate_certs" default:"true" doc:"Refuse a server whose certificate is not trusted."`
	Decrypt       bool     `arg:"decrypt" default:"true" doc:"Decrypt a vaulted src."`
	IOBufferSize  int      `arg:"io_buffer_size" doc:"Has no effect on the result."`
	fileargs.Attributes
}

// OnHost reports whether src is on the host or is a URL, rather than a file on the controller.
func (a *UnarchiveArgs) OnHost() (bool, error) {
	if a.Copy != nil && a.RemoteSrc != nil {
		return false, errors.New("parameters are mutually exclusive: ('copy', 'remote_src')")
	}
	return a.RemoteSrc != nil && *a.RemoteSrc || a.Copy != nil && !*a.Copy, nil
}

type unarchiveResult struct {
	module.Result
	*fileargs.Info
	Handler string    `json:"handler"`
	Src     string    `json:"src"`
	Dest    string    `json:"dest"`
	Files   *[]string `json:"files,omitempty"`
	Diff    any       `json:"diff,omitempty"`
}

func runUnarchive(ctx context.Context, call *module.Call, args *UnarchiveArgs) (any, error) {
	if args.Creates != "" && managed.Peek(args.Creates, true) != nil {
		return module.Result{Skipped: true, Msg: fmt.Sprintf("skipped, since %s exists", args.Creates)}, nil
	}
	if !managed.Peek(args.Dest, true).IsFolder() {
		return nil, fmt.Errorf("dest '%s' must be an existing dir", args.Dest)
	}
	if !filepath.IsAbs(args.Dest) {
		call.Warn("Relative destination path '%s' was resolved to absolute path '%s'.", args.Dest, managed.RealPath(args.Dest))
	}
	if len(args.Include) > 0 && len(args.Exclude) > 0 {
		return nil, errors.New("parameters are mutually exclusive: include|exclude")
	}
	file, err := args.open(ctx, call)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	result := &unarchiveResult{Handler: formatOf(file).handler, Src: args.Src, Dest: args.Dest}
	u, err := args.newUnpacker(call, result.Handler == zipHandler)
	if err != nil {
		return nil, err
	}
	defer u.close()
	err = u.walk(ctx, call, file, u.add)
	if err == nil {
		err = u.finish(ctx)
	}
	result.Changed = len(u.changed) > 0
	result.Info = fileargs.Describe(args.Dest)
	if err != nil && !u.hasEntries && ctx.Err() == nil && (!u.isZip || errors.Is(err, zip.ErrFormat)) {
		// Playbooks look for the first four words.
		return nil, fmt.Errorf("Failed to find handler for %s, so nothing was unpacked: %w", args.Src, err)
	}
	if err != nil {
		return result, fmt.Errorf("failed to unpack %s to %s: %w", args.Src, args.Dest, err)
	}
	if args.ListFiles {
		result.Files = &u.listed
	}
	if call.Diff && result.Changed {
		result.Diff = map[string]string{"prepared": managed.JoinLines(u.changed)}
	}
	return result, nil
}

func (a *UnarchiveArgs) newUnpacker(call *module.Call, isZip bool) (*unpacker, error) {
	chosen := selection{
		isZip: isZip, archiveName: filepath.Base(a.Src), include: a.Include, exclude: a.Exclude,
		keepNewer: a.KeepNewer && !isZip, omitNewer: a.KeepNewer && isZip,
		umasked: os.Geteuid() != 0, found: map[string]bool{},
		// tar replaces a link to a folder with a real folder. Under / that would break a host whose
		// /lib and /bin are links.
		keepLinks: isZip || managed.RealPath(a.Dest) == "/",
	}
	if err := chosen.readEnvironment(call.Env); err != nil {
		return nil, err
	}
	if err := chosen.readOptions(a.ExtraOpts); err != nil {
		return nil, fmt.Errorf("extra_opts: %w", err)
	}
	return newUnpacker(call, a.Dest, chosen, a.Attributes)
}

func (a *UnarchiveArgs) open(ctx context.Context, call *module.Call) (*os.File, error) {
	if len(call.Files) > 0 {
		return spool.SpoolOffer(call, 0)
	}
	status := managed.Peek(a.Src, true)
	switch {
	case status == nil && strings.Contains(a.Src, "://"):
		return spool.SpoolRequest(ctx, call, download.Request{URL: a.Src, Env: call.Env, Insecure: !a.ValidateCerts})
	case status == nil:
		return nil, fmt.Errorf("Source '%s' does not exist", a.Src)
	case !status.IsRegular():
		return nil, fmt.Errorf("Source '%s' is not a file", a.Src)
	case status.Size == 0:
		return nil, fmt.Errorf("Invalid archive '%s', the file is 0 bytes", a.Src)
	}
	file, err := os.Open(a.Src)
	return file, managed.Failure("read", a.Src, err)
}
