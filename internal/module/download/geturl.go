package download

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/resource/file/managed"
)

type getURLArgs struct {
	clientArgs
	Dest      string `arg:"dest,required,path" doc:"The file to write, or the folder to put it in."`
	Checksum  string `arg:"checksum" doc:"ALGORITHM:DIGEST, or ALGORITHM:URL of a list of digests. A dest that has it is not fetched again."`
	SHA256Sum string `arg:"sha256sum" doc:"The old spelling of a checksum in SHA-256."`
	Backup    bool   `arg:"backup" doc:"Keep a dated copy of the file before replacing it."`
	Timeout   int    `arg:"timeout" default:"10" doc:"The seconds for which the server may stay silent."`
	TmpDest   string `arg:"tmp_dest,path" doc:"The folder in which the download waits until it is complete."`
	fileargs.Attributes
}

// transfer is one run of get_url.
type transfer struct {
	*getURLArgs
	call     *module.Call
	settings *managed.Settings
	want     *checksum // nil if none was given
	result   *value.Dict
}

func runGetURL(ctx context.Context, call *module.Call, args *getURLArgs) (*value.Dict, error) {
	if err := args.checkHeaders(); err != nil {
		return nil, err
	}
	if args.TmpDest != "" && !managed.Peek(args.TmpDest, true).IsFolder() {
		return nil, fmt.Errorf("%s directory does not exist.", args.TmpDest)
	}
	if args.SHA256Sum != "" {
		args.Checksum = cmp.Or(args.Checksum, "sha256:"+args.SHA256Sum)
	}
	t := &transfer{getURLArgs: args, call: call, settings: args.For(call), result: value.DictOf(
		"changed", false, "checksum_dest", nil, "checksum_src", nil, "dest", args.Dest, "elapsed", int64(0), "url", args.URL)}
	want, err := t.parseChecksum(ctx, args.Checksum)
	if err == nil {
		t.want = want
		err = t.run(ctx)
	}
	describe(t.result, t.Dest)
	return t.result, err
}

// describe adds what results say of a file, if there is one.
func describe(result *value.Dict, path string) {
	if info := fileargs.Describe(path); info != nil {
		result.Update(value.From(info).(*value.Dict))
	}
}

func (t *transfer) run(ctx context.Context) error {
	var modified time.Time
	old := managed.Peek(t.Dest, true)
	switch {
	case old == nil || old.IsFolder():
	case t.want == nil:
		modified = old.Modified
	case !t.Force && t.want.matches(t.Dest):
		return t.keep(ctx)
	default:
		t.Force = true // the wrong content may have come from a cache
	}
	request := t.request(t.call, t.Timeout, modified)
	if t.call.Check {
		request.Method = http.MethodHead
	}
	start := time.Now()
	defer func() { t.result.Set("elapsed", int64(secondsSince(start))) }()
	got, err := send(ctx, request)
	if err != nil {
		return err
	}
	defer got.Body.Close()
	if got.Status != http.StatusOK && got.Status != 0 {
		return t.noContent(ctx, got)
	}
	if old.IsFolder() {
		t.Dest = filepath.Join(t.Dest, fileName(got, lastSegment(got.URL)))
		t.result.Set("dest", t.Dest)
	}
	return t.save(ctx, got)
}

func (t *transfer) keep(ctx context.Context) error {
	changes, err := t.settings.Apply(ctx, t.Dest, false)
	t.result.Set("msg", "file already exists")
	if len(changes) > 0 {
		t.result.Update(value.DictOf("changed", true, "msg", "file already exists but file attributes changed"))
	}
	return err
}

func (t *transfer) noContent(ctx context.Context, got *download.Response) error {
	t.result.Delete("checksum_dest")
	t.result.Delete("checksum_src")
	t.result.Set("status_code", int64(got.Status))
	if got.Status != http.StatusNotModified {
		t.result.Set("response", summary(got))
		return errors.New("Request failed")
	}
	changes, err := t.settings.Apply(ctx, t.Dest, false)
	t.result.Update(value.DictOf("changed", len(changes) > 0, "msg", summary(got)))
	return err
}

// save replaces dest only if the downloaded content has the right checksum and differs from what is there.
func (t *transfer) save(ctx context.Context, got *download.Response) (err error) {
	before, dryRun := "", t.call.Check
	if managed.Peek(t.Dest, true) != nil {
		if before, err = managed.Checksum(t.Dest, sha1.New()); err != nil {
			return err
		}
		t.result.Set("checksum_dest", before)
	} else if folder := filepath.Dir(t.Dest); !managed.Peek(folder, true).IsFolder() && !dryRun {
		return fmt.Errorf("Destination %s does not exist", folder)
	}
	sha, md := sha1.New(), md5.New()
	sums := []io.Writer{sha, md}
	if t.want != nil {
		t.want.Reset()
		sums = append(sums, t.want)
	}
	content, err := spool(t.call, t.TmpDest, func(w io.Writer) error { return managed.Pour(io.MultiWriter(append(sums, w)...), got.Body) })
	if err != nil {
		return fmt.Errorf("cannot download to %s: %w", t.Dest, err)
	}
	defer content.Close()
	after := hex.EncodeToString(sha.Sum(nil))
	t.result.Update(value.DictOf("src", t.Dest, "msg", summary(got), "checksum_src", after))
	if dryRun { // a server was asked only for headers, so its content counts as new
		t.result.Set("changed", after != before)
		return nil
	}
	if t.want != nil && t.want.actual() != t.want.expected {
		return fmt.Errorf("The checksum for %s did not match %s; it was %s.", t.Dest, t.want.expected, t.want.actual())
	}
	t.result.Update(value.DictOf("md5sum", hex.EncodeToString(md.Sum(nil)), "status_code", nil))
	if got.Status != 0 {
		t.result.Set("status_code", int64(got.Status))
	}
	if after == before {
		changes, err := t.settings.Apply(ctx, t.Dest, false)
		t.result.Set("changed", len(changes) > 0)
		return err
	}
	file := &managed.File{Path: t.Dest, Content: content, Backup: t.Backup}
	err = t.settings.Write(ctx, file)
	t.result.Set("changed", err == nil)
	if file.BackupPath != "" {
		t.result.Set("backup_file", file.BackupPath)
	}
	return err
}
