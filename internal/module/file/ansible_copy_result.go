package file

import (
	"crypto/md5"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"hash"
	"io"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
)

type copyResult struct {
	module.Result
	Diff     any    `json:"diff,omitempty"`
	Path     string `json:"path,omitempty"`
	Dest     string `json:"dest,omitempty"`
	Src      string `json:"src,omitempty"`
	MD5      any    `json:"md5sum,omitempty"`
	Checksum any    `json:"checksum,omitempty"`
	Expected string `json:"expected_checksum,omitempty"`
	Backup   string `json:"backup_file,omitempty"`
	*validation
	*fileargs.Info
}

// validation is the output of a validate command that rejected the content.
type validation struct {
	ExitStatus int    `json:"exit_status"`
	Stdout     string `json:"stdout"`
	Stderr     string `json:"stderr"`
}

func (r *copyResult) explain(err error, expected string) {
	if invalid, ok := errors.AsType[*fileargs.InvalidError](err); ok {
		r.validation = &validation{invalid.ExitCode, invalid.Stdout, invalid.Stderr}
	}
	if errors.Is(err, file.ErrUnexpectedChecksum) {
		r.Expected = expected
	}
}

// singleCopy is the copy of one file from the controller, whose result has a diff and an MD5.
type singleCopy struct {
	args   *InstallArgs
	call   *module.Call
	copier *file.Copier
	md5    hash.Hash
}

func (a *InstallArgs) newSingleCopy(call *module.Call, source file.Source) *singleCopy {
	digest, receive := md5.New(), source.Receive
	source.Receive = func(indexes []int, each func(int, io.Reader) error) error {
		return receive(indexes, func(i int, content io.Reader) error { return each(i, io.TeeReader(content, digest)) })
	}
	goal := a.goal(call)
	if call.Diff {
		goal.MaxText = maxDiffed
	}
	return &singleCopy{args: a, call: call, copier: file.NewCopier(call.Host(), source, goal), md5: digest}
}

func (s *singleCopy) report(src string, err error) *copyResult {
	f := s.copier.Files[0]
	outcome := module.Result{Changed: err == nil && len(s.copier.Changes) > 0}
	if f.Kept {
		return &copyResult{Result: outcome, Dest: f.Dest, Src: src}
	}
	r := &copyResult{Result: outcome, Dest: shownDest(f), Checksum: f.SHA1}
	if f.Stale {
		r.Diff = s.contentDiffs(f, src)
	}
	switch {
	case err != nil:
		r.explain(err, s.args.Checksum)
		return r
	case !f.Stale:
		r.Path = r.Dest
		r.Diff = s.attributesDiff(f, r.Dest)
	case s.call.Check:
		return &copyResult{Result: outcome, Diff: r.Diff}
	default:
		r.Src = src
		r.MD5 = hex.EncodeToString(s.md5.Sum(nil))
		r.Backup = f.BackupPath()
	}
	r.Info = fileargs.Describe(r.Dest)
	return r
}

func (s *singleCopy) contentDiffs(f *file.Copy, src string) []*contentDiff {
	if !s.call.Diff {
		return []*contentDiff{}
	}
	return []*contentDiff{newContentDiff(f, src)}
}

func (s *singleCopy) attributesDiff(f *file.Copy, shown string) *fileargs.Diff {
	diff := stateDiff(shown, f.Was, "file")
	for _, change := range s.copier.Changes {
		if change.Subject == f.Dest {
			diff.NoteAttributes(s.args.Attributes, change)
		}
	}
	return diff
}

func shownDest(f *file.Copy) string {
	if f.Followed {
		return managed.RealPath(f.Dest)
	}
	return f.Dest
}

// Digests works out both of the checksums that results give.
type Digests struct{ sha1, md5 hash.Hash }

// NewDigests returns digests to which nothing has been written yet.
func NewDigests() Digests { return Digests{sha1.New(), md5.New()} }

func (d Digests) Write(data []byte) (int, error) {
	d.sha1.Write(data)
	return d.md5.Write(data)
}

// SHA1 returns a result's checksum.
func (d Digests) SHA1() string { return hex.EncodeToString(d.sha1.Sum(nil)) }

// MD5 returns a result's md5sum.
func (d Digests) MD5() string { return hex.EncodeToString(d.md5.Sum(nil)) }
