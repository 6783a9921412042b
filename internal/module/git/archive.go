package git

import (
	"context"
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/draft"
)

// writeArchive saves the checked-out tree as an archive, unless the existing archive is identical.
func (c *checkout) writeArchive(ctx context.Context) error {
	format := map[string]string{".zip": "zip", ".gz": "tar.gz", ".tar": "tar", ".tgz": "tgz"}[filepath.Ext(c.Archive)]
	if format == "" {
		return fmt.Errorf("Unable to get file extension from archive file name %s: use .zip, .tar, .tar.gz or .tgz", c.Archive)
	}
	folder, err := draft.Folder(c.call.Env.TempDir(), "git")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	fresh, revision := filepath.Join(folder, "archive"), "HEAD"
	if c.Bare {
		revision = c.Version
	}
	argv := resource.Argv{"archive", "--format=" + format, "--output=" + fresh}
	argv.Option("--prefix=", c.ArchivePrefix)
	if _, err := c.git(ctx, append(argv, revision)...); err != nil {
		return err
	}
	sum, err := managed.Checksum(fresh, sha1.New())
	if old, _ := managed.Checksum(c.Archive, sha1.New()); err != nil || old == sum {
		return err
	}
	c.result.Changed = true
	if c.call.Check {
		return nil
	}
	content, err := os.Open(fresh)
	if err != nil {
		return err
	}
	defer content.Close()
	info, err := content.Stat()
	if err != nil {
		return err
	}
	return managed.Attributes{Mode: int64(info.Mode().Perm())}.For(c.call.Host()).Write(ctx, &managed.File{Path: c.Archive, Content: content})
}
