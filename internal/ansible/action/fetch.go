package action

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/file"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/draft"
	"example.com/drover/internal/sys/passwd"
)

type fetchArgs struct {
	Src              string `arg:"src" doc:"The file on the host. Required."`
	Dest             string `arg:"dest" doc:"The folder on the controller in which it is saved, as HOST/PATH. Required."`
	Flat             bool   `arg:"flat" doc:"Save it as dest itself or, if that ends in a slash, under its own name there."`
	FailOnMissing    bool   `arg:"fail_on_missing" default:"true" doc:"Fail if the file is missing or cannot be read."`
	ValidateChecksum bool   `arg:"validate_checksum" default:"true" doc:"Fail unless what arrives is what the host sent."`
}

type fetchResult struct {
	module.Result
	File           string `json:"file,omitempty"`
	Dest           string `json:"dest,omitempty"`
	Checksum       string `json:"checksum,omitempty"`
	MD5            string `json:"md5sum,omitempty"`
	RemoteChecksum string `json:"remote_checksum,omitempty"`
	RemoteMD5      any    `json:"remote_md5sum,omitempty"`
}

func runFetch(ctx context.Context, r *Request, args *fetchArgs) (*value.Dict, error) {
	result, err := args.fetch(ctx, r)
	if err != nil {
		return nil, err
	}
	return module.Outcome(result, nil), nil
}

func (a *fetchArgs) fetch(ctx context.Context, r *Request) (*fetchResult, error) {
	if r.Call.Check {
		return &fetchResult{Result: module.Result{Skipped: true, Msg: "check mode not (yet) supported for this module"}}, nil
	}
	if a.Src == "" || a.Dest == "" {
		return nil, errors.New("src and dest are required")
	}
	for _, name := range []string{"src", "dest"} {
		if kind := value.TypeName(r.Args.Get(name)); kind != "str" {
			return nil, fmt.Errorf("Invalid type supplied for %s: it must be a string, not %s", strings.Replace(name, "src", "source", 1), kind)
		}
	}
	folder, name, err := a.destination(r, a.Src)
	if err != nil {
		return nil, err
	}
	in := &download{folder: folder, sums: file.NewDigests()}
	defer in.discard()
	local := in.digestsOf(name)
	sent, err := in.request(ctx, r, a.Src, local.checksum)
	if err != nil {
		return nil, err
	}
	if sent.Unavailable != "" {
		return a.unavailable(sent.Unavailable)
	}
	result := &fetchResult{File: a.Src}
	if strings.HasPrefix(a.Src, "~") { // only the host can expand its own home folder
		if _, name, err = a.destination(r, sent.Source); err != nil {
			return nil, err
		}
		result.File = sent.Source
		local = in.digestsOf(name)
	}
	result.Dest = filepath.Join(folder, name)
	result.Checksum = local.checksum
	result.MD5 = local.md5
	if sent.Checksum == "" || sent.Checksum == local.checksum {
		return result, nil
	}
	if a.ValidateChecksum && in.sums.SHA1() != sent.Checksum {
		return nil, fmt.Errorf("checksum mismatch: the host sent %s as %s, but %s arrived; nothing was saved", a.Src, sent.Checksum, in.sums.SHA1())
	}
	result.Changed = true
	result.Checksum = in.sums.SHA1()
	result.MD5 = in.sums.MD5()
	result.RemoteChecksum = sent.Checksum
	result.RemoteMD5 = (*string)(nil)
	return result, managed.Failure("save", result.Dest, in.saveAs(name))
}

func (a *fetchArgs) unavailable(reason string) (*fetchResult, error) {
	const ignored = ", not transferring, ignored"
	if a.FailOnMissing {
		return nil, errors.New(reason)
	}
	return &fetchResult{Result: module.Result{Msg: strings.TrimSuffix(reason, ignored) + ignored}, File: a.Src}, nil
}

// destination returns the folder that the file may not leave, and its name there.
func (a *fetchArgs) destination(r *Request, src string) (folder, name string, err error) {
	dest := passwd.ExpandHome(a.Dest)
	if !filepath.IsAbs(dest) {
		dest = filepath.Join(r.BaseDir, dest)
	}
	switch {
	case !a.Flat:
		folder = dest
		name = r.Host + "/" + strings.TrimPrefix(path.Clean("/"+src), "/")
	case strings.HasSuffix(a.Dest, "/"):
		folder, name = dest, path.Base(src)
	case managed.Peek(dest, true).IsFolder():
		return "", "", errors.New("dest is an existing directory, use a trailing slash if you want to fetch src into that directory")
	default:
		folder = filepath.Dir(dest)
		name = filepath.Base(dest)
	}
	if managed.Peek(filepath.Join(folder, name), true).IsFolder() && a.Flat {
		return "", "", fmt.Errorf("calculated dest '%s' is an existing directory: give another path", filepath.Join(folder, name))
	}
	if !filepath.IsLocal(name) {
		return "", "", fmt.Errorf("Detected directory traversal: %s would be outside %s", name, folder)
	}
	return folder, name, nil
}

// download receives a file under a temporary name. It creates nothing until data arrives.
type download struct {
	folder string
	sums   file.Digests
	root   *os.Root
	draft  *os.File
	// failure is kept because the transport reports only that the call ended.
	failure error
}

type localDigests struct{ checksum, md5 string }

// digestsOf returns the checksums of an earlier copy, or none.
func (d *download) digestsOf(name string) localDigests {
	earlier, err := os.OpenInRoot(d.folder, name)
	if err != nil {
		return localDigests{}
	}
	defer earlier.Close()
	sums := file.NewDigests()
	if managed.Pour(sums, earlier) != nil {
		return localDigests{}
	}
	return localDigests{sums.SHA1(), sums.MD5()}
}

func (d *download) request(ctx context.Context, r *Request, src, checksum string) (file.Sent, error) {
	call, streams := r.Call, r.Live
	call.Function = file.SendFunction
	call.Args = value.DictOf("src", src, "checksum", checksum)
	streams.Download = d
	answer, err := r.Conn.Call(ctx, &call, streams)
	switch {
	case d.failure != nil:
		err = managed.Failure("save a file in", d.folder, d.failure)
	case err == nil && value.Truthy(answer.Get("failed")):
		err = errors.New(answer.Text("msg"))
	}
	return file.Sent{Source: answer.Text("source"), Unavailable: answer.Text("unavailable"), Checksum: answer.Text("checksum")}, err
}

func (d *download) Write(data []byte) (n int, err error) {
	err = d.start()
	if err == nil {
		n, err = d.draft.Write(data)
	}
	if err != nil {
		d.failure = err
		return n, err
	}
	return d.sums.Write(data)
}

func (d *download) start() (err error) {
	if d.draft != nil {
		return nil
	}
	if err := os.MkdirAll(d.folder, 0o777); err != nil {
		return err
	}
	if d.root == nil {
		d.root, err = os.OpenRoot(d.folder)
		if err != nil {
			return err
		}
	}
	draft.Sweep(d.folder)
	d.draft, err = d.root.OpenFile(draft.Name(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	return err
}

func (d *download) saveAs(name string) error {
	if err := d.start(); err != nil { // an empty file has had no Write
		return err
	}
	if err := d.root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o666 &^ managed.Umask())
	if earlier, err := d.root.Stat(name); err == nil {
		mode = earlier.Mode().Perm()
	}
	if err := errors.Join(d.draft.Chmod(mode), d.draft.Sync()); err != nil {
		return err
	}
	return d.root.Rename(filepath.Base(d.draft.Name()), name)
}

func (d *download) discard() {
	if d.draft != nil {
		d.draft.Close()
		_ = d.root.Remove(filepath.Base(d.draft.Name())) // gone already if it was saved
	}
	if d.root != nil {
		d.root.Close()
	}
}
